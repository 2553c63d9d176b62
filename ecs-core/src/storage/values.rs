//! Reading and writing values whose Rust types are known only by their keys. Each write stamps (VER-5).

use std::any::Any;

use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{Boxed, ChunkId, ErasedMut, ErasedRef, ErasedSlice, Location, TypeIndex, TypeKey};

impl Store {
    /// The type's index, if the entity at `location` has it.
    #[inline]
    pub(crate) fn find_in(&self, location: Location, key: &TypeKey) -> Option<TypeIndex> {
        self.types().find(key).filter(|&index| self.has(location.chunk(), index))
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

    /// Overwrites a plain component that is no tag. `index` is that of its type.
    #[inline(always)]
    pub(crate) fn set_plain(
        &mut self,
        entity: Entity,
        index: TypeIndex,
        value: ErasedSlice,
    ) -> Result<()> {
        self.before_writing(entity, index, value, false)?;
        let was_there = self.raw.overwrite(entity, index, value);
        if was_there { Ok(()) } else { Err(self.missing(entity, value.key())) }
    }

    /// Why a dead entity, or one that lacks the type, has no value.
    #[cold]
    pub(crate) fn missing(&self, entity: Entity, key: &TypeKey) -> Error {
        self.locate_with(entity, key).expect_err("the entity is dead or lacks the type")
    }

    /// Replaces a managed value of the key's type. The old one is dropped after the change.
    pub(crate) fn set_managed(&mut self, entity: Entity, key: &TypeKey, new: Boxed) -> Result<()> {
        let (left_over, outcome) = match self.row_for_writing(entity, key) {
            Ok(mut row) => (row.replace_managed(new), Ok(())),
            Err(error) => (new.into(), Err(error)),
        };
        // Not here, since an error that is being returned would leak if a destructor panicked.
        self.raw.drop_later(left_over);
        outcome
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

    /// What the entity has of a type, with its column stamped.
    #[inline]
    pub(crate) fn row_for_writing(
        &mut self,
        entity: Entity,
        key: &TypeKey,
    ) -> Result<ErasedMut<'_>> {
        let (index, location) = self.stamp_for_writing(entity, key)?;
        if key.relation.is_some() {
            self.log_write(index, location);
        }
        Ok(self.row_mut(index, location))
    }

    #[inline]
    fn stamp_for_writing(&self, entity: Entity, key: &TypeKey) -> Result<(TypeIndex, Location)> {
        let (index, location) = self.locate_with(entity, key)?;
        self.table(index).column(location.chunk()).inspect(|column| column.set_stamp(self.now()));
        Ok((index, location))
    }

    /// Panics unless the row is live and has the type.
    #[inline]
    pub(crate) fn row(&self, index: TypeIndex, location: Location) -> ErasedRef<'_> {
        self.value(index, location).expect("the row has the type")
    }

    /// The same for writing. It does not stamp the column.
    #[inline]
    pub(crate) fn row_mut(&mut self, index: TypeIndex, location: Location) -> ErasedMut<'_> {
        self.raw.value_mut(index, location).expect("the row has the type")
    }

    /// All that have a type, by index. It reads no value, so jobs may be running.
    #[inline]
    pub(crate) fn sorted_entities_with(&self, index: TypeIndex) -> Vec<Entity> {
        let mut entities = Vec::from_iter(self.entities_with(index));
        entities.sort_unstable_by_key(|entity| entity.index);
        entities
    }

    pub(crate) fn managed(&self, index: TypeIndex, location: Location) -> &dyn Any {
        self.row(index, location).managed()
    }

    /// Appends the packed value in each of a chunk's rows, or its one shared or chunk value.
    pub(crate) fn pack_column(&self, index: TypeIndex, chunk: ChunkId, packed: &mut Vec<u8>) {
        self.column_values(index, chunk).pack(&self.types()[index], packed);
    }

    /// Appends a row's packed value, or its buffer's elements, and gives the row.
    pub(crate) fn pack_row(
        &self,
        index: TypeIndex,
        row: Location,
        out: &mut Vec<u8>,
    ) -> ErasedRef<'_> {
        let row = self.row(index, row);
        row.values().pack(row.descriptor(), out);
        row
    }
}
