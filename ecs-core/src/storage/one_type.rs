//! Adding one type to one entity, or removing it. These are the commonest changes, so they skip
//! the lists of a [`Change`](super::Change).

use std::any::Any;
use std::slice;

use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{
    ArchetypeId, Boxed, ChunkId, ErasedSlice, Gained, Location, RowRange, Shape, SharedValue,
    TypeIndex, TypeKey,
};

impl Store {
    /// Adds a type with a zeroed value. False if the entity had it (CMP-3).
    #[inline]
    pub(crate) fn add_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let index = self.changeable_type(key)?;
        self.types().check_zeroable([index])?;
        self.ensure_type(entity, index, Gained::Blank)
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
        let was_added = self.ensure_type(entity, index, Gained::Plain(&value))?;
        if !was_added && value.key().shape != Shape::Tag {
            self.raw.overwrite(entity, index, value);
        }
        Ok(was_added)
    }

    /// Adds a managed component, or replaces it and gives false. The key is that of `T`.
    #[inline]
    pub(crate) fn add_unboxed<T: Any + Send + Sync>(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        value: T,
    ) -> Result<bool> {
        let mut value = Some(value);
        let index = self.locate(entity).and_then(|_| self.changeable_type(key));
        let outcome =
            index.and_then(|index| self.ensure_type(entity, index, Gained::Managed(&mut value)));
        match value {
            Some(value) => self.replace_or_refuse(entity, key, Box::new(value), outcome),
            None => outcome,
        }
    }

    /// The same for a value in a box.
    pub(crate) fn add_managed(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        value: Boxed,
    ) -> Result<bool> {
        let mut value = Some(value).into_iter();
        let index = self.locate(entity).and_then(|_| self.changeable_type(key));
        let outcome = index.and_then(|index| {
            let from = self.locate(entity)?;
            let is_missing = !self.has(from.chunk(), index);
            if is_missing {
                let archetype = self.follow_edge(self.chunk(from.chunk()).archetype, index)?;
                self.send_one(from, archetype, &mut value);
            }
            Ok(is_missing)
        });
        match value.next() {
            Some(value) => self.replace_or_refuse(entity, key, value, outcome),
            None => outcome,
        }
    }

    /// For a managed value that no new row has taken.
    fn replace_or_refuse(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        value: Boxed,
        outcome: Result<bool>,
    ) -> Result<bool> {
        match outcome {
            Ok(_) => self.set_managed(entity, key, value)?,
            Err(_) => self.raw.drop_later(value),
        }
        outcome
    }

    /// Adds a shared component, or sets it and gives false (SHR-2, SHR-3).
    pub(crate) fn add_shared(&mut self, entity: Entity, value: SharedValue) -> Result<bool> {
        let from = self.locate(entity)?;
        let (archetype, given) = (self.chunk(from.chunk()).archetype, slice::from_ref(&value));
        let is_missing = !self.has(from.chunk(), value.index);
        if is_missing {
            let to = self.follow_edge(archetype, value.index)?;
            let chunk = self.chunk_with_room_for(to, given, Some(from.chunk()));
            self.cross_last_edge(from, [archetype, to], chunk, Gained::Blank);
        } else if !self.has_shared_value(from.chunk(), &value) {
            let chunk = self.chunk_with_room_for(archetype, given, Some(from.chunk()));
            self.move_last_rows(RowRange::one(from), chunk, &[], &mut std::iter::empty());
        }
        Ok(is_missing)
    }

    /// The same for an entity that must have the type.
    pub(crate) fn set_shared(&mut self, entity: Entity, value: SharedValue) -> Result<()> {
        self.locate_with(entity, self.types()[value.index].key)?;
        self.add_shared(entity, value).map(drop)
    }

    /// Gives an entity a component, a buffer or a shared value, in place of any that it has.
    pub(crate) fn put(&mut self, entity: Entity, value: ErasedSlice) -> Result<()> {
        match value.key().shape {
            Shape::Shared => {
                let value = self.shared_value(value)?;
                self.add_shared(entity, value).map(drop)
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
    #[inline(always)]
    pub(crate) fn remove_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let index = self.changeable_type(key)?;
        self.remove_indexed(entity, index)
    }

    #[inline(never)]
    fn remove_indexed(&mut self, entity: Entity, index: TypeIndex) -> Result<bool> {
        let Some(from) = self.location_of(entity) else {
            return if entity.is_placeholder() { Err(Error::Placeholder) } else { Ok(false) };
        };
        self.toggle_type(from, index, None)
    }

    /// Whether the type was added. If not, nothing is taken from `gained`.
    #[inline(never)]
    fn ensure_type(&mut self, entity: Entity, index: TypeIndex, gained: Gained) -> Result<bool> {
        self.toggle_type(self.locate(entity)?, index, Some(gained))
    }

    /// Adds the type or, without a value to gain, removes it. False if there was nothing to do.
    #[inline(always)]
    fn toggle_type(
        &mut self,
        from: Location,
        index: TypeIndex,
        gained: Option<Gained>,
    ) -> Result<bool> {
        let (archetype, adds) = (self.chunk(from.chunk()).archetype, gained.is_some());
        let to = match &self.archetype(archetype).last_edge {
            Some(edge) if edge.toggled() == index && edge.adds() == adds => edge.to(),
            _ if self.has(from.chunk(), index) == adds => return Ok(false),
            _ => self.follow_edge(archetype, index)?,
        };
        if !adds && self.archetype(to).is_spent() {
            self.end_rows(RowRange::one(from));
        } else {
            let chunk = self.chunk_with_room_in(to, Some(from.chunk()));
            self.cross_last_edge(from, [archetype, to], chunk, gained.unwrap_or(Gained::Blank));
        }
        Ok(true)
    }

    /// Moves an entity between these archetypes, along the first one's last edge.
    #[inline(always)]
    fn cross_last_edge(
        &mut self,
        from: Location,
        [archetype, to]: [ArchetypeId; 2],
        chunk: ChunkId,
        gained: Gained,
    ) {
        let moved = self.logged_in_store(
            RowRange::one(from),
            Some(to),
            #[inline(always)]
            |store| {
                let edge = store.archetypes[archetype.as_usize()].last_edge.as_ref();
                store.raw.move_along(edge.expect("it was just followed"), from, chunk, gained)
            },
        );
        self.note_arrivals(moved.to, 1);
        self.note_departures(moved.from, 1);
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
