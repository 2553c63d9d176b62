//! Adding one type to one entity, or removing it. These are the commonest changes, so they skip
//! the lists of a [`Change`](super::Change).

use super::change::Change;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{ArchetypeId, Boxed, ErasedSlice, ManagedValues, Shape, TypeIndex, TypeKey};

impl Store {
    /// Adds a type with a zeroed value. False if the entity had it (CMP-3).
    #[inline]
    pub(crate) fn add_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let index = self.changeable_type(key)?;
        self.types().check_zeroable([index])?;
        self.ensure_type(entity, index, &[], &mut std::iter::empty())
    }

    /// Adds a plain component, or overwrites it and gives false. `index` is that of its type.
    #[inline(always)]
    pub(crate) fn add_plain(
        &mut self,
        entity: Entity,
        index: TypeIndex,
        value: ErasedSlice,
    ) -> Result<bool> {
        if index == TypeIndex::CLEANUP_ENTITY {
            return Err(Error::ResidueTag);
        }
        self.before_writing(entity, index, value, true)?;
        let was_added = self.ensure_type(entity, index, &[value], &mut std::iter::empty())?;
        if !was_added && value.key().shape != Shape::Tag {
            self.raw.overwrite(entity, index, value);
        }
        Ok(was_added)
    }

    /// Adds a managed value of the key's type, or replaces it and gives false.
    pub(crate) fn add_managed(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        value: Boxed,
    ) -> Result<bool> {
        let mut value = Some(value).into_iter();
        let index = self.locate(entity).and_then(|_| self.changeable_type(key));
        let outcome = index.and_then(|index| self.ensure_type(entity, index, &[], &mut value));
        match value.next() {
            Some(value) if outcome.is_ok() => self.set_managed(entity, key, value)?,
            Some(refused) => self.raw.drop_later(refused),
            None => {}
        }
        outcome
    }

    /// Gives an entity a component, a buffer or a shared value, in place of any that it has.
    pub(crate) fn put(&mut self, entity: Entity, value: ErasedSlice) -> Result<()> {
        match value.key().shape {
            Shape::Shared => {
                let change = Change::add_shared(self.shared_value(value)?);
                self.change_entity(entity, &change).map(drop)
            }
            Shape::Tag | Shape::Value => {
                let index = self.register(value.key())?;
                self.add_plain(entity, index, value).map(drop)
            }
            _ => {
                self.add_type(entity, value.key())?;
                self.row_for_writing(entity, value.key()).map(|mut row| row.write(value))
            }
        }
    }

    /// False if the entity lacks the type, or does not exist (CMP-4).
    #[inline]
    pub(crate) fn remove_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let index = self.changeable_type(key)?;
        let Some(location) = self.location_of(entity) else {
            return if entity.is_placeholder() { Err(Error::Placeholder) } else { Ok(false) };
        };
        if !self.has(location.chunk(), index) {
            return Ok(false);
        }
        let archetype = self.follow_edge(self.chunk(location.chunk()).archetype, index)?;
        self.send_one(location, archetype, &[], &mut std::iter::empty());
        Ok(true)
    }

    /// Whether the type was added. If so, its value is taken from `given` or `managed`, or is zero.
    #[inline]
    fn ensure_type(
        &mut self,
        entity: Entity,
        index: TypeIndex,
        given: &[ErasedSlice],
        managed: ManagedValues,
    ) -> Result<bool> {
        let location = self.locate(entity)?;
        if self.has(location.chunk(), index) {
            return Ok(false);
        }
        let archetype = self.follow_edge(self.chunk(location.chunk()).archetype, index)?;
        self.send_one(location, archetype, given, managed);
        Ok(true)
    }

    /// Lets playback skip a step. An entity that would be created in `archetype` and then gain the
    /// type can be created at once in the archetype that this gives. `None` unless adding the type
    /// would succeed, and the first archetype would only get a chunk that is freed again (H14).
    #[inline]
    pub(crate) fn shortcut(
        &mut self,
        archetype: ArchetypeId,
        index: TypeIndex,
    ) -> Option<ArchetypeId> {
        let is_shared = !self.shared_types(archetype).is_empty();
        if is_shared || self.has_chunk_with_room(archetype) || index == TypeIndex::CLEANUP_ENTITY {
            return None;
        }
        // An observer would see the type before it has its value. A relation is watched from the moment
        // that an archetype has it.
        let is_relation = self.types()[index].key.relation.is_some();
        if self.archetype(archetype).is_watched || self.log.watches(index) || is_relation {
            return None;
        }
        self.check_room(archetype, 1).ok()?;
        let is_in_rows =
            matches!(self.types()[index].shape, Shape::Tag | Shape::Value | Shape::Buffer { .. });
        if !is_in_rows || self.archetype(archetype).has(index) {
            return None;
        }
        self.types().check_zeroable([index]).ok()?;
        self.mark_used(archetype);
        let next = self.follow_edge(archetype, index).ok()?;
        // A move keeps a version that counts as newer (VER-8), where a creation would stamp it.
        let is_ahead = |chunk| {
            let mut columns =
                self.archetype(next).types().filter_map(|index| self.table(index).column(chunk));
            columns.any(|column| {
                column.stamp().change_version.is_newer_than(self.now().change_version)
            })
        };
        if self.archetype(next).with_room.first_unshared().is_some_and(is_ahead) {
            return None;
        }
        // The entity would have entered and left (CHK-14).
        self.archetypes[archetype.as_usize()].count_order_changes(2);
        Some(next)
    }
}
