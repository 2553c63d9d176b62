//! Loops, which may run as vector code, give the bits that a plain loop gives.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Component, Clone, Copy)]
struct Position(f32);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Velocity(f32);

/// Fusing the multiplication with the addition would change the last bit.
fn step(position: &mut Position, velocity: &Velocity) {
    position.0 = (position.0 * 0.999 + velocity.0 * 0.017) / velocity.0.sqrt();
}

/// Several full chunks, and one whose length is no multiple of a vector's.
fn bodies() -> Vec<(Position, Velocity)> {
    (1..=1003_u16).map(f32::from).map(|n| (Position(1.0 / n), Velocity(n * 0.37))).collect()
}

fn position_bits(world: &mut World) -> Result<Vec<u32>> {
    let mut bits = Vec::new();
    world.for_each::<&Position>(|position| bits.push(position.0.to_bits()))?;
    Ok(bits)
}

#[test]
fn loops_and_jobs_give_the_bits_of_a_plain_loop() -> TestResult {
    let (mut world, mut expected) = (with_workers(2), bodies());
    world.create_entities(bodies())?;

    world
        .for_each::<(&mut Position, &Velocity)>(|(position, velocity)| step(position, velocity))?;
    world
        .entity_job::<(&mut Position, &Velocity)>()
        .schedule_parallel(|(position, velocity), _| step(position, velocity))?;
    for (position, velocity) in &mut expected {
        step(position, velocity);
        step(position, velocity);
    }
    assert_eq!(
        position_bits(&mut world)?,
        Vec::from_iter(expected.iter().map(|body| body.0.0.to_bits()))
    );
    Ok(())
}

#[test]
fn a_sum_over_enabled_rows_is_taken_in_query_order() -> TestResult {
    let mut world = World::new();
    for entity in world.create_entities(bodies())?.into_iter().step_by(3) {
        world.set_component_enabled::<Velocity>(entity, false)?;
    }

    let (mut sum, mut expected) = (0.0_f32, 0.0_f32);
    world.for_each::<&Velocity>(|velocity| sum += velocity.0)?;
    for (_, (_, velocity)) in bodies().into_iter().enumerate().filter(|(row, _)| row % 3 != 0) {
        expected += velocity.0;
    }
    assert_eq!(sum.to_bits(), expected.to_bits());
    Ok(())
}
