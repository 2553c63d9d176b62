//! What a recorder gets of jobs and sync points.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::channel;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use ashlar_jobs::recording::{Interval, JobId, JobMode, Recorder, Recording, SyncReason};
use ashlar_jobs::{JobHandle, NativeBox, Scheduler};

use crate::common::{
    OnDrop, at_each_worker_count, gate, only_panic, poll, receive, without_hanging,
};

/// Its clock ticks once for each reading, so times give the order of events.
fn record(scheduler: &Scheduler) -> (Recorder, Arc<AtomicU64>) {
    let readings = Arc::new(AtomicU64::new(0));
    let ticks = Arc::clone(&readings);
    let clock = move || Duration::from_nanos(ticks.fetch_add(1, Ordering::SeqCst));
    (scheduler.record_with_clock(clock).unwrap(), readings)
}

fn job(scheduler: &Scheduler, name: &'static str, after: &JobHandle) -> JobHandle {
    scheduler.job(()).named(name).after(after).schedule(|()| {}).unwrap()
}

fn first(scheduler: &Scheduler, name: &'static str) -> JobHandle {
    job(scheduler, name, &JobHandle::default())
}

fn names<'a>(recording: &'a Recording, ids: &[JobId]) -> Vec<&'a str> {
    let name = |id| &*recording.jobs.iter().find(|job| job.id == id).unwrap().name;
    ids.iter().copied().map(name).collect()
}

fn stretches(recording: &Recording, name: &str) -> Vec<Interval> {
    let own = recording.stretches.iter().filter(|stretch| stretch.job.name == name);
    own.map(|stretch| stretch.interval).collect()
}

#[test]
fn combined_handles_are_resolved_and_completed_jobs_left_out() {
    at_each_worker_count(|scheduler| {
        let (recorder, _) = record(scheduler);
        let [a, b, c, done] = ["a", "b", "c", "done"].map(|name| first(scheduler, name));
        let left = JobHandle::combine([&a, &b, &done]);
        let both = JobHandle::combine([&left, &JobHandle::combine([&b, &c])]);
        done.complete().unwrap();
        job(scheduler, "last", &job(scheduler, "middle", &both)).complete().unwrap();

        let recording = recorder.stop();
        let [.., middle, last] = &recording.jobs[..] else { panic!("{recording:?}") };
        assert_eq!(names(&recording, &middle.dependencies), ["a", "b", "c"]);
        assert_eq!(names(&recording, &last.dependencies), ["middle"]);
        let waits = recording.sync_points.iter().map(|sync| names(&recording, &sync.jobs));
        assert_eq!(Vec::from_iter(waits), [&["done"][..], &["a", "b", "c", "middle", "last"]]);

        assert_eq!(recording.stretches.len(), 6);
        let [a, ran_middle, last] =
            ["a", "middle", "last"].map(|job| stretches(&recording, job)[0]);
        assert!(a.end < ran_middle.start && middle.scheduled_at < ran_middle.start);
        assert!(ran_middle.end < last.start && last.end < recording.sync_points[1].interval.end);
    });
}

#[test]
fn a_parallel_job_has_one_stretch_for_each_thread_that_helped() {
    without_hanging(|| {
        let scheduler = Scheduler::with_workers(2).unwrap();
        let (recorder, _) = record(&scheduler);
        let all_three = Barrier::new(3);
        let meeting = scheduler.job(()).named("meet");
        let meeting = meeting.schedule_parallel(3, 1, move |(), _| _ = all_three.wait());
        meeting.unwrap().complete().unwrap();

        let recording = recorder.stop();
        let mut threads =
            Vec::from_iter(stretches(&recording, "meet").iter().map(|own| own.thread));
        threads.sort_unstable();
        assert_eq!(threads, [0, 1, 2]);
        assert_eq!(recording.threads[1..], ["ashlar-worker-0".into(), "ashlar-worker-1".into()]);
        assert_eq!(recording.jobs[0].mode, JobMode::Parallel);
    });
}

#[test]
fn a_completed_jobs_stretches_are_all_in_the_next_drain() {
    at_each_worker_count(|scheduler| {
        let (recorder, _) = record(scheduler);
        for len in 0..500 {
            let job = scheduler.job(()).schedule_parallel(len, 1, |(), _| std::thread::yield_now());
            job.unwrap().complete().unwrap();
            let Recording { jobs, stretches, .. } = recorder.drain();
            // A seeded schedule may take a step for each batch.
            let is_seeded = format!("{scheduler:?}").contains("chaos");
            let most_steps = if is_seeded { len.max(1) } else { scheduler.workers() + 1 };
            assert!((1..=most_steps).contains(&stretches.len()));
            assert!(stretches.iter().all(|stretch| stretch.job.id == jobs[0].id));
        }
    });
}

#[test]
fn a_job_that_runs_at_once_follows_its_sync_point() {
    at_each_worker_count(|scheduler| {
        let (recorder, _) = record(scheduler);
        let before = first(scheduler, "before");
        scheduler.job(()).named("now").after(&before).run(|()| {}).unwrap();

        let recording = recorder.stop();
        let (now, sync) = (&recording.jobs[1], &recording.sync_points[0]);
        assert_eq!((now.mode, &sync.reason), (JobMode::Immediate, &SyncReason::ImmediateJob));
        assert_eq!(names(&recording, &now.dependencies), ["before"]);
        let [stretch] = stretches(&recording, "now")[..] else { panic!("{recording:?}") };
        assert!(stretch.thread == 0 && sync.interval.end < stretch.start);
    });
}

#[test]
fn schedulers_do_not_see_each_others_jobs() {
    let [left, right, silent] = [1, 0, 1].map(|workers| Scheduler::with_workers(workers).unwrap());
    let recorders = [(record(&left).0, "left"), (record(&right).0, "right")];
    job(&right, "right", &job(&left, "left", &first(&silent, "silent"))).complete().unwrap();

    for (recorder, name) in recorders {
        let recording = recorder.stop();
        assert_eq!((recording.jobs.len(), recording.stretches.len()), (1, 1));
        assert!(recording.jobs[0].dependencies.is_empty());
        assert_eq!(names(&recording, &recording.sync_points[0].jobs), [name]);
    }
}

#[test]
fn a_running_job_outlives_a_drain_and_a_stop() {
    let scheduler = Scheduler::with_workers(1).unwrap();
    let start = |name: &'static str| {
        let ((started, has_started), (open, opened)) = (channel(), channel::<()>());
        let code = move |()| started.send(()).map(|()| receive(&opened)).unwrap();
        let handle = scheduler.job(()).named(name).schedule(code).unwrap();
        receive(&has_started);
        move || open.send(()).map(|()| handle.complete().unwrap()).unwrap()
    };
    let (recorder, readings) = record(&scheduler);
    let finish = start("drained");
    let early = recorder.drain();
    assert_eq!((early.jobs.len(), early.stretches.len()), (1, 0));
    finish();
    let late = recorder.drain();
    assert_eq!((late.jobs.len(), stretches(&late, "drained").len()), (0, 1));

    let finish = start("stopped");
    assert!(recorder.stop().stretches.is_empty());
    let readings_at_stop = readings.load(Ordering::SeqCst);
    let (next, _) = record(&scheduler);
    finish();
    assert!(next.stop().is_empty());
    assert_eq!(readings.load(Ordering::SeqCst), readings_at_stop);
}

#[test]
fn panics_and_refusals_are_as_without_a_recorder() {
    at_each_worker_count(|scheduler| {
        let (recorder, _) = record(scheduler);
        let (value, (open, gate)) = (NativeBox::new(0), gate(scheduler));
        let failing = scheduler.job(value.read_write()).named("failing").after(&gate);
        let failing = failing.schedule(|_| panic!("on purpose")).unwrap();
        let refusal = scheduler.job(value.read_only()).named("refused").schedule(|_| {});
        let refusal = refusal.unwrap_err().to_string();
        assert!(refusal.contains("`refused`") && refusal.contains("`failing`"), "{refusal}");
        let skipped = job(scheduler, "skipped", &failing);
        let disposal = value.dispose_after(scheduler, &failing).unwrap();
        open.send(()).unwrap();
        assert_eq!(only_panic(failing.complete()).job(), "failing");
        assert_refused!(skipped.complete(), Skipped);
        disposal.complete().unwrap();

        let recording = recorder.stop();
        assert_eq!((recording.jobs.len(), recording.stretches.len()), (4, 4));
        assert!(recording.jobs.iter().all(|job| job.name != "refused"));
    });
}

#[test]
fn a_clock_that_panics_stops_no_job() {
    at_each_worker_count(|scheduler| {
        let last_word = OnDrop(|| panic!("on purpose"));
        let recorder = scheduler.record_with_clock(move || panic!("at {:p}", &last_word)).unwrap();
        poll(&first(scheduler, "timeless"));
        assert_eq!(stretches(&recorder.stop(), "timeless")[0].end, Duration::ZERO);
    });
}

#[test]
fn a_scheduler_has_one_recorder_at_a_time() {
    let scheduler = Scheduler::default();
    let recorder = scheduler.record().unwrap();
    assert_refused!(scheduler.clone().record(), AlreadyRecording);
    assert!(scheduler.is_recording());
    drop(recorder);
    assert!(!scheduler.is_recording());
    assert!(scheduler.record().is_ok());
}
