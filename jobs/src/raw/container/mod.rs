//! A value that jobs and its owners share, and the guards and tickets that reach it.
//!
//! 1. The value is reached only under its safety record: through a guard, which holds a lease, or
//!    through a ticket whose claim was granted. The record admits one writer or any number of readers.
//! 2. Guards and tickets keep the container alive.

/// Binds a ticket whose views reach only the container in one of its fields, by claiming that.
macro_rules! claim_container {
    ([$($generics:tt)*] $ticket:ty: $access:ident self$(.$field:tt)+) => {
        // SAFETY: the views reach only this container, and write it only if it is claimed for writing.
        unsafe impl<H: Host, $($generics)*> Bind<H> for $ticket where Self: Ticket {
            #[inline]
            unsafe fn bind(&mut self, _: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
                claims.add(self$(.$field)+.record(), Access::$access);
                Ok(())
            }
        }
    };
}

mod guard;
mod lanes;
mod slices;
mod stored;
mod tickets;

use std::marker::PhantomData;
use std::panic::Location;

use super::cell::SyncCell;
use super::claims::Claims;
use super::job::Length;
use super::memory::RecycledArc;
use super::safety::SafetyRecord;
use crate::name::ResourceName;
use crate::raw::Access;
pub use guard::{ReadGuard, WriteGuard};
pub use lanes::{Lane, LaneMut, LaneSet, Lanes};
pub use slices::{BatchSlice, PerBatch, Scattered, ScatteredSlice};
pub(crate) use stored::Stored;
pub use tickets::{OnFailure, ReadOnly, ReadWrite};

/// A value of any type that jobs can be given tickets for. Clones refer to the same value.
///
/// ```
/// # use ashlar_jobs::{NativeBox, Scheduler};
/// # use std::collections::BTreeMap;
/// # let scheduler = Scheduler::default();
/// let grid = NativeBox::new(BTreeMap::new());
/// let filling = scheduler.job(grid.read_write()).schedule(|grid| {
///     grid.insert((0, 0), "town hall");
/// })?;
///
/// let refusal = scheduler.job(grid.read_only()).schedule(|_| {}).unwrap_err();
/// assert!(refusal.to_string().contains("schedule it after that job's handle"));
///
/// filling.complete()?;
/// assert_eq!(grid.read()?[&(0, 0)], "town hall");
/// # Ok::<(), ashlar_jobs::JobError>(())
/// ```
#[doc(alias("NativeReference", "NativeContainer"))]
pub struct NativeBox<T: ?Sized>(RecycledArc<Shared<T>>);

struct Shared<T: ?Sized> {
    record: SafetyRecord,
    value: SyncCell<Slot<T>>,
    /// Several threads may read at once, so sharing this needs `T: Sync`.
    _readers: PhantomData<T>,
}

/// `None` once disposed.
type Slot<T> = Option<Stored<T>>;

const DISPOSED: &str = "the record of a disposed container admits nobody";

impl<T: ?Sized> NativeBox<T> {
    #[track_caller]
    pub(crate) fn holding(name: &'static str, value: Stored<T>) -> Self {
        let record = SafetyRecord::named(ResourceName::Container(name, Location::caller()));
        let value = SyncCell::new(Some(value));
        Self(RecycledArc::new(Shared { record, value, _readers: PhantomData }))
    }

    #[inline]
    pub(crate) fn record(&self) -> &SafetyRecord {
        &self.0.record
    }

    /// # Safety
    /// The caller's claim was granted, and lasts while the result is in use.
    #[inline]
    unsafe fn get(&self) -> &T {
        // SAFETY: nobody writes while a claim lasts (invariant 1).
        self.0.value.with(|slot| unsafe { &*slot }).as_deref().expect(DISPOSED)
    }

    /// # Safety
    /// As for `get`. The claim is for writing, and no other reference to the value is in use.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    unsafe fn slot_mut(&self) -> &mut Slot<T> {
        // SAFETY: nobody else reads or writes while a claim for writing lasts (invariant 1).
        self.0.value.with_mut(|slot| unsafe { &mut *slot })
    }

    /// A view is a plain reference, which cannot tell loom how long it lives. So its ticket calls
    /// this when it finishes, and loom checks both ends of the borrow.
    #[inline]
    fn end_borrow(&self, access: Access) {
        match access {
            Access::Read => self.0.value.with(|_| ()),
            Access::Write => self.0.value.with_mut(|_| ()),
        }
    }
}

#[inline]
fn value_mut<T: ?Sized>(slot: &mut Slot<T>) -> &mut T {
    slot.as_deref_mut().expect(DISPOSED)
}

impl<T: ?Sized> Clone for NativeBox<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + Sync + 'static> Length for NativeBox<Vec<T>> {
    fn claim(&self, claims: &mut Claims) {
        claims.add_incidental_read(self.record());
    }

    unsafe fn at_start(&self) -> usize {
        // SAFETY: the claim was granted, and the reference ends before any ticket starts.
        unsafe { self.get() }.len()
    }
}
