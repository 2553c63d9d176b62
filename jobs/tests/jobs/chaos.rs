//! Seeded schedules: which orders they reach, that they replay, and what they leave unchanged.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::thread;

use ashlar_jobs::{JobHandle, NativeBox, NativeList, Scheduler};

use crate::common::{Log, increment, only_panic, without_hanging};

type Kind = fn(u64) -> Scheduler;
const KINDS: [Kind; 2] = [Scheduler::with_chaos, Scheduler::with_chaos_in_waits];

/// What `program` logs under each of many seeds, with the events of one run joined.
fn outcomes(kind: Kind, program: impl Fn(&Scheduler, &Log)) -> BTreeSet<String> {
    let outcome = |seed| {
        let log = Log::default();
        program(&kind(seed), &log);
        log.events().concat()
    };
    let replayed = |seed| {
        let first = outcome(seed);
        assert_eq!(outcome(seed), first, "seed {seed} does not replay");
        first
    };
    (0..2000).map(replayed).collect()
}

fn set(outcomes: &[&str]) -> BTreeSet<String> {
    outcomes.iter().map(ToString::to_string).collect()
}

#[test]
fn seeds_reach_every_order_that_the_dependencies_allow_and_no_other() {
    for kind in KINDS {
        let orders = outcomes(kind, |scheduler, log| {
            let a = scheduler.job(()).schedule(log.noting("a")).unwrap();
            let b = scheduler.job(()).after(&a).schedule(log.noting("b")).unwrap();
            let c = scheduler.job(()).schedule(log.noting("c")).unwrap();
            JobHandle::combine([&b, &c]).complete().unwrap();
        });
        assert_eq!(orders, set(&["abc", "acb", "cab"]));
    }
}

#[test]
fn seeds_reach_every_order_of_batches_and_put_other_jobs_among_them() {
    for kind in KINDS {
        let orders = outcomes(kind, |scheduler, log| {
            let batches = log.clone();
            let note_batch = move |(): &mut (), index| batches.note(["0", "1", "2"][index]);
            let parallel = scheduler.job(()).schedule_parallel(3, 1, note_batch).unwrap();
            let single = scheduler.job(()).schedule(log.noting("x")).unwrap();
            JobHandle::combine([&parallel, &single]).complete().unwrap();
        });
        assert_eq!(orders.len(), 4 * 3 * 2, "{orders:?}");
    }
}

#[test]
fn a_job_may_run_before_or_after_what_its_owner_does_next() {
    let program = |scheduler: &Scheduler, log: &Log| {
        let job = scheduler.job(()).schedule(log.noting("job ")).unwrap();
        log.note("owner ");
        job.complete().unwrap();
    };
    assert_eq!(outcomes(Scheduler::with_chaos, program), set(&["job owner ", "owner job "]));
    assert_eq!(outcomes(Scheduler::with_chaos_in_waits, program), set(&["owner job "]));
}

#[test]
fn polling_ends_after_a_number_of_rounds_that_the_seed_decides() {
    for kind in KINDS {
        let rounds = outcomes(kind, |scheduler, log| {
            let job = scheduler.job(()).schedule_parallel(3, 1, |(), _| {}).unwrap();
            while !job.is_completed() {
                log.note(".");
            }
        });
        assert_eq!(rounds, set(&["", ".", ".."]));
    }
}

#[test]
fn everything_runs_on_the_callers_thread() {
    for kind in KINDS {
        let (scheduler, caller) = (kind(1), thread::current().id());
        let check = move |(): &mut (), _| assert_eq!(thread::current().id(), caller);
        scheduler.job(()).schedule_parallel(100, 1, check).unwrap().complete().unwrap();
        assert_eq!(scheduler.workers(), 0);
    }
}

#[test]
fn h21_chaos_in_waits_runs_no_stranger() {
    let seen = outcomes(Scheduler::with_chaos_in_waits, |scheduler, log| {
        let stranger = scheduler.job(()).schedule(log.noting("stranger")).unwrap();
        scheduler.job(()).schedule(log.noting("awaited ")).unwrap().complete().unwrap();
        stranger.complete().unwrap();
    });
    assert_eq!(seen, set(&["awaited stranger"]));
}

#[test]
fn a_parallel_writer_keeps_batch_order_under_every_seed() {
    let expected: Vec<_> = (0..200).filter(|index| index % 7 > 1).map(|i| i.to_string()).collect();
    for seed in 0..200 {
        let (scheduler, list) =
            (Scheduler::with_chaos(seed), NativeList::new(Vec::with_capacity(200)));
        let job = scheduler.job(list.parallel_writer()).schedule_parallel(200, 2, |list, index| {
            if index % 7 > 1 {
                list.push(index.to_string());
            }
        });
        job.unwrap().complete().unwrap();
        assert_eq!(*list.read().unwrap(), expected, "seed {seed}");
    }
}

#[test]
fn the_lowest_batchs_panic_is_reported_under_every_seed() {
    for seed in 0..20 {
        let (scheduler, ran) = (Scheduler::with_chaos(seed), Arc::new(Mutex::new(0)));
        let count = Arc::clone(&ran);
        let job = scheduler.job(()).schedule_parallel(9, 1, move |(), index| {
            *count.lock().unwrap() += 1;
            assert!(index % 3 != 2, "batch {index}");
        });
        assert_eq!(only_panic(job.unwrap().complete()).message(), "batch 2");
        assert_eq!(*ran.lock().unwrap(), 9);
    }
}

#[test]
fn dropping_the_scheduler_runs_what_is_left_and_frees_it() {
    for kind in KINDS {
        let (scheduler, count) = (kind(3), Arc::new(Mutex::new(0)));
        for _ in 0..20 {
            let count = Arc::clone(&count);
            let add = move |(): &mut (), _| *count.lock().unwrap() += 1;
            scheduler.job(()).schedule_parallel(5, 1, add).unwrap();
        }
        drop(scheduler);
        assert_eq!(Arc::into_inner(count).unwrap().into_inner().unwrap(), 100);
    }
}

#[test]
fn a_chain_may_pass_through_seeded_and_other_schedulers() {
    without_hanging(|| {
        let (threaded, on_caller) = (Scheduler::with_workers(2).unwrap(), Scheduler::default());
        for (seed, kind) in (0..40).zip(KINDS.into_iter().cycle()) {
            let (seeded, other_seeded) = (kind(seed), kind(seed + 100));
            let (counter, mut last) = (NativeBox::new(0), JobHandle::default());
            for scheduler in [&seeded, &threaded, &other_seeded, &on_caller].repeat(3) {
                last = increment(scheduler, &counter, &last);
            }
            while seed % 4 < 2 && !last.is_completed() {}
            last.complete().unwrap();
            assert_eq!(*counter.read().unwrap(), 12);
        }
    });
}

#[test]
fn two_owners_may_share_a_seeded_scheduler() {
    without_hanging(|| {
        for kind in KINDS {
            let scheduler = kind(5);
            let count = || {
                let counter = NativeBox::new(0);
                for _ in 0..500 {
                    increment(&scheduler, &counter, &JobHandle::default()).complete().unwrap();
                }
                assert_eq!(*counter.read().unwrap(), 500);
            };
            thread::scope(|scope| {
                scope.spawn(count);
                count();
            });
        }
    });
}

#[test]
fn a_scheduler_shows_its_seed_or_its_workers() {
    assert_eq!(format!("{:?}", Scheduler::with_chaos(7)), "Scheduler { chaos: 7 }");
    assert_eq!(format!("{:?}", Scheduler::default()), "Scheduler { workers: 0 }");
}
