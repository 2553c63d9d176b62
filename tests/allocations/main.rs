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

const WARM_UP_FRAMES: u32 = 100;
const COUNTED_FRAMES: u32 = 100;

#[test]
fn a_steady_frame_allocates_nothing() -> TestResult {
    let allocate_and_free = || {
        drop(std::hint::black_box(Box::new(0)));
        Ok(())
    };
    assert_eq!(calls_during(allocate_and_free)?, 2, "it counts");

    for workers in [0, 1, 3] {
        let mut world = game::new_world(Scheduler::with_workers(workers)?)?;
        let mut frames = |count| (0..count).try_for_each(|_| world.update());
        frames(WARM_UP_FRAMES)?;
        let calls = calls_during(|| Ok(frames(COUNTED_FRAMES)?))?;
        assert_eq!(calls, 0, "the game, with {workers} workers");
        game::assert_it_has_run(&mut world, WARM_UP_FRAMES + COUNTED_FRAMES)?;

        let mut city = City::new(&Scenario::built_in(), Scheduler::with_workers(workers)?)?;
        run_without_growth(&mut city)?;
        let mut arrivals = 0;
        let calls = calls_during(|| run_without_growth(&mut city).map(|count| arrivals = count))?;
        assert_eq!(calls, 0, "the city, with {workers} workers");
        assert!(arrivals > 0);
    }
    Ok(())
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
