//! Verdicts about jobs that lie far back in the graph, and polling at the end of a long chain.

use std::collections::BTreeSet;

use ashlar_jobs::{JobHandle, NativeBox, Scheduler};

use crate::common::increment;

/// Each job writes a container of its own, and may read that of any earlier job.
#[test]
fn job_5_a_distant_holder_is_judged_as_a_near_one() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..3_u64 {
        let mut state = seed;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % bound
        };
        let scheduler = Scheduler::default();
        let mut jobs: Vec<(JobHandle, NativeBox<u32>, BTreeSet<usize>)> = Vec::new();
        let mut completed = BTreeSet::<usize>::new();
        for place in 0..1200 {
            let picks = if place == 0 { 0 } else { 1 + usize::from(below(2) == 0) };
            let picked = Vec::from_iter((0..picks).map(|_| &jobs[place - 1 - below(place.min(6))]));
            let after = JobHandle::combine(picked.iter().map(|job| &job.0));
            let mut ancestors = BTreeSet::from_iter(picked.iter().flat_map(|job| &job.2).copied());

            if place > 0 {
                let holders = [below(place), below(place)];
                let is_covered = |at| ancestors.contains(at) || completed.contains(at);
                let reader = scheduler.job(Vec::from(holders.map(|at| jobs[at].1.read_only())));
                let verdict = reader.after(&after).schedule(|_| {});
                assert_eq!(verdict.is_ok(), holders.iter().all(is_covered), "{seed}, {place}");
                *(if verdict.is_ok() { &mut accepted } else { &mut refused }) += 1;
            }
            let own = NativeBox::new(0);
            ancestors.insert(place);
            jobs.push((increment(&scheduler, &own, &after), own, ancestors));
            if below(200) == 0 {
                let (handle, _, ancestors) = &jobs[below(place / 2 + 1)];
                handle.complete().unwrap();
                completed.extend(ancestors);
            }
        }
    }
    assert!(accepted > 500 && refused > 500, "{accepted} and {refused}");
}

#[test]
fn job_5_a_chain_deeper_than_the_stack_covers_its_first_job() {
    let (scheduler, counter) = (Scheduler::default(), NativeBox::new(0));
    let first = increment(&scheduler, &counter, &JobHandle::default());
    let link = |last: JobHandle, _| scheduler.job(()).after(&last).schedule(|()| {}).unwrap();
    increment(&scheduler, &counter, &(0..50_000).fold(first, link)).complete().unwrap();
    assert_eq!(*counter.read().unwrap(), 2);
}

#[test]
fn job_3_polling_down_a_chain_runs_each_job_and_completes_none() {
    let (scheduler, counter) = (Scheduler::default(), NativeBox::new(0));
    let mut last = JobHandle::default();
    for _ in 0..1000 {
        last = increment(&scheduler, &counter, &increment(&scheduler, &counter, &last));
        assert!(last.is_completed() && counter.read().is_err());
    }
    last.complete().unwrap();
    assert_eq!(*counter.read().unwrap(), 2000);
}
