//! Dependencies, starting and completing: JOB-1 to JOB-4.

use std::sync::Arc;
use std::sync::mpsc::channel;

use ashlar_jobs::{JobHandle, NativeBox, Scheduler};

use crate::common::{Log, at_each_worker_count, gate, increment, poll, receive};

/// Deeper than any stack.
const DEEP: u32 = 100_000;

#[test]
fn job_1_a_job_starts_after_its_dependencies_and_theirs() {
    at_each_worker_count(|scheduler| {
        let log = Log::default();
        let (open, mut last) = gate(scheduler);
        for event in ["first", "second", "third"] {
            last = scheduler.job(()).after(&last).schedule(log.noting(event)).unwrap();
        }
        log.note("opened");
        open.send(()).unwrap();
        last.complete().unwrap();
        assert_eq!(log.events(), ["opened", "first", "second", "third"]);
    });
}

#[test]
fn job_1_the_default_handle_is_complete() {
    let none = JobHandle::default();
    assert!(none.is_completed());
    none.complete().unwrap();
    assert_eq!(JobHandle::combine([]), none);
    assert_eq!(JobHandle::combine([&none, &none]), none);
}

#[test]
fn job_1_a_combined_handle_finishes_with_its_last_input() {
    at_each_worker_count(|scheduler| {
        let log = Log::default();
        let early = scheduler.job(()).schedule(log.noting("early")).unwrap();
        poll(&early);
        let (open, gate) = gate(scheduler);
        let late = scheduler.job(()).after(&gate).schedule(log.noting("late")).unwrap();
        let both = JobHandle::combine([&early, &late, &early]);
        let last = scheduler.job(()).after(&both).schedule(log.noting("last")).unwrap();
        assert!(scheduler.workers() == 0 || !both.is_completed());
        open.send(()).unwrap();
        last.complete().unwrap();
        assert_eq!(log.events(), ["early", "late", "last"]);
    });
}

#[test]
fn job_1_a_dependency_may_be_another_schedulers() {
    at_each_worker_count(|one| {
        at_each_worker_count(|other| {
            let counter = NativeBox::new(0);
            let last = [one, other, one, other]
                .iter()
                .fold(JobHandle::default(), |last, next| increment(next, &counter, &last));
            poll(&last);
            last.complete().unwrap();
            assert_eq!(*counter.read().unwrap(), 4);
        });
    });
}

#[test]
fn job_1_a_deep_chain_completes() {
    at_each_worker_count(|scheduler| {
        let counter = NativeBox::new(0);
        let last =
            (0..DEEP).fold(JobHandle::default(), |last, _| increment(scheduler, &counter, &last));
        last.complete().unwrap();
        assert_eq!(*counter.read().unwrap(), DEEP);
    });
}

fn deep_combination(scheduler: &Scheduler, root: &JobHandle) -> JobHandle {
    let side = scheduler.job(()).schedule(|()| {}).unwrap();
    (0..DEEP).fold(root.clone(), |last, _| JobHandle::combine([&last, &side]))
}

#[test]
fn job_1_a_deep_chain_of_combined_handles_completes() {
    at_each_worker_count(|scheduler| {
        let counter = NativeBox::new(0);
        let (open, gate) = gate(scheduler);
        let last = deep_combination(scheduler, &increment(scheduler, &counter, &gate));
        open.send(()).unwrap();
        last.complete().unwrap();
        assert_eq!(*counter.read().unwrap(), 1);
    });
}

#[test]
fn job_1_deep_chains_may_be_dropped_uncompleted() {
    for workers in [0, 1, 3] {
        let scheduler = Scheduler::with_workers(workers).unwrap();
        let (sender, ran) = channel();
        let (open, gate) = gate(&scheduler);
        let last = (0..DEEP).fold(deep_combination(&scheduler, &gate), |last, link| {
            let sender = sender.clone();
            scheduler.job(()).after(&last).schedule(move |()| sender.send(link).unwrap()).unwrap()
        });
        open.send(()).unwrap();
        drop((gate, last, scheduler));
        assert!(ran.try_iter().eq(0..DEEP));
    }
}

#[test]
fn job_2_a_worker_starts_a_job_without_being_asked() {
    for workers in [1, 3] {
        let scheduler = Scheduler::with_workers(workers).unwrap();
        let (sender, ran) = channel();
        scheduler
            .job(())
            .schedule(move |()| sender.send(std::thread::current().id()).unwrap())
            .unwrap();
        assert_ne!(receive(&ran), std::thread::current().id());
    }
}

#[test]
fn job_2_with_no_workers_completing_polling_or_dropping_runs_a_job() {
    let (scheduler, log) = (Scheduler::default(), Log::default());
    let [_, polled, completed] = ["dropped", "polled", "completed"]
        .map(|event| scheduler.job(()).schedule(log.noting(event)).unwrap());
    completed.complete().unwrap();
    assert!(polled.is_completed());
    drop(scheduler);
    assert_eq!(log.events(), ["completed", "polled", "dropped"]);
}

#[test]
fn job_3_complete_returns_the_containers_of_a_job_and_its_dependencies() {
    at_each_worker_count(|scheduler| {
        let [first, second, unrelated] = [(); 3].map(|()| NativeBox::new(0));
        let earlier = increment(scheduler, &first, &JobHandle::default());
        increment(scheduler, &unrelated, &earlier);
        let later = increment(scheduler, &second, &earlier);
        later.complete().unwrap();
        later.complete().unwrap();
        assert_eq!((*first.write().unwrap(), *second.write().unwrap()), (1, 1));
        assert_refused!(unrelated.read(), HeldByJob);
    });
}

#[test]
fn job_3_having_finished_returns_nothing() {
    at_each_worker_count(|scheduler| {
        let counter = NativeBox::new(0);
        let job = increment(scheduler, &counter, &JobHandle::default());
        poll(&job);
        assert_refused!(counter.read(), HeldByJob);
        job.complete().unwrap();
        assert_eq!(*counter.read().unwrap(), 1);
    });
}

#[test]
fn job_4_a_job_may_not_schedule_complete_or_act_as_an_owner() {
    at_each_worker_count(|scheduler| {
        let (inner, counter) = (scheduler.clone(), NativeBox::new(0));
        let earlier = scheduler.job(()).schedule(|()| {}).unwrap();
        let trespass = Arc::new(move || {
            assert_refused!(inner.job(()).schedule(|()| {}), InsideJob);
            assert_refused!(inner.job(()).run(|()| {}), InsideJob);
            assert_refused!(earlier.complete(), InsideJob);
            assert_refused!(counter.read(), InsideJob);
            assert_refused!(counter.write(), InsideJob);
            assert_refused!(counter.dispose(), InsideJob);
            assert_refused!(counter.dispose_after(&inner, &earlier), InsideJob);
        });
        scheduler.job(()).run(|()| trespass()).unwrap();
        let job = scheduler.job(()).schedule_parallel(8, 1, move |(), _| trespass());
        job.unwrap().complete().unwrap();
    });
}

#[test]
fn job_4_owners_on_several_threads_share_a_container() {
    at_each_worker_count(|scheduler| {
        let counter = NativeBox::new(0);
        let own = || {
            let attempt =
                |_| scheduler.job(counter.read_write()).schedule(|count| *count += 1).ok();
            (0..500).filter_map(attempt).map(|job| job.complete().unwrap()).count()
        };
        let accepted = std::thread::scope(|scope| {
            let other_owner = scope.spawn(own);
            own() + other_owner.join().unwrap()
        });
        assert_eq!(*counter.read().unwrap(), accepted);
    });
}
