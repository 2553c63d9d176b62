//! Ashlar, through its public, safe API, with every check on.

use ashlar_ecs::{
    BufferElement, Bundle, Component, Entity, EntityCommandBuffer, EntityQuery, Prefab, Query,
    Scheduler, System, SystemResult, SystemState, World,
};

use super::{Contestant, Create, Named};
use crate::checksum::{Checksum, sum_over_types};
use crate::data::*;
use crate::harness::entry::Entry;
use crate::kernels;
use crate::workloads::changes::{FindChanges, Finder};
use crate::workloads::commands::Defer;
use crate::workloads::iterate::Iterate;
use crate::workloads::lookup::Lookup;
use crate::workloads::schedule::{Jobs, Parallel, Placement, Systems, THREADS, Tally, Trickle};
use crate::workloads::structure::{Instantiate, Structure};

impl Named for World {
    const NAME: &str = "Ashlar";
}

impl Contestant for World {
    type Id = Entity;

    fn new() -> Self {
        World::new()
    }

    fn create_bodies(&mut self, count: usize) -> Vec<Entity> {
        self.create_entities((0..count).map(body)).unwrap()
    }

    fn create_units(&mut self, count: usize) -> Vec<Entity> {
        self.create_entities((0..count).map(unit)).unwrap()
    }

    fn checksum(&mut self) -> u64 {
        fn sum<T: Component + Checksum>(world: &mut World) -> u64 {
            let mut sum = 0;
            world.for_each::<&T>(|value| sum += value.checksum()).unwrap();
            sum
        }
        let tagged = self.query().all::<Tag>().build().unwrap();
        sum_over_types!(sum(self)) + tagged.count(self).unwrap() as u64
    }
}

impl<B: Bundle> Create<B> for World {
    #[inline]
    fn create(&mut self, bundle: B) -> Entity {
        self.create_entity(bundle).unwrap()
    }
}

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Moving;

impl Iterate for World {
    fn mark<const BIT: usize>(&mut self, id: Entity) {
        self.add_component(id, Marker::<BIT>).unwrap();
    }

    fn advance(self) -> Entry {
        Entry::repeating(self, |world| {
            world.for_each::<(&mut Pos, &Vel)>(|(pos, vel)| kernels::advance(pos, vel)).unwrap();
        })
    }

    fn advance_some(mut self, _chosen: &[Entity], others: &[Entity]) -> Entry {
        let bodies = self.query().all::<Pos>().build().unwrap();
        self.each(&bodies).add_component(Moving).unwrap();
        others.iter().for_each(|&id| self.set_component_enabled::<Moving>(id, false).unwrap());
        let moving = self.query().all_mut::<Pos>().all::<(Vel, Moving)>().build().unwrap();
        Entry::repeating(self, move |world| {
            moving
                .for_each::<(&mut Pos, &Vel)>(world, |(pos, vel)| kernels::advance(pos, vel))
                .unwrap();
        })
    }

    fn accelerate(self) -> Entry {
        Entry::repeating(self, |world| {
            world
                .for_each::<(&mut Pos, &mut Vel, &Force, &Mass)>(|(pos, vel, force, mass)| {
                    kernels::accelerate(pos, vel, force, mass);
                })
                .unwrap();
        })
    }

    fn drive(self) -> Entry {
        Entry::repeating(self, |world| {
            world
                .for_each::<(&mut Pos, &Vel, &mut Heat, &Mass, &mut Health, &Armour)>(
                    |(pos, vel, heat, mass, health, armour)| {
                        kernels::drive(pos, vel, heat, mass, health, armour);
                    },
                )
                .unwrap();
        })
    }

    fn warm(self) -> Entry {
        Entry::repeating(self, |world| world.for_each::<&mut Heat>(kernels::warm).unwrap())
    }

    fn bend(self) -> Entry {
        Entry::repeating(self, |world| {
            world
                .for_each::<(&mut Matrix, &Rotation)>(|(matrix, by)| kernels::bend(matrix, by))
                .unwrap();
        })
    }
}

#[derive(BufferElement, Clone, Copy)]
#[component(internal_capacity = 4)]
struct Renter(Entity);

#[derive(BufferElement, Clone, Copy)]
#[component(internal_capacity = 4)]
struct Member(Entity);

impl Lookup for World {
    fn read(self, ids: Vec<Entity>) -> Entry {
        Entry::reading(self, move |world| {
            let positions = world.component_lookup::<Pos>().unwrap();
            positions.iter_many(&ids).map(kernels::read).sum()
        })
    }

    fn write(self, ids: Vec<Entity>) -> Entry {
        Entry::repeating(self, move |world| {
            let mut positions = world.component_lookup_mut::<Pos>().unwrap();
            positions.for_each_many(&ids, kernels::nudge);
        })
    }

    #[inline]
    fn position(&mut self, id: Entity) -> Pos {
        self.get_component(id).unwrap()
    }

    fn create_citizen(&mut self, health: Health) -> Entity {
        self.create(health)
    }

    fn create_household(&mut self, citizens: &[Entity]) -> Entity {
        let household = self.create(());
        self.add_buffer(household).unwrap().extend(citizens.iter().copied().map(Member));
        household
    }

    fn create_building(&mut self, households: &[Entity]) {
        let building = self.create(());
        self.add_buffer(building).unwrap().extend(households.iter().copied().map(Renter));
    }

    fn walk_renters(self) -> Entry {
        Entry::reading(self, |world| {
            let members = world.buffer_lookup::<Member>().unwrap();
            let healths = world.component_lookup::<Health>().unwrap();
            let renters = world.iter::<&[Renter]>().unwrap().flatten();
            let citizens = members.iter_many(renters.map(|renter| renter.0)).flatten();
            healths
                .iter_many(citizens.map(|member| member.0))
                .map(|health| u64::from(health.0))
                .sum()
        })
    }
}

impl Structure for World {
    #[inline]
    fn destroy(&mut self, id: Entity) {
        self.destroy_entity(id).unwrap();
    }

    fn set_health(&mut self, id: Entity, health: Health) {
        self.set_component(id, health).unwrap();
    }

    #[inline]
    fn add_health(&mut self, id: Entity, health: Health) {
        self.add_component(id, health).unwrap();
    }

    #[inline]
    fn remove_health(&mut self, id: Entity) {
        self.remove_component::<Health>(id).unwrap();
    }

    #[inline]
    fn add_tag(&mut self, id: Entity) {
        self.add_component(id, Tag).unwrap();
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) {
        self.remove_component::<Tag>(id).unwrap();
    }

    fn destroy_all(&mut self, ids: &[Entity]) {
        self.each(ids).destroy().unwrap();
    }

    fn tag_all(&mut self) {
        let bodies = self.query().all::<Pos>().build().unwrap();
        self.each(&bodies).add_component(Tag).unwrap();
    }
}

impl Instantiate for World {
    type Prefab = Entity;

    fn create_prefab(&mut self, unit: Unit) -> Entity {
        self.create((Prefab, unit))
    }

    #[inline]
    fn create_instance(&mut self, prefab: &Entity) {
        self.instantiate(*prefab).unwrap();
    }

    fn create_instances(&mut self, prefab: &Entity, count: usize) {
        self.instantiate_many(*prefab, count).unwrap();
    }
}

impl Defer for World {
    fn defer_creations(&mut self, count: usize) {
        record_and_play(self, |commands| {
            (0..count).for_each(|index| _ = commands.create_entity(body(index)));
        });
    }

    fn defer_creations_and_sets(&mut self, count: usize) {
        let archetype = self.create_archetype::<Body>().unwrap();
        record_and_play(self, |commands| {
            for (pos, vel) in (0..count).map(body) {
                let id = commands.create_entity_of(archetype);
                commands.set_component(id, pos);
                commands.set_component(id, vel);
            }
        });
    }

    fn defer_destructions(&mut self, ids: &[Entity]) {
        record_and_play(self, |commands| ids.iter().for_each(|&id| commands.destroy_entity(id)));
    }

    fn defer_additions(&mut self, ids: &[Entity], health: Health) {
        record_and_play(self, |commands| {
            ids.iter().for_each(|&id| commands.add_component(id, health));
        });
    }
}

fn record_and_play(world: &mut World, record: impl FnOnce(&mut ashlar_ecs::CommandWriter)) {
    let buffer = EntityCommandBuffer::new();
    record(&mut buffer.record().unwrap());
    buffer.playback(world).unwrap();
}

/// Only a system's query knows when it last looked.
#[derive(Default)]
struct ChangeFinder {
    changed: EntityQuery,
    wanted: u32,
    found: u64,
}

impl System for ChangeFinder {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.changed = state.query().all::<Health>().build()?;
        Ok(self.changed.set_changed_filter::<Health>(state)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (wanted, mut found) = (self.wanted, 0);
        self.changed.for_each::<&Health>(state, |health| found += u64::from(health.0 == wanted))?;
        self.found = found;
        Ok(())
    }
}

impl FindChanges for World {
    fn change_finder(&mut self) -> Finder<Self> {
        let finder = self.create_system(ChangeFinder::default()).unwrap();
        Box::new(move |world, wanted| {
            world.system_mut::<ChangeFinder>().unwrap().wanted = wanted.0;
            world.update_system(finder).unwrap();
            world.system::<ChangeFinder>().unwrap().found
        })
    }
}

struct Link<const CHAIN: usize> {
    link: u32,
    placement: Placement,
}

impl<const CHAIN: usize> System for Link<CHAIN> {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let link = self.link;
        match self.placement {
            Placement::MainThread | Placement::Functions => {
                state.for_each::<&mut Counter<CHAIN>>(|counter| kernels::count(counter, link))?;
            }
            Placement::Workers => {
                let job = state.entity_job::<&mut Counter<CHAIN>>();
                job.schedule(move |counter, _| kernels::count(counter, link))?;
            }
        }
        Ok(())
    }
}

impl Systems for World {
    /// The world holds the systems itself.
    type Schedule = Placement;

    fn with_schedule(placement: Placement) -> (Self, Placement) {
        match placement {
            Placement::MainThread | Placement::Functions => (World::new(), placement),
            Placement::Workers => (World::with_workers(), placement),
        }
    }

    fn create_counter<const CHAIN: usize>(&mut self, value: u32) {
        self.create(Counter::<CHAIN>(value));
    }

    fn add_link<const CHAIN: usize>(&mut self, placement: &mut Placement, link: u32) {
        let function = move |counters: Query<&mut Counter<CHAIN>>| {
            for counter in counters {
                kernels::count(counter, link);
            }
        };
        match *placement {
            Placement::Functions => self.add_system(function).unwrap(),
            placement => self.add_system(Link::<CHAIN> { link, placement }).unwrap(),
        };
    }

    fn run_frames(self, _: Placement) -> Entry {
        Entry::repeating(self, |world| {
            world.update().unwrap();
            world.complete_all_jobs().unwrap();
        })
    }
}

impl Parallel for World {
    fn with_workers() -> Self {
        World::with_scheduler(scheduler())
    }

    fn ponder(self) -> Entry {
        Entry::repeating(self, |world| {
            let job = world.entity_job::<&mut Health>();
            job.schedule_parallel(|health, _| kernels::ponder(health)).unwrap().complete().unwrap();
        })
    }
}

impl Jobs for World {
    fn job_runner() -> impl FnMut(&'static [Tally]) + 'static {
        let (scheduler, mut handles) = (scheduler(), Vec::new());
        move |tallies| {
            let schedule = |tally: &'static Tally| scheduler.job(()).schedule(|_| tally.mark());
            handles.extend(tallies.iter().map(|tally| schedule(tally).unwrap()));
            handles.drain(..).for_each(|handle| handle.complete().unwrap());
        }
    }
}

impl Trickle for World {
    fn one_job(workers: usize, pause: fn()) -> impl FnMut(&'static Tally) + 'static {
        let scheduler = Scheduler::with_workers(workers).unwrap();
        move |tally| {
            let handle = scheduler.job(()).schedule(|_| tally.mark()).unwrap();
            pause();
            handle.complete().unwrap();
        }
    }
}

/// The calling thread works too.
fn scheduler() -> Scheduler {
    Scheduler::with_workers(THREADS - 1).unwrap()
}
