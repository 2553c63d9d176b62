//! A record of what a scheduler's threads did, and when: frames, systems, jobs and sync points.
//!
//! [`Scheduler::record`](crate::Scheduler::record) starts one. Until then recording reads no
//! clock, and only tests a flag. Recording never changes a result.
//!
//! ```
//! use ashlar_jobs::{NativeBox, Scheduler};
//!
//! let scheduler = Scheduler::with_workers(1)?;
//! let recorder = scheduler.record()?;
//!
//! let score = NativeBox::new(1);
//! let job = |name| scheduler.job(score.read_write()).named(name);
//! let doubled = job("double").schedule(|score| *score *= 2)?;
//! job("add").after(&doubled).schedule(|score| *score += 1)?.complete()?;
//!
//! let recording = recorder.stop();
//! let [double, add] = &recording.jobs[..] else { unreachable!() };
//! assert_eq!(add.dependencies, [double.id]);
//! assert_eq!(recording.sync_points[0].jobs, [double.id, add.id]);
//! for stretch in &recording.stretches {
//!     let thread = &recording.threads[stretch.interval.thread];
//!     println!("{} took {:?} on {thread}", stretch.job.name, stretch.interval.duration());
//! }
//!
//! let mut trace = Vec::new();
//! recording.write_chrome_trace(&mut trace)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chrome_trace;
mod job_log;
mod log;
mod recorder;
mod records;
pub(crate) mod spans;

pub(crate) use job_log::{JobLog, Timer};
pub(crate) use log::Log;
pub use recorder::Recorder;
pub(crate) use recorder::{RecorderSlot, is_any_recording};
pub use records::{
    Frame, Interval, Job, JobId, JobMode, Recording, Stretch, SyncPoint, SyncReason, SystemUpdate,
};
pub(crate) use spans::{Activity, Span};
