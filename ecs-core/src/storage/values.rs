//! Writing values whose Rust types are known only by their keys. Each write stamps (VER-5).

use std::ptr::NonNull;

use super::columns::copy_bytes;
use super::entities::Location;
use super::store::Store;
use super::table::Column;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{Boxed, Bytes, TypeIndex, TypeKey};

impl Store {
    /// # Safety
    /// The type is a plain component, and `value` is a valid value of it.
    #[inline(always)]
    pub(crate) unsafe fn set_plain(
        &mut self,
        entity: Entity,
        index: TypeIndex,
        value: &Bytes,
    ) -> Result<()> {
        let location = self.locate(entity)?;
        let Some(column) = self.table(index).column(location.chunk()) else {
            return Err(Error::MissingComponent {
                entity,
                component: self.types[index].name.clone(),
            });
        };
        // SAFETY: the caller's promise.
        unsafe { self.write_and_stamp(column, location, value) };
        Ok(())
    }

    /// # Safety
    /// `value` is a valid value of the column's type, which is plain, and `location` is a row of it.
    #[inline(always)]
    pub(super) unsafe fn write_and_stamp(&self, column: Column, location: Location, value: &Bytes) {
        column.set_stamp(self.now);
        // SAFETY: a plain type's rows are as long as its values.
        unsafe {
            let row = column.row(location.row(), value.len());
            copy_bytes(NonNull::from(value).cast(), row, value.len());
        }
    }

    /// Replaces a managed value, and retires the old one. Panics unless `value` is of the key's
    /// type, which is managed.
    pub(crate) fn set_managed(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        value: Boxed,
    ) -> Result<()> {
        assert_eq!((*value).type_id(), key.id);
        let (index, location) = match self.stamp_for_writing(entity, key) {
            Ok(found) => found,
            Err(error) => return self.refuse_value(value, error),
        };
        let managed = self.types[index].managed.expect("the type is managed");
        // SAFETY: the row is live, and gets a new value as soon as the old is taken.
        unsafe {
            let row = self.row(index, location);
            let old = (managed.take)(row);
            (managed.put)(row, value);
            self.retired_values.push_back(old);
        }
        Ok(())
    }

    /// # Safety
    /// The key is a buffer element's, and `element` is a valid value of it.
    pub(crate) unsafe fn append_element(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        element: &Bytes,
    ) -> Result<()> {
        let (index, location) = self.stamp_for_writing(entity, key)?;
        // SAFETY: the caller's promise; the row is live, and `&mut self` is unique.
        unsafe { self.raw_buffer(index, location).push(element) };
        Ok(())
    }

    /// # Safety
    /// The key is a buffer element's, and `elements` are valid values of it.
    pub(crate) unsafe fn set_elements(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        elements: &Bytes,
    ) -> Result<()> {
        let (index, location) = self.stamp_for_writing(entity, key)?;
        // SAFETY: the caller's promise; the row is live, and `&mut self` is unique.
        unsafe { self.raw_buffer(index, location).assign(elements) };
        Ok(())
    }

    pub(crate) fn set_enabled_bit(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        enabled: bool,
    ) -> Result<()> {
        let (index, location) = self.stamp_for_writing(entity, key)?;
        let mask = self.table(index).mask(location.chunk());
        mask.ok_or_else(|| Error::NotEnableable { component: key.name() })?
            .set_bit(location.row(), enabled);
        Ok(())
    }

    /// The type's index and the entity's row, if the entity has the type.
    #[inline]
    pub(crate) fn locate_with(
        &self,
        entity: Entity,
        key: &TypeKey,
    ) -> Result<(TypeIndex, Location)> {
        let location = self.locate(entity)?;
        let missing = || Error::MissingComponent { entity, component: key.name() };
        Ok((self.find_in(location, key).ok_or_else(missing)?, location))
    }

    #[inline]
    fn stamp_for_writing(&self, entity: Entity, key: &TypeKey) -> Result<(TypeIndex, Location)> {
        let (index, location) = self.locate_with(entity, key)?;
        self.table(index).column(location.chunk()).inspect(|column| column.set_stamp(self.now));
        Ok((index, location))
    }
}
