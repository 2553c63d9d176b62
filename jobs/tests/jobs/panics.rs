//! Jobs that panic: JOB-16 and H20.

use std::cell::Cell;
use std::panic::panic_any;
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use ashlar_jobs::{JobError, JobHandle, NativeArray, NativeBox, ReadGuard, Scheduler};

use crate::common::{
    OnDrop, at_each_worker_count, increment, only_panic, poll, receive, without_hanging,
};

fn doomed(scheduler: &Scheduler, name: &'static str) -> JobHandle {
    scheduler.job(()).named(name).schedule(|()| panic!("no")).unwrap()
}

#[test]
fn job_16_a_panic_is_reported_once_with_the_jobs_name() {
    at_each_worker_count(|scheduler| {
        let job = doomed(scheduler, "doomed");
        assert_eq!(job.complete().unwrap_err().to_string(), "job `doomed` panicked: no");
        job.complete().unwrap();
        let unnamed = only_panic::<()>(scheduler.job(()).run(|()| panic!("no")));
        assert!(unnamed.job().contains("panics.rs:"), "{unnamed}");
    });
}

#[test]
fn job_16_panics_are_listed_in_the_order_of_scheduling() {
    at_each_worker_count(|scheduler| {
        let [a, b, c] = ["a", "b", "c"].map(|name| doomed(scheduler, name));
        poll(&c);
        let Err(JobError::Panicked(panics)) = JobHandle::combine([&c, &a, &b]).complete() else {
            panic!("the panics were lost");
        };
        assert!(panics.iter().map(|panic| panic.job()).eq(["a", "b", "c"]));
    });
}

#[test]
fn job_16_every_batch_runs_and_the_lowest_panic_is_kept() {
    at_each_worker_count(|scheduler| {
        let runs = NativeArray::filled(100, 0);
        let job = scheduler.job(runs.per_batch()).schedule_parallel(100, 1, |runs, i| {
            runs[i] += 1;
            assert!(i % 30 != 29, "index {i}");
        });
        assert_eq!(only_panic(job.unwrap().complete()).message(), "index 29");
        assert_eq!(*runs.read().unwrap(), [1; 100]);
    });
}

#[test]
fn h20_dependants_are_skipped_until_the_panic_is_completed() {
    at_each_worker_count(|scheduler| {
        let counter = NativeBox::new(0);
        let cause = doomed(scheduler, "doomed");
        let before_it_ran = increment(scheduler, &counter, &cause);
        poll(&before_it_ran);
        let after_it_ran = increment(scheduler, &counter, &before_it_ran);
        assert_eq!(only_panic(cause.complete()).job(), "doomed");
        let after_the_report = increment(scheduler, &counter, &after_it_ran);
        assert_refused!(after_it_ran.complete(), Skipped);
        after_the_report.complete().unwrap();
        assert_eq!(*counter.read().unwrap(), 1);
    });
}

#[test]
fn h20_the_original_payload_reaches_whoever_completes_a_dependant() {
    at_each_worker_count(|scheduler| {
        let cause = scheduler.job(()).schedule(|()| panic_any(7_u8)).unwrap();
        let panic = only_panic(increment(scheduler, &NativeBox::new(0), &cause).complete());
        assert_eq!(panic.take_payload().unwrap().downcast_ref(), Some(&7_u8));
        assert!(panic.take_payload().is_none());
    });
}

#[test]
fn h20_a_worker_survives_a_payload_that_panics_when_dropped() {
    let scheduler = Scheduler::with_workers(1).unwrap();
    let (sender, ran) = channel();
    let hostile = |_: &mut (), _| panic_any(OnDrop(|| panic!("again")));
    poll(&scheduler.job(()).schedule_parallel(3, 1, hostile).unwrap());
    scheduler.job(()).schedule(move |()| sender.send(7).unwrap()).unwrap();
    assert_eq!(receive(&ran), 7);
}

#[test]
fn h20_a_payloads_destructor_cannot_deadlock_on_a_container() {
    without_hanging(|| {
        let (scheduler, counter) = (Scheduler::default(), NativeBox::new(0));
        let (sender, outcome) = channel();
        let twin = counter.clone();
        let payload = OnDrop(move || sender.send(twin.read().map(drop)).unwrap());
        let job = scheduler.job(counter.read_write()).schedule(|_| panic_any(payload));
        only_panic(job.unwrap().complete());
        drop(scheduler);
        // The container's record now has the last handle, and drops it for the next writer's.
        increment(&Scheduler::default(), &counter, &JobHandle::default());
        assert_refused!(receive(&outcome), InsideJob);
    });
}

#[test]
fn h20_a_payloads_destructor_may_drop_a_guard() {
    static COUNTER: LazyLock<NativeBox<u32>> = LazyLock::new(|| NativeBox::new(0));
    thread_local!(static GUARD: Cell<Option<ReadGuard<'static, u32>>> = const { Cell::new(None) });
    without_hanging(|| {
        let scheduler = Scheduler::default();
        let job = scheduler.job(COUNTER.read_only());
        only_panic(job.schedule(|_| panic_any(OnDrop(|| GUARD.set(None)))).unwrap().complete());
        drop(scheduler);
        GUARD.set(Some(COUNTER.read().unwrap()));
        // The container's record has the last handle, and drops it for the next reader's.
        Scheduler::default().job(COUNTER.read_only()).schedule(|_| {}).unwrap().complete().unwrap();
        COUNTER.write().unwrap();
    });
}

/// A payload whose destructor waits for `errand` on another thread, and the errand's outcome.
fn waiting_payload<R: Send + 'static>(
    errand: impl Fn() -> R + Send + Sync + 'static,
) -> (impl Send + 'static, Receiver<R>) {
    let (sender, outcome) = channel();
    let wait = move || thread::scope(|scope| _ = scope.spawn(|| sender.send(errand()).unwrap()));
    (OnDrop(wait), outcome)
}

/// A scheduler whose one worker is busy until the result's second part is dropped.
fn with_a_busy_worker() -> (Scheduler, impl Sized) {
    let (scheduler, (sender, is_busy), (release, released)) =
        (Scheduler::with_workers(1).unwrap(), channel(), channel::<()>());
    let occupy = move |()| {
        sender.send(()).unwrap();
        released.recv().unwrap_err();
    };
    scheduler.job(()).schedule(occupy).unwrap();
    receive(&is_busy);
    (scheduler, release)
}

#[test]
fn h20_a_payloads_destructor_keeps_no_other_thread_from_a_container() {
    without_hanging(|| {
        let (scheduler, counter) = (Scheduler::default(), NativeBox::new(0));
        let twin = counter.clone();
        let (payload, outcome) = waiting_payload(move || twin.read().map(drop));
        let job = scheduler.job(counter.read_write()).schedule(|_| panic_any(payload));
        only_panic(job.unwrap().complete());
        drop(scheduler);
        // The container's record has the last handle.
        increment(&Scheduler::default(), &counter, &JobHandle::default());
        assert_refused!(receive(&outcome), HeldByJob);
    });
}

#[test]
fn h20_a_payloads_destructor_keeps_no_other_thread_from_scheduling() {
    without_hanging(|| {
        for (scheduler, _busy) in [(Scheduler::default(), None), {
            let (scheduler, busy) = with_a_busy_worker();
            (scheduler, Some(busy))
        }] {
            let twin = scheduler.clone();
            let (payload, outcome) = waiting_payload(move || twin.job(()).schedule(|()| {}));
            only_panic(scheduler.job(()).schedule(|()| panic_any(payload)).unwrap().complete());
            // The scheduler's list of jobs, or its queue, has the last handle.
            scheduler.job(()).schedule(|()| {}).unwrap();
            receive(&outcome).unwrap().complete().unwrap();
        }
    });
}

#[test]
fn h20_a_payloads_destructor_keeps_no_other_thread_from_a_queue() {
    without_hanging(|| {
        let (scheduler, _busy) = with_a_busy_worker();
        let twin = scheduler.clone();
        let (payload, outcome) = waiting_payload(move || twin.job(()).schedule(|()| {}));
        let parallel = scheduler.job(()).schedule_parallel(2, 1, |(), _| {}).unwrap();
        only_panic(scheduler.job(()).schedule(|()| panic_any(payload)).unwrap().complete());
        // The queue has the last handle, and drops it when the batches are offered.
        parallel.complete().unwrap();
        receive(&outcome).unwrap().complete().unwrap();
    });
}
