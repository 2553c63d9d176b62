//! Jobs with dependency handles, in the model of Unity's job system.
//!
//! A job outlives the call that schedules it. It is given *tickets*, which grant nothing by
//! themselves. Scheduling refuses a ticket that conflicts with a job which the new one does not
//! depend on. While the job runs, its tickets open into *views*, which cannot leave it.
//!
//! ```
//! use ashlar_jobs::{NativeArray, NativeBox, Scheduler};
//!
//! let scheduler = Scheduler::with_workers(2)?;
//! let squares = NativeArray::filled(1000, 0);
//! let total = NativeBox::new(0);
//!
//! let squared = scheduler
//!     .job(squares.per_batch())
//!     .schedule_parallel(1000, 64, |squares, i| squares[i] = i * i)?;
//! let summed = scheduler
//!     .job((squares.read_only(), total.read_write()))
//!     .after(&squared)
//!     .schedule(|(squares, total)| *total = squares.iter().sum())?;
//!
//! summed.complete()?;
//! assert_eq!(*total.read()?, 332_833_500);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[allow(unsafe_code)]
mod raw;

#[forbid(unsafe_code)]
mod builder;
#[forbid(unsafe_code)]
mod containers;
#[forbid(unsafe_code)]
mod error;
#[forbid(unsafe_code)]
mod graph;
#[forbid(unsafe_code)]
mod handle;
#[forbid(unsafe_code)]
mod hosted;
#[forbid(unsafe_code)]
mod inside_job;
#[forbid(unsafe_code)]
mod local_scope;
#[forbid(unsafe_code)]
mod name;
#[forbid(unsafe_code)]
mod panic;
#[forbid(unsafe_code)]
mod pool;
#[forbid(unsafe_code)]
pub mod recording;
#[forbid(unsafe_code)]
mod scheduler;
#[forbid(unsafe_code)]
mod traced;
#[forbid(unsafe_code)]
mod tuning;

#[cfg(feature = "derive")]
pub use ashlar_macros::StandaloneJobData as JobData;
pub use builder::JobBuilder;
pub use containers::{ListWriter, NativeArray, NativeList, ParallelAppend};
pub use error::JobError;
pub use hosted::{Task, ThreadPool};
pub use panic::JobPanic;
pub use raw::container::{
    BatchSlice, NativeBox, PerBatch, ReadGuard, ReadOnly, ReadWrite, Scattered, ScatteredSlice,
    WriteGuard,
};
pub use raw::job::JobHandle;
#[doc(hidden)]
pub use raw::sync;
pub use raw::ticket::{Batch, Bind, Host, ParallelTicket, Ticket};
pub use raw::vectors::VectorWidth;
pub use raw::{Access, Views};
pub use scheduler::Scheduler;

/// What `ashlar-ecs` needs for its own kinds of ticket. It may change in any version.
#[doc(hidden)]
pub mod host {
    pub use crate::__with_vectors as with_vectors;
    pub use crate::__wrapper_ticket as wrapper_ticket;
    pub use crate::containers::{HostContainer, ListLane, Segment, Segments};
    pub use crate::graph::WhySync;
    pub use crate::handle::KeptPanics;
    pub use crate::local_scope::{LocalScope, StateMark};
    pub use crate::panic::{PanicSink, panic_message};
    pub use crate::raw::claims::{AbortOnDrop, Claims};
    pub use crate::raw::container::{Lane, LaneMut, LaneSet, Lanes, OnFailure};
    pub use crate::raw::job::{HandleList, Launched};
    pub use crate::raw::memory::{RecycledArc, RecycledBox, RecycledVec};
    pub use crate::raw::safety::{Lease, SafetyRecord};
    pub use crate::raw::ticket::{Bind, Chaining, Host, Plan};
    pub use crate::raw::vectors::{InstructionSet, Vectors};
    pub use crate::recording::spans::Span;
    pub use crate::traced::Traced;
    pub use crate::tuning::LoopRun;
}
