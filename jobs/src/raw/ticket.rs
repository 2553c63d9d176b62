//! Tickets, which a job is given, and the views that they open into.
//!
//! A ticket goes through these steps, and only `launch` and `job::work` take it through them:
//!
//! 1. `bind`, on the owner's thread, claims every resource that its views will reach.
//! 2. The claims are checked. If one is refused, the ticket is dropped.
//! 3. `start`, once every conflicting job has finished. A skipped job leaves out steps 3 and 4.
//! 4. `open`, for each batch. A view lives no longer than its batch. Views of one ticket exist side
//!    by side only if it is a [`ParallelTicket`], and then their indices, ranges and lanes differ.
//! 5. `finish`, after the last view. Conflicting jobs start only after that. If the job has not
//!    succeeded, the ticket may never have started.
//!
//! The destructor of a user's struct can move a ticket out of its field after step 2 or 5. So a ticket
//! may be dropped late or bound again, and neither may use a pointer that an earlier step took.

use std::any::Any;
use std::fmt;
use std::ops::Range;

use super::claims::Claims;
use super::job::{JobHandle, Launched};
use crate::error::JobError;
use crate::panic::PanicSink;
use crate::raw::vectors::Vectors;
use crate::scheduler::Scheduler;

/// An inert right to use something inside a job. A tuple, an `Option` or a `Vec` of tickets is a
/// ticket, and so is a struct that derives `JobData`.
///
/// # Safety
/// A view reaches only what its [`Bind`] claimed, and writes only what it claimed for writing. If it
/// claimed a part of a resource, no other ticket of the job writes that part, or reads it while this
/// one writes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a ticket",
    note = "get a ticket from a container with `read_only()`, `read_write()` or `per_batch()`",
    note = "move a plain value into the closure, or mark its field `#[job(value)]`"
)]
pub unsafe trait Ticket: Send + 'static {
    /// What the job sees while it runs.
    type View<'job>;

    /// The default name of a job that is given this ticket.
    #[doc(hidden)]
    const JOB_NAME: Option<&'static str> = None;

    /// Before step 1, a world shows itself to the tickets that are made from it. This is safe code,
    /// so no step may rely on it: it may be left out, repeated, or shown another world.
    #[doc(hidden)]
    #[inline(always)]
    fn prepare(&mut self, _world: &mut dyn Any) {}

    /// # Safety
    /// Step 3 of this module's protocol.
    #[doc(hidden)]
    unsafe fn start(&mut self, _plan: Plan) {}

    /// # Safety
    /// Step 4 of this module's protocol.
    #[doc(hidden)]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job>;

    /// # Safety
    /// Step 5 of this module's protocol.
    #[doc(hidden)]
    unsafe fn finish(&mut self, _succeeded: bool) {}
}

/// A ticket that a parallel job may hold: it only reads, or writes only what is its batch's own.
///
/// # Safety
/// Views for batches with different indices, disjoint ranges and different lanes never race.
#[diagnostic::on_unimplemented(
    message = "a parallel job cannot hold `{Self}`",
    note = "batches run at the same time, so each may write only its own part",
    note = "use a read-only ticket, `per_batch()` or a parallel writer; or schedule a single job"
)]
pub unsafe trait ParallelTicket: Ticket + Sync {}

/// A ticket that can be scheduled through `H`. Use it as a bound, and get it by deriving
/// `JobData`: implementations by hand may break in any version.
///
/// # Safety
/// See [`Ticket`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a ticket for this kind of job",
    note = "lookups are scheduled through a world, and columns only with `chunk_job`"
)]
pub unsafe trait Bind<H: Host>: Ticket {
    /// Takes what the ticket needs from `host`, and claims it.
    ///
    /// # Safety
    /// Step 1 of the protocol in this trait's module. Either `host` hears of the ticket's job
    /// through [`Host::scheduled`], or it is kept, unused, until that job has finished.
    #[doc(hidden)]
    unsafe fn bind(&mut self, host: &mut H, claims: &mut Claims) -> Result<(), H::Error>;
}

/// What jobs are scheduled through: a [`Scheduler`], or a world. Use it as a bound: only Ashlar
/// implements it.
pub trait Host {
    /// What a refusal looks like.
    type Error: From<JobError>;

    /// Who runs the jobs.
    #[doc(hidden)]
    fn scheduler(&self) -> &Scheduler;

    /// What the host adds to the dependencies of a job whose tickets have just been bound.
    #[doc(hidden)]
    fn dependencies(&mut self, _chaining: Chaining) -> Result<&[JobHandle], Self::Error> {
        Ok(&[])
    }

    /// The job also follows the jobs that it conflicts with over a container, if their
    /// [ids](Launched::id) are below this. Other conflicts are refused.
    #[doc(hidden)]
    fn follows_containers_before(&mut self) -> u64 {
        0
    }

    /// Where the panic of the job that is being scheduled goes, if the host isolates it.
    #[doc(hidden)]
    fn panic_sink(&mut self) -> Option<&PanicSink> {
        None
    }

    /// How many handles the host expects to keep of the job. A wrong guess only costs time.
    #[doc(hidden)]
    fn handles_kept(&mut self, _chaining: Chaining) -> usize {
        0
    }

    /// Tells the host of a job that was accepted.
    #[doc(hidden)]
    fn scheduled(&mut self, _job: &mut Launched, _chaining: Chaining) {}
}

/// Whether a job joins the chain of jobs that its host keeps, if it keeps one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chaining {
    /// It follows the chain, and becomes its end.
    Chained,
    /// It depends only on what it was given.
    Independent,
}

impl Host for &Scheduler {
    type Error = JobError;

    fn scheduler(&self) -> &Scheduler {
        self
    }
}

/// How a job that is about to run is divided.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// How many batches there are.
    pub batches: usize,
    /// How many of them may run at once.
    pub lanes: usize,
}

/// One piece of a job. Its bounds never depend on the number of workers.
#[derive(Clone)]
pub struct Batch {
    pub(super) index: usize,
    pub(super) range: Range<usize>,
    /// A number below [`Plan::lanes`] that no other running batch has. It depends on timing.
    pub(super) lane: usize,
    pub(super) vectors: Vectors,
}

impl Batch {
    /// Its place among the job's batches.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The items that it covers.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// What the job's loop is compiled for.
    #[doc(hidden)]
    #[inline(always)]
    pub fn vectors(&self) -> Vectors {
        self.vectors
    }
}

/// Without the lane, which depends on timing.
impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Batch({}, {:?})", self.index, self.range)
    }
}
