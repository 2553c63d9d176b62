//! bevy_ecs. Its loops and lookups skip change detection, which is fastest, though Ashlar's do not.

use std::cell::RefCell;

use bevy_ecs::entity::EntityCloner;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::ArchetypeFilter;
use bevy_ecs::schedule::{MultiThreadedExecutor, SingleThreadedExecutor};
use bevy_ecs::world::CommandQueue;
use bevy_tasks::{ComputeTaskPool, TaskPool, TaskPoolBuilder};

use super::{Contestant, Create, IdList, Named};
use crate::checksum::{Checksum, sum_over_types};
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::changes::{FindChanges, Finder};
use crate::workloads::commands::Defer;
use crate::workloads::iterate::Iterate;
use crate::workloads::lookup::Lookup;
use crate::workloads::schedule::{Jobs, Parallel, Placement, Systems, THREADS, Tally};
use crate::workloads::structure::{Instantiate, Structure};

impl Named for World {
    const NAME: &str = "bevy";
}

impl Contestant for World {
    type Id = Entity;

    fn new() -> Self {
        World::new()
    }

    fn create_bodies(&mut self, count: usize) -> Vec<Entity> {
        self.spawn_batch((0..count).map(body)).collect()
    }

    fn create_units(&mut self, count: usize) -> Vec<Entity> {
        self.spawn_batch((0..count).map(unit)).collect()
    }

    fn create_units_without_ids(&mut self, count: usize) {
        self.spawn_batch((0..count).map(unit));
    }

    fn checksum(&mut self) -> u64 {
        fn sum<T: Component + Checksum>(world: &mut World) -> u64 {
            world.query::<&T>().iter(world).map(T::checksum).sum()
        }
        sum_over_types!(sum(self)) + self.query::<&Tag>().iter(self).count() as u64
    }
}

impl<B: Bundle> Create<B> for World {
    #[inline]
    fn create(&mut self, bundle: B) -> Entity {
        self.spawn(bundle).id()
    }
}

fn advance_where<F: ArchetypeFilter + 'static>(mut world: World) -> Entry {
    let mut query = world.query_filtered::<(&mut Pos, &Vel), F>();
    Entry::repeating(world, move |world| {
        for (mut pos, vel) in query.contiguous_iter_mut(world).unwrap() {
            kernels::advance_all(pos.bypass_change_detection(), vel);
        }
    })
}

impl Iterate for World {
    fn mark<const BIT: usize>(&mut self, id: Entity) {
        self.entity_mut(id).insert(Marker::<BIT>);
    }

    fn advance(self) -> Entry {
        advance_where::<()>(self)
    }

    fn advance_some(mut self, chosen: &[Entity], _others: &[Entity]) -> Entry {
        chosen.iter().for_each(|&id| self.mark::<0>(id));
        advance_where::<With<Marker<0>>>(self)
    }

    fn accelerate(mut self) -> Entry {
        let mut query = self.query::<(&mut Pos, &mut Vel, &Force, &Mass)>();
        Entry::repeating(self, move |world| {
            for (mut pos, mut vel, force, mass) in query.contiguous_iter_mut(world).unwrap() {
                let (pos, vel) = (pos.bypass_change_detection(), vel.bypass_change_detection());
                kernels::accelerate_all(pos, vel, force, mass);
            }
        })
    }

    fn drive(mut self) -> Entry {
        let mut query = self.query::<(&mut Pos, &Vel, &mut Heat, &Mass, &mut Health, &Armour)>();
        Entry::repeating(self, move |world| {
            for table in query.contiguous_iter_mut(world).unwrap() {
                let (mut pos, vel, mut heat, mass, mut health, armour) = table;
                let (pos, heat) = (pos.bypass_change_detection(), heat.bypass_change_detection());
                kernels::drive_all(pos, vel, heat, mass, health.bypass_change_detection(), armour);
            }
        })
    }

    fn warm(mut self) -> Entry {
        let mut query = self.query::<&mut Heat>();
        Entry::repeating(self, move |world| {
            for mut heat in query.contiguous_iter_mut(world).unwrap() {
                kernels::warm_all(heat.bypass_change_detection());
            }
        })
    }

    fn bend(mut self) -> Entry {
        let mut query = self.query::<(&mut Matrix, &Rotation)>();
        Entry::repeating(self, move |world| {
            for (mut matrix, rotation) in query.contiguous_iter_mut(world).unwrap() {
                kernels::bend_all(matrix.bypass_change_detection(), rotation);
            }
        })
    }
}

#[derive(Component)]
struct Renters(IdList<Entity>);

#[derive(Component)]
struct Members(IdList<Entity>);

impl Lookup for World {
    fn read(mut self, ids: Vec<Entity>) -> Entry {
        let mut query = self.query::<&Pos>();
        Entry::reading(self, move |world| {
            query.iter_many(world, &ids).flatten().map(kernels::read).sum()
        })
    }

    fn write(mut self, ids: Vec<Entity>) -> Entry {
        let mut query = self.query::<&mut Pos>();
        Entry::repeating(self, move |world| {
            let mut positions = query.query_mut(world);
            for &id in &ids {
                kernels::nudge(positions.get_mut(id).unwrap().bypass_change_detection());
            }
        })
    }

    #[inline]
    fn position(&mut self, id: Entity) -> Pos {
        *self.get(id).unwrap()
    }

    fn create_citizen(&mut self, health: Health) -> Entity {
        self.create(health)
    }

    fn create_household(&mut self, citizens: &[Entity]) -> Entity {
        self.create(Members(citizens.into()))
    }

    fn create_building(&mut self, households: &[Entity]) {
        self.create(Renters(households.into()));
    }

    fn walk_renters(mut self) -> Entry {
        let mut buildings = self.query::<&Renters>();
        let (mut members, mut healths) = (self.query::<&Members>(), self.query::<&Health>());
        Entry::reading(self, move |world| {
            let (members, healths) = (members.query(world), healths.query(world));
            let mut sum = 0;
            buildings.iter(world).for_each(|renters| {
                for household in renters.0.iter().filter_map(|&id| members.get(id).ok()) {
                    let citizens = household.0.iter().filter_map(|&id| healths.get(id).ok());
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
        self.despawn(id);
    }

    fn set_health(&mut self, id: Entity, health: Health) {
        *self.get_mut(id).unwrap() = health;
    }

    #[inline]
    fn add_health(&mut self, id: Entity, health: Health) {
        self.entity_mut(id).insert(health);
    }

    #[inline]
    fn remove_health(&mut self, id: Entity) {
        self.entity_mut(id).remove::<Health>();
    }

    #[inline]
    fn add_tag(&mut self, id: Entity) {
        self.entity_mut(id).insert(Tag);
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) {
        self.entity_mut(id).remove::<Tag>();
    }

    /// From the last row, which leaves no gap to fill.
    fn tag_all(&mut self) {
        let ids: Vec<_> = self.query_filtered::<Entity, With<Pos>>().iter(self).collect();
        self.insert_batch(ids.into_iter().rev().map(|id| (id, Tag)));
    }
}

impl Instantiate for World {
    type Prefab = (Entity, RefCell<EntityCloner>);

    fn create_prefab(&mut self, unit: Unit) -> Self::Prefab {
        let original = self.create((Disabled, unit));
        let mut builder = EntityCloner::build_opt_out(self);
        builder.deny::<Disabled>();
        (original, builder.finish().into())
    }

    #[inline]
    fn create_instance(&mut self, (original, cloner): &Self::Prefab) {
        cloner.borrow_mut().spawn_clone(self, *original);
    }
}

impl Defer for World {
    fn defer_creations(&mut self, count: usize) {
        record_and_play(self, |commands| {
            (0..count).for_each(|index| _ = commands.spawn(body(index)));
        });
    }

    fn defer_destructions(&mut self, ids: &[Entity]) {
        record_and_play(self, |commands| ids.iter().for_each(|&id| commands.entity(id).despawn()));
    }

    fn defer_additions(&mut self, ids: &[Entity], health: Health) {
        record_and_play(self, |commands| {
            ids.iter().for_each(|&id| _ = commands.entity(id).insert(health));
        });
    }
}

fn record_and_play(world: &mut World, record: impl FnOnce(&mut Commands)) {
    let mut queue = CommandQueue::default();
    record(&mut Commands::new(&mut queue, world));
    queue.apply(world);
}

impl FindChanges for World {
    fn change_finder(&mut self) -> Finder<Self> {
        let mut changed = self.query_filtered::<&Health, Changed<Health>>();
        Box::new(move |world, wanted| {
            let found = changed.iter(world).map(|&health| u64::from(health == wanted)).sum();
            world.clear_trackers();
            found
        })
    }
}

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Link {
    chain: usize,
    link: u32,
}

impl Systems for World {
    type Schedule = Schedule;

    fn with_schedule(placement: Placement) -> (Self, Schedule) {
        let mut schedule = Schedule::default();
        if placement != Placement::Workers {
            schedule.set_executor(SingleThreadedExecutor::new());
            return (World::new(), schedule);
        }
        schedule.set_executor(MultiThreadedExecutor::new());
        (World::with_workers(), schedule)
    }

    fn create_counter<const CHAIN: usize>(&mut self, value: u32) {
        self.create(Counter::<CHAIN>(value));
    }

    fn add_link<const CHAIN: usize>(&mut self, schedule: &mut Schedule, link: u32) {
        let system = move |mut counters: Query<&mut Counter<CHAIN>>| {
            for mut column in counters.contiguous_iter_mut().unwrap() {
                let column = column.bypass_change_detection();
                column.iter_mut().for_each(|counter| kernels::count(counter, link));
            }
        };
        let system = system.in_set(Link { chain: CHAIN, link });
        schedule.add_systems(match link.checked_sub(1) {
            Some(link) => system.after(Link { chain: CHAIN, link }),
            None => system,
        });
    }

    fn run_frames(self, mut schedule: Schedule) -> Entry {
        Entry::repeating(self, move |world| schedule.run(world))
    }
}

impl Parallel for World {
    /// With one thread in its pool, bevy would not split a loop at all.
    fn with_workers() -> Self {
        ComputeTaskPool::get_or_init(|| pool(THREADS));
        World::new()
    }

    fn ponder(mut self) -> Entry {
        let mut query = self.query::<&mut Health>();
        Entry::repeating(self, move |world| {
            let healths = query.par_iter_mut(world);
            healths.for_each(|mut health| kernels::ponder(health.bypass_change_detection()));
        })
    }
}

impl Jobs for World {
    fn job_runner() -> impl FnMut(&'static [Tally]) + 'static {
        // The thread that opens a scope works too.
        let pool = pool(THREADS - 1);
        move |tallies| {
            pool.scope(|scope| {
                tallies.iter().for_each(|tally| scope.spawn(async { tally.mark() }))
            });
        }
    }
}

fn pool(threads: usize) -> TaskPool {
    TaskPoolBuilder::new().num_threads(threads).build()
}
