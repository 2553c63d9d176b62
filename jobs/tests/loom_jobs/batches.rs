//! Threads contend for a job and for its batches, and each runs exactly once (H19).

use ashlar_jobs::{JobHandle, NativeArray, NativeBox, NativeList};

use crate::model::{explore, increment, skip_the_rest, workers};

#[test]
fn h19_a_worker_and_a_waiter_contend_for_one_job() {
    explore(4, || {
        let (scheduler, counter) = (workers(1), NativeBox::new(0));
        increment(&scheduler, &counter, &JobHandle::default()).complete().unwrap();
        assert_eq!(*counter.read().unwrap(), 1);
    });
}

fn each_batch_runs_once(worker_count: usize, batches: usize) {
    let (scheduler, runs) = (workers(worker_count), NativeArray::filled(batches, 0));
    let job = scheduler.job(runs.per_batch()).schedule_parallel(batches, 1, |runs, i| runs[i] += 1);
    job.unwrap().complete().unwrap();
    assert_eq!(*runs.read().unwrap(), vec![1; batches]);
    skip_the_rest();
}

#[test]
fn h19_two_threads_contend_for_batches() {
    explore(2, || each_batch_runs_once(1, 3));
}

#[test]
fn h19_three_threads_contend_for_the_last_batch() {
    explore(1, || each_batch_runs_once(2, 2));
}

#[test]
fn h19_each_thread_has_its_own_lane_and_the_last_sees_them_all() {
    explore(2, || {
        let (scheduler, list) = (workers(1), NativeList::new(Vec::with_capacity(3)));
        let job = scheduler.job(list.parallel_writer());
        job.schedule_parallel(3, 1, |list, i| list.push(i)).unwrap().complete().unwrap();
        assert_eq!(*list.read().unwrap(), [0, 1, 2]);
    });
}
