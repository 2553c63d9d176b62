//! legion, with rayon for its threads.

use legion::storage::{Component, IntoComponentSource, PackOptions};
use legion::systems::{Builder, CommandBuffer};
use legion::{
    Entity, EntityStore, GroupSource, IntoQuery, IntoSoa, Resources, SystemBuilder, World,
    WorldOptions, component,
};
use rayon::prelude::*;

use super::{Contestant, Create, IdList, Named};
use crate::checksum::{Checksum, sum_over_types};
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::commands::Defer;
use crate::workloads::iterate::Iterate;
use crate::workloads::lookup::Lookup;
use crate::workloads::schedule::{Parallel, Placement, Systems};
use crate::workloads::structure::Structure;

impl Named for World {
    const NAME: &str = "legion";
}

impl Contestant for World {
    type Id = Entity;

    /// Only the columns of a group can be packed.
    fn new() -> Self {
        World::new(WorldOptions { groups: vec![Body::to_group()] })
    }

    fn create_bodies(&mut self, count: usize) -> Vec<Entity> {
        self.extend((0..count).map(body).unzip::<_, _, Vec<_>, Vec<_>>().into_soa()).to_vec()
    }

    fn create_units(&mut self, count: usize) -> Vec<Entity> {
        self.extend(unit_columns(count).into_soa()).to_vec()
    }

    fn create_units_without_ids(&mut self, count: usize) {
        self.extend(unit_columns(count).into_soa());
    }

    fn checksum(&mut self) -> u64 {
        fn sum<T: Component + Checksum>(world: &World) -> u64 {
            <&T>::query().iter(world).map(T::checksum).sum()
        }
        sum_over_types!(sum(self)) + <&Tag>::query().iter(self).count() as u64
    }
}

impl<B> Create<B> for World
where
    Option<B>: IntoComponentSource,
{
    #[inline]
    fn create(&mut self, bundle: B) -> Entity {
        self.push(bundle)
    }
}

impl Iterate for World {
    fn mark<const BIT: usize>(&mut self, id: Entity) {
        self.entry(id).unwrap().add_component(Marker::<BIT>);
    }

    fn advance(self) -> Entry {
        let mut query = <(&mut Pos, &Vel)>::query();
        Entry::repeating(self, move |world| {
            for (pos, vel) in query.iter_chunks_mut(world).map(|chunk| chunk.into_components()) {
                kernels::advance_all(pos, vel);
            }
        })
    }

    /// Packing lays the archetypes' columns end to end.
    fn advance_small_archetypes(mut self) -> Entry {
        self.pack(PackOptions::force());
        self.advance()
    }

    fn advance_some(mut self, chosen: &[Entity], _others: &[Entity]) -> Entry {
        chosen.iter().for_each(|&id| self.mark::<0>(id));
        let mut query = <(&mut Pos, &Vel)>::query().filter(component::<Marker<0>>());
        Entry::repeating(self, move |world| {
            for (pos, vel) in query.iter_chunks_mut(world).map(|chunk| chunk.into_components()) {
                kernels::advance_all(pos, vel);
            }
        })
    }

    fn accelerate(self) -> Entry {
        let mut query = <(&mut Pos, &mut Vel, &Force, &Mass)>::query();
        Entry::repeating(self, move |world| {
            for chunk in query.iter_chunks_mut(world) {
                let (pos, vel, force, mass) = chunk.into_components();
                kernels::accelerate_all(pos, vel, force, mass);
            }
        })
    }

    fn drive(self) -> Entry {
        let mut query = <(&mut Pos, &Vel, &mut Heat, &Mass, &mut Health, &Armour)>::query();
        Entry::repeating(self, move |world| {
            for chunk in query.iter_chunks_mut(world) {
                let (pos, vel, heat, mass, health, armour) = chunk.into_components();
                kernels::drive_all(pos, vel, heat, mass, health, armour);
            }
        })
    }

    fn warm(self) -> Entry {
        let mut query = <&mut Heat>::query();
        Entry::repeating(self, move |world| {
            query.for_each_chunk_mut(world, |chunk| kernels::warm_all(chunk.into_components()));
        })
    }

    fn bend(self) -> Entry {
        let mut query = <(&mut Matrix, &Rotation)>::query();
        Entry::repeating(self, move |world| {
            for chunk in query.iter_chunks_mut(world) {
                let (matrix, rotation) = chunk.into_components();
                kernels::bend_all(matrix, rotation);
            }
        })
    }
}

struct Renters(IdList<Entity>);
struct Members(IdList<Entity>);

/// legion has nothing to prepare for many reads: `Query::get` does this and more.
#[inline]
fn find<T: Component>(world: &World, id: Entity) -> Option<&T> {
    world.entry_ref(id).ok()?.into_component().ok()
}

impl Lookup for World {
    fn read(self, ids: Vec<Entity>) -> Entry {
        Entry::reading(self, move |world| {
            ids.iter().filter_map(|&id| find(world, id)).map(kernels::read).sum()
        })
    }

    fn write(self, ids: Vec<Entity>) -> Entry {
        Entry::repeating(self, move |world| {
            for &id in &ids {
                kernels::nudge(world.entry_mut(id).unwrap().into_component_mut().unwrap());
            }
        })
    }

    #[inline]
    fn position(&mut self, id: Entity) -> Pos {
        *find(self, id).unwrap()
    }

    fn create_citizen(&mut self, health: Health) -> Entity {
        self.push((health,))
    }

    fn create_household(&mut self, citizens: &[Entity]) -> Entity {
        self.push((Members(citizens.into()),))
    }

    fn create_building(&mut self, households: &[Entity]) {
        self.push((Renters(households.into()),));
    }

    fn walk_renters(self) -> Entry {
        let mut buildings = <&Renters>::query();
        Entry::reading(self, move |world| {
            let mut sum = 0;
            buildings.for_each(world, |renters| {
                for household in renters.0.iter().filter_map(|&id| find::<Members>(world, id)) {
                    let citizens = household.0.iter().filter_map(|&id| find::<Health>(world, id));
                    sum += citizens.map(|health| u64::from(health.0)).sum::<u64>();
                }
            });
            sum
        })
    }
}

impl Structure for World {
    #[inline]
    fn destroy(&mut self, id: Entity) {
        self.remove(id);
    }

    fn set_health(&mut self, id: Entity, health: Health) {
        *self.entry_mut(id).unwrap().into_component_mut().unwrap() = health;
    }

    #[inline]
    fn add_health(&mut self, id: Entity, health: Health) {
        self.entry(id).unwrap().add_component(health);
    }

    #[inline]
    fn remove_health(&mut self, id: Entity) {
        self.entry(id).unwrap().remove_component::<Health>();
    }

    #[inline]
    fn add_tag(&mut self, id: Entity) {
        self.entry(id).unwrap().add_component(Tag);
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) {
        self.entry(id).unwrap().remove_component::<Tag>();
    }

    /// From the last row, which leaves no gap to fill.
    fn tag_all(&mut self) {
        let ids: Vec<_> = Entity::query().filter(component::<Pos>()).iter(self).copied().collect();
        ids.into_iter().rev().for_each(|id| self.add_tag(id));
    }
}

impl Defer for World {
    fn defer_creations(&mut self, count: usize) {
        record_and_play(self, |commands| {
            (0..count).for_each(|index| _ = commands.push(body(index)));
        });
    }

    fn defer_destructions(&mut self, ids: &[Entity]) {
        record_and_play(self, |commands| ids.iter().for_each(|&id| commands.remove(id)));
    }

    fn defer_additions(&mut self, ids: &[Entity], health: Health) {
        record_and_play(self, |commands| {
            ids.iter().for_each(|&id| commands.add_component(id, health));
        });
    }
}

fn record_and_play(world: &mut World, record: impl FnOnce(&mut CommandBuffer)) {
    let mut commands = CommandBuffer::new(world);
    record(&mut commands);
    commands.flush(world, &mut Resources::default());
}

impl Systems for World {
    type Schedule = (Builder, Placement);

    fn with_schedule(placement: Placement) -> (Self, Self::Schedule) {
        (World::default(), (Builder::default(), placement))
    }

    fn create_counter<const CHAIN: usize>(&mut self, value: u32) {
        self.push((Counter::<CHAIN>(value),));
    }

    fn add_link<const CHAIN: usize>(
        &mut self,
        (builder, placement): &mut Self::Schedule,
        link: u32,
    ) {
        let system = SystemBuilder::new("link").with_query(<&mut Counter<CHAIN>>::query()).build(
            move |_, world, (), query| {
                query.for_each_mut(world, |counter| kernels::count(counter, link));
            },
        );
        match placement {
            Placement::MainThread | Placement::Functions => builder.add_thread_local(system),
            Placement::Workers => builder.add_system(system),
        };
    }

    fn run_frames(self, (mut builder, placement): Self::Schedule) -> Entry {
        let (mut schedule, mut resources) = (builder.build(), Resources::default());
        let pool = (placement == Placement::Workers).then(super::rayon::pool);
        Entry::repeating(self, move |world| match &pool {
            Some(pool) => schedule.execute_in_thread_pool(world, &mut resources, pool),
            None => schedule.execute(world, &mut resources),
        })
    }
}

impl Parallel for World {
    /// The column goes to rayon as a plain slice.
    fn ponder(self) -> Entry {
        let (pool, mut query) = (super::rayon::pool(), <&mut Health>::query());
        Entry::repeating(self, move |world| {
            for column in query.iter_chunks_mut(world).map(|chunk| chunk.into_components()) {
                pool.install(|| column.par_iter_mut().for_each(kernels::ponder));
            }
        })
    }
}
