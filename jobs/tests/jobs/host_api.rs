//! What `ashlar-ecs` builds its tracking on, and what a scheduler says of itself.

use std::sync::Arc;
use std::thread::available_parallelism;

use ashlar_jobs::host::{HandleList, KeptPanics, WhySync};
use ashlar_jobs::recording::SyncReason;
use ashlar_jobs::{JobHandle, NativeBox, Scheduler};

use crate::common::{ChannelPool, only_panic, poll};

const WHY: WhySync<'static> = &|| SyncReason::Explicit;

/// Without workers, it stays ready until someone waits for it.
fn idle(scheduler: &Scheduler) -> JobHandle {
    scheduler.job(()).named("idle").schedule(|()| {}).unwrap()
}

fn list_of<const N: usize>(handles: [&JobHandle; N]) -> HandleList {
    let mut list = HandleList::default();
    handles.into_iter().for_each(|handle| list.push(handle));
    list
}

#[test]
fn a_scheduler_counts_its_own_threads_or_its_hosts() {
    for workers in [0, 1, 3] {
        assert_eq!(Scheduler::with_workers(workers).unwrap().workers(), workers);
    }
    let cores = available_parallelism().unwrap().get();
    assert_eq!(Scheduler::with_all_cores().unwrap().workers(), cores - 1);
    assert_eq!(Scheduler::with_pool(Arc::new(ChannelPool::new(3))).workers(), 3);
    assert_eq!(Scheduler::with_chaos(1).workers(), 0);
}

#[test]
fn a_handle_shows_how_far_its_job_has_come() {
    let scheduler = Scheduler::default();
    let first = idle(&scheduler);
    let second = scheduler.job(()).named("second").after(&first).schedule(|()| {}).unwrap();
    assert_eq!(
        format!("{first:?} {second:?}"),
        "JobHandle(idle, Ready) JobHandle(second, Blocked)"
    );
    poll(&first);
    assert_eq!(format!("{first:?}"), "JobHandle(idle, Finished)");
    first.complete().unwrap();
    assert_eq!(format!("{first:?}"), "JobHandle(idle, Completed)");
}

#[test]
fn a_combination_is_made_only_for_two_different_uncompleted_jobs() {
    let scheduler = Scheduler::default();
    let [first, second, third] = [(); 3].map(|()| idle(&scheduler));
    assert_eq!(JobHandle::combine([&first, &first]), first);
    assert_eq!(list_of([]).take_combined(), (JobHandle::default(), false));
    assert_eq!(list_of([&first, &first]).iter().count(), 1);
    assert_eq!(list_of([&first]).take_combined(), (first.clone(), false));

    let mut list = list_of([&first, &second, &first]);
    second.complete().unwrap();
    assert_eq!(list.take_combined(), (first.clone(), false));

    let mut list = list_of([&first, &third]);
    let (both, is_new) = list.take_combined();
    assert!(is_new && list.is_clear());
    both.complete().unwrap();
    assert!(list_of([&first, &third]).is_clear());
}

#[test]
fn a_kept_panic_is_reported_once_and_its_container_is_back_at_once() {
    type Complete = fn(&mut KeptPanics, &JobHandle);
    let ways: [Complete; 2] = [
        |kept, handle| kept.complete(handle, WHY).unwrap(),
        |kept, handle| kept.complete_all(&list_of([handle]), WHY).unwrap(),
    ];
    for complete in ways {
        let (scheduler, score) = (Scheduler::default(), NativeBox::new(0));
        let failing = scheduler.job(score.read_write()).schedule(|_| panic!("lost")).unwrap();
        let mut kept = KeptPanics::default();
        complete(&mut kept, &failing);
        assert!(score.read().is_ok());
        assert_eq!(only_panic(kept.report()).message(), "lost");
        assert!(kept.report().is_ok());
    }
}
