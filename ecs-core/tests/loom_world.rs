//! A world's jobs under loom: recording and writing events in parallel, the barrier, and enable bits.
//!
//! Loom sees the stamps, the bits and each command buffer as a whole, but not the bytes of components.

#![cfg(loom)]

use ashlar_ecs::{
    Component, Entity, EntityCommandBuffer, EntityCommandBufferSystem, Event, EventReader,
    EventWriter, Scheduler, System, SystemResult, SystemState, UpdateOrder, World, WriteLookup,
    ticket,
};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Number(u32);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Lit;

/// Gives `model` a world with one worker, under every schedule with at most so many preemptions.
fn explore(preemptions: usize, model: fn(&mut World) -> SystemResult) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.or(Some(preemptions));
    builder.max_branches = 100_000;
    builder.check(move || {
        let owner = loom::thread::Builder::new().stack_size(1 << 17).spawn(move || {
            let mut world = World::with_scheduler(Scheduler::with_workers(1).unwrap());
            model(&mut world).unwrap();
            // Shutdown has models of its own.
            loom::skip_branch();
        });
        owner.unwrap().join().unwrap();
    });
}

/// In the order of their ids, which is that of their creation.
fn numbers(world: &mut World) -> ashlar_ecs::Result<Vec<u32>> {
    let mut found = Vec::new();
    world.for_each::<(Entity, &Number)>(|(entity, number)| found.push((entity, number.0)))?;
    found.sort_unstable();
    Ok(found.into_iter().map(|(_, number)| number).collect())
}

#[test]
fn h14_batches_that_record_at_once_play_in_one_order() {
    explore(2, |world| {
        let buffer = EntityCommandBuffer::new();
        let job = world.job(buffer.parallel_writer()).schedule_parallel(3, 1, |commands, batch| {
            // Neighbours run at once, so it is they that must tie.
            let (sort_key, number) = ([1, 1, 0][batch], 10 * batch as u32);
            let first = commands.with_key(sort_key).create_entity(Number(0));
            // Recording touches nothing that loom sees, so it would never be interrupted.
            loom::thread::yield_now();
            commands.with_key(sort_key).set_component(first, Number(number));
            commands.with_key(sort_key).create_entity(Number(number + 1));
        });
        job?.complete()?;
        buffer.playback(world)?;
        assert_eq!(numbers(world)?, [20, 21, 0, 1, 10, 11]);
        Ok(())
    });
}

struct Spawner<const NUMBER: u32>;

impl<const NUMBER: u32> System for Spawner<NUMBER> {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let buffer = state.create_command_buffer::<()>()?;
        state.job(buffer.writer()).schedule(|mut commands| {
            commands.create_entity(Number(NUMBER));
        })?;
        Ok(())
    }

    fn update_order(&self) -> UpdateOrder {
        UpdateOrder::new().before::<EntityCommandBufferSystem>()
    }
}

#[test]
fn sys_14_a_barrier_waits_for_the_systems_that_took_its_buffers() {
    explore(2, |world| {
        world.add_system(EntityCommandBufferSystem::<()>::default())?;
        world.add_system(Spawner::<1>)?;
        world.add_system(Spawner::<2>)?;
        world.update()?;
        assert_eq!(numbers(world)?, [1, 2]);
        Ok(())
    });
}

#[test]
fn sys_13_a_barrier_waits_for_a_registered_producer() {
    explore(2, |world| {
        world.add_system(EntityCommandBufferSystem::<()>::default())?;
        let buffer = world.system_mut::<EntityCommandBufferSystem>()?.create_command_buffer();
        let producer = world.job(buffer.writer()).schedule(|mut commands| {
            commands.create_entity(Number(7));
        })?;
        world.system_mut::<EntityCommandBufferSystem>()?.add_job_handle_for_producer(&producer);
        world.update()?;
        assert_eq!(numbers(world)?, [7]);
        Ok(())
    });
}

#[test]
fn lkp_6_two_batches_set_enable_bits_of_one_word() {
    explore(2, |world| {
        let lamps = world.create_entities([Lit; 3])?;
        world.set_component_enabled::<Lit>(lamps[1], false)?;
        #[allow(unsafe_code)]
        // SAFETY: each batch has a lamp of its own.
        let lit = unsafe { WriteLookup::<Lit>::new().unrestricted() };
        let switched = [lamps[0], lamps[1]];
        world.job(lit).schedule_parallel(2, 1, move |lit, lamp| {
            lit.set_component_enabled(switched[lamp], lamp == 1).unwrap();
        })?;
        for (lamp, is_lit) in lamps.into_iter().zip([false, true, true]) {
            assert_eq!(world.is_component_enabled::<Lit>(lamp)?, is_lit);
        }
        Ok(())
    });
}

#[derive(Event, Clone)]
struct Ping(usize);

#[test]
fn g13_batches_that_write_events_at_once_are_read_in_one_order() {
    explore(2, |world| {
        world.job(ticket::<EventWriter<Ping>>()).schedule_parallel(3, 1, |pings, batch| {
            pings.write(Ping(10 * batch));
            // Writing touches nothing that loom sees, so it would never be interrupted.
            loom::thread::yield_now();
            pings.write(Ping(10 * batch + 1));
        })?;
        let mut pings = world.borrow::<EventReader<Ping>>()?;
        assert_eq!(Vec::from_iter(pings.read().map(|ping| ping.0)), [0, 1, 10, 11, 20, 21]);
        Ok(())
    });
}
