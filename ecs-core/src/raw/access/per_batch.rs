//! Tickets with which each batch of a parallel job writes its own elements of a resource or a buffer.
//!
//! Each borrows all the elements once, when its job starts. They stay where they are while the claim
//! for writing lasts, and a batch is lent only its own range.

use std::marker::PhantomData;
use std::ptr::NonNull;

use ashlar_jobs::host::{Bind, Claims, Plan};
use ashlar_jobs::{Access, Batch, BatchSlice, ParallelTicket, Ticket};

use super::host::WorldHost;
use super::resources::{ResourceBinding, ResourceKey};
use super::row_type::{AsBuffer, RowType};
use super::table_access::{Locator, TableAccess};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::memory::Address;
use crate::raw::store::DetachedView;
use crate::raw::types::{BufferElement, TypeIndex};

struct Elements<T>(Address<[T]>, PhantomData<fn(T) -> T>);

impl<T> Elements<T> {
    fn new(elements: &mut [T]) -> Self {
        Self(Address(elements.into()), PhantomData)
    }

    /// # Safety
    /// The borrow that made `self` lasts, and no other view of this batch's range is in use.
    #[inline]
    unsafe fn of_batch(&self, batch: &Batch) -> BatchSlice<'_, T> {
        let (first, len) = (self.0.0.cast::<T>(), self.0.0.len());
        let (start, end) = (batch.range().start.min(len), batch.range().end.min(len));
        // SAFETY: the range lies within the elements, and no live view overlaps it.
        let own = unsafe { NonNull::slice_from_raw_parts(first.add(start), end - start).as_mut() };
        BatchSlice::new(start, own)
    }
}

/// A ticket with which each batch of a parallel job writes its own elements of a slice in a
/// resource. It opens into a [`BatchSlice`], and counts as a writer of the whole resource.
pub struct ResourcePerBatch<R, T> {
    resource: ResourceBinding<R>,
    part: fn(&mut R) -> &mut [T],
    elements: Elements<T>,
}

impl<R: 'static, T> ResourcePerBatch<R, T> {
    pub(crate) fn with_key(key: ResourceKey, part: fn(&mut R) -> &mut [T]) -> Self {
        Self { resource: ResourceBinding::new(key), part, elements: Elements::new(&mut []) }
    }
}

// SAFETY: the views reach only what `part` borrows mutably from the claimed resource.
unsafe impl<R: Send + 'static, T: Send + 'static> Ticket for ResourcePerBatch<R, T> {
    type View<'job> = BatchSlice<'job, T>;

    unsafe fn start(&mut self, _: Plan) {
        // SAFETY: the claim for writing was granted, earlier users have finished, and there is no view yet.
        let resource =
            unsafe { self.resource.write() }.expect("binding refuses a missing resource");
        self.elements = Elements::new((self.part)(resource.into_inner()));
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> BatchSlice<'job, T> {
        // SAFETY: the ticket has started, its claim lasts, and batches' ranges are disjoint.
        unsafe { self.elements.of_batch(batch) }
    }
}

// SAFETY: each view covers only its own batch's range, whose elements are `Send`.
unsafe impl<R: Send + 'static, T: Send + 'static> ParallelTicket for ResourcePerBatch<R, T> {}

// SAFETY: it claims the resource for writing.
unsafe impl<Scope, R: Send + 'static, T: Send + 'static> Bind<WorldHost<'_, Scope>>
    for ResourcePerBatch<R, T>
{
    unsafe fn bind(&mut self, host: &mut WorldHost<'_, Scope>, claims: &mut Claims) -> Result<()> {
        self.resource.claim(host, Access::Write, claims)?;
        self.resource.value.map(drop).ok_or_else(|| self.resource.key.missing())
    }
}

/// A ticket with which each batch of a parallel job writes its own elements of one entity's buffer.
/// It opens into a [`BatchSlice`], and counts as a writer of `T`.
pub struct BufferPerBatch<T> {
    entity: Entity,
    bound: Option<(DetachedView, TypeIndex)>,
    elements: Elements<T>,
}

impl<T: BufferElement> BufferPerBatch<T> {
    /// A ticket for the buffer of `entity`, such as a [singleton](crate::EntityManager::get_singleton_entity).
    /// Scheduling it is refused if the entity has none.
    pub fn new(entity: Entity) -> Self {
        Self { entity, bound: None, elements: Elements::new(&mut []) }
    }
}

// SAFETY: the views reach only one buffer of the claimed type.
unsafe impl<T: BufferElement> Ticket for BufferPerBatch<T> {
    type View<'job> = BatchSlice<'job, T>;

    unsafe fn start(&mut self, _: Plan) {
        let (store, index) = self.bound.as_ref().expect("a ticket starts after it is bound");
        // SAFETY: the store's structure stands still until this job has finished (A2).
        let locator = Locator::new(unsafe { store.attach() }, Some(*index), None);
        // SAFETY: the index is that of `T`, which the job has for writing (A2), and there is no view yet.
        let table = unsafe { TableAccess::new(locator, AsBuffer::<T>::NEW, Access::Write) };
        let mut buffer = table.into_mut(self.entity, true).expect("binding has found the buffer");
        self.elements = Elements::new(&mut buffer);
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> BatchSlice<'job, T> {
        // SAFETY: the ticket has started, its claim lasts, and batches' ranges are disjoint. The
        // elements lie in the chunk or on the heap, and not in the view that `start` dropped.
        unsafe { self.elements.of_batch(batch) }
    }
}

// SAFETY: each view covers only its own batch's range.
unsafe impl<T: BufferElement> ParallelTicket for BufferPerBatch<T> {}

// SAFETY: it claims `T` for writing, in the store that it keeps a view of.
unsafe impl<Scope, T: BufferElement> Bind<WorldHost<'_, Scope>> for BufferPerBatch<T> {
    unsafe fn bind(&mut self, host: &mut WorldHost<'_, Scope>, claims: &mut Claims) -> Result<()> {
        AsBuffer::<T>::NEW.check_loan(Access::Write)?;
        let (entity, index) = (self.entity, host.store.register(AsBuffer::<T>::NEW.key())?);
        if !host.store.has(host.store.locate(entity)?.chunk(), index) {
            return Err(Error::MissingComponent { entity, component: T::stable_name() });
        }
        claims.add(host.record(index, Access::Write), Access::Write);
        self.bound = Some((host.store.view().detach(), index));
        Ok(())
    }
}
