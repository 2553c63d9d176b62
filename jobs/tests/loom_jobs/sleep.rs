//! Work reaches a worker that is falling asleep, by each route (H18). The owner only listens, so a
//! lost wake-up is a deadlock.

use std::sync::Arc;

use ashlar_jobs::Scheduler;
use loom::sync::mpsc::channel;
use loom::sync::{Condvar, Mutex};

use crate::model::{explore, skip_the_rest, workers};

/// Lets nobody through until two threads have come, which is all that its models have to show.
#[derive(Clone, Default)]
struct Meeting(Arc<(Mutex<u32>, Condvar)>);

impl Meeting {
    fn attend(&self) {
        let (arrived, alarm) = &*self.0;
        let mut arrived = arrived.lock().unwrap();
        *arrived += 1;
        if *arrived == 2 {
            skip_the_rest();
        }
        alarm.notify_all();
        while *arrived < 2 {
            arrived = alarm.wait(arrived).unwrap();
        }
    }

    fn attendance(&self) -> u32 {
        *self.0.0.lock().unwrap()
    }
}

#[test]
fn h18_work_from_the_owner_wakes_a_worker() {
    explore(3, || {
        let scheduler = workers(1);
        for round in 0..2 {
            let (sender, ran) = channel();
            scheduler.job(()).schedule(move |()| sender.send(round).unwrap()).unwrap();
            assert_eq!(ran.recv().unwrap(), round);
        }
    });
}

#[test]
fn h18_work_released_by_a_worker_wakes_another() {
    explore(2, || {
        let (scheduler, meeting) = (workers(2), Meeting::default());
        let (open, gate) = channel();
        let first = scheduler.job(()).schedule(move |()| gate.recv().unwrap()).unwrap();
        for meeting in [meeting.clone(), meeting.clone()] {
            scheduler.job(()).after(&first).schedule(move |()| meeting.attend()).unwrap();
        }
        open.send(()).unwrap();
        drop(scheduler);
        assert_eq!(meeting.attendance(), 2);
    });
}

#[test]
fn h18_batches_shared_by_a_worker_wake_another() {
    explore(2, || {
        let (scheduler, meeting) = (workers(2), Meeting::default());
        let batches = meeting.clone();
        scheduler.job(()).schedule_parallel(2, 1, move |(), _| batches.attend()).unwrap();
        drop(scheduler);
        assert_eq!(meeting.attendance(), 2);
    });
}

#[test]
fn h18_batches_shared_by_a_worker_wake_the_waiter() {
    explore(3, || {
        let (scheduler, meeting) = (workers(1), Meeting::default());
        let batches = meeting.clone();
        let job = scheduler.job(()).schedule_parallel(2, 1, move |(), _| batches.attend());
        job.unwrap().complete().unwrap();
        assert_eq!(meeting.attendance(), 2);
    });
}

#[test]
fn h18_work_released_by_a_waiter_wakes_a_worker() {
    explore(4, || {
        let (on_caller, scheduler) = (Scheduler::default(), workers(1));
        let (sender, ran) = channel();
        let first = on_caller.job(()).schedule(|()| {}).unwrap();
        scheduler.job(()).after(&first).schedule(move |()| sender.send(7).unwrap()).unwrap();
        first.complete().unwrap();
        assert_eq!(ran.recv().unwrap(), 7);
    });
}

/// The second job may find a searcher, or a queue that is not empty, and then wakes nobody.
#[test]
fn h18_a_searcher_that_leaves_work_behind_wakes_another() {
    explore(2, || {
        let (scheduler, meeting) = (workers(2), Meeting::default());
        for meeting in [meeting.clone(), meeting.clone()] {
            scheduler.job(()).schedule(move |()| meeting.attend()).unwrap();
        }
        drop(scheduler);
        assert_eq!(meeting.attendance(), 2);
    });
}
