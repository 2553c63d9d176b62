//! Per-thread lanes: how the batches of a parallel job write to one container without locks.
//!
//! 1. The container is used only in `start` and `finish`, under the ticket's claim for writing.
//! 2. In between, the ticket owns the lanes. Each is lent to the one running batch that has its
//!    number, for as long as that batch's [`LaneMut`] lives.

use std::ops::{Deref, DerefMut};

use crossbeam_utils::CachePadded;

use super::{NativeBox, ReadWrite, value_mut};
use crate::raw::Access;
use crate::raw::cell::{Borrow, SyncCell};
use crate::raw::claims::Claims;
use crate::raw::memory::RecycledVec;
use crate::raw::ticket::{Batch, Bind, Host, ParallelTicket, Plan, Ticket};

/// One thread's share of what a parallel job writes to a container.
///
/// Timing decides which batches share a lane, so a lane should note where each batch begins:
/// [`Segments`](crate::host::Segments) does that, and restores the order.
pub trait Lane: Send + Sized + 'static {
    /// The value that the lanes are merged into.
    type Container: ?Sized + Send + Sync + 'static;

    /// What a batch sees.
    type View<'job>;

    /// Gives at least `plan.lanes` lanes, when the job starts.
    fn split(container: &mut Self::Container, plan: Plan) -> impl Iterator<Item = Self>;

    /// Begins a batch in this lane.
    fn open<'job>(lane: LaneMut<'job, Self>, batch: &Batch) -> Self::View<'job>;

    /// Takes the lanes back in their first order, when the job ends. A job that failed before
    /// `split` has none.
    ///
    /// A panic here keeps the job's other tickets from finishing. So leave in `lanes` any that
    /// should be dropped with a user's values in them: they are dropped later, with the ticket.
    fn merge(container: &mut Self::Container, lanes: impl Iterator<Item = Self>, succeeded: bool);
}

/// The lanes of one ticket, whatever holds their container.
pub struct LaneSet<L>(RecycledVec<CachePadded<SyncCell<L>>>);

impl<L> Default for LaneSet<L> {
    fn default() -> Self {
        Self(RecycledVec::new())
    }
}

impl<L: Lane> LaneSet<L> {
    /// Makes the lanes, when the job starts.
    pub fn split(&mut self, container: &mut L::Container, plan: Plan) {
        self.0 = L::split(container, plan).map(|lane| SyncCell::new(lane).into()).collect();
    }

    /// Lends a batch its lane.
    ///
    /// # Safety
    /// The views that are in use at once are of different running batches of one job.
    #[inline]
    pub unsafe fn open<'job>(&'job self, batch: &Batch) -> L::View<'job> {
        let (lane, _borrow) = self.0[batch.lane].borrow_mut();
        // SAFETY: no other running batch has this lane's number (invariant 2).
        L::open(LaneMut { lane: unsafe { &mut *lane }, _borrow }, batch)
    }

    /// Gives the lanes back, when the job ends.
    pub fn merge(&mut self, container: &mut L::Container, succeeded: bool) {
        self.0.reverse();
        // Loom does not see `into_inner`, so each lane is touched first.
        let cells = std::iter::from_fn(|| self.0.pop()).inspect(|cell| cell.with_mut(|_| ()));
        let lanes = cells.map(|cell| CachePadded::into_inner(cell).into_inner());
        L::merge(container, lanes, succeeded);
    }
}

/// A ticket that gives each running batch a [`Lane`] of one container.
pub struct Lanes<L, Container: ?Sized = <L as Lane>::Container> {
    container: NativeBox<Container>,
    lanes: LaneSet<L>,
}

impl<L, Container: ?Sized> Lanes<L, Container> {
    /// Divides the right to write a container among the batches.
    pub fn new(container: ReadWrite<Container>) -> Self {
        Self { container: container.0, lanes: LaneSet::default() }
    }
}

claim_container!([L, C: ?Sized] Lanes<L, C>: Write self.container);

// SAFETY: a view reaches only one of the ticket's own lanes (invariant 2).
unsafe impl<L: Lane<Container = C>, C: ?Sized + Send + Sync + 'static> Ticket for Lanes<L, C> {
    type View<'job> = L::View<'job>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the claim was granted, and no view reaches the container (invariant 1).
        let container = value_mut(unsafe { self.container.slot_mut() });
        self.lanes.split(container, plan);
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> L::View<'job> {
        // SAFETY: the lanes are opened only by this ticket, once for each batch of its job.
        unsafe { self.lanes.open(batch) }
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // SAFETY: the claim lasts until this returns, and no view reaches the container (invariant 1).
        let container = value_mut(unsafe { self.container.slot_mut() });
        self.lanes.merge(container, succeeded);
    }
}

// SAFETY: batches that run at once have different lanes (invariant 2).
unsafe impl<L: Lane<Container = C>, C: ?Sized + Send + Sync + 'static> ParallelTicket
    for Lanes<L, C>
{
}

/// A batch's exclusive borrow of its lane. Loom sees the lane as borrowed until this is dropped.
///
/// It is not `Send`, or a scoped thread could make the order of a batch's writes depend on timing.
pub struct LaneMut<'job, L> {
    lane: &'job mut L,
    _borrow: Borrow<L>,
}

impl<L> Deref for LaneMut<'_, L> {
    type Target = L;

    #[inline]
    fn deref(&self) -> &L {
        self.lane
    }
}

impl<L> DerefMut for LaneMut<'_, L> {
    #[inline]
    fn deref_mut(&mut self) -> &mut L {
        self.lane
    }
}
