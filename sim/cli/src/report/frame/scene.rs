//! A frame's recording, with the numbers, colours and words that its pictures share.

use std::ops::Range;
use std::time::Duration;

use ashlar_ecs::recording::{Interval, Job, JobId, Recording, SyncPoint, SystemUpdate};

use crate::report::markup::{Text, joined};
use crate::units;

/// Beyond so many threads, those that ran no job get no lane.
const MOST_IDLE_LANES: usize = 4;

pub struct Scene<'a> {
    pub recording: &'a Recording,
    /// The systems that scheduled a job, in the order in which they did.
    schedulers: Vec<&'a str>,
}

impl<'a> Scene<'a> {
    pub fn new(recording: &'a Recording) -> Self {
        let mut schedulers =
            Vec::from_iter(recording.jobs.iter().flat_map(|job| job.system.as_deref()));
        schedulers.dedup();
        Self { recording, schedulers }
    }

    pub fn frame(&self) -> Interval {
        self.recording.frames[0].interval
    }

    /// From the frame's start until it and its jobs have ended.
    pub fn whole(&self) -> Range<Duration> {
        let ends = self.recording.stretches.iter().map(|stretch| stretch.interval.end);
        self.frame().start..ends.fold(self.frame().end, Duration::max)
    }

    /// The jobs, numbered from 1.
    pub fn jobs(&self) -> impl Iterator<Item = (usize, &'a Job)> {
        (1..).zip(self.recording.jobs.iter().map(|job| &**job))
    }

    /// The sync points, numbered from 1.
    pub fn sync_points(&self) -> impl Iterator<Item = (usize, &'a SyncPoint)> {
        (1..).zip(&self.recording.sync_points)
    }

    /// The numbers of these jobs, leaving out any that belong to another frame.
    pub fn numbers(&self, ids: &[JobId]) -> Vec<usize> {
        let place = |id| self.recording.jobs.binary_search_by_key(id, |job| job.id);
        ids.iter().flat_map(place).map(|place| place + 1).collect()
    }

    pub fn stretches(&self, number: usize) -> impl Iterator<Item = Interval> {
        let id = self.recording.jobs[number - 1].id;
        let own = self.recording.stretches.iter().filter(move |stretch| stretch.job.id == id);
        own.map(|stretch| stretch.interval)
    }

    /// The updates of systems, without those of groups.
    pub fn systems(&self) -> impl Iterator<Item = &'a SystemUpdate> {
        let updates = &self.recording.system_updates;
        let has_members =
            |place: usize| place > 0 && updates[place - 1].depth > updates[place].depth;
        (0..updates.len()).filter(move |&place| !has_members(place)).map(|place| &updates[place])
    }

    /// Whether it scheduled a job, waited for one, or took a fiftieth of the frame.
    pub fn is_notable(&self, update: &SystemUpdate) -> bool {
        self.schedulers.contains(&&*update.system)
            || self.sync_points().any(|(_, sync)| sync.system.as_ref() == Some(&update.system))
            || 50 * update.interval.duration() > self.frame().duration()
    }

    /// The threads that get a lane, the main one first.
    pub fn threads(&self) -> Vec<usize> {
        let Recording { threads, stretches, .. } = self.recording;
        let has_worked = |thread| stretches.iter().any(|own| own.interval.thread == thread);
        let is_shown =
            |&thread: &usize| threads.len() <= MOST_IDLE_LANES || thread == 0 || has_worked(thread);
        (0..threads.len()).filter(is_shown).collect()
    }

    pub fn thread_name(&self, thread: usize) -> String {
        self.recording.threads[thread].trim_start_matches("ashlar-").replace('-', " ")
    }

    /// Hues go round by the golden ratio, so that neighbours differ. Red is left to the sync points.
    pub fn colour(&self, system: Option<&str>) -> String {
        match self.schedulers.iter().position(|&own| Some(own) == system) {
            Some(place) => {
                format!("hsl({} 62% {}%)", 25 + (180 + place * 115) % 301, [72, 62, 80][place % 3])
            }
            None => "#cfd4da".to_owned(),
        }
    }

    /// The attributes by which the page's script ties a job's parts together.
    pub fn job_attributes(&self, number: usize, job: &Job) -> String {
        let after = joined(self.numbers(&job.dependencies), " ");
        format!("data-key='{number}' data-after='{after}' tabindex='0'")
    }

    pub fn sync_attributes(&self, number: usize, sync: &SyncPoint) -> String {
        let after = joined(self.numbers(&sync.jobs), " ");
        format!("data-key='S{number}' data-after='{after}' tabindex='0'")
    }

    pub fn describe_job(&self, number: usize, job: &Job) -> Text<String> {
        let time = units::time(self.stretches(number).map(|own| own.duration()).sum());
        let (system, after) = (system_name(job.system.as_deref()), self.list(&job.dependencies));
        let Job { name, mode, .. } = job;
        Text(format!("{number}. {name}, scheduled by {system}: {mode}, {time}, follows {after}"))
    }

    pub fn describe_sync(&self, number: usize, sync: &SyncPoint) -> Text<String> {
        let (system, time) =
            (system_name(sync.system.as_deref()), units::time(sync.interval.duration()));
        let jobs = self.list(&sync.jobs);
        Text(format!("S{number}. For {}, {system} waited {time} for {jobs}", sync.reason))
    }

    /// Such as `1–4, 7`.
    pub fn list(&self, ids: &[JobId]) -> String {
        let numbers = self.numbers(ids);
        let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, _, .., last] => format!("{first}–{last}"),
            _ => joined(run, ", "),
        });
        match (ids, &numbers[..]) {
            ([], _) => "none".to_owned(),
            (_, []) => "an earlier frame".to_owned(),
            _ => joined(runs, ", "),
        }
    }
}

pub fn system_name(system: Option<&str>) -> &str {
    system.unwrap_or("the run loop")
}
