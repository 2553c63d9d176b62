//! From an entity to its row of one type, in two steps: its record, then the type's table.

use std::marker::PhantomData;

use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{
    AnyComponent, BufferElement, BufferRow, ChunkComponent, Column, Component, ComponentData,
    Detached, DynamicBuffer, Location, Record, SharedComponent, Stamp, TableView, locate,
};
use crate::storage::Store;

pub(super) struct Finder<'a, T> {
    records: Detached<'a, Record>,
    table: TableView<'a>,
    /// What writes are stamped with: the moment the finder was made (VER-6).
    now: Stamp,
    _type: PhantomData<fn(T) -> T>,
}

impl<'a, T: AnyComponent> Finder<'a, T> {
    /// # Safety
    /// `table` is `T`'s in `store`. Nobody else writes `T` while the finder, or what it lends, is
    /// in use.
    #[inline]
    pub(super) unsafe fn new(store: &'a Store, table: TableView<'a>) -> Self {
        Self {
            records: Detached::new(store.records()),
            table,
            now: store.now(),
            _type: PhantomData,
        }
    }

    /// # Safety
    /// See [`Detached::outlive`].
    pub(super) unsafe fn outlive<'b>(self) -> Finder<'b, T> {
        // SAFETY: the caller's promise.
        let (records, table) = unsafe { (self.records.outlive(), self.table.outlive()) };
        Finder { records, table, now: self.now, _type: PhantomData }
    }

    #[inline]
    fn find(self, entity: Entity) -> Option<(Column<'a>, Location)> {
        let location = self.records.get().get(entity.index as usize)?.location_of(entity)?;
        Some((self.table.column(location.chunk())?, location))
    }

    #[inline]
    pub(super) fn find_and_stamp(self, entity: Entity) -> Option<(Column<'a>, Location)> {
        self.find(entity).inspect(|(column, _)| column.set_stamp(self.now))
    }

    #[inline]
    pub(super) fn has(self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    #[inline]
    pub(super) fn exists(self, entity: Entity) -> bool {
        locate(self.records.get(), entity).is_some()
    }

    /// Why `entity` was not found.
    #[cold]
    pub(super) fn failure(self, entity: Entity) -> Error {
        if self.exists(entity) {
            return Error::MissingComponent { entity, component: T::stable_name() };
        }
        Error::not_alive(entity)
    }

    /// Refuses entities that are not all different, or that do not all have `T`.
    pub(super) fn check_disjoint(self, entities: &[Entity]) -> Result<()> {
        for (place, &entity) in entities.iter().enumerate() {
            if !self.has(entity) {
                return Err(self.failure(entity));
            }
            if entities[..place].contains(&entity) {
                return Err(Error::RepeatedEntity { entity });
            }
        }
        Ok(())
    }

    pub(super) fn is_enabled(self, entity: Entity) -> Result<bool> {
        let (_, location) = self.find(entity).ok_or_else(|| self.failure(entity))?;
        Ok(self.table.mask(location.chunk()).ok_or_else(not_enableable::<T>)?.bit(location.row()))
    }

    /// The caller has the right to write `T`.
    pub(super) fn set_enabled(self, entity: Entity, enabled: bool) -> Result<()> {
        let (_, location) = self.find_and_stamp(entity).ok_or_else(|| self.failure(entity))?;
        let mask = self.table.mask(location.chunk()).ok_or_else(not_enableable::<T>)?;
        mask.set_bit(location.row(), enabled);
        Ok(())
    }
}

impl<'a, T: ComponentData> Finder<'a, T> {
    #[inline]
    pub(super) fn component(self, entity: Entity) -> Option<&'a T> {
        let (column, location) = self.find(entity)?;
        // SAFETY: a found entity's row is live, and `new` was promised that nobody writes it.
        Some(unsafe { column.address.cast::<T>().add(location.row()).as_ref() })
    }

    /// # Safety
    /// Nobody else reads `T`, and nothing else that was lent for `entity` is still in use.
    #[inline]
    pub(super) unsafe fn component_mut(self, entity: Entity) -> Option<&'a mut T> {
        let (column, location) = self.find_and_stamp(entity)?;
        // SAFETY: a found entity's row is live, and the caller has it to itself.
        Some(unsafe { column.address.cast::<T>().add(location.row()).as_mut() })
    }
}

impl<'a, T: BufferElement> Finder<'a, T> {
    #[inline]
    pub(super) fn buffer(self, entity: Entity) -> Option<&'a [T]> {
        let (column, location) = self.find(entity)?;
        // SAFETY: a found entity's row is live, and `new` was promised that nobody writes it.
        Some(unsafe { BufferRow::at(column.address, location.row()).as_slice() })
    }

    /// # Safety
    /// Nobody else reads `T`, and nothing else that was lent for `entity` is still in use.
    #[inline]
    pub(super) unsafe fn buffer_mut(self, entity: Entity) -> Option<DynamicBuffer<'a, T>> {
        let (column, location) = self.find_and_stamp(entity)?;
        // SAFETY: a found entity's row is live, and the caller has it to itself.
        Some(unsafe { DynamicBuffer::new(BufferRow::at(column.address, location.row())) })
    }
}

impl<T: SharedComponent> Finder<'_, T> {
    pub(super) fn shared_value(self, entity: Entity) -> Option<T> {
        // SAFETY: a shared type's column leads to its value, which is never written.
        self.find(entity).map(|(column, _)| unsafe { column.address.cast().read() })
    }
}

impl<T: Component> Finder<'_, ChunkComponent<T>> {
    pub(super) fn chunk_value(self, entity: Entity) -> Option<T> {
        // SAFETY: the column leads to the chunk's `T`, and `new` was promised that nobody writes it.
        self.find(entity).map(|(column, _)| unsafe { column.address.cast().read() })
    }

    /// # Safety
    /// Nobody else reads the type.
    pub(super) unsafe fn set_chunk_value(self, entity: Entity, value: T) -> Option<()> {
        // SAFETY: the column leads to the chunk's `T`, which the caller has to itself.
        self.find_and_stamp(entity).map(|(column, _)| unsafe { column.address.cast().write(value) })
    }
}

fn not_enableable<T: AnyComponent>() -> Error {
    Error::NotEnableable { component: T::stable_name() }
}

/// Finds nothing.
impl<T> Default for Finder<'_, T> {
    fn default() -> Self {
        let (records, table, now) = Default::default();
        Self { records, table, now, _type: PhantomData }
    }
}

impl<T> Clone for Finder<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Finder<'_, T> {}
