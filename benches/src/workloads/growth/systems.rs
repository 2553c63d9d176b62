//! Adding, ordering, running and destroying systems.

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::*;

use super::case::{Case, time};
use super::types::*;

fn idle() {}
fn render() {}

fn add<M, S: IntoSystem<M>>(
    world: &mut World,
    n: usize,
    system: impl Fn(usize) -> S,
) -> Result<Vec<SystemHandle>> {
    (0..n).map(|number| world.add_system(system(number).into_config())).collect()
}

pub const CASES: &[Case] = &[
    time("add systems and sort them", 1000, |world, n, _| {
        add(world, n, |_| idle)?;
        Ok(world.update()?)
    }),
    time("add systems with names and intervals", 1000, |world, n, _| {
        add(world, n, |number| idle.with_name(format!("idle {number}")).with_interval(4))?;
        Ok(world.update()?)
    }),
    time("add systems before and after another", 500, |world, n, _| {
        world.add_system(render)?;
        add(world, n, |_| idle.before(render))?;
        add(world, n, |_| (|| ()).after(render))?;
        Ok(world.update()?)
    }),
    time("add systems to groups, and destroy the newest", 1000, |world, n, _| {
        world.add_system(render.in_group::<PresentationSystemGroup>())?;
        let handles = add(world, n, |_| idle.before(render))?;
        for &handle in handles.iter().rev().step_by(n / 10) {
            world.add_to_group::<InitializationSystemGroup>(handle)?;
        }
        world.update()?;
        Ok(handles.into_iter().rev().try_for_each(|handle| world.destroy_system(handle))?)
    }),
    time("add a system and roll it back", 1000, |world, n, _| {
        world.add_system(|_: EventReader<Ping>| {})?;
        let mut ring = SnapshotRing::new(2);
        for _ in 0..n {
            ring.push(world)?;
            world.add_system(idle)?;
            world.update()?;
            ring.restore(world, 0)?;
        }
        Ok(())
    }),
    time("systems that read one event", 1000, |world, n, _| {
        add(world, n, |_| |mut pings: EventReader<Ping>| pings.clear())?;
        world.write_event(Ping(0))?;
        Ok((0..3).try_for_each(|_| world.update())?)
    }),
    time("systems that schedule jobs and record commands", 500, |world, n, _| {
        fn schedule(state: &mut SystemState) -> SystemResult {
            let commands = state.create_command_buffer::<EndSimulation>()?;
            let job = state.entity_job::<&Plain>().with(commands.writer());
            Ok(job.schedule(|_, commands| _ = commands.create_entity(Flag)).map(drop)?)
        }
        plain(world, 1)?;
        add(world, n, |_| schedule)?;
        Ok((0..3).try_for_each(|_| world.update())?)
    }),
    time("hash, copy and restore many systems", 500, |world, n, _| {
        let empty = world.snapshot()?;
        add(world, n, |_| |_: Own<u32>| {})?;
        world.state_hash()?;
        let full = world.snapshot()?;
        world.restore(&full)?;
        Ok(world.restore(&empty)?)
    }),
    time("save and load many systems", 500, |world, n, _| {
        add(world, n, |_| |_: Own<u32>, _: EventReader<Ping>| {})?;
        let save = world.save()?;
        Ok(world.load(&save)?)
    }),
];
