//! A bare scheduler has no components to look up.

use ashlar_ecs::*;
use ashlar_tests::*;

fn misuse(scheduler: &Scheduler) {
    let _ = scheduler.job(ReadLookup::<Health>::new()).schedule(|_| {});
}

fn main() {}
