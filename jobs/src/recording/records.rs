//! What a recording holds.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// What happened between two drains of a [`Recorder`](super::Recorder).
///
/// A job is listed once it is scheduled, and everything else once it has ended. So a job's
/// stretches may come in a later drain than the job.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recording {
    /// The threads' names: the one that started the recorder, the workers, and then others as they
    /// appear. A thread keeps its index from one drain to the next.
    pub threads: Vec<Arc<str>>,
    /// The frames of every world on the scheduler.
    pub frames: Vec<Frame>,
    /// A group comes after its members, since it ends after them.
    pub system_updates: Vec<SystemUpdate>,
    /// The jobs that were scheduled or run.
    pub jobs: Vec<Arc<Job>>,
    /// A job's stretches come together, before anyone can see that it has finished.
    pub stretches: Vec<Stretch>,
    /// The sync points that completed a recorded job.
    pub sync_points: Vec<SyncPoint>,
}

impl Recording {
    /// The number of frames, system updates, jobs, stretches and sync points.
    pub fn len(&self) -> usize {
        let Self { frames, system_updates, jobs, stretches, sync_points, .. } = self;
        frames.len() + system_updates.len() + jobs.len() + stretches.len() + sync_points.len()
    }

    /// Whether nothing happened.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Forgets what happened, and keeps the memory and the threads' names.
    pub fn clear(&mut self) {
        self.frames.clear();
        self.system_updates.clear();
        self.jobs.clear();
        self.stretches.clear();
        self.sync_points.clear();
    }

    /// Moves in a later drain of the same recorder, and leaves that [cleared](Self::clear).
    pub fn append(&mut self, later: &mut Self) {
        self.threads.extend(later.threads.iter().skip(self.threads.len()).cloned());
        self.frames.append(&mut later.frames);
        self.system_updates.append(&mut later.system_updates);
        self.jobs.append(&mut later.jobs);
        self.stretches.append(&mut later.stretches);
        self.sync_points.append(&mut later.sync_points);
    }
}

/// A time on one thread, by the recorder's clock. Those of one thread nest, or do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interval {
    /// An index into [`Recording::threads`].
    pub thread: usize,
    /// When it began.
    pub start: Duration,
    /// When it ended, which is never before `start`.
    pub end: Duration,
}

impl Interval {
    /// How long it lasted.
    pub fn duration(&self) -> Duration {
        self.end.saturating_sub(self.start)
    }
}

/// One update of a world. Its jobs may run on after it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The world's count of earlier frames.
    pub number: u64,
    /// Its thread and its times.
    pub interval: Interval,
}

/// One update of a system or a group, with the sync points inside it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SystemUpdate {
    /// The system's name.
    pub system: Arc<str>,
    /// How many recorded updates it is inside: 0 for a top-level group.
    pub depth: usize,
    /// Its thread and its times.
    pub interval: Interval,
}

/// Names a job within one recorder. It counts up, so a job's id exceeds its dependencies'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub(super) u64);

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A job, as it was scheduled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// How dependencies and sync points refer to it.
    pub id: JobId,
    /// See [`JobBuilder::named`](crate::JobBuilder::named).
    pub name: String,
    /// Which threads may run it.
    pub mode: JobMode,
    /// The jobs that it directly follows, ascending. A combined handle counts as its jobs. Left out
    /// are those that were already completed, and those that this recorder did not record.
    pub dependencies: Vec<JobId>,
    /// When it was scheduled.
    pub scheduled_at: Duration,
    /// The thread that scheduled it: an index into [`Recording::threads`].
    pub scheduled_on: usize,
    /// The innermost system whose update scheduled it.
    pub system: Option<Arc<str>>,
    /// The number of the frame that scheduled it.
    pub frame: Option<u64>,
}

/// Which threads may run a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JobMode {
    /// Any one thread.
    Single,
    /// All threads, which share its batches.
    Parallel,
    /// Its caller, at once, as with [`JobBuilder::run`](crate::JobBuilder::run).
    Immediate,
}

impl fmt::Display for JobMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Single => "single",
            Self::Parallel => "parallel",
            Self::Immediate => "immediate",
        })
    }
}

/// The time that one thread spent on one job. A parallel job has one for each thread that helped.
/// A job that panicked has its stretches too, and one that was skipped has a short one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stretch {
    /// The job, whichever drain listed it.
    pub job: Arc<Job>,
    /// How many batches the job had for threads to share, on all of them together. It is at least 1.
    pub batches_of_job: usize,
    /// Its thread and its times.
    pub interval: Interval,
}

/// A thread's wait for jobs. It runs some of them meanwhile, so stretches may lie inside.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SyncPoint {
    /// Why it waited.
    pub reason: SyncReason,
    /// The recorded jobs that it completed, with their dependencies, ascending. Some may have
    /// finished before it began.
    pub jobs: Vec<JobId>,
    /// The innermost system whose update it is in.
    pub system: Option<Arc<str>>,
    /// Its thread and its times.
    pub interval: Interval,
}

/// Why a thread waited for jobs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SyncReason {
    /// It asked to, as with [`JobHandle::complete`](crate::JobHandle::complete).
    Explicit,
    /// It was about to [run](crate::JobBuilder::run) a job that depends on them.
    ImmediateJob,
    /// It was about to read the component of this name (DEP-6).
    Read(String),
    /// It was about to write the component of this name (DEP-6).
    Write(String),
    /// It was about to make a structural change (DEP-7).
    StructuralChange,
    /// A barrier was about to play the commands that they record (SYS-14).
    Barrier,
    /// A system was about to update, and its previous update had left them (DEP-4).
    PreviousUpdate,
    /// It was about to hash, copy, save, replace or drop the world.
    WholeWorld,
    /// An update was ending, and had to learn whether a mod's jobs had panicked.
    ModJobs,
}

impl fmt::Display for SyncReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Explicit => f.write_str("an explicit completion"),
            Self::ImmediateJob => f.write_str("a job that runs at once"),
            Self::Read(component) => write!(f, "a read of {component}"),
            Self::Write(component) => write!(f, "a write of {component}"),
            Self::ModJobs => f.write_str("the end of an update, for a mod's jobs"),
            Self::StructuralChange => f.write_str("a structural change"),
            Self::Barrier => f.write_str("a barrier's playback"),
            Self::PreviousUpdate => f.write_str("the system's next update"),
            Self::WholeWorld => f.write_str("a use of the whole world"),
        }
    }
}
