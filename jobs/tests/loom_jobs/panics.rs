//! What a panic skips, and who hears of it, does not depend on timing (H20).

use std::panic::resume_unwind;

use ashlar_jobs::{JobError, JobHandle, NativeBox};

use crate::model::{explore, increment, skip_the_rest, workers};

/// Unlike `panic!`, it prints nothing.
fn throw(message: &'static str) {
    resume_unwind(Box::new(message))
}

fn messages(outcome: Result<(), JobError>) -> Vec<String> {
    let Err(JobError::Panicked(panics)) = outcome else { return Vec::new() };
    panics.iter().map(|panic| panic.message().to_owned()).collect()
}

#[test]
fn h20_a_dependant_is_skipped_whether_it_is_linked_before_the_panic_or_after() {
    explore(2, || {
        let (scheduler, counter) = (workers(1), NativeBox::new(0));
        let failing = scheduler.job(()).schedule(|()| throw("no")).unwrap();
        assert_eq!(messages(increment(&scheduler, &counter, &failing).complete()), ["no"]);
        assert_eq!(*counter.read().unwrap(), 0);
        skip_the_rest();
    });
}

#[test]
fn h20_one_of_two_waiters_hears_of_a_panic() {
    explore(3, || {
        let scheduler = workers(0);
        let failing = scheduler.job(()).schedule(|()| throw("no")).unwrap();
        let complete = move || messages(failing.complete());
        let other_owner = loom::thread::spawn(complete.clone());
        assert_eq!([complete(), other_owner.join().unwrap()].concat(), ["no"]);
    });
}

#[test]
fn h20_the_lower_of_two_panicking_batches_is_reported() {
    explore(2, || {
        let scheduler = workers(1);
        let job = scheduler.job(()).schedule_parallel(2, 1, |(), i| throw(["low", "high"][i]));
        assert_eq!(messages(job.unwrap().complete()), ["low"]);
        skip_the_rest();
    });
}

#[test]
fn h20_a_job_that_follows_a_completed_panic_runs() {
    explore(2, || {
        let (scheduler, counter) = (workers(1), NativeBox::new(0));
        let failing = scheduler.job(counter.read_write()).schedule(|counter| {
            *counter += 1;
            throw("no");
        });
        assert_eq!(messages(failing.unwrap().complete()), ["no"]);
        increment(&scheduler, &counter, &JobHandle::default()).complete().unwrap();
        assert_eq!(*counter.read().unwrap(), 2);
        skip_the_rest();
    });
}
