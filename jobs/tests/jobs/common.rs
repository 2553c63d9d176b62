//! What the tests share.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use ashlar_jobs::{JobError, JobHandle, JobPanic, NativeBox, Scheduler, Task, ThreadPool};

/// Only a hang lasts this long.
const HANG: Duration = Duration::from_secs(60);

pub fn at_each_worker_count(test: impl Fn(&Scheduler)) {
    for workers in [0, 1, 3] {
        println!("with {workers} workers");
        test(&Scheduler::with_workers(workers).unwrap());
    }
    println!("with a seeded schedule");
    test(&Scheduler::with_chaos_in_waits(1));
    println!("on a host's threads");
    test(&Scheduler::with_pool(ChannelPool::new(2)));
}

/// A host's pool of the plainest kind. Dropping it joins its threads.
pub struct ChannelPool {
    queue: Option<Sender<Box<dyn FnOnce() + Send>>>,
    threads: Vec<thread::JoinHandle<()>>,
}

impl ChannelPool {
    pub fn new(threads: usize) -> Self {
        let (queue, tasks) = channel::<Box<dyn FnOnce() + Send>>();
        let tasks = Arc::new(Mutex::new(tasks));
        let next = move || tasks.lock().unwrap().recv().ok();
        let work = move || std::iter::from_fn(next).for_each(|task| task());
        let threads = (0..threads).map(|_| thread::spawn(work.clone())).collect();
        Self { queue: Some(queue), threads }
    }

    pub fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.queue.as_ref().unwrap().send(Box::new(task)).unwrap();
    }
}

impl ThreadPool for ChannelPool {
    fn threads(&self) -> usize {
        self.threads.len()
    }

    fn spawn(&self, task: Task) {
        self.execute(|| task.run());
    }
}

impl Drop for ChannelPool {
    fn drop(&mut self) {
        self.queue = None;
        self.threads.drain(..).for_each(|thread| thread.join().unwrap());
    }
}

pub fn receive<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(HANG).expect("a message")
}

/// Fails instead of hanging.
pub fn without_hanging(test: impl FnOnce() + Send + 'static) {
    let (sender, ended) = channel();
    thread::spawn(move || {
        test();
        sender.send(()).unwrap();
    });
    receive(&ended);
}

/// A job that cannot finish until it is sent a message.
pub fn gate(scheduler: &Scheduler) -> (Sender<()>, JobHandle) {
    let (open, opened) = channel();
    (open, scheduler.job(()).named("gate").schedule(move |()| receive(&opened)).unwrap())
}

pub fn increment(scheduler: &Scheduler, counter: &NativeBox<u32>, after: &JobHandle) -> JobHandle {
    let job = scheduler.job(counter.read_write()).named("increment").after(after);
    job.schedule(|counter| *counter += 1).unwrap()
}

/// Returns once the job has finished, and leaves it uncompleted.
pub fn poll(handle: &JobHandle) {
    let handle = handle.clone();
    without_hanging(move || {
        while !handle.is_completed() {
            thread::yield_now();
        }
    });
}

#[track_caller]
pub fn only_panic<T: std::fmt::Debug>(outcome: Result<T, JobError>) -> JobPanic {
    match outcome {
        Err(JobError::Panicked(mut panics)) if panics.len() == 1 => panics.remove(0),
        other => panic!("expected one panic, not {other:?}"),
    }
}

/// Like `mem::forget`, but a leak checker can still reach what the value owns.
pub fn forget<T>(value: T) {
    static FORGOTTEN: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    FORGOTTEN.lock().unwrap().push(Box::into_raw(Box::new(value)).expose_provenance());
}

/// Calls a function when it is dropped.
pub struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Events in the order they happened, on whichever thread.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<&'static str>>>);

impl Log {
    pub fn note(&self, event: &'static str) {
        self.0.lock().unwrap().push(event);
    }

    /// A job's code.
    pub fn noting(&self, event: &'static str) -> impl FnOnce(()) + Send + use<> {
        let log = self.clone();
        move |()| log.note(event)
    }

    pub fn events(&self) -> Vec<&'static str> {
        self.0.lock().unwrap().clone()
    }
}

/// Asserts that a call failed with the given variant of `JobError`.
macro_rules! assert_refused {
    ($outcome:expr, $variant:ident) => {
        match $outcome.map(drop) {
            Err(ashlar_jobs::JobError::$variant { .. }) => {}
            other => panic!("expected {}, not {other:?}", stringify!($variant)),
        }
    };
}
