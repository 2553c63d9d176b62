//! The scheduler on real threads and its real queues: H17 to H19 and H21.

use std::sync::mpsc::channel;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use ashlar_jobs::{JobHandle, NativeArray, NativeBox, Scheduler};

use crate::common::{Log, at_each_worker_count, gate, increment, poll, receive, without_hanging};

#[test]
fn h17_a_completed_job_has_let_go_of_everything() {
    at_each_worker_count(|scheduler| {
        let shared = Arc::new(());
        for _ in 0..1000 {
            let (array, captured) =
                (NativeArray::filled(4, Arc::clone(&shared)), Arc::clone(&shared));
            let job = scheduler.job(array.per_batch());
            let job = job.schedule_parallel(4, 1, move |array, i| array[i] = Arc::clone(&captured));
            drop(array);
            job.unwrap().complete().unwrap();
            assert_eq!(Arc::strong_count(&shared), 1);
        }
    });
}

#[test]
fn h17_dropping_a_scheduler_runs_a_job_that_waits_for_another_schedulers() {
    for workers in [0, 1, 3] {
        at_each_worker_count(|other| {
            let (scheduler, log) = (Scheduler::with_workers(workers).unwrap(), Log::default());
            let (open, gate) = gate(other);
            scheduler.job(()).after(&gate).schedule(log.noting("ran")).unwrap();
            open.send(()).unwrap();
            drop(scheduler);
            assert_eq!(log.events(), ["ran"]);
        });
    }
}

#[test]
fn h17_workers_outlive_a_scheduler_that_a_job_dropped() {
    let (scheduler, other) = (Scheduler::with_workers(1).unwrap(), Scheduler::default());
    let (sender, ran) = channel();
    let first = other.job(()).schedule(|()| {}).unwrap();
    scheduler.job(()).after(&first).schedule(move |()| sender.send(7).unwrap()).unwrap();
    other.job(()).run(|()| drop(scheduler)).unwrap();
    first.complete().unwrap();
    assert_eq!(receive(&ran), 7);
}

#[test]
fn h3_the_jobs_of_a_scheduler_without_workers_run_though_a_job_dropped_it() {
    let (scheduler, counter, (sender, ran)) = (Scheduler::default(), NativeBox::new(0), channel());
    let first = increment(&scheduler, &counter, &JobHandle::default());
    let second = scheduler.job(counter.read_only()).after(&first);
    second.schedule(move |&counter| sender.send(counter).unwrap()).unwrap();
    drop((first, counter));
    Scheduler::default().job(()).run(|()| drop(scheduler)).unwrap();
    assert_eq!(receive(&ran), 1);
    assert_eq!(ran.recv().ok(), None, "the job has let go of its sender");
}

#[test]
fn h18_work_from_the_owner_needs_no_nudge() {
    for workers in [1, 3] {
        let scheduler = Scheduler::with_workers(workers).unwrap();
        for round in 0..1000 {
            let (sender, ran) = channel();
            scheduler.job(()).schedule(move |()| sender.send(round).unwrap()).unwrap();
            assert_eq!(receive(&ran), round);
        }
    }
}

#[test]
fn h18_work_released_by_a_worker_wakes_the_others() {
    let scheduler = Scheduler::with_workers(3).unwrap();
    for _ in 0..50 {
        let (open, gate) = gate(&scheduler);
        let (all_three, (sender, met)) = (Arc::new(Barrier::new(3)), channel());
        for _ in 0..3 {
            let (all_three, sender) = (Arc::clone(&all_three), sender.clone());
            let meet = move |()| sender.send(all_three.wait().is_leader()).unwrap();
            scheduler.job(()).after(&gate).schedule(meet).unwrap();
        }
        open.send(()).unwrap();
        assert_eq!((0..3).filter(|_| receive(&met)).count(), 1);
    }
}

#[test]
fn h18_a_job_behind_a_combined_handle_needs_no_waiter() {
    let (scheduler, (sender, ran)) = (Scheduler::with_workers(2).unwrap(), channel());
    let [(open_left, left), (open_right, right)] = [(); 2].map(|()| gate(&scheduler));
    let job = scheduler.job(()).after(&JobHandle::combine([&left, &right]));
    job.schedule(move |()| sender.send("ran").unwrap()).unwrap();
    [open_left, open_right].iter().for_each(|open| open.send(()).unwrap());
    assert_eq!(receive(&ran), "ran");
}

#[test]
fn h18_a_long_last_batch_keeps_no_other_worker_from_later_jobs() {
    let scheduler = Scheduler::with_workers(2).unwrap();
    let ((start, started), (open, opened), (sender, ran)) = (channel(), channel(), channel());
    let (opened, meeting) = (Mutex::new(opened), Barrier::new(2));
    // The worker that shares out the batches has the short one, and their entry in its own queue.
    let parallel = scheduler.job(()).schedule_parallel(2, 1, move |(), index| {
        meeting.wait();
        if index == 1 {
            start.send(()).unwrap();
            opened.lock().unwrap().recv().unwrap()
        }
    });
    receive(&started);

    scheduler.job(()).schedule(move |()| sender.send("ran").unwrap()).unwrap();
    assert_eq!(receive(&ran), "ran");
    open.send(()).unwrap();
    parallel.unwrap().complete().unwrap();
}

#[test]
fn h19_every_job_of_a_growing_queue_runs_once() {
    at_each_worker_count(|scheduler| {
        let counters: Vec<_> = (0..5000).map(|_| NativeBox::new(0)).collect();
        let (open, gate) = gate(scheduler);
        // Half go to the queue of whoever runs the gate, all at once, and half to the shared one.
        let after = [gate, JobHandle::default()];
        let jobs: Vec<_> = (counters.iter().zip(after.iter().cycle()))
            .map(|(counter, after)| increment(scheduler, counter, after))
            .collect();
        open.send(()).unwrap();
        JobHandle::combine(&jobs).complete().unwrap();
        assert!(counters.iter().all(|counter| *counter.read().unwrap() == 1));
    });
}

#[test]
fn h19_every_batch_runs_once_when_threads_contend_for_the_last() {
    at_each_worker_count(|scheduler| {
        let runs = NativeArray::filled(3, 0);
        for _ in 0..2000 {
            let job =
                scheduler.job(runs.per_batch()).schedule_parallel(3, 1, |runs, i| runs[i] += 1);
            job.unwrap().complete().unwrap();
        }
        assert_eq!(*runs.read().unwrap(), [2000; 3]);
    });
}

#[test]
fn h21_a_waiter_that_holds_a_lock_runs_no_stranger() {
    without_hanging(|| {
        at_each_worker_count(|scheduler| {
            let (lock, counter) = (Arc::new(Mutex::new(0)), NativeBox::new(0));
            let held = lock.lock().unwrap();
            let stranger = |after: &JobHandle| {
                let lock = Arc::clone(&lock);
                scheduler
                    .job(())
                    .after(after)
                    .schedule(move |()| *lock.lock().unwrap() += 1)
                    .unwrap()
            };
            // Enough to block every worker, and one that the waiter itself releases.
            let mut strangers: Vec<_> = (0..7).map(|_| stranger(&JobHandle::default())).collect();
            let first = increment(scheduler, &counter, &JobHandle::default());
            strangers.push(stranger(&first));
            increment(scheduler, &counter, &first).complete().unwrap();
            assert_eq!((*held, *counter.read().unwrap()), (0, 2));
            drop(held);
            JobHandle::combine(&strangers).complete().unwrap();
            assert_eq!(*lock.lock().unwrap(), 8);
        });
    });
}

#[test]
fn h21_polling_runs_no_stranger() {
    let scheduler = Scheduler::default();
    let (sender, ran) = channel();
    let stranger =
        scheduler.job(()).schedule(move |()| sender.send(thread::current().id()).unwrap());
    poll(&scheduler.job(()).schedule(|()| {}).unwrap());
    stranger.unwrap().complete().unwrap();
    assert_eq!(receive(&ran), thread::current().id());
}
