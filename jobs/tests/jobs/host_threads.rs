//! A scheduler on a host's pool, however well or badly that pool behaves.

use std::panic::resume_unwind;
use std::sync::mpsc::channel;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use ashlar_jobs::{JobError, JobHandle, NativeArray, NativeBox, Scheduler, Task, ThreadPool};

use crate::common::{ChannelPool, OnDrop, gate, increment, receive, without_hanging};

/// A pool that claims so many threads, and does this with each task.
struct Scripted<F>(usize, F);

impl<F: Fn(Task) + Send + Sync + 'static> ThreadPool for Scripted<F> {
    fn threads(&self) -> usize {
        self.0
    }

    fn spawn(&self, task: Task) {
        self.1(task);
    }
}

/// A pool that only keeps its tasks.
fn never_running(threads: usize) -> (Scheduler, Arc<Mutex<Vec<Task>>>) {
    let queued = Arc::new(Mutex::new(Vec::new()));
    let tasks = Arc::clone(&queued);
    let pool = Scripted(threads, move |task| tasks.lock().unwrap().push(task));
    (Scheduler::with_pool(Arc::new(pool)), queued)
}

/// Rounds of a parallel writer, two readers and a join.
fn diamonds(scheduler: &Scheduler) -> u64 {
    let (cells, sums) = (NativeArray::filled(100, 1_u64), [0, 0].map(NativeBox::new));
    let mut last = JobHandle::default();
    for _ in 0..20 {
        let job = scheduler.job(cells.per_batch()).after(&last);
        let written = job.schedule_parallel(100, 7, |cells, i| cells[i] += i as u64).unwrap();
        let readers = sums.each_ref().map(|sum| {
            let job = scheduler.job((cells.read_only(), sum.read_write())).after(&written);
            job.schedule(|(cells, sum)| *sum = *sum * 3 + cells.iter().sum::<u64>()).unwrap()
        });
        last = JobHandle::combine(&readers);
    }
    last.complete().unwrap();
    sums.iter().map(|sum| *sum.read().unwrap()).sum()
}

#[test]
fn the_result_is_the_same_whatever_the_pool_does_with_its_tasks() {
    without_hanging(|| {
        let expected = diamonds(&Scheduler::default());
        type Conduct = fn(Task);
        let conducts: [(&str, Conduct); 4] = [
            ("runs them at once", Task::run),
            ("drops them", drop),
            ("panics", |_| resume_unwind(Box::new("full"))),
            ("starts a thread for each", |task| drop(thread::spawn(|| task.run()))),
        ];
        for threads in [0, 1, 3, usize::MAX] {
            for (conduct, spawn) in conducts {
                let scheduler = Scheduler::with_pool(Scripted(threads, spawn));
                assert_eq!(diamonds(&scheduler), expected, "a pool of {threads} that {conduct}");
            }
        }
    });
}

#[test]
fn a_pool_runs_a_graph_that_nobody_waits_for() {
    let (scheduler, (sender, ran)) = (Scheduler::with_pool(ChannelPool::new(2)), channel());
    let (open, first) = gate(&scheduler);
    for number in 0..3 {
        let sender = sender.clone();
        let job = scheduler.job(()).after(&first);
        job.schedule(move |()| sender.send((number, thread::current().id())).unwrap()).unwrap();
    }
    open.send(()).unwrap();
    let ran = [(); 3].map(|()| receive(&ran));
    assert_eq!(ran.iter().map(|(number, _)| number).sum::<u32>(), 3);
    assert!(ran.iter().all(|&(_, thread)| thread != thread::current().id()));
}

#[test]
fn a_parallel_job_gets_all_of_the_pools_threads() {
    without_hanging(|| {
        let (scheduler, meeting) = (Scheduler::with_pool(ChannelPool::new(3)), Barrier::new(4));
        let job = scheduler.job(()).schedule_parallel(4, 1, move |(), _| _ = meeting.wait());
        job.unwrap().complete().unwrap();
    });
}

#[test]
fn a_job_is_offered_when_it_is_ready_and_to_no_more_threads_than_it_has_batches() {
    let (scheduler, queued) = never_running(8);
    let first = scheduler.job(()).named("first").schedule(|()| {}).unwrap();
    let second = scheduler.job(()).named("second").after(&first);
    let second = second.schedule_parallel(3, 1, |(), _| {}).unwrap();
    assert_eq!(format!("{:?}", queued.lock().unwrap()), "[Task(first)]");
    assert!(!first.is_completed(), "polling leaves the job to a pool of several threads");

    let task = queued.lock().unwrap().remove(0);
    task.run();
    assert!(second.is_completed());
    assert_eq!(format!("{:?}", queued.lock().unwrap()), "[Task(second), Task(second)]");
}

#[test]
fn the_owner_may_be_the_pools_only_thread() {
    let (pool, (sender, ended)) = (Arc::new(ChannelPool::new(1)), channel());
    let scheduler = Scheduler::with_pool(Arc::clone(&pool));
    pool.execute(move || {
        let polled = increment(&scheduler, &NativeBox::new(0), &JobHandle::default());
        while !polled.is_completed() {}
        let result = diamonds(&scheduler);
        drop(scheduler);
        sender.send(result).unwrap();
    });
    assert_eq!(receive(&ended), diamonds(&Scheduler::default()));
}

#[test]
fn schedulers_on_several_threads_share_one_pool() {
    let (pool, expected) = (Arc::new(ChannelPool::new(2)), diamonds(&Scheduler::default()));
    thread::scope(|scope| {
        for _ in 0..3 {
            let scheduler = Scheduler::with_pool(Arc::clone(&pool));
            scope.spawn(move || assert_eq!(diamonds(&scheduler), expected));
        }
    });
}

#[test]
fn h17_dropping_the_scheduler_finishes_its_jobs_and_a_late_task_does_nothing() {
    let ((scheduler, queued), counter) = (never_running(4), NativeBox::new(0));
    let job = increment(&scheduler, &counter, &JobHandle::default());
    drop(scheduler);
    assert!(job.is_completed());
    job.complete().unwrap();
    let late: Vec<_> = queued.lock().unwrap().drain(..).collect();
    assert_eq!(late.into_iter().map(Task::run).count(), 1);
    assert_eq!(*counter.read().unwrap(), 1);
}

#[test]
fn h17_the_pool_goes_with_the_scheduler_and_not_with_the_last_handle() {
    let (sender, dropped) = channel();
    let notice = OnDrop(move || sender.send(thread::current().id()).unwrap());
    let scheduler = Scheduler::with_pool(Scripted(2, move |_| _ = &notice));
    let _handle = scheduler.job(()).schedule(|()| {}).unwrap();
    drop(scheduler);
    assert_eq!(dropped.try_recv(), Ok(thread::current().id()));
}

#[test]
fn h17_the_pool_is_not_dropped_by_a_thread_that_is_inside_its_spawn() {
    let ((notify, dropped), (send_task, tasks)) = (channel(), channel());
    let notice = OnDrop(move || notify.send(thread::current().id()).unwrap());
    let scheduler = Scheduler::with_pool(Scripted(2, move |task| {
        _ = (&notice, send_task.send(task));
        // Long enough for the owner to drop its scheduler meanwhile.
        thread::sleep(Duration::from_millis(100));
    }));
    let first = scheduler.job(()).schedule(|()| {}).unwrap();
    let _freed = [(); 2].map(|()| scheduler.job(()).after(&first).schedule(|()| {}).unwrap());
    let task = receive(&tasks);
    let guest = thread::spawn(|| task.run());
    receive(&tasks);
    drop(scheduler);
    assert_eq!(dropped.try_recv(), Ok(thread::current().id()));
    guest.join().unwrap();
}

#[test]
fn a_task_leaves_another_schedulers_job_to_that_ones_pool() {
    let [(ours, our_shelf), (theirs, their_shelf)] = [2, 2].map(never_running);
    let first = ours.job(()).schedule(|()| {}).unwrap();
    let second = theirs.job(()).named("second").after(&first).schedule(|()| {}).unwrap();
    let task = our_shelf.lock().unwrap().remove(0);
    task.run();
    assert!(!second.is_completed());
    assert_eq!(format!("{:?}", their_shelf.lock().unwrap()), "[Task(second)]");
}

#[test]
fn job_4_spawn_cannot_act_as_an_owner() {
    let (counter, (sender, seen)) = (NativeBox::new(0), channel());
    let claimed = counter.clone();
    let look = move |_| sender.send(claimed.read().map(drop)).unwrap();
    increment(&Scheduler::with_pool(Scripted(2, look)), &counter, &JobHandle::default());
    assert!(matches!(receive(&seen), Err(JobError::InsideJob { .. })));
}

#[test]
fn job_9_tickets_in_a_vec_or_an_option_are_claimed_like_any_other() {
    let (scheduler, counters) = (Scheduler::default(), [(); 12].map(|()| NativeBox::new(1)));
    let all = || Vec::from_iter(counters.iter().map(NativeBox::read_write));
    assert_refused!(scheduler.job((all(), Some(counters[11].read_only()))).run(|_| {}), Aliased);

    let nothing = Some(counters[0].read_only()).filter(|_| false);
    let job = scheduler.job((all(), nothing)).schedule(|(mut counters, nothing)| {
        assert!(nothing.is_none());
        (0..).zip(counters.iter_mut()).for_each(|(place, counter)| **counter += place);
    });
    assert_refused!(counters[11].read(), HeldByJob);
    job.unwrap().complete().unwrap();
    assert_eq!(*counters[11].read().unwrap(), 12);
}
