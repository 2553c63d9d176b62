//! Waiting for a job, and helping meanwhile.
//!
//! A waiter runs only the job that it waits for and that job's dependencies. It never takes work
//! from a queue, so it cannot pick up a stranger that wants a lock which the waiter holds (H21).

use std::sync::Arc;

use super::ancestry::Ancestry;
use super::job::{Job, Signal, Stage, next_job_id};
use crate::panic::JobPanic;
use crate::sync::{spin_until, thread};

/// Waits for `job`, returns it and its ancestors to their owners, and gives their panics.
pub(crate) fn complete(job: &Arc<Job>) -> Vec<JobPanic> {
    let needed = uncompleted_ancestry(job);
    help_until_finished(needed.iter().collect());
    let panics = job.panics();
    for panic in &panics {
        panic.stop_skipping_from(next_job_id());
    }
    // Oldest first, so that other threads never see a completed job with an uncompleted ancestor.
    needed.iter().for_each(|job| job.mark_completed());
    panics
}

/// Waits for `job`, and leaves it uncompleted.
pub(crate) fn wait_for(job: &Arc<Job>) {
    if job.stage() < Stage::Finished {
        help_until_finished(uncompleted_ancestry(job).iter().collect());
    }
}

/// Brings `job` as near to finished as this thread can without sleeping.
pub(crate) fn run_what_is_ready(job: &Arc<Job>) {
    run_once_through(&mut uncompleted_ancestry(job).iter().collect());
}

fn uncompleted_ancestry(job: &Arc<Job>) -> Vec<Arc<Job>> {
    Ancestry::of(std::slice::from_ref(job)).into_oldest_first()
}

fn help_until_finished(mut unfinished: Vec<&Arc<Job>>) {
    while !unfinished.is_empty() {
        if !run_once_through(&mut unfinished) {
            sleep_until_a_change(&unfinished);
        }
    }
}

/// Runs what it can and forgets what has finished. False if there was neither.
fn run_once_through(unfinished: &mut Vec<&Arc<Job>>) -> bool {
    let count_before = unfinished.len();
    let mut worked = false;
    unfinished.retain(|job| {
        worked |= job.try_run(None);
        job.stage() < Stage::Finished
    });
    worked || unfinished.len() < count_before
}

/// Returns once a job that another thread is running has finished or has batches to share.
fn sleep_until_a_change(unfinished: &[&Arc<Job>]) {
    let mut running = Vec::new();
    for job in unfinished {
        match job.stage() {
            Stage::Blocked => {}
            // It was shared since the caller tried it, so its signal has come and gone (H18).
            Stage::Shared if job.wants_help() => return,
            stage @ (Stage::Running | Stage::Shared) => running.push((job, stage)),
            Stage::Ready | Stage::Finished | Stage::Completed => return,
        }
    }
    // The oldest job's dependencies have all finished. If it is still blocked, the thread that
    // finished the last of them is about to release it.
    if running.first().is_none_or(|(job, _)| !Arc::ptr_eq(job, unfinished[0])) {
        return thread::yield_now();
    }
    if spin_until(|| running.iter().any(|(job, stage)| job.stage() != *stage)) {
        return;
    }
    let signal = Arc::new(Signal::default());
    if running.iter().all(|(job, stage)| job.watch(*stage, &signal)) {
        signal.wait();
    }
}
