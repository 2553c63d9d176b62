//! A game whose frames use every kind of job, command and query, and whose world stays one size.

use ashlar_ecs::barriers::{BeginSimulation, EndSimulation};
use ashlar_ecs::{
    BufferElement, ChunkIndex, Component, Entity, EntityCommandBuffer, EntityQuery, JobHandle,
    NativeArray, NativeList, Prefab, ReadColumn, ReadLookup, Scheduler, SharedComponent, System,
    SystemResult, SystemState, World,
};
use ashlar_tests::TestResult;

const SHIPS: u32 = 1000;
const TEAMS: u32 = 3;
const SHOT_LIFETIME: u32 = 3;

#[derive(Component, Clone, Copy)]
struct Position(u32);

#[derive(Component, Clone, Copy)]
struct Ship(u32);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Armed;

#[derive(Component, Clone, Copy)]
struct Selected;

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct Team(u32);

#[derive(Component, Clone, Copy)]
struct Age(u32);

#[derive(Component, Clone, Copy)]
struct Shooter(Entity);

#[derive(Component, Clone, Copy)]
#[component(cleanup)]
struct Smoke;

#[derive(BufferElement, Clone, Copy)]
struct Waypoint(Entity);

/// What the systems have seen, over all frames.
#[derive(Component, Clone, Copy, Default)]
struct Tally {
    ships_moved: u32,
    residues: u32,
    markers: u32,
}

pub fn new_world(scheduler: Scheduler) -> TestResult<World> {
    let mut world = World::with_scheduler(scheduler);
    world.create_singleton(Tally::default())?;
    for number in 0..SHIPS {
        let ship = world.create_entity((Position(0), Ship(number), Armed))?;
        world.add_shared_component(ship, Team(number % TEAMS))?;
        world.set_component_enabled::<Armed>(ship, number % 10 == 0)?;
    }
    world.add_system(Movement)?;
    world.add_system(Census::default())?;
    world.add_system(Shooting::default())?;
    world.add_system(Ageing)?;
    world.add_system(Selection::default())?;
    Ok(world)
}

pub fn assert_it_has_run(world: &mut World, frames: u32) -> TestResult {
    world.complete_all_jobs()?;
    let Tally { ships_moved, residues, markers } = world.get_singleton()?;
    assert_eq!(ships_moved, frames * SHIPS);
    assert_eq!(markers, frames * 2);
    assert!(residues > (frames - 10) * SHIPS / 10);
    Ok(world.check_invariants()?)
}

struct Movement;

impl System for Movement {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let job = state.entity_job::<(&mut Position, &Ship)>();
        job.schedule_parallel(|(position, ship), _| position.0 += ship.0)?;
        Ok(())
    }
}

/// Filters, temporary lists and combined handles.
#[derive(Default)]
struct Census {
    moved: EntityQuery,
}

impl System for Census {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.moved = state.query().all::<(Position, Ship, Team)>().build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        for team in 0..TEAMS {
            self.moved.set_shared_filter(state, Team(team))?;
            self.moved.add_changed_filter::<Position>(state)?;
            let (ships, listed) = self.moved.to_entity_list_async(state)?;
            let numbers = NativeList::<u32>::temporary(SHIPS as usize);
            let appended = state
                .chunk_job(&self.moved, (ReadColumn::<Ship>::new(), numbers.parallel_writer()))
                .schedule_parallel(|(ships, mut numbers), _| numbers.push(ships[0].0))?;

            let count = NativeArray::filled(1, 0);
            let tickets = (ships.read_only(), ReadLookup::<Position>::new(), count.read_write());
            let counting = state.job(tickets).after(&JobHandle::combine([&listed, &appended]));
            let counted = counting.schedule(|(ships, positions, count)| {
                count[0] =
                    ships.iter().filter(|&&ship| positions.has_component(ship)).count() as u32;
            })?;
            let disposed = ships.dispose_after(state.scheduler(), &counted)?;
            state.set_dependency(&disposed);
            counted.complete()?;
            state.get_singleton_mut::<Tally>()?.ships_moved += count.read()?[0];
        }
        Ok(())
    }
}

/// Each armed ship fires a shot, through a parallel command writer.
#[derive(Default)]
struct Shooting {
    rocket: Entity,
}

impl System for Shooting {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.rocket = state.create_entity((Prefab, Age(0)))?;
        state.add_buffer(self.rocket)?.push(Waypoint(self.rocket));
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (commands, rocket) = (state.create_command_buffer::<EndSimulation>()?, self.rocket);
        state
            .entity_job::<(Entity, &Ship, &Armed, ChunkIndex)>()
            .with(commands.parallel_writer())
            .schedule_parallel(move |(ship, _, _, chunk), commands| {
                let mut commands = commands.with_key(chunk);
                let shot = commands.create_entity(Age(0));
                commands.add_component(shot, Shooter(ship));
                commands.add_zeroed::<(Position, Smoke)>(shot);
                commands.add_shared_component(shot, Team(1));
                let escort = commands.instantiate(rocket);
                commands.add_buffer(shot).extend([ship, escort].map(Waypoint));
            })?;
        Ok(())
    }
}

/// Destroys old shots, and then their residues.
struct Ageing;

impl System for Ageing {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let commands = state.create_command_buffer::<BeginSimulation>()?;
        let residues = state.query().all::<Smoke>().none::<Age>().build()?;
        state.get_singleton_mut::<Tally>()?.residues += residues.count(state)? as u32;
        commands.record()?.each(&residues).remove_component::<Smoke>();
        let job = state.entity_job::<(Entity, &mut Age)>().with(commands.writer());
        job.schedule(|(shot, age), commands| {
            age.0 += 1;
            if age.0 == SHOT_LIFETIME {
                commands.destroy_entity(shot);
            }
        })?;
        Ok(())
    }
}

/// Structural changes on the main thread, and a command buffer of its own.
#[derive(Default)]
struct Selection {
    ships: EntityQuery,
    chosen: Vec<Entity>,
}

impl System for Selection {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.ships = state.query().all::<Ship>().build()?;
        self.chosen = self.ships.to_entity_array(state)?.into_iter().step_by(50).collect();
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        state.each(&self.ships).add_component(Selected)?;
        state.each(&self.chosen).remove_component::<Selected>()?;
        state.each(&self.ships).remove_component::<Selected>()?;

        let commands = EntityCommandBuffer::new();
        let mut writer = commands.record()?;
        let markers = [writer.create_entity(Position(1)), writer.create_entity(Position(1))];
        writer.each(&markers).add_component(Selected);
        drop(writer);
        let markers = commands.playback(state)?;

        let mut seen = 0;
        state.for_each::<(&Position, &Selected)>(|_| seen += 1)?;
        state.get_singleton_mut::<Tally>()?.markers += seen;
        Ok(state.each(&*markers).destroy()?)
    }
}
