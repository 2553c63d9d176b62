//! Per-thread lanes: how the batches of a parallel job write to one container without locks.
//!
//! 1. The container is used only in `start` and `finish`, under the ticket's claim for writing.
//! 2. In between, the ticket owns the lanes. Each is lent to the one running batch that has its
//!    number, for as long as that batch's [`LaneMut`] lives.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crossbeam_utils::CachePadded;

use crate::container::ReadWrite;
use crate::recycle::RecycledVec;
use crate::safety::Claims;
use crate::sync::{MutPtr, UnsafeCell};
use crate::ticket::{Batch, Bind, Host, ParallelTicket, Plan, Ticket};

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

/// A ticket that gives each running batch a [`Lane`] of one container.
pub struct Lanes<L, Container: ?Sized = <L as Lane>::Container> {
    container: ReadWrite<Container>,
    lanes: RecycledVec<CachePadded<UnsafeCell<L>>>,
}

// SAFETY: a shared ticket reaches a lane only through `open`, on one thread at a time (invariant 2).
unsafe impl<L: Send, Container: ?Sized + Send + Sync> Sync for Lanes<L, Container> {}

impl<L, Container: ?Sized> Lanes<L, Container> {
    /// Divides the right to write a container among the batches.
    pub fn new(container: ReadWrite<Container>) -> Self {
        Self { container, lanes: RecycledVec::new() }
    }
}

// SAFETY: a view reaches only one of the ticket's own lanes (invariant 2).
unsafe impl<L: Lane<Container = C>, C: ?Sized + Send + Sync + 'static> Ticket for Lanes<L, C> {
    type View<'job> = L::View<'job>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the claim was granted, and this is the container's only view (invariant 1).
        let container = unsafe { self.container.open(&Batch::WHOLE) };
        self.lanes = L::split(container, plan).map(|lane| UnsafeCell::new(lane).into()).collect();
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> L::View<'job> {
        L::open(LaneMut(self.lanes[batch.lane].get_mut(), PhantomData), batch)
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // SAFETY: the claim lasts until this returns, and this is the only view (invariant 1).
        let container = unsafe { self.container.open(&Batch::WHOLE) };
        self.lanes.reverse();
        let lanes = std::iter::from_fn(|| self.lanes.pop()).map(|lane| {
            // This shows loom the move, which `into_inner` does not.
            lane.with_mut(|_| ());
            CachePadded::into_inner(lane).into_inner()
        });
        L::merge(container, lanes, succeeded);
    }
}

// SAFETY: batches that run at once have different lanes (invariant 2).
unsafe impl<L: Lane<Container = C>, C: ?Sized + Send + Sync + 'static> ParallelTicket
    for Lanes<L, C>
{
}

// SAFETY: the inner ticket claims the container for writing (invariant 1).
unsafe impl<H: Host, L: Lane<Container = C>, C: ?Sized + Send + Sync + 'static> Bind<H>
    for Lanes<L, C>
{
    unsafe fn bind(&mut self, host: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        // SAFETY: the inner ticket is bound when this one is, and dropped with it.
        unsafe { self.container.bind(host, claims) }
    }
}

/// A batch's exclusive borrow of its lane. Loom sees the lane as borrowed until this is dropped.
///
/// It is not `Send`, or a scoped thread could make the order of a batch's writes depend on timing.
pub struct LaneMut<'job, L>(MutPtr<L>, PhantomData<&'job mut L>);

impl<L> Deref for LaneMut<'_, L> {
    type Target = L;

    #[inline]
    fn deref(&self) -> &L {
        // SAFETY: the lane is lent to this value alone (invariant 2).
        self.0.with(|lane| unsafe { &*lane })
    }
}

impl<L> DerefMut for LaneMut<'_, L> {
    #[inline]
    fn deref_mut(&mut self) -> &mut L {
        // SAFETY: the lane is lent to this value alone (invariant 2), which is borrowed mutably.
        self.0.with(|lane| unsafe { &mut *lane })
    }
}

/// A ticket like [`ReadWrite`] that also marks the container if its job panics or is skipped.
pub struct OnFailure<T: ?Sized> {
    container: ReadWrite<T>,
    mark: fn(&mut T),
}

impl<T: ?Sized> OnFailure<T> {
    /// `mark` runs before any job that follows the failed one.
    pub fn new(container: ReadWrite<T>, mark: fn(&mut T)) -> Self {
        Self { container, mark }
    }
}

// SAFETY: the view is the inner ticket's.
unsafe impl<T: ?Sized + Send + Sync + 'static> Ticket for OnFailure<T> {
    type View<'job> = &'job mut T;

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        // SAFETY: the inner ticket is opened when this one is.
        unsafe { self.container.open(batch) }
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        if !succeeded {
            // SAFETY: the claim lasts until this returns, and the job's views have ended.
            (self.mark)(unsafe { self.container.open(&Batch::WHOLE) });
        }
    }
}

// SAFETY: the inner ticket makes the claim.
unsafe impl<H: Host, T: ?Sized + Send + Sync + 'static> Bind<H> for OnFailure<T> {
    unsafe fn bind(&mut self, host: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        // SAFETY: the inner ticket is bound when this one is, and dropped with it.
        unsafe { self.container.bind(host, claims) }
    }
}
