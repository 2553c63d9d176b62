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

// From the bottom up: each module uses only those before it.
#[doc(hidden)]
pub mod sync;

mod inside_job;
mod local_scope;
#[allow(unsafe_code)]
mod recycle;

mod panic;

mod error;
mod pool;
mod traced;

pub mod recording;

mod graph;

mod handle;
mod hosted;

mod scheduler;

mod safety;

#[allow(unsafe_code)]
mod ticket;

#[allow(unsafe_code)]
mod compound;
#[allow(unsafe_code)]
mod launch;

#[allow(unsafe_code)]
mod container;

#[allow(unsafe_code)]
mod raw;

mod builder;

pub use ashlar_macros::StandaloneJobData as JobData;
pub use builder::JobBuilder;
pub use compound::Views;
pub use container::{
    BatchSlice, ListWriter, NativeArray, NativeBox, NativeList, ParallelAppend, PerBatch,
    ReadGuard, ReadOnly, ReadWrite, Scattered, ScatteredSlice, WriteGuard,
};
pub use error::{Access, JobError};
pub use handle::JobHandle;
pub use hosted::{Task, ThreadPool};
pub use panic::JobPanic;
pub use scheduler::Scheduler;
pub use ticket::{Batch, Bind, Host, ParallelTicket, Ticket};

/// What `ashlar-ecs` needs for its own kinds of ticket. It may change in any version.
#[doc(hidden)]
pub mod host {
    pub use crate::__wrapper_ticket as wrapper_ticket;
    pub use crate::container::{HostContainer, Segment, Segments};
    pub use crate::graph::WhySync;
    pub use crate::handle::{HandleList, KeptPanics};
    pub use crate::local_scope::{LocalScope, StateMark};
    pub use crate::panic::{PanicSink, panic_message};
    pub use crate::raw::lanes::{Lane, LaneMut, Lanes, OnFailure};
    pub use crate::recycle::{RecycledArc, RecycledBox, RecycledVec};
    pub use crate::safety::{Claims, Lease, SafetyRecord};
    pub use crate::scheduler::Span;
    pub use crate::ticket::{Bind, Chaining, Host, Plan};
    pub use crate::traced::Traced;
}
