//! Waiting for a job, and helping meanwhile.
//!
//! A waiter runs only the job that it waits for and that job's dependencies. It never takes work
//! from a queue, so it cannot pick up an unrelated job that wants a lock which the waiter holds
//! (H21).
//!
//! Most waits need no sleep and meet no panic, and one depth-first pass is enough for them. The others
//! list what is left, and go over that list until all of it has finished.
//!
//! A seeded schedule is the exception to both: there, a waiter runs what the seed picks.

use std::slice;

use super::chaos::{chaos_queue, run_waiters_step};
use super::runner::Runner;
use crate::panic::JobPanic;
use crate::pool::RunBy;
use crate::raw::job::{Ancestry, Job, JobRef, Stage, next_job_id, sleep_while};
use crate::raw::memory::RecycledVec;
use crate::sync::{spin_briefly_until, spin_until, thread};

/// How deep the depth-first pass may go. Jobs run on the same stack, so it must leave them room.
const MAX_DEPTH: usize = 128;

type Unfinished<'a> = RecycledVec<&'a JobRef, 16>;

/// Completes `job` if that is quick and there is no panic to report.
#[inline]
pub(crate) fn try_complete(job: &JobRef) -> bool {
    complete_at_once(job, None, 0)
}

/// Completes `jobs`, which are listed oldest first, as far as that is quick. True if all are.
#[inline]
pub(crate) fn try_complete_all<'a>(jobs: impl DoubleEndedIterator<Item = &'a JobRef>) -> bool {
    complete_all_at_once(jobs, None, 0)
}

/// Gives up at a job that is seeded, that another thread is busy with, or that has a panic to report.
/// `next` is the job that the caller tries after this one.
fn complete_at_once(job: &JobRef, next: Option<&Job>, depth: usize) -> bool {
    if job.run_by == RunBy::Chaos {
        return false;
    }
    let dependencies = job.pin();
    let after_those = if job.is_join() { next } else { Some(&**job) };
    if dependencies.jobs().len() > 0
        && (depth == MAX_DEPTH
            || !complete_all_at_once(dependencies.jobs(), after_those, depth + 1))
    {
        return false;
    }
    let runner = &mut Runner::Waiter { next };
    runner.try_run(job);
    if (job.stage() < Stage::Finished && !wait_briefly(job, runner)) || job.has_panics() {
        return false;
    }
    dependencies.mark_completed();
    true
}

/// A job that a worker has is often about to finish.
#[cold]
fn wait_briefly(job: &JobRef, runner: &mut Runner<'_>) -> bool {
    spin_briefly_until(|| {
        runner.try_run(job);
        job.stage() == Stage::Finished
    })
}

/// Workers begin with the oldest jobs, so if there are workers, a waiter begins with the newest.
#[inline]
fn complete_all_at_once<'a>(
    mut jobs: impl DoubleEndedIterator<Item = &'a JobRef>,
    next: Option<&Job>,
    depth: usize,
) -> bool {
    let complete = |job: &JobRef| job.is_completed() || complete_at_once(job, next, depth);
    match jobs.next_back() {
        None => true,
        Some(newest) if newest.run_by < RunBy::Caller => {
            complete(newest) && jobs.rev().all(complete)
        }
        Some(newest) => jobs.all(complete) && complete(newest),
    }
}

/// Waits for `job`, returns it and its ancestors to their owners, and gives their panics.
pub(crate) fn complete(job: &JobRef) -> Vec<JobPanic> {
    let needed = Ancestry::oldest_first(slice::from_ref(job));
    finish_all(&needed);
    let panics = job.panics();
    for panic in &panics {
        panic.stop_skipping_from(next_job_id());
    }
    // Oldest first, so that other threads never see a completed job with an uncompleted ancestor.
    needed.iter().for_each(|job| job.pin().mark_completed());
    Ancestry::note_completed(needed.len());
    panics
}

/// Waits for `job`, and leaves it uncompleted.
pub(crate) fn wait_for(job: &JobRef) {
    finish_all(&Ancestry::unfinished(job));
}

/// Brings `job` as near to finished as this thread can without sleeping. A seeded schedule takes
/// only one step, so that the seed also decides how long polling lasts.
pub(crate) fn run_what_is_ready(job: &JobRef) {
    let needed = Ancestry::unfinished(job);
    run_once_through(&mut needed.iter().filter(|job| chaos_queue(job).is_none()).collect());
    let mut unfinished = needed.iter().filter(|job| job.stage() < Stage::Finished);
    if let Some(queue) = unfinished.find_map(|job| chaos_queue(job)) {
        run_waiters_step(queue, &needed);
    }
}

/// `needed` is a job and its ancestors, oldest first.
fn finish_all(needed: &[JobRef]) {
    match needed.last() {
        Some(job) if job.run_by == RunBy::Chaos => step_until_finished(needed),
        _ => help_until_finished(needed.iter().collect()),
    }
}

/// It does not sleep behind a seeded job: the thread that runs it may queue the rest and leave.
#[cold]
fn step_until_finished(needed: &[JobRef]) {
    for job in needed {
        let Some(queue) = chaos_queue(job) else {
            help_until_finished([job].into_iter().collect());
            continue;
        };
        while job.stage() < Stage::Finished {
            if !run_waiters_step(queue, needed) {
                thread::yield_now();
            }
        }
    }
}

fn help_until_finished(mut unfinished: Unfinished<'_>) {
    while !unfinished.is_empty() {
        if !run_once_through(&mut unfinished) {
            sleep_until_a_change(&unfinished);
        }
    }
}

/// Runs what it can and forgets what has finished. False if there was neither.
fn run_once_through(unfinished: &mut Unfinished<'_>) -> bool {
    let count_before = unfinished.len();
    let mut worked = false;
    for (place, job) in unfinished.iter().enumerate() {
        let next = unfinished.get(place + 1).map(|next| &***next);
        worked |= Runner::Waiter { next }.try_run(job);
    }
    unfinished.retain(|job| job.stage() < Stage::Finished);
    worked || unfinished.len() < count_before
}

/// Sleeps until a job that another thread is running finishes or shares its batches. It may return
/// early.
fn sleep_until_a_change(unfinished: &[&JobRef]) {
    let mut running = RecycledVec::<_, 16>::new();
    for job in unfinished {
        match job.stage() {
            Stage::Blocked => {}
            // It was shared since the caller tried it, so its wake-up has been missed (H18).
            Stage::Shared if job.wants_help() => return,
            stage @ (Stage::Running | Stage::Shared) => running.push((&job.stage, stage)),
            Stage::Ready | Stage::Finished => return,
        }
    }
    // The oldest job's dependencies have all finished. If it is still blocked, the thread that
    // finished the last of them is about to release it.
    if running.first().is_none_or(|&(cell, _)| !std::ptr::eq(cell, &unfinished[0].stage)) {
        return thread::yield_now();
    }
    if !spin_until(|| running.iter().any(|(cell, stage)| cell.get() != *stage)) {
        sleep_while(running.iter().copied());
    }
}
