//! The workers stay while a job is left, and then leave. One that stays for ever is a deadlock.

use ashlar_jobs::{JobHandle, NativeBox};
use loom::sync::mpsc::channel;

use crate::model::{explore, increment, workers};

#[test]
fn h18_shutdown_reaches_workers_that_are_falling_asleep() {
    explore(3, || drop(workers(2)));
}

#[test]
fn h17_dropping_the_handles_and_the_scheduler_runs_what_is_left() {
    explore(3, || {
        let (scheduler, counter) = (workers(1), NativeBox::new(0));
        let first = increment(&scheduler, &counter, &JobHandle::default());
        let second = increment(&scheduler, &counter, &first);
        drop((first, scheduler));
        assert!(second.is_completed());
    });
}

#[test]
fn h17_the_workers_outstay_a_waiter_that_releases_their_job() {
    explore(2, || {
        let (scheduler, counter) = (workers(1), NativeBox::new(0));
        let first = increment(&scheduler, &counter, &JobHandle::default());
        let second = increment(&scheduler, &counter, &first);
        let other_owner = loom::thread::spawn(move || first.complete().unwrap());
        drop(scheduler);
        assert!(second.is_completed());
        other_owner.join().unwrap();
    });
}

#[test]
fn h17_a_job_may_drop_the_last_of_its_scheduler() {
    explore(3, || {
        let (scheduler, (sender, ran)) = (workers(1), channel());
        let clone = scheduler.clone();
        let first = scheduler.job(()).schedule(move |()| drop(clone)).unwrap();
        scheduler.job(()).after(&first).schedule(move |()| sender.send(7).unwrap()).unwrap();
        drop(scheduler);
        assert_eq!(ran.recv().unwrap(), 7);
    });
}
