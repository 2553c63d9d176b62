//! The graph as a recording sees it: the jobs behind handles, by their recorded ids.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::name::JobName;
use crate::raw::job::{Ancestry, JobRef, Jobs};
use crate::recording::{Activity, JobId, JobLog, JobMode, Log, Span, SyncReason, is_any_recording};

/// Gives the reason for a sync point. It is called only if a recorder wants it.
pub type WhySync<'a> = &'a dyn Fn() -> SyncReason;

/// The log of a job that is about to start.
#[cold]
pub(crate) fn job_log(
    log: &Arc<Log>,
    name: &JobName,
    mode: JobMode,
    after: &[JobRef],
) -> Option<Box<JobLog>> {
    JobLog::new(log, name.to_string(), mode, recorded_ids(after, log)).map(Box::new)
}

/// The uncompleted jobs of `log` among `jobs` and, however deep, the combined handles among them.
fn recorded_ids(jobs: &[JobRef], log: &Arc<Log>) -> Vec<JobId> {
    let (mut pending, mut joins_seen, mut ids) = (jobs.to_vec(), BTreeSet::new(), Vec::new());
    while let Some(job) = pending.pop() {
        if job.is_join() && joins_seen.insert(job.id) {
            pending.extend(job.pin().jobs().cloned());
        }
        let job_log = job.name.log().filter(|job_log| job_log.is_in(log) && !job.is_completed());
        ids.extend(job_log.map(|job_log| job_log.id()));
    }
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// Begins a sync point of each recorder that has one of `jobs`, which the caller is about to complete.
#[inline(always)]
pub(crate) fn sync_point<'a>(
    jobs: impl IntoIterator<Item = &'a JobRef>,
    why: WhySync<'_>,
) -> Option<Vec<Span>> {
    is_any_recording().then(|| begin_spans(&jobs.into_iter().cloned().collect::<Jobs>(), why))
}

#[cold]
fn begin_spans(jobs: &[JobRef], why: WhySync<'_>) -> Vec<Span> {
    let mut ids_by_log = Vec::<(Arc<Log>, Vec<JobId>)>::new();
    for job_log in Ancestry::oldest_first(jobs).iter().filter_map(|job| job.name.log()) {
        match ids_by_log.iter_mut().find(|(log, _)| job_log.is_in(log)) {
            Some((_, ids)) => ids.push(job_log.id()),
            None => ids_by_log.extend(job_log.recorder_log().map(|log| (log, vec![job_log.id()]))),
        }
    }
    let begin = |(log, mut ids): (_, Vec<_>)| {
        ids.sort_unstable();
        Span::begin(log, Activity::Sync(why(), ids))
    };
    ids_by_log.into_iter().filter_map(begin).collect()
}
