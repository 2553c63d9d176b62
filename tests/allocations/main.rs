//! A steady frame calls the allocator on no thread.
//!
//! The allocator is the whole process's, so this program has one test: a second would be counted.

mod bundles;
mod counting;
mod events;
mod functions;
mod game;
mod relations;

use ashlar_ecs::Scheduler;
use ashlar_sim::{City, Scenario};
use ashlar_tests::{TestResult, is_exhaustive};

use counting::calls_during;

const FRAMES_A_STRETCH: u32 = 100;
const FRAMES_TO_SETTLE: u32 = 65_536;
const MOST_FURTHER_STRETCHES: usize = 8;

#[test]
fn a_steady_frame_allocates_nothing() -> TestResult {
    let allocate_and_free = || {
        drop(std::hint::black_box(Box::new(0)));
        Ok(())
    };
    assert_eq!(calls_during(allocate_and_free)?, 2, "it counts");

    for &workers in if is_exhaustive() { &[0, 1, 3][..] } else { &[0, 3] } {
        let (mut world, mut frames) = (game::new_world(Scheduler::with_workers(workers)?)?, 0);
        let calls = calls_once_warm(workers, || {
            frames += FRAMES_A_STRETCH;
            Ok((0..FRAMES_A_STRETCH).try_for_each(|_| world.update())?)
        })?;
        assert_eq!(calls, 0, "the game, with {workers} workers");
        game::assert_it_has_run(&mut world, frames)?;

        let mut world = functions::new_world(Scheduler::with_workers(workers)?)?;
        let calls = calls_once_warm(workers, || {
            Ok((0..FRAMES_A_STRETCH).try_for_each(|_| world.update())?)
        })?;
        assert_eq!(calls, 0, "function systems, with {workers} workers");
        functions::assert_it_has_run(&world)?;

        let mut world = bundles::new_world(Scheduler::with_workers(workers)?)?;
        let calls = calls_once_warm(workers, || {
            Ok((0..FRAMES_A_STRETCH).try_for_each(|_| world.update())?)
        })?;
        assert_eq!(calls, 0, "bundles, with {workers} workers");
        bundles::assert_it_has_run(&world)?;

        let mut world = relations::new_world(Scheduler::with_workers(workers)?)?;
        let calls = calls_once_warm(workers, || {
            Ok((0..FRAMES_A_STRETCH).try_for_each(|_| world.update())?)
        })?;
        assert_eq!(calls, 0, "observers and relations, with {workers} workers");
        relations::assert_it_has_run(&world)?;

        let mut world = events::new_world(Scheduler::with_workers(workers)?)?;
        let calls = calls_once_warm(workers, || {
            Ok((0..FRAMES_A_STRETCH).try_for_each(|_| world.update())?)
        })?;
        assert_eq!(calls, 0, "events, with {workers} workers");
        events::assert_it_has_run(&mut world)?;

        let scenario = Scenario::parse("hamlet.toml", include_bytes!("hamlet.toml"))?;
        let mut city = City::new(&scenario, Scheduler::with_workers(workers)?)?;
        let mut run = |frames| Ok((0..frames).try_for_each(|_| city.step())?);
        run(FRAMES_TO_SETTLE)?;
        let calls = calls_once_warm(workers, || run(8192))?;
        assert_eq!(calls, 0, "the city, with {workers} workers");
        let chronicle = city.statistics()?.chronicle;
        assert!(chronicle.moved_away > 0 && chronicle.gave_up > 0 && chronicle.displaced > 0);
    }
    Ok(())
}

/// The calls in one stretch of frames, after one to warm up. With workers, timing decides how many
/// jobs are alive at once, and a new peak takes more memory for good. So they get further stretches.
fn calls_once_warm(workers: usize, mut stretch: impl FnMut() -> TestResult) -> TestResult<usize> {
    stretch()?;
    let mut calls = calls_during(&mut stretch)?;
    for _ in 0..if workers > 0 { MOST_FURTHER_STRETCHES } else { 0 } {
        if calls > 0 {
            calls = calls_during(&mut stretch)?;
        }
    }
    Ok(calls)
}
