//! Records one job, from being scheduled to its end.

use std::sync::{Arc, Weak};
use std::time::Duration;

use super::log::{Log, interval};
use super::records::{Job, JobId, JobMode, Stretch};
use crate::sync::Ordering;
use crate::sync::unmodelled::{AtomicUsize, Mutex, lock};

/// What a recorded job carries.
pub(crate) struct JobLog {
    /// Weak, since a handle may keep the job for long after the recorder.
    log: Weak<Log>,
    job: Arc<Job>,
    batches: AtomicUsize,
    /// They wait here until the job ends, so that no drain has only some of them.
    stretches: Mutex<Vec<Stretch>>,
}

impl JobLog {
    /// For a job that this thread is about to start. It is listed only once it is `accepted`.
    pub(crate) fn new(
        log: &Arc<Log>,
        name: String,
        mode: JobMode,
        dependencies: Vec<JobId>,
    ) -> Option<Self> {
        let scheduled_at = log.now()?;
        let mut contents = log.lock();
        let (id, scheduled_on) = (JobId(contents.jobs_ever), contents.this_thread());
        contents.jobs_ever += 1;
        let thread = &contents.threads[scheduled_on];
        let (system, frame) = (thread.systems.last().cloned(), thread.frames.last().copied());
        let job = Job { id, name, mode, dependencies, scheduled_at, scheduled_on, system, frame };
        let (log, job) = (Arc::downgrade(log), Arc::new(job));
        Some(Self { log, job, batches: AtomicUsize::new(1), stretches: Mutex::default() })
    }

    pub(crate) fn accepted(&self) {
        self.recorder_log().inspect(|log| log.lock().recording.jobs.push(Arc::clone(&self.job)));
    }

    pub(crate) fn id(&self) -> JobId {
        self.job.id
    }

    pub(crate) fn recorder_log(&self) -> Option<Arc<Log>> {
        self.log.upgrade()
    }

    pub(crate) fn is_in(&self, log: &Arc<Log>) -> bool {
        self.log.as_ptr() == Arc::as_ptr(log)
    }

    #[cold]
    pub(crate) fn start_timer(&self) -> Option<Timer<'_>> {
        Some(Timer { job_log: self, start: self.recorder_log()?.now()? })
    }
}

/// Times this thread's work on a job. If it is neither noted nor ended, the thread did none.
#[derive(Clone, Copy)]
pub(crate) struct Timer<'a> {
    job_log: &'a JobLog,
    start: Duration,
}

impl Timer<'_> {
    /// For the thread that starts a parallel job, before it shares the batches.
    pub(crate) fn count_batches(&self, batches: usize) {
        self.job_log.batches.store(batches, Ordering::Relaxed);
    }

    /// Records that the thread has worked until now. Call it before another thread can end the job.
    #[cold]
    pub(crate) fn note(&self) {
        let Some(log) = self.job_log.recorder_log() else { return };
        let Some(end) = log.now() else { return };
        let interval = interval(log.lock().this_thread(), self.start, end);
        let mut stretches = lock(&self.job_log.stretches);
        // A timer may be noted again. Only in a seeded schedule does a thread have two for one job.
        stretches.retain(|noted| {
            noted.interval.thread != interval.thread || noted.interval.start != interval.start
        });
        let batches_of_job = self.job_log.batches.load(Ordering::Relaxed);
        stretches.push(Stretch { job: Arc::clone(&self.job_log.job), batches_of_job, interval });
    }

    /// The thread has ended the job, and is about to make that known.
    #[cold]
    pub(crate) fn end_job(&self) {
        self.note();
        let stretches = std::mem::take(&mut *lock(&self.job_log.stretches));
        if let Some(log) = self.job_log.recorder_log() {
            log.lock().recording.stretches.extend(stretches);
        }
    }
}
