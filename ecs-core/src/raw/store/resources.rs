//! The values of a store's resources. Each is filed under the index of a type that stands in for it,
//! so jobs claim it, and the main thread waits for it, as they do a component type.
//!
//! - **R1.** A cell owns its value, which lies on the heap and has the type that the cell notes. It
//!   is kept as an address, so moving the cell or the store does not disturb a job's borrow.
//! - **R2.** The value is used only by whoever has the cell's index, in the sense of A1 and A2.
//!   Replacing it takes that index for writing.
//! - **R3.** A value is only known to be `Send`. A store is not `Sync`, and a job's ticket for reading
//!   asks for `Sync`, so a value without it is used by one thread at a time.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::ptr::NonNull;

use ashlar_jobs::Access;

use super::{Epoch, RawStore};
use crate::raw::memory::Address;
use crate::raw::types::TypeIndex;

type BoxedResource = Box<dyn Any + Send>;

#[derive(Default)]
pub(in crate::raw) struct ResourceCells(Vec<Option<ResourceCell>>);

pub(in crate::raw) struct ResourceCell {
    value: Option<(Address<dyn Any + Send>, TypeId)>,
    /// When the value was last handed out for writing, inserted or removed.
    pub(in crate::raw) written: Cell<Epoch>,
    /// Whether it is local, and its name.
    drop_order: (bool, String),
}

impl ResourceCell {
    /// `None` unless it holds an `R`. It does not touch the value, which a job may be writing.
    #[inline]
    pub(in crate::raw) fn address<R: 'static>(&self) -> Option<NonNull<R>> {
        let (address, type_id) = self.value?;
        (type_id == TypeId::of::<R>()).then_some(address.0.cast())
    }

    /// # Safety
    /// No job uses the value.
    unsafe fn take(&mut self) -> Option<BoxedResource> {
        // SAFETY: the address came from a box, which the cell owned until now (R1).
        self.value.take().map(|(address, _)| unsafe { Box::from_raw(address.0.as_ptr()) })
    }
}

impl ResourceCells {
    #[inline]
    pub(in crate::raw) fn get(&self, index: TypeIndex) -> Option<&ResourceCell> {
        self.0.get(index.as_usize())?.as_ref()
    }
}

impl Drop for ResourceCells {
    /// Destructors can be observed, so their order is fixed: by name, and the local ones last.
    fn drop(&mut self) {
        let mut cells = Vec::from_iter(self.0.iter_mut().flatten());
        cells.sort_by(|a, b| a.drop_order.cmp(&b.drop_order));
        // SAFETY: a store drops its fields only once no job is in flight (S7).
        super::drop_each(cells.into_iter().map(|cell| unsafe { cell.take() }));
    }
}

/// These panic if a job conflicts.
impl RawStore {
    /// Gives the value that it replaces.
    pub(crate) fn replace_resource(
        &mut self,
        index: TypeIndex,
        value: Option<BoxedResource>,
    ) -> Option<BoxedResource> {
        self.in_flight.assert_no_conflict(index, Access::Write);
        let (now, stand_in, cells) =
            (self.dirty_epoch(), &self.types[index], &mut self.resources.0);
        cells.resize_with(cells.len().max(index.as_usize() + 1), || None);
        let cell = cells[index.as_usize()].get_or_insert_with(|| ResourceCell {
            value: None,
            written: Cell::new(now),
            drop_order: (stand_in.key.is_local, stand_in.name.clone()),
        });
        cell.written.set(now);
        // SAFETY: the assertion above shows that no job has claimed the index (R2).
        let old = unsafe { cell.take() };
        cell.value = value.map(|value| {
            let type_id = <dyn Any>::type_id(&*value);
            (Address(NonNull::from(Box::leak(value))), type_id)
        });
        old
    }

    #[inline]
    pub(crate) fn resource(&self, index: TypeIndex) -> Option<&(dyn Any + Send)> {
        self.in_flight.assert_no_conflict(index, Access::Read);
        // SAFETY: no job writes it, and the store stays borrowed (R2). A job reads it only if it is `Sync` (R3).
        Some(unsafe { self.resources.get(index)?.value?.0.0.as_ref() })
    }

    /// Marks it as written.
    #[inline]
    pub(crate) fn resource_mut<R: 'static>(&mut self, index: TypeIndex) -> Option<&mut R> {
        self.in_flight.assert_no_conflict(index, Access::Write);
        let cell = self.resources.get(index)?;
        cell.written.set(self.dirty_epoch());
        // SAFETY: it is an `R` (R1), no job uses it, and the store stays borrowed mutably (R2).
        Some(unsafe { cell.address()?.as_mut() })
    }

    /// This never conflicts.
    #[inline]
    pub(crate) fn has_resource(&self, index: TypeIndex) -> bool {
        self.resources.get(index).is_some_and(|cell| cell.value.is_some())
    }

    /// When it was last handed out for writing, inserted or removed. This never conflicts.
    pub(crate) fn resource_epoch(&self, index: TypeIndex) -> Epoch {
        self.resources.get(index).map_or(Epoch::NEVER, |cell| cell.written.get())
    }
}
