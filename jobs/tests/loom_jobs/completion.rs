//! A waiter that sees a job finished may free all that the job used (H17).

use std::sync::Arc;

use ashlar_jobs::{JobHandle, NativeBox};

use crate::model::{explore, increment, skip_the_rest, workers};

#[test]
fn h17_a_waiter_frees_everything_while_the_worker_is_still_signalling() {
    explore(4, || {
        let (scheduler, counter, captured) = (workers(1), NativeBox::new(0), Arc::new(1));
        let step = Arc::clone(&captured);
        let job = scheduler.job(counter.read_write()).schedule(move |counter| *counter += *step);
        job.unwrap().complete().unwrap();
        assert_eq!(Arc::strong_count(&captured), 1);
        assert_eq!(*counter.read().unwrap(), 1);
        counter.dispose().unwrap();
    });
}

#[test]
fn h17_two_waiters_complete_one_job() {
    explore(2, || {
        let (scheduler, counter) = (workers(1), NativeBox::new(0));
        let job = increment(&scheduler, &counter, &JobHandle::default());
        let read = move || {
            job.complete().unwrap();
            assert_eq!(*counter.read().unwrap(), 1);
        };
        let other_owner = loom::thread::spawn(read.clone());
        read();
        other_owner.join().unwrap();
        skip_the_rest();
    });
}

/// One owner cuts a job's dependencies off while another walks them to check a claim.
#[test]
fn h17_completing_races_with_a_walk_over_the_same_jobs() {
    explore(3, || {
        let (scheduler, counter) = (workers(0), NativeBox::new(0));
        let first = increment(&scheduler, &counter, &JobHandle::default());
        let second = scheduler.job(()).after(&first).schedule(|()| {}).unwrap();
        let completing = second.clone();
        let other_owner = loom::thread::spawn(move || completing.complete().unwrap());
        let third = increment(&scheduler, &counter, &second);
        other_owner.join().unwrap();
        third.complete().unwrap();
        assert_eq!(*counter.read().unwrap(), 2);
    });
}

#[test]
fn job_6_a_guard_that_ends_hands_its_writes_to_the_next() {
    explore(3, || {
        let counter = NativeBox::new(0);
        let try_increment = move || counter.write().map(|mut counter| *counter += 1).is_ok();
        let other_owner = loom::thread::spawn(try_increment.clone());
        assert!(try_increment() | other_owner.join().unwrap());
    });
}
