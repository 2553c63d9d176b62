//! Records what an owner's thread is in the middle of.

use std::sync::Arc;
use std::time::Duration;

use super::log::{Contents, Log, interval};
use super::records::{Frame, JobId, SyncPoint, SyncReason, SystemUpdate};

pub(crate) enum Activity {
    Frame(u64),
    System(Arc<str>),
    Sync(SyncReason, Vec<JobId>),
}

/// An activity that has begun. Dropping it records it, so one that unwinds is recorded too.
pub(crate) struct OpenSpan {
    log: Arc<Log>,
    thread: usize,
    start: Duration,
    /// `None` only while it is dropped.
    activity: Option<Activity>,
}

impl OpenSpan {
    pub(crate) fn begin(log: Arc<Log>, activity: Activity) -> Option<Self> {
        let mut contents = log.lock();
        let thread = contents.this_thread();
        match &activity {
            Activity::Frame(number) => contents.threads[thread].frames.push(*number),
            Activity::System(name) => contents.threads[thread].systems.push(Arc::clone(name)),
            Activity::Sync(..) => {}
        }
        drop(contents);
        Some(Self { start: log.now()?, log, thread, activity: Some(activity) })
    }
}

impl Drop for OpenSpan {
    fn drop(&mut self) {
        let (Some(end), Some(activity)) = (self.log.now(), self.activity.take()) else { return };
        let Contents { recording, threads, .. } = &mut *self.log.lock();
        let (thread, interval) =
            (&mut threads[self.thread], interval(self.thread, self.start, end));
        match activity {
            Activity::Frame(number) => {
                thread.frames.pop();
                recording.frames.push(Frame { number, interval });
            }
            Activity::System(system) => {
                thread.systems.pop();
                let depth = thread.systems.len();
                recording.system_updates.push(SystemUpdate { system, depth, interval });
            }
            Activity::Sync(reason, jobs) => {
                let system = thread.systems.last().cloned();
                recording.sync_points.push(SyncPoint { reason, jobs, system, interval });
            }
        }
    }
}
