//! A projection of the speed-up on more cores, from the work and the critical path of recorded frames.
//!
//! The *work* is the main thread's own code and every job's time. The *critical path* is how long that
//! would take on any number of cores: the main thread's code runs in order, a job starts once it is
//! scheduled and its dependencies have ended, a parallel job lasts for one of its batches, and a sync
//! point ends with its last job.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::time::Duration;

use ashlar_ecs::recording::{Interval, Job, JobId, JobMode, Recording, SyncPoint};

use super::markup::begin_table;
use crate::units;

const CORES: [u32; 4] = [2, 4, 8, 16];

#[derive(Default)]
pub struct Projection {
    work: Duration,
    /// The part of the work that is the main thread's own code.
    serial: Duration,
    /// The longest path to where the main thread has come.
    critical_path: Duration,
    /// The jobs that no sync point has completed yet.
    open: BTreeMap<JobId, OpenJob>,
}

#[derive(Default)]
struct OpenJob {
    dependencies: Vec<JobId>,
    /// The critical path when it was scheduled.
    scheduled_at: Duration,
    /// Its time if each batch had a core.
    length: Duration,
}

/// What happens on the main thread.
enum Event<'a> {
    /// Its own code runs while it is in more frames than pauses, which are sync points and jobs.
    Depth(i32),
    Scheduling(&'a Job),
    Sync(&'a SyncPoint),
}

impl Projection {
    /// `recording` is the next drain. Only one thread updates worlds and schedules jobs.
    pub fn add(&mut self, recording: &Recording) {
        for stretch in recording.stretches.iter().filter(|own| is_scheduled(&own.job)) {
            let time = stretch.interval.duration();
            self.work += time;
            self.open.entry(stretch.job.id).or_default().length +=
                time.div_f64(stretch.batches_of_job as f64);
        }
        let (mut depth, mut since) = (0, Duration::ZERO);
        for (time, event) in main_thread_events(recording) {
            let own_code = if depth > 0 { time - since } else { Duration::ZERO };
            self.work += own_code;
            self.serial += own_code;
            self.critical_path += own_code;
            since = time;
            match event {
                Event::Depth(change) => depth += change,
                Event::Scheduling(job) => {
                    let open = self.open.entry(job.id).or_default();
                    open.dependencies.clone_from(&job.dependencies);
                    open.scheduled_at = self.critical_path;
                }
                Event::Sync(sync) => self.wait_for(&sync.jobs),
            }
        }
    }

    /// `jobs` ascend, and include their dependencies but for those that were waited for earlier.
    fn wait_for(&mut self, jobs: &[JobId]) {
        let mut ends = BTreeMap::new();
        for id in jobs {
            let Some(job) = self.open.remove(id) else { continue };
            let waited = job.dependencies.iter().filter_map(|id| ends.get(id).copied());
            let end = waited.fold(job.scheduled_at, Duration::max) + job.length;
            ends.insert(id, end);
            self.critical_path = self.critical_path.max(end);
        }
    }

    /// The least and the most that so many cores gain over one. The least is Brent's bound, which holds
    /// for any schedule that leaves no core idle while a job is ready.
    fn speed_up(&self, cores: u32) -> (f64, f64) {
        let (work, path, cores) =
            (self.work.as_secs_f64(), self.critical_path.as_secs_f64(), f64::from(cores));
        (work / (path + (work - path) / cores), cores.min(work / path))
    }

    pub fn write(&self, out: &mut String) -> fmt::Result {
        if self.critical_path.is_zero() {
            return writeln!(out, "<p>This run had no frame.</p>");
        }
        writeln!(
            out,
            "<p>This is a projection, and no measurement. The frames had {} of work, of which {} \
             was the main thread's own code. Their critical path is {}, if each batch of a \
             parallel job has a core. It leaves out the limits of memory and the time to wake a \
             thread, and recording lengthens the main thread's code.</p>",
            units::time(self.work),
            units::time(self.serial),
            units::time(self.critical_path),
        )?;
        begin_table(out, &[">cores", ">projected speed-up, at least", ">at most"])?;
        for cores in CORES {
            let (least, most) = self.speed_up(cores);
            let cell = "<td class='number'>";
            writeln!(out, "<tr>{cell}{cores}</td>{cell}{least:.1}</td>{cell}{most:.1}</td></tr>")?;
        }
        writeln!(out, "</tbody></table>")
    }
}

/// An immediate job counts as its caller's own code.
fn is_scheduled(job: &Job) -> bool {
    job.mode != JobMode::Immediate
}

/// In order. Those that the clock cannot tell apart go by their jobs' ids.
fn main_thread_events(recording: &Recording) -> impl Iterator<Item = (Duration, Event<'_>)> {
    let Recording { frames, jobs, stretches, sync_points, .. } = recording;
    let main = frames.first().map(|frame| frame.interval.thread);
    let stretches = stretches.iter().filter(|own| is_scheduled(&own.job)).map(|own| own.interval);
    let pauses = sync_points.iter().map(|own| own.interval).chain(stretches);
    let pauses = pauses.filter(|own| Some(own.thread) == main).map(|own| (own, -1));

    let mut events = Vec::new();
    for (Interval { start, end, .. }, change) in
        frames.iter().map(|own| (own.interval, 1)).chain(pauses)
    {
        events.extend([(start, None, Event::Depth(change)), (end, None, Event::Depth(-change))]);
    }
    for job in jobs.iter().filter(|job| is_scheduled(job)) {
        events.push((job.scheduled_at, Some(job.id), Event::Scheduling(job)));
    }
    for sync in sync_points {
        events.push((sync.interval.end, sync.jobs.last().copied(), Event::Sync(sync)));
    }
    events.sort_by_key(|&(time, job, _)| (time, job));
    events.into_iter().map(|(time, _, event)| (time, event))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    use ashlar_ecs::{JobHandle, Scheduler, SystemResult, SystemState, World};

    use super::super::rehearsal::Rehearsal;
    use super::*;

    fn microseconds(projection: &Projection) -> [u128; 3] {
        [projection.work, projection.serial, projection.critical_path].map(|time| time.as_micros())
    }

    /// ```text
    /// main  10 ┬─────────── 30 ──────────────┬ wait ─ 5 at once ─ 20
    ///          ├ a 40 ┬ b 8 batches of 25 ─┬ d 15
    ///          │      └ c 60 ──────────────┘
    /// ```
    #[test]
    fn a_known_graph_has_its_work_and_critical_path_in_any_order() {
        let seeded = (0..8).map(Scheduler::with_chaos);
        for scheduler in seeded.chain([Scheduler::default()]) {
            let clock: &AtomicU64 = Box::leak(Box::default());
            let spend = move |microseconds| _ = clock.fetch_add(microseconds, Relaxed);
            let system = move |state: &mut SystemState| -> SystemResult {
                spend(10);
                let a = state.job(()).independent().schedule(move |()| spend(40))?;
                let b = state.job(()).independent().after(&a);
                let b = b.schedule_parallel(8, 1, move |(), _| spend(25))?;
                let c = state.job(()).independent().after(&a).schedule(move |()| spend(60))?;
                let d = state.job(()).after(&JobHandle::combine([&b, &c]));
                let d = d.schedule(move |()| spend(15))?;
                spend(30);
                d.complete()?;
                state.job(()).run(|()| spend(5))?;
                spend(20);
                Ok(())
            };
            let mut world = World::with_scheduler(scheduler);
            world.add_system(system).unwrap();
            let now = move || Duration::from_micros(clock.load(Relaxed));
            let recorder = world.scheduler().record_with_clock(now).unwrap();
            let mut projection = Projection::default();
            for _ in 0..2 {
                world.update().unwrap();
                spend(1000);
                projection.add(&recorder.drain());
            }

            assert_eq!(microseconds(&projection), [2 * 380, 2 * 65, 2 * 150]);
            assert!(projection.open.is_empty());
            let rounded =
                |cores| <[_; 2]>::from(projection.speed_up(cores)).map(|x| format!("{x:.2}"));
            assert_eq!(
                [1, 2, 8].map(rounded),
                [["1.00", "1.00"], ["1.43", "2.00"], ["2.13", "2.53"]]
            );
        }
    }

    #[test]
    fn a_job_that_outlasts_its_frame_overlaps_the_rest_of_it() {
        let (mut rehearsal, mut projection) = (Rehearsal::new(), Projection::default());
        rehearsal.waits = false;
        projection.add(&rehearsal.frame(2, 100));
        projection.add(&rehearsal.frame(0, 0));
        assert_eq!(microseconds(&projection), [222, 22, 1 + 200 + 11]);

        let mut page = String::new();
        projection.write(&mut page).unwrap();
        assert!(page.starts_with("<p>This is a projection"));
    }
}
