//! Decides which thread runs which job, and when: workers, waiters, a host's threads and the chaos
//! mode. Each only asks a job for its next step, which [`raw::job`](crate::raw::job) checks.

mod chaos;
mod recorded;
mod runner;
mod wait;

pub(crate) use chaos::run_some_steps;
pub use recorded::WhySync;
pub(crate) use recorded::{job_log, sync_point};
pub(crate) use runner::{run_chain, work_until_shut_down};
pub(crate) use wait::{complete, run_what_is_ready, try_complete, try_complete_all, wait_for};
