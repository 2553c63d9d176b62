//! Adding one type to one entity, or removing it. These are the commonest changes, so they skip
//! the lists of a [`Change`](super::Change).

use super::archetype::{Archetype, ArchetypeId, Member};
use super::entities::{Location, locate};
use super::selection::Run;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{Boxed, Bytes, Shape, TypeIndex, TypeKey};

impl Store {
    /// Adds a type with a zeroed value. False if the entity had it (CMP-3).
    #[inline]
    pub(crate) fn add_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let index = self.changeable_type(key)?;
        self.types.check_zeroable([index])?;
        // SAFETY: the type is not managed.
        Ok(unsafe { self.ensure_type(entity, index)? }.0)
    }

    /// Adds a component, or overwrites it and gives false.
    ///
    /// # Safety
    /// The type is a plain component, and `value` is a valid value of it.
    #[inline(always)]
    pub(crate) unsafe fn add_plain(
        &mut self,
        entity: Entity,
        index: TypeIndex,
        value: &Bytes,
    ) -> Result<bool> {
        if index == TypeIndex::CLEANUP_ENTITY {
            return Err(Error::ResidueTag);
        }
        // SAFETY: the caller's promise, and the entity has the type at its new location.
        unsafe {
            let (was_added, location) = self.ensure_type(entity, index)?;
            if !value.is_empty() {
                self.write_and_stamp(self.own_column(index, location.chunk()), location, value);
            }
            Ok(was_added)
        }
    }

    /// Adds or replaces a managed value. Panics unless `value` is of the key's type, which is managed.
    pub(crate) fn add_managed(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        value: Boxed,
    ) -> Result<bool> {
        assert_eq!((*value).type_id(), key.id);
        let index = match self.locate(entity).and_then(|_| self.changeable_type(key)) {
            Ok(index) => index,
            Err(error) => return self.refuse_value(value, error),
        };
        let managed = self.types[index].managed.expect("the type is managed");
        // SAFETY: a row that was added gets its value at once.
        unsafe {
            match self.ensure_type(entity, index) {
                Ok((true, location)) => (managed.put)(self.row(index, location), value),
                Ok((false, _)) => return self.set_managed(entity, key, value).map(|()| false),
                Err(error) => return self.refuse_value(value, error),
            }
        }
        Ok(true)
    }

    /// False if the entity lacks the type, or does not exist (CMP-4).
    #[inline]
    pub(crate) fn remove_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let index = self.changeable_type(key)?;
        let Some(location) = locate(self.records(), entity) else {
            return if entity.is_placeholder() { Err(Error::Placeholder) } else { Ok(false) };
        };
        if self.table(index).column(location.chunk()).is_none() {
            return Ok(false);
        }
        let archetype =
            self.neighbour(self.chunks[location.chunk().as_usize()].archetype, index)?;
        // SAFETY: the row is live and bound for another archetype, with no new type.
        unsafe { self.send_one(location, archetype) };
        Ok(true)
    }

    /// Whether the type was added, and where the entity now is.
    ///
    /// # Safety
    /// If the type is managed and was added, the caller writes its value at once.
    #[inline]
    unsafe fn ensure_type(&mut self, entity: Entity, index: TypeIndex) -> Result<(bool, Location)> {
        let from = self.locate(entity)?;
        if self.table(index).column(from.chunk()).is_some() {
            return Ok((false, from));
        }
        let archetype = self.neighbour(self.chunks[from.chunk().as_usize()].archetype, index)?;
        let chunk = self.chunk_with_room_in(archetype, Some(from.chunk()));
        // SAFETY: the row is live and bound for another archetype, and the caller's promise.
        Ok((true, unsafe { self.move_one(from, chunk) }))
    }

    /// Moves an entity with its shared values, or ends it if it is a spent residue.
    ///
    /// # Safety
    /// The row is live. `archetype` is not its own, and has no managed type that it lacks.
    #[inline]
    pub(super) unsafe fn send_one(&mut self, from: Location, archetype: ArchetypeId) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.archetypes[archetype.as_usize()].is_spent() {
                return self.delete_run(Run::of_one(from));
            }
            let chunk = self.chunk_with_room_in(archetype, Some(from.chunk()));
            self.move_one(from, chunk);
        }
    }

    /// Any type but the residue's tag.
    #[inline(always)]
    pub(super) fn changeable_type(&mut self, key: &TypeKey) -> Result<TypeIndex> {
        match self.types.register(key)? {
            TypeIndex::CLEANUP_ENTITY => Err(Error::ResidueTag),
            index => Ok(index),
        }
    }

    /// Where an entity that is created in `archetype`, and then given the type, may as well be
    /// created. `None` unless adding the type would succeed, and a stay in `archetype` would leave
    /// no trace (H14): it would have a chunk of its own, which is freed again.
    #[inline]
    pub(crate) fn shortcut(
        &mut self,
        archetype: ArchetypeId,
        index: TypeIndex,
    ) -> Option<ArchetypeId> {
        let is_shared = !self.archetypes[archetype.as_usize()].shared_types.is_empty();
        if is_shared || self.has_chunk_with_room(archetype) || index == TypeIndex::CLEANUP_ENTITY {
            return None;
        }
        self.check_room(archetype, 1).ok()?;
        let is_in_rows =
            matches!(self.types[index].shape, Shape::Tag | Shape::Value | Shape::Buffer { .. });
        if !is_in_rows || self.archetypes[archetype.as_usize()].has(index) {
            return None;
        }
        self.give_place(archetype);
        let next = self.neighbour(archetype, index).ok()?;
        // A move keeps a version that counts as newer (VER-8), where a creation would stamp it.
        let Archetype { with_room, members, .. } = &self.archetypes[next.as_usize()];
        let is_ahead = |chunk| {
            let version = |member: &Member| self.column(member.index, chunk).stamp().change_version;
            members.iter().any(|member| version(member).is_newer_than(self.now.change_version))
        };
        if with_room.first_unshared().is_some_and(is_ahead) {
            return None;
        }
        // The entity would have entered and left (CHK-14).
        let passed = &mut self.archetypes[archetype.as_usize()];
        passed.order_changes = passed.order_changes.wrapping_add(2);
        Some(next)
    }
}
