//! A steady frame calls the allocator on no thread.
//!
//! The allocator is the whole process's, so this program has one test: a second would be counted.

mod counting;
mod game;

use ashlar_ecs::{Entity, Scheduler};
use ashlar_sim::services::EndFrameBarrier;
use ashlar_sim::{City, Scenario};
use ashlar_tests::TestResult;

use counting::calls_during;

const FRAMES_A_STRETCH: u32 = 100;
const MOST_FURTHER_STRETCHES: usize = 8;

#[test]
fn a_steady_frame_allocates_nothing() -> TestResult {
    let allocate_and_free = || {
        drop(std::hint::black_box(Box::new(0)));
        Ok(())
    };
    assert_eq!(calls_during(allocate_and_free)?, 2, "it counts");

    for workers in [0, 1, 3] {
        let (mut world, mut frames) = (game::new_world(Scheduler::with_workers(workers)?)?, 0);
        let calls = calls_once_warm(workers, || {
            frames += FRAMES_A_STRETCH;
            Ok((0..FRAMES_A_STRETCH).try_for_each(|_| world.update())?)
        })?;
        assert_eq!(calls, 0, "the game, with {workers} workers");
        game::assert_it_has_run(&mut world, frames)?;

        let mut city = City::new(&Scenario::built_in(), Scheduler::with_workers(workers)?)?;
        let mut arrivals = 0;
        let calls = calls_once_warm(workers, || {
            run_without_growth(&mut city).map(|count| arrivals = count)
        })?;
        assert_eq!(calls, 0, "the city, with {workers} workers");
        assert!(arrivals > 0);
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

/// Destroys what the ports create, and gives how much that was.
fn run_without_growth(city: &mut City) -> TestResult<usize> {
    let mut arrivals = 0;
    for _ in 0..4096 {
        city.step()?;
        let created = city.world().system::<EndFrameBarrier>()?.created_entities();
        let mut newcomers = [Entity::NULL; 8];
        newcomers[..created.len()].copy_from_slice(created);
        arrivals += created.len();
        city.world_mut().each(&newcomers).destroy()?;
    }
    Ok(arrivals)
}
