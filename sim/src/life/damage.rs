//! Idiom: ruling out whole chunks. Buildings that share a chunk stand near each other, so one test of
//! its bounds spares a test for each row.

use ashlar_ecs::{
    BufferLookupMut, ComponentLookupMut, DynamicBuffer, Entity, EntityQuery, NativeList, Query,
    ReadColumn, System, SystemResult, SystemState, With, state_fields, ticket,
};

use super::MOST_IN_A_CHUNK;
use crate::components::{
    Building, Chronicle, CurrentBuilding, Damaged, Hazard, Homeless, Renter, Residential,
};
use crate::ports::RandomSeed;
use crate::scenario::CitySettings;
use crate::services::CitySystem;
use crate::vocabulary::{CurrentTransform, Item, Slot, transform_position};

/// Has hazards hit the buildings near them, and turns the households out.
#[derive(Default)]
pub(crate) struct DamageSystem {
    whole_buildings: EntityQuery,
}

impl System for DamageSystem {
    state_fields!(whole_buildings);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        let hazards = state.query().all::<(Hazard, CurrentTransform)>().named("hazards").build()?;
        self.whole_buildings = state
            .query()
            .all::<(Building, CurrentTransform)>()
            .disabled::<Damaged>()
            .named("whole buildings")
            .build()?;
        state.require_for_update(&hazards)?;
        Ok(state.require_for_update(&self.whole_buildings)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let seed = RandomSeed::next(state)?;
        let hit = NativeList::temporary(self.whole_buildings.count_ignoring_filters(state)?);
        let storms = ticket::<Query<(&Hazard, &CurrentTransform)>>();
        let tickets = (ReadColumn::<CurrentTransform>::new(), storms, hit.parallel_writer());
        state.chunk_job(&self.whole_buildings, tickets).named("StrikeJob").schedule_parallel(
            move |(transforms, storms, mut hit), chunk| {
                let mut random = seed.get_random(chunk.unfiltered_index() as u32);
                let bounds = Rectangle::around(transforms);
                let mut spared = [1.0; MOST_IN_A_CHUNK];
                let storms =
                    storms.iter().map(|(&hazard, at)| Storm { hazard, centre: on_the_ground(at) });
                for storm in storms.filter(|storm| storm.reaches(&bounds)) {
                    for (spared, at) in spared.iter_mut().zip(transforms) {
                        *spared *= 1.0 - storm.chance_at(on_the_ground(at));
                    }
                }
                for row in chunk.matching_rows() {
                    if spared[row] < 1.0 && random.next_float() >= spared[row] {
                        hit.push(chunk.entities()[row]);
                    }
                }
            },
        )?;

        let (city, frame) = (state.system::<CitySystem>()?.city(), state.frame());
        let repair_frame = frame + u64::from(state.resource::<CitySettings>()?.repair_time);
        let buildings = ticket::<(ComponentLookupMut<Damaged>, Homes)>();
        let people = ticket::<(Households, ComponentLookupMut<Chronicle>)>();
        state.job((hit.read_only(), buildings, people)).named("DamageJob").schedule(
            move |(hit, (mut damage, mut homes), (mut households, mut chronicles))| {
                for &building in hit {
                    damage[building].repair_frame = repair_frame;
                    damage.set_component_enabled(building, true).expect("it was listed");
                    chronicles[city].buildings_hit += 1;
                    if let Ok((mut renters, ())) = homes.get_mut(building) {
                        chronicles[city].displaced += turn_out(&renters, &mut households, frame);
                        renters.clear();
                    }
                }
            },
        )?;
        Ok(())
    }
}

type Homes<'w> = Query<'w, (DynamicBuffer<'static, Renter>, With<Residential>)>;
type Households<'w> = (
    ComponentLookupMut<'w, Homeless>,
    ComponentLookupMut<'w, CurrentBuilding>,
    BufferLookupMut<'w, Slot>,
);

/// Gives the number of households that have lost their home.
fn turn_out(renters: &[Renter], (homeless, buildings, slots): &mut Households, frame: u64) -> u64 {
    let mut displaced = 0;
    for &Renter(household) in renters {
        if homeless.set_component_enabled(household, true).is_ok() {
            homeless[household].since = frame;
            buildings[household] = CurrentBuilding(Entity::NULL);
            displaced += 1;
        }
        // What is in a container is safe.
        if let Some(mut slots) = slots.try_get_mut(household) {
            let coins = slots.iter_mut().filter(|slot| slot.item == Item::Coins);
            coins.for_each(|slot| slot.count = 0);
        }
    }
    displaced
}

/// East and north, in metres.
type Point = [f64; 2];

fn on_the_ground(transform: &CurrentTransform) -> Point {
    let [east, _, north] = transform_position(transform);
    [east, north]
}

struct Rectangle {
    min: Point,
    max: Point,
}

impl Rectangle {
    fn around(transforms: &[CurrentTransform]) -> Self {
        let nothing = Self { min: [f64::INFINITY; 2], max: [f64::NEG_INFINITY; 2] };
        transforms.iter().map(on_the_ground).fold(nothing, |Self { min, max }, point| Self {
            min: [0, 1].map(|axis| point[axis].min(min[axis])),
            max: [0, 1].map(|axis| point[axis].max(max[axis])),
        })
    }
}

struct Storm {
    hazard: Hazard,
    centre: Point,
}

impl Storm {
    /// The chance of a hit, which falls linearly from the centre to 0 at the radius.
    fn chance_at(&self, [east, north]: Point) -> f32 {
        let (east, north) = (east - self.centre[0], north - self.centre[1]);
        let distance = (east * east + north * north).sqrt() as f32;
        (self.hazard.chance * (1.0 - distance / self.hazard.radius)).clamp(0.0, 1.0)
    }

    fn reaches(&self, Rectangle { min, max }: &Rectangle) -> bool {
        let nearest = [0, 1].map(|axis| self.centre[axis].clamp(min[axis], max[axis]));
        self.chance_at(nearest) > 0.0
    }
}
