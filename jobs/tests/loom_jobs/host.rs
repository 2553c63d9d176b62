//! A host's threads in place of the workers.

use ashlar_jobs::{Scheduler, Task, ThreadPool};
use loom::sync::mpsc::channel;

use crate::model::explore;

struct ThreadForEach;

impl ThreadPool for ThreadForEach {
    fn threads(&self) -> usize {
        2
    }

    fn spawn(&self, task: Task) {
        loom::thread::spawn(|| task.run());
    }
}

/// Either the owner sees that the second job is ready, or the first one's thread sets it free.
#[test]
fn h18_a_job_reaches_the_host_whenever_its_dependency_finishes() {
    explore(3, || {
        let (scheduler, (sender, ran)) = (Scheduler::with_pool(ThreadForEach), channel());
        let first = scheduler.job(()).schedule(|()| {}).unwrap();
        scheduler.job(()).after(&first).schedule(move |()| sender.send(7).unwrap()).unwrap();
        assert_eq!(ran.recv().unwrap(), 7);
    });
}
