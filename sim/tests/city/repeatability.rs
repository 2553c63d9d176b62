//! One history, however it is run.

use ashlar_ecs::{Scheduler, SnapshotRing, StateHash};
use ashlar_sim::City;

use crate::village::*;

const STRIDE: u32 = 331;

fn busy_village(workers: usize) -> City {
    busy_village_on(Scheduler::with_workers(workers).unwrap())
}

fn busy_village_on(scheduler: Scheduler) -> City {
    City::new(&scenario(&[("= 900", "= 1100")], "household_demand = 2000"), scheduler).unwrap()
}

fn hashes(mut city: City, mut between: impl FnMut(City) -> City) -> Vec<StateHash> {
    let mut hashes = Vec::new();
    for _ in 0..if crate::is_exhaustive() { 30 } else { 12 } {
        city = between(city);
        run_frames(&mut city, STRIDE);
        hashes.push(city.world().state_hash().unwrap());
    }
    assert!(city.statistics().unwrap().chronicle.displaced > 0);
    hashes
}

#[test]
fn the_state_hash_is_equal_under_any_schedule_and_across_saves_and_rollbacks() {
    let unbroken = hashes(busy_village(0), |city| city);
    let (worker_counts, chaos_seeds) =
        if crate::is_exhaustive() { (&[1, 3, 8][..], 0..4) } else { (&[3][..], 0..1) };
    for &workers in worker_counts {
        assert_eq!(hashes(busy_village(workers), |city| city), unbroken, "{workers} workers");
    }
    for seed in chaos_seeds {
        let city = busy_village_on(Scheduler::with_chaos(seed));
        assert_eq!(hashes(city, |city| city), unbroken, "chaos {seed}");
    }

    let reload = |city: City| {
        City::load(&city.world().save().unwrap(), city.world().scheduler().clone()).unwrap()
    };
    assert_eq!(hashes(busy_village(2), reload), unbroken);

    let mut ring = SnapshotRing::new(1);
    let look_ahead = |mut city: City| {
        let frame = city.world().frame();
        ring.push(city.world_mut()).unwrap();
        run_frames(&mut city, 700);
        ring.restore(city.world_mut(), frame).unwrap();
        city
    };
    assert_eq!(hashes(busy_village(2), look_ahead), unbroken);
}

#[test]
fn reading_statistics_and_events_changes_nothing() {
    let (mut watched, mut unwatched) = (busy_village(0), busy_village(0));
    for _ in 0..600 {
        run_frames(&mut watched, 1);
        watched.events().unwrap();
        unwatched.step().unwrap();
    }
    assert_eq!(watched.world().state_hash().unwrap(), unwatched.world().state_hash().unwrap());
}
