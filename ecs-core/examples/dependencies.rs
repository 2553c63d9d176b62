//! The jobs of systems are ordered by the component types that they use, with no handle passed
//! between the systems. Outside a system you give the order yourself, and a job that would race
//! with another is refused.
//!
//! Run it with `cargo run -p ashlar-ecs --example dependencies`.

use ashlar_ecs::{Component, Error, JobError, Scheduler, SystemResult, SystemState, World};

#[derive(Component, Clone, Copy)]
struct Position(i32);

#[derive(Component, Clone, Copy)]
struct Velocity(i32);

fn gravity(state: &mut SystemState) -> SystemResult {
    state.entity_job::<&mut Velocity>().schedule_parallel(|velocity, _| velocity.0 -= 10)?;
    Ok(())
}

/// Its job reads `Velocity`, so it follows the job of `gravity`, which writes it.
fn movement(state: &mut SystemState) -> SystemResult {
    let job = state.entity_job::<(&mut Position, &Velocity)>();
    job.schedule_parallel(|(position, velocity), _| position.0 += velocity.0)?;
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::with_scheduler(Scheduler::with_all_cores()?);
    let stone = world.create_entity((Position(100), Velocity(0)))?;
    world.add_system(gravity)?;
    world.add_system(movement)?;
    for _ in 0..3 {
        world.update()?;
    }

    // The last frame's jobs may still be running. This read waits for them.
    let Position(height) = world.get_component(stone)?;
    println!("after three frames the stone is at {height}");
    assert_eq!(height, 100 - 10 - 20 - 30);

    // The verdict is the same whether or not the first job happens to have finished.
    let lifting = world.entity_job::<&mut Position>().named("lift").schedule(|at, _| at.0 += 10)?;
    let refusal = world.entity_job::<&Position>().named("watch").schedule(|_, _| {}).unwrap_err();
    println!("refused: {refusal}");
    assert!(matches!(refusal, Error::Job(JobError::Conflict { .. })));

    let seen =
        world.entity_job::<&Position>().named("watch").after(&lifting).schedule(|at, _| {
            println!("after the lift it is at {}", at.0);
            assert_eq!(at.0, 50);
        })?;
    Ok(seen.complete()?)
}
