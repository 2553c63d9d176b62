//! Idiom: ruling out whole chunks. Buildings that share a chunk stand near each other, so one test of
//! its bounds spares a test for each row.

use ashlar_ecs::{
    Entity, EntityQuery, JobData, NativeList, ReadColumn, ReadLookup, ReadOnly, System,
    SystemResult, SystemState, WriteBufferLookup, WriteLookup, state_fields,
};

use crate::calendar::{FRAMES_PER_TURN, updates_every};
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
    hazards: EntityQuery,
    whole_buildings: EntityQuery,
}

impl System for DamageSystem {
    state_fields!(hazards, whole_buildings);
    updates_every!(FRAMES_PER_TURN);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.hazards =
            state.query().all::<(Hazard, CurrentTransform)>().named("hazards").build()?;
        self.whole_buildings = state
            .query()
            .all::<(Building, CurrentTransform)>()
            .disabled::<Damaged>()
            .named("whole buildings")
            .build()?;
        state.require_for_update(&self.hazards)?;
        Ok(state.require_for_update(&self.whole_buildings)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let seed = RandomSeed::next(state)?;
        let storms = NativeList::temporary(self.hazards.count_ignoring_filters(state)?);
        state
            .entity_job::<(&Hazard, &CurrentTransform)>()
            .with(storms.read_write())
            .named("ListStormsJob")
            .schedule(|(&hazard, at), storms| {
                storms.push(Storm { hazard, centre: on_the_ground(at) })
            })?;

        let hit = NativeList::temporary(self.whole_buildings.count_ignoring_filters(state)?);
        let tickets =
            (ReadColumn::<CurrentTransform>::new(), storms.read_only(), hit.parallel_writer());
        state.chunk_job(&self.whole_buildings, tickets).named("StrikeJob").schedule_parallel(
            move |(transforms, storms, mut hit), chunk| {
                let mut random = seed.get_random(chunk.unfiltered_index() as u32);
                let bounds = Rectangle::around(transforms);
                let mut spared = [1.0; 128];
                for storm in storms.iter().filter(|storm| storm.reaches(&bounds)) {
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

        let job = DamageJob {
            hit: hit.read_only(),
            residential: ReadLookup::new(),
            damage: WriteLookup::new(),
            renters: WriteBufferLookup::new(),
            buildings: WriteLookup::new(),
            homeless: WriteLookup::new(),
            slots: WriteBufferLookup::new(),
            chronicles: WriteLookup::new(),
            city: state.system::<CitySystem>()?.city(),
            frame: state.frame(),
            repair_time: state.resource::<CitySettings>()?.repair_time,
        };
        state.job(job).schedule(|job| job.execute())?;
        Ok(())
    }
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

#[derive(JobData)]
struct DamageJob {
    hit: ReadOnly<Vec<Entity>>,
    residential: ReadLookup<Residential>,
    damage: WriteLookup<Damaged>,
    renters: WriteBufferLookup<Renter>,
    buildings: WriteLookup<CurrentBuilding>,
    homeless: WriteLookup<Homeless>,
    slots: WriteBufferLookup<Slot>,
    chronicles: WriteLookup<Chronicle>,
    #[job(value)]
    city: Entity,
    #[job(value)]
    frame: u64,
    #[job(value)]
    repair_time: u32,
}

impl DamageJobView<'_> {
    fn execute(mut self) {
        for &building in self.hit {
            self.damage[building].repair_frame = self.frame + u64::from(self.repair_time);
            self.damage.set_component_enabled(building, true).expect("it was listed");
            self.chronicles[self.city].buildings_hit += 1;
            if self.residential.has_component(building) {
                self.turn_out(building);
            }
        }
    }

    fn turn_out(&mut self, building: Entity) {
        let Some(mut renters) = self.renters.try_get_mut(building) else { return };
        for &Renter(household) in renters.iter() {
            if self.homeless.set_component_enabled(household, true).is_ok() {
                self.homeless[household].since = self.frame;
                self.buildings[household] = CurrentBuilding(Entity::NULL);
                self.chronicles[self.city].displaced += 1;
            }
            // What is in a container is safe.
            if let Some(mut slots) = self.slots.try_get_mut(household) {
                slots
                    .iter_mut()
                    .filter(|slot| slot.item == Item::Coins)
                    .for_each(|slot| slot.count = 0);
            }
        }
        renters.clear();
    }
}
