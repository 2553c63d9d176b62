//! Records what an owner's thread is in the middle of.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use super::log::{Contents, Log, interval};
use super::records::{Frame, JobId, SyncPoint, SyncReason, SystemUpdate};

pub(crate) enum Activity {
    Frame(u64),
    System(Arc<str>),
    Sync(SyncReason, Vec<JobId>),
}

/// A frame, a system's update or a sync point that has begun. Dropping it records it, so one that
/// unwinds is recorded too.
#[must_use = "dropping a span ends it"]
pub struct Span {
    log: Arc<Log>,
    thread: usize,
    start: Duration,
    /// `None` only while it is dropped.
    activity: Option<Activity>,
    _not_send: PhantomData<*const ()>,
}

impl Span {
    pub(crate) fn begin(log: Arc<Log>, activity: Activity) -> Option<Self> {
        let mut contents = log.lock();
        let thread = contents.this_thread();
        match &activity {
            Activity::Frame(number) => contents.threads[thread].frames.push(*number),
            Activity::System(name) => contents.threads[thread].systems.push(Arc::clone(name)),
            Activity::Sync(..) => {}
        }
        drop(contents);
        let start = log.now()?;
        Some(Self { log, thread, start, activity: Some(activity), _not_send: PhantomData })
    }
}

impl Drop for Span {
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
