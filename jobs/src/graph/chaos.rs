//! Runs the jobs of a seeded schedule, a step at a time, on the thread that schedules or waits.
//!
//! A step starts a job or runs some of its batches. A job enters the queue when it becomes ready,
//! and again after each step that leaves batches.

use super::runner::Runner;
use crate::pool::{ChaosEntry, ChaosQueue, ChaosScope, Executor};
use crate::raw::job::{Entry, Job, JobRef};
use crate::recording::JobLog;
use crate::traced::Traced;

/// How many lanes a job is told of, so that its tickets have several to merge.
const LANES: usize = 4;
/// After a job is scheduled, and after each step that follows, a step has one chance in this many.
const ODDS_OF_A_STEP: usize = 4;

/// Where the job waits while it is ready, if it is in a seeded schedule.
pub(super) fn chaos_queue(job: &Job) -> Option<&ChaosQueue<JobRef>> {
    if let Executor::Chaos(queue) = &job.pool.as_ref()?.executor { Some(queue) } else { None }
}

/// Does what workers might have done by the time that scheduling returns.
#[cold]
pub(crate) fn run_some_steps(queue: &ChaosQueue<JobRef>) {
    let mut rng = queue.fork_rng();
    while queue.scope == ChaosScope::AnyJob
        && rng.below(ODDS_OF_A_STEP) == 0
        && let Some(entry) = queue.pop_any()
    {
        run_step(queue, entry);
    }
}

/// Runs one step for a thread that waits for `awaited`, which are listed oldest first. False if the
/// queue had nothing for it.
pub(super) fn run_waiters_step(queue: &ChaosQueue<JobRef>, awaited: &[JobRef]) -> bool {
    let is_awaited = |job: &JobRef| awaited.binary_search_by_key(&job.id, |job| job.id).is_ok();
    let entry = match queue.scope {
        ChaosScope::AnyJob => queue.pop_any(),
        ChaosScope::AwaitedJobs => queue.pop_among(is_awaited),
    };
    entry.map(|entry| run_step(queue, entry)).is_some()
}

fn run_step(queue: &ChaosQueue<JobRef>, ChaosEntry { job, remainder }: ChaosEntry<JobRef>) {
    let (mut rng, mut runner) = (queue.fork_rng(), Runner::Waiter { next: None });
    let (timer, span) = (job.name.log().and_then(JobLog::start_timer), Traced::job(&job.name));
    let start = || {
        let Some(Entry::First(claimed)) = job.try_enter() else {
            unreachable!("only the thread that pops a seeded job claims it")
        };
        claimed.start(LANES).map(|opened| {
            timer.inspect(|timer| timer.count_batches(opened.batches()));
            opened.shuffle(|bound| rng.below(bound))
        })
    };
    let mut batches = match remainder.map_or_else(start, Ok) {
        Ok(batches) => batches,
        Err(ended) => {
            drop(span);
            return runner.finish(&job, ended, timer.as_ref());
        }
    };
    // Short steps interleave jobs finely, and long ones let a job end before another begins.
    let keep = [0, rng.below(batches.len()), batches.len() - 1][rng.below(3)];
    let note_time = || _ = timer.as_ref().inspect(|timer| timer.note());
    let ended = batches.run(keep, rng.below(LANES), &note_time);
    drop(span);
    if let Some(ended) = ended {
        return runner.finish(&job, ended, timer.as_ref());
    }
    drop(ended);
    queue.push(ChaosEntry { job, remainder: Some(batches) });
}
