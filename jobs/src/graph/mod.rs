//! The graph of scheduled jobs: who waits for whom, and who runs what.

mod ancestry;
mod batches;
mod job;
mod name;
mod wait;
#[allow(unsafe_code)]
mod work;

pub(crate) use ancestry::Ancestry;
pub(crate) use job::{Job, JobPool, Jobs, Stage, next_job_id};
pub(crate) use name::JobName;
pub(crate) use wait::{complete, run_what_is_ready, wait_for};
pub(crate) use work::Work;
