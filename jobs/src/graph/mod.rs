//! The graph of scheduled jobs: who waits for whom, and who runs what.

mod ancestry;
mod batches;
#[allow(unsafe_code)]
mod chaos;
#[allow(unsafe_code)]
mod dependants;
#[allow(unsafe_code)]
mod dependencies;
#[allow(unsafe_code)]
mod job;
mod name;
#[allow(unsafe_code)]
mod node;
mod recorded;
mod runner;
mod stage;
mod wait;
#[allow(unsafe_code)]
mod work;

pub(crate) use ancestry::Ancestry;
pub(crate) use chaos::take_some_turns;
pub(crate) use job::{Job, RunBy, next_job_id};
pub(crate) use name::{JobName, ResourceName, TrackedName};
pub(crate) use node::{JobRef, Jobs, NewNode};
pub use recorded::WhySync;
pub(crate) use recorded::{at_sync_point, recorded_ids};
pub(crate) use runner::{JobPool, run_as_guest, work_until_shut_down};
pub(crate) use stage::Stage;
pub(crate) use wait::{complete, run_what_is_ready, try_complete, try_complete_all, wait_for};
pub(crate) use work::{AnyWork, ParallelWork, SharedWork, SoleWork, Work};
