//! Adding one type to one entity, or removing it. These are the commonest changes, so they skip
//! the lists of a [`Change`](super::Change).

use std::any::Any;

use super::one_shared::Missing;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{
    ArchetypeId, Boxed, ChunkId, ErasedSlice, Gained, Location, RowRange, Shape, TypeIndex, TypeKey,
};

impl Store {
    /// Adds a type with a zeroed value. False if the entity had it (CMP-3).
    #[inline]
    pub(crate) fn add_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let index = self.changeable_type(key)?;
        self.types().check_zeroable([index])?;
        self.ensure_type(entity, key, &mut Gained::Blank)
    }

    /// Adds a plain component, or overwrites it and gives false.
    #[inline(always)]
    pub(crate) fn add_plain(&mut self, entity: Entity, value: ErasedSlice) -> Result<bool> {
        if self.add_as_last_time(entity, value.key(), &mut Gained::Plain(value)) {
            return Ok(true);
        }
        self.add_or_overwrite(entity, value)
    }

    #[inline(never)]
    fn add_or_overwrite(&mut self, entity: Entity, value: ErasedSlice) -> Result<bool> {
        let index = self.changeable_type(value.key())?;
        self.before_writing(entity, index, value, true)?;
        let was_added =
            self.toggle_type(self.locate(entity)?, index, Some(&mut Gained::Plain(value)))?;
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
        let outcome = self.ensure_type(entity, key, &mut Gained::Managed(&mut value));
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

    /// Gives an entity a component, a buffer or a shared value, in place of any that it has.
    pub(crate) fn put(&mut self, entity: Entity, value: ErasedSlice) -> Result<()> {
        match value.key().shape {
            Shape::Shared => {
                let value = self.shared_value(value)?;
                self.share_interned(entity, value, Missing::IsAdded).map(drop)
            }
            Shape::Tag | Shape::Value => self.add_plain(entity, value).map(drop),
            _ => {
                self.add_type(entity, value.key())?;
                self.row_for_writing(entity, value.key()).map(|mut row| row.write(value))
            }
        }
    }

    /// False if the entity lacks the type, or does not exist (CMP-4).
    #[inline(always)]
    pub(crate) fn remove_type(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        if self.remove_as_last_time(entity, key) { Ok(true) } else { self.remove_any(entity, key) }
    }

    #[inline(never)]
    fn remove_any(&mut self, entity: Entity, key: &TypeKey) -> Result<bool> {
        let index = self.changeable_type(key)?;
        let Some(from) = self.location_of(entity) else {
            return if entity.is_placeholder() { Err(Error::Placeholder) } else { Ok(false) };
        };
        self.toggle_type(from, index, None)
    }

    /// Whether the type was added. If not, nothing is taken from `gained`.
    #[inline]
    fn ensure_type(&mut self, entity: Entity, key: &TypeKey, gained: &mut Gained) -> Result<bool> {
        if self.add_as_last_time(entity, key, gained) {
            return Ok(true);
        }
        let (from, index) = (self.locate(entity)?, self.changeable_type(key)?);
        self.toggle_type(from, index, Some(gained))
    }

    #[inline(never)]
    fn add_as_last_time(&mut self, entity: Entity, key: &TypeKey, gained: &mut Gained) -> bool {
        self.repeat_last_edge(entity, key, true, gained).is_some()
    }

    #[inline(never)]
    fn remove_as_last_time(&mut self, entity: Entity, key: &TypeKey) -> bool {
        self.repeat_last_edge(entity, key, false, &mut Gained::Blank).is_some()
    }

    /// Changes come in series, so most follow the same edge as the last one from their archetype. This
    /// makes such a change, unless it is logged or has to find a shared value. That cannot fail.
    #[inline(always)]
    fn repeat_last_edge(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        adds: bool,
        gained: &mut Gained,
    ) -> Option<()> {
        let moved = loop {
            let from = self.location_of(entity)?;
            let source = &self.archetypes[self.raw.chunk(from.chunk()).archetype.as_usize()];
            let edge =
                source.last_edge.as_ref().filter(|own| own.adds() == adds && own.key().is(key))?;
            let target = &self.archetypes[edge.to().as_usize()];
            if source.is_watched || target.is_watched {
                return None;
            }
            match target.with_room.first_unshared() {
                Some(chunk) => break self.raw.move_along(edge, from, chunk, gained),
                None if target.has_shared || target.is_spent() => return None,
                None => _ = self.add_chunk_with(edge.to(), &[]),
            }
        };
        self.note_arrivals(moved.to, 1);
        self.note_departures(moved.from, 1);
        Some(())
    }

    /// Adds the type or, without a value to gain, removes it. False if there was nothing to do.
    fn toggle_type(
        &mut self,
        from: Location,
        index: TypeIndex,
        gained: Option<&mut Gained>,
    ) -> Result<bool> {
        if self.has(from.chunk(), index) == gained.is_some() {
            return Ok(false);
        }
        let to = self.follow_edge(self.chunk(from.chunk()).archetype, index)?;
        if self.archetype(to).is_spent() {
            self.end_rows(RowRange::one(from));
        } else {
            let chunk = self.chunk_with_room_in(to, Some(from.chunk()));
            match gained {
                Some(gained) => self.cross_last_edge(from, chunk, gained),
                None => self.cross_last_edge(from, chunk, &mut Gained::Blank),
            }
        }
        Ok(true)
    }

    /// Moves an entity to a chunk that its archetype's last edge leads to.
    #[inline(never)]
    pub(super) fn cross_last_edge(&mut self, from: Location, chunk: ChunkId, gained: &mut Gained) {
        let (source, target) = (self.chunk(from.chunk()).archetype, self.chunk(chunk).archetype);
        let moved = self.logged_in_store(
            RowRange::one(from),
            Some(target),
            #[inline(always)]
            |store| {
                let edge = store.archetypes[source.as_usize()].last_edge.as_ref();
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
