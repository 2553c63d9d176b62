//! What the loom models share. They run with
//! `RUSTFLAGS="--cfg loom" cargo test -p ashlar-jobs --release --test loom_jobs --target-dir target/loom`.
//!
//! A container's value sits in one of loom's cells, so a model fails if two jobs, or a job and its
//! owner, reach one without being ordered.

use ashlar_jobs::{JobHandle, NativeBox, Scheduler};

/// Runs `model` under every schedule in which threads are interrupted at most `preemptions` times.
/// `LOOM_MAX_PREEMPTIONS` overrides that.
pub fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.or(Some(preemptions));
    builder.max_branches = 10_000;
    builder.check(model);
}

pub fn workers(count: usize) -> Scheduler {
    Scheduler::with_workers(count).unwrap()
}

pub fn increment(scheduler: &Scheduler, counter: &NativeBox<u32>, after: &JobHandle) -> JobHandle {
    scheduler.job(counter.read_write()).after(after).schedule(|counter| *counter += 1).unwrap()
}

/// Runs the rest of the model under one schedule. The workers' shutdown would otherwise multiply
/// the schedules of a model that is not about it.
pub fn skip_the_rest() {
    loom::skip_branch();
}
