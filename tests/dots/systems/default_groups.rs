//! The groups and barriers that every world has, and the time that their members see.

use ashlar_ecs::barriers::*;
use ashlar_ecs::*;
use ashlar_tests::*;

/// Adds to the group `G` a system that logs the time of each of its updates.
fn clock_in<G: SystemGroup>(world: &mut World) -> Result<Log<Time>> {
    let log = Log::default();
    let seen = log.clone();
    let clock = world.create_system(Script::new(move |state| {
        seen.push(state.time());
        Ok(())
    }))?;
    world.add_to_group::<G>(clock).map(|()| log)
}

/// A world whose fixed-step group has this step and a clock.
fn with_step(step: f32, maximum_delta_time: f32) -> Result<(World, Log<Time>)> {
    let mut world = World::new();
    world.set_maximum_delta_time(maximum_delta_time)?;
    world.system_mut::<FixedStepSimulationSystemGroup>()?.rate.set_step(step);
    let clock = clock_in::<FixedStepSimulationSystemGroup>(&mut world)?;
    Ok((world, clock))
}

/// Moves the time on, updates, and gives the elapsed time of each tick.
fn ticks(world: &mut World, clock: &Log<Time>, delta: f32) -> Result<Vec<f64>> {
    // `advance_time` would cap the frame, and leave no backlog.
    world.set_time(Time { elapsed: world.time().elapsed + f64::from(delta), delta })?;
    world.update()?;
    Ok(clock.take().iter().map(|time| time.elapsed).collect())
}

/// Has the barrier `Tag` create a seat when it next plays.
fn seat_at<Tag: 'static>(world: &mut World, number: u32) -> Result<()> {
    let buffer = world.system_mut::<EntityCommandBufferSystem<Tag>>()?.create_command_buffer();
    buffer.record()?.create_entity(Seat(number));
    Ok(())
}

/// Has a member of the group `G` create a seat.
fn seat_in<G: SystemGroup>(world: &mut World, number: u32) -> Result<()> {
    let member = world.create_system(Script::new(move |state| {
        Ok(state.create_entity(Seat(number)).map(drop)?)
    }))?;
    world.add_to_group::<G>(member)
}

#[test]
fn sys_10_the_default_groups_and_barriers_run_in_unitys_order() -> TestResult {
    let world = &mut World::new();
    seat_in::<PresentationSystemGroup>(world, 14)?;
    seat_at::<BeginPresentation>(world, 13)?;
    seat_at::<EndSimulation>(world, 12)?;
    seat_in::<LateSimulationSystemGroup>(world, 11)?;
    seat_in::<SimulationSystemGroup>(world, 10)?;
    seat_at::<EndVariableRateSimulation>(world, 9)?;
    seat_in::<VariableRateSimulationSystemGroup>(world, 8)?;
    seat_at::<BeginVariableRateSimulation>(world, 7)?;
    seat_at::<EndFixedStepSimulation>(world, 6)?;
    seat_in::<FixedStepSimulationSystemGroup>(world, 5)?;
    seat_at::<BeginFixedStepSimulation>(world, 4)?;
    seat_at::<BeginSimulation>(world, 3)?;
    seat_at::<EndInitialization>(world, 2)?;
    seat_in::<InitializationSystemGroup>(world, 1)?;
    seat_at::<BeginInitialization>(world, 0)?;

    world.update()?;
    assert_eq!(chunks(world)?.concat(), Vec::from_iter(0..=14));
    Ok(())
}

/// Unity's goes by the real clock.
#[test]
fn sys_10_the_variable_rate_group_runs_once_its_period_of_world_time_has_passed() -> TestResult {
    let mut world = World::new();
    world.system_mut::<VariableRateSimulationSystemGroup>()?.period = 1.0;
    let clock = clock_in::<VariableRateSimulationSystemGroup>(&mut world)?;

    assert_eq!(ticks(&mut world, &clock, 0.0)?, [0.0]);
    assert!(ticks(&mut world, &clock, 0.5)?.is_empty());
    world.set_time(Time { elapsed: 4.5, delta: 4.0 })?;
    world.update()?;
    assert_eq!(clock.take(), [Time { elapsed: 4.5, delta: 4.5 }]);
    Ok(())
}

#[test]
fn sys_11_the_first_tick_is_at_0_and_then_one_comes_for_each_whole_step() -> TestResult {
    let (mut world, clock) = with_step(1.0, 100.0)?;
    assert_eq!(ticks(&mut world, &clock, 0.25)?, [0.0]);
    assert!(ticks(&mut world, &clock, 0.5)?.is_empty());
    assert_eq!(ticks(&mut world, &clock, 0.25)?, [1.0]);
    assert_eq!(ticks(&mut world, &clock, 2.5)?, [2.0, 3.0]);
    assert!(ticks(&mut world, &clock, 0.0)?.is_empty());
    Ok(())
}

#[test]
fn sys_11_members_see_the_ticks_time_and_later_systems_the_worlds() -> TestResult {
    let (mut world, inside) = with_step(0.5, 100.0)?;
    let outside = clock_in::<SimulationSystemGroup>(&mut world)?;
    world.advance_time(0.75)?;
    world.update()?;

    assert_eq!(inside.take(), [0.0, 0.5].map(|elapsed| Time { elapsed, delta: 0.5 }));
    assert_eq!(outside.take(), [Time { elapsed: 0.75, delta: 0.75 }]);
    Ok(())
}

#[test]
fn sys_11_a_new_step_counts_from_the_last_tick() -> TestResult {
    let (mut world, clock) = with_step(1.0, 100.0)?;
    assert_eq!(ticks(&mut world, &clock, 1.5)?, [0.0, 1.0]);

    world.system_mut::<FixedStepSimulationSystemGroup>()?.rate.set_step(0.25);
    assert_eq!(ticks(&mut world, &clock, 0.0)?, [1.25, 1.5]);
    Ok(())
}

#[test]
fn sys_12_one_update_catches_up_by_at_most_the_maximum_and_the_backlog_carries_over() -> TestResult
{
    let (mut world, clock) = with_step(1.0, 2.0)?;
    assert_eq!(ticks(&mut world, &clock, 5.0)?, [0.0, 1.0, 2.0]);
    assert_eq!(ticks(&mut world, &clock, 0.0)?, [3.0, 4.0]);
    assert_eq!(ticks(&mut world, &clock, 0.0)?, [5.0]);
    Ok(())
}

#[test]
fn sys_12_a_step_longer_than_the_maximum_still_ticks_once_in_each_update() -> TestResult {
    let (mut world, clock) = with_step(1.0, 0.25)?;
    ticks(&mut world, &clock, 0.0)?;
    assert_eq!(ticks(&mut world, &clock, 3.0)?, [1.0]);
    assert_eq!(ticks(&mut world, &clock, 0.0)?, [2.0]);
    Ok(())
}

/// None of these steps is exact in binary, so rounding must not hold a tick back.
#[test]
fn sys_12_a_backlog_is_worked_off_whatever_the_step() -> TestResult {
    for step in [0.0001, 1.0 / 60.0, 0.02, 0.1, 0.7] {
        let (mut world, clock) = with_step(step, 0.0)?;
        ticks(&mut world, &clock, 0.0)?;
        ticks(&mut world, &clock, 1000.0)?;
        for _ in 0..200 {
            assert_eq!(ticks(&mut world, &clock, step)?.len(), 1, "a step of {step}");
        }
    }
    Ok(())
}

#[test]
fn sys_12_the_step_and_the_maximum_have_defaults_and_the_step_is_clamped() -> TestResult {
    let mut world = World::new();
    let maximum = observe(&mut world, |state| Ok(state.maximum_delta_time()))?;
    world.update()?;
    assert_eq!(maximum.take(), [1.0 / 3.0]);

    let rate = &mut world.system_mut::<FixedStepSimulationSystemGroup>()?.rate;
    assert_eq!(rate.step(), 1.0 / 60.0);
    for (asked, given) in [(0.0, 0.0001), (-1.0, 0.0001), (11.0, 10.0)] {
        rate.set_step(asked);
        assert_eq!(rate.step(), given);
    }
    Ok(())
}

#[test]
fn sys_13_a_buffer_from_a_barrier_that_has_already_run_plays_in_the_next_frame() -> TestResult {
    let mut world = World::new();
    let counts = observe(&mut world, |state| {
        state.create_command_buffer::<BeginSimulation>()?.record()?.create_entity(());
        Ok(state.entity_count())
    })?;

    world.update()?;
    assert_eq!(world.entity_count(), 0);
    world.update()?;
    assert_eq!(counts.take(), [0, 1]);
    Ok(())
}

#[test]
fn sys_13_a_barrier_closes_even_an_empty_buffer() -> TestResult {
    let mut world = World::new();
    let buffer =
        world.system_mut::<EntityCommandBufferSystem<EndSimulation>>()?.create_command_buffer();
    world.update()?;
    assert_refused!(buffer.record(), Error::AlreadyPlayed);
    Ok(())
}
