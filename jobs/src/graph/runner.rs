//! The thread that runs a job, and what it does with the jobs that this sets free.

use std::ptr;
use std::sync::Arc;

use super::job::Job;
use super::node::JobRef;
use crate::pool::{Pool, Worker};

pub(crate) type JobPool = Pool<JobRef>;

/// A thread offers no job that it is about to run itself. That would wake a worker for nothing.
pub(super) enum Runner<'a> {
    /// It runs only its own pool's jobs, and goes on with the first that it has set free, whose
    /// input is still in its cache.
    Worker { worker: &'a mut Worker<JobRef>, next: Option<JobRef> },
    /// A host's thread, which goes on as a worker does.
    Guest { pool: &'a Arc<JobPool>, next: Option<JobRef> },
    /// It promises to try `next` before it sleeps or returns.
    Owner { next: Option<&'a Job> },
}

impl Runner<'_> {
    /// Sees to it that a job which has just become ready is run, if it has workers.
    #[inline]
    pub(super) fn take_on(&mut self, job: JobRef) {
        let Some(pool) = &job.pool else { return };
        match self {
            Self::Worker { worker, next } if worker.belongs_to(pool) => match next {
                None => *next = Some(job),
                Some(_) => worker.offer(job),
            },
            Self::Guest { pool: own, next: next @ None } if Arc::ptr_eq(own, pool) => {
                *next = Some(job);
            }
            Self::Owner { next: Some(next) } if ptr::eq(*next, &*job) => {}
            _ => pool.offer(job.clone()),
        }
    }

    /// Asks `pool`'s workers to help with the job that this thread is running.
    pub(super) fn invite(&self, job: &JobRef, guests: usize, pool: &JobPool) {
        match self {
            Self::Worker { worker, .. } => worker.offer(job.clone()),
            _ => pool.offer_to_several(job.clone(), guests),
        }
    }

    /// Releases the hold of the job that this thread has finished.
    #[inline]
    pub(super) fn release(&mut self, pool: &Arc<JobPool>) {
        match self {
            Self::Worker { worker, .. } => worker.release_later(),
            _ => pool.release(1),
        }
    }
}

/// A worker thread's whole life.
pub(crate) fn work_until_shut_down(mut worker: Worker<JobRef>) {
    let mut freed = None;
    while let Some(job) = freed.or_else(|| worker.next()) {
        let mut runner = Runner::Worker { worker: &mut worker, next: None };
        Job::try_run(&job, &mut runner);
        freed = if let Runner::Worker { next, .. } = runner { next } else { None };
    }
}

/// One of a host's tasks.
pub(crate) fn run_as_guest(mut job: JobRef) {
    while let Some(pool) = &job.pool {
        let mut runner = Runner::Guest { pool, next: None };
        Job::try_run(&job, &mut runner);
        let Runner::Guest { next: Some(freed), .. } = runner else { return };
        job = freed;
    }
}
