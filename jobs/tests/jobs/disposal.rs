//! Disposing a container after a job: JOB-15.

use ashlar_jobs::{JobHandle, NativeBox};

use crate::common::{Log, OnDrop, at_each_worker_count, gate, only_panic};

fn noting_its_drop(log: &Log) -> NativeBox<OnDrop<impl FnMut() + Send + Sync + use<>>> {
    let log = log.clone();
    NativeBox::new(OnDrop(move || log.note("dropped")))
}

#[test]
fn job_15_later_uses_are_refused_at_once_and_the_value_outlives_earlier_ones() {
    at_each_worker_count(|scheduler| {
        let log = Log::default();
        let (container, in_job) = (noting_its_drop(&log), log.clone());
        let (open, gate) = gate(scheduler);
        let job = scheduler.job(container.read_only()).after(&gate);
        let using = job.schedule(move |_| in_job.note("used")).unwrap();
        let early_ticket = container.read_only();

        let disposing = container.dispose_after(scheduler, &using).unwrap();
        assert_ne!(disposing, using);
        assert_refused!(container.read(), Disposed);
        assert_refused!(container.dispose(), Disposed);
        assert_refused!(container.dispose_after(scheduler, &disposing), Disposed);
        assert_refused!(scheduler.job(early_ticket).after(&disposing).schedule(|_| {}), Disposed);

        open.send(()).unwrap();
        disposing.complete().unwrap();
        assert_eq!(log.events(), ["used", "dropped"]);
    });
}

#[test]
fn job_15_a_disposal_is_checked_like_a_writer() {
    at_each_worker_count(|scheduler| {
        let container = NativeBox::new(1);
        let readers =
            [(); 2].map(|()| scheduler.job(container.read_only()).schedule(|_| {}).unwrap());
        assert_refused!(container.dispose_after(scheduler, &readers[0]), Conflict);
        assert_eq!(*container.read().unwrap(), 1);
        container
            .dispose_after(scheduler, &JobHandle::combine(&readers))
            .unwrap()
            .complete()
            .unwrap();
    });
}

#[test]
fn job_15_a_disposal_runs_after_a_panic() {
    at_each_worker_count(|scheduler| {
        let log = Log::default();
        let [first, second] = [(); 2].map(|()| noting_its_drop(&log));
        let job = scheduler.job((first.read_write(), second.read_write())).named("doomed");
        let doomed = job.schedule(|_| panic!("no")).unwrap();
        let [reporting, later] =
            [&first, &second].map(|each| each.dispose_after(scheduler, &doomed).unwrap());
        assert_eq!(only_panic(reporting.complete()).job(), "doomed");
        later.complete().unwrap();
        assert_eq!(log.events(), ["dropped", "dropped"]);
    });
}

#[test]
fn job_15_a_destructors_panic_is_the_disposals() {
    at_each_worker_count(|scheduler| {
        let container = NativeBox::named("grid", OnDrop(|| panic!("no")));
        let disposing = container.dispose_after(scheduler, &JobHandle::default()).unwrap();
        assert!(only_panic(disposing.complete()).job().starts_with("dispose `grid`"));
    });
}
