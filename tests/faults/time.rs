//! F12 and F13: fixed steps keep their rate.

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::faults::common::*;

/// Counts its updates, which come once in so many.
struct Every(u32, u32);

impl System for Every {
    state_fields!(0, 1);

    fn update_interval(&self, _: GroupId) -> u32 {
        self.0
    }

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        self.1 += 1;
        Ok(())
    }
}

#[derive(Default)]
struct Physics;

impl SystemGroup for Physics {}

impl System for Physics {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        state.update_members();
        Ok(())
    }
}

/// It has an `Every` in `G`, and `Physics` in the fixed-step group.
fn counting_in<G: SystemGroup>(interval: u32) -> Result<World> {
    let mut world = World::new();
    let (physics, counter) =
        (world.create_system(Physics)?, world.create_system(Every(interval, 0))?);
    world.add_to_group::<FixedStepSimulationSystemGroup>(physics)?;
    world.add_to_group::<G>(counter).map(|()| world)
}

/// Its updates in so many seconds.
fn updates(world: &mut World, seconds: u32, frame_rate: u32) -> Result<u32> {
    let before = world.system::<Every>()?.1;
    for _ in 0..seconds * frame_rate {
        world.advance_time(1.0 / frame_rate as f32)?;
        world.update()?;
    }
    Ok(world.system::<Every>()?.1 - before)
}

#[test]
fn f12_an_interval_within_a_fixed_step_group_counts_its_ticks() -> TestResult {
    for frame_rate in [30, 60, 120, 144, 240] {
        for mut world in
            [counting_in::<FixedStepSimulationSystemGroup>(2)?, counting_in::<Physics>(2)?]
        {
            let count = updates(&mut world, 10, frame_rate)?;
            assert!((300..=301).contains(&count), "{count} at {frame_rate}");
        }
    }
    Ok(())
}

#[test]
fn f12_a_groups_ticks_are_state() -> TestResult {
    assert_exact(|| {
        let mut world = counting_in::<Physics>(4)?;
        world.set_maximum_delta_time(0.0)?;
        world.set_time(Time { elapsed: 0.0, delta: 0.0 })?;
        world.update()?;
        world.system_mut::<FixedStepSimulationSystemGroup>()?.rate.set_step(1.0);
        world.advance_time(3.0).map(|()| world)
    })
}

#[test]
fn f13_a_long_frame_is_capped() -> TestResult {
    let mut world = World::new();
    world.set_maximum_delta_time(0.25)?;
    world.advance_time(3600.0)?;
    assert_eq!(world.time(), Time { elapsed: 0.25, delta: 0.25 });
    assert_refused!(world.advance_time(f32::INFINITY), Error::BadTime { .. });
    assert_refused!(world.set_time(Time { elapsed: 1e300, delta: 0.0 }), Error::BadTime { .. });
    Ok(())
}

#[test]
fn f13_fixed_steps_go_on_at_their_rate_whatever_is_done_to_the_clock() -> TestResult {
    let mut world = counting_in::<Physics>(1)?;
    // Joining late owes nothing, a leap owes a second, and going back owes nothing.
    for (elapsed, owed) in [(3600.0, 0), (7200.0, 60), (5.0, 0), (3e7, 60), (0.0, 0)] {
        world.set_time(Time { elapsed, delta: 0.0 })?;
        let counts = [updates(&mut world, 1, 60)?, updates(&mut world, 1, 60)?];
        assert!(
            counts[0].abs_diff(60 + owed) <= 1 && counts[1].abs_diff(60) <= 1,
            "{counts:?} from {elapsed}"
        );
    }
    Ok(())
}

#[test]
fn f13_the_variable_rate_group_goes_on_when_the_clock_is_set_back() -> TestResult {
    let mut world = counting_in::<VariableRateSimulationSystemGroup>(1)?;
    for elapsed in [3600.0, 0.0] {
        world.set_time(Time { elapsed, delta: 0.0 })?;
        assert_eq!(updates(&mut world, 1, 10)?, 10);
    }
    Ok(())
}

#[test]
fn f13_a_clock_that_jitters_adds_no_ticks() -> TestResult {
    let mut world = counting_in::<Physics>(1)?;
    for frame in 0..=600 {
        let jitter = if frame % 2 == 1 { 0.05 } else { 0.0 };
        world.set_time(Time { elapsed: f64::from(frame) / 60.0 + jitter, delta: 1.0 / 60.0 })?;
        world.update()?;
    }
    let ticks = world.system::<Every>()?.1;
    assert!((600..=604).contains(&ticks), "{ticks}");
    Ok(())
}

#[test]
fn f13_the_variable_rate_groups_members_see_no_leap_of_the_clock() -> TestResult {
    let (mut world, deltas) = (World::new(), Log::default());
    let log = deltas.clone();
    let member = world.create_system(Script::new(move |state| {
        log.push(state.time().delta);
        Ok(())
    }))?;
    world.add_to_group::<VariableRateSimulationSystemGroup>(member)?;
    for elapsed in [1.0, 1.5, 1.45, 3600.0] {
        world.set_time(Time { elapsed, delta: 0.25 })?;
        world.update()?;
    }
    assert_eq!(deltas.take(), [0.25, 0.5, 0.25]);
    Ok(())
}
