//! Giving one entity a shared value (SHR-2, SHR-3).
//!
//! Most entities get a value that some chunk has, and go where the last one with that value went. So
//! that chunk is tried first. This takes no reference count, which would wait for every earlier store.

use std::{iter, slice};

use super::room::ValueAddresses;
use super::store::Store;
use crate::eq_hash::EqHasher;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{
    AnyComponent, ArchetypeId, ChunkId, Detached, Gained, Location, RowRange, SharedComponent,
    SharedValue, TypeIndex, TypeKey,
};

/// What happens if the entity lacks the shared type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Missing {
    IsAdded,
    IsRefused,
}

/// A shared value that is being given, as far as hints need to know it.
#[derive(Clone, Copy)]
pub(super) struct Hashed {
    index: TypeIndex,
    hash: u64,
}

impl Hashed {
    #[inline(always)]
    pub(super) fn new<T: AnyComponent>(index: TypeIndex, value: &T) -> Self {
        Self { index, hash: EqHasher::run(|hasher| value.hash_shared(hasher)) }
    }
}

impl Store {
    /// True if the entity has gained the type.
    #[inline]
    pub(crate) fn share<T: SharedComponent>(
        &mut self,
        entity: Entity,
        value: T,
        missing: Missing,
    ) -> Result<bool> {
        let hashed = Hashed::new(self.raw.register(TypeKey::of::<T>())?, &value);
        if let Some(example) = self.last_chunk_with(hashed, &value)
            && let Some(was_added) = self.share_as_in(example, entity, hashed, missing)
        {
            if const { TypeKey::of::<T>().is_managed } {
                self.raw.drop_later(Detached::new(value));
            }
            return Ok(was_added);
        }
        let value = self.shared_value_of(value)?;
        let was_added = self.share_interned(entity, value, missing)?;
        self.note_last_chunk(hashed, self.locate(entity)?.chunk());
        Ok(was_added)
    }

    /// The same for a value that has been looked up.
    pub(crate) fn share_interned(
        &mut self,
        entity: Entity,
        value: SharedValue,
        missing: Missing,
    ) -> Result<bool> {
        let from = match missing {
            Missing::IsAdded => self.locate(entity)?,
            Missing::IsRefused => self.locate_with(entity, self.types()[value.index].key)?.1,
        };
        if self.has_shared_value(from.chunk(), &value) {
            return Ok(false);
        }
        let to = self.archetype_with(from.chunk(), value.index)?;
        let chunk = self.chunk_with_room_for(to, slice::from_ref(&value), Some(from.chunk()));
        Ok(self.join_chunk(from, chunk))
    }

    /// The same for the value that the chunk `example` has. `None` if it needs a new chunk, or fails.
    #[inline]
    fn share_as_in(
        &mut self,
        example: ChunkId,
        entity: Entity,
        hashed: Hashed,
        missing: Missing,
    ) -> Option<bool> {
        let from = self.location_of(entity)?;
        match self.shared_address(from.chunk(), hashed.index) {
            None if missing == Missing::IsRefused => return None,
            present if present == self.shared_address(example, hashed.index) => return Some(false),
            _ => {}
        }
        let to = self.archetype_with(from.chunk(), hashed.index).ok()?;
        let chunk = self.chunk_like(example, hashed, to, Some(from.chunk()))?;
        Some(self.join_chunk(from, chunk))
    }

    /// A chunk whose value equals this one, if the hint leads to one. It runs the user's `==`.
    #[inline(always)]
    pub(super) fn last_chunk_with<T: AnyComponent>(
        &self,
        hashed: Hashed,
        value: &T,
    ) -> Option<ChunkId> {
        let chunk = *self.shared_values_met(hashed.index)?.last_chunks.get(&hashed.hash)?;
        self.shared_value_equals(hashed.index, chunk, value).then_some(chunk)
    }

    pub(super) fn note_last_chunk(&mut self, hashed: Hashed, chunk: ChunkId) {
        let (values, descriptor) = self.shared_values_of(hashed.index);
        values.note_last_chunk(descriptor, hashed.hash, chunk);
    }

    /// The archetype's first chunk with room that has the value which `example` has of the hashed
    /// type, and those of `like` for any other shared types.
    #[inline(always)]
    pub(super) fn chunk_like(
        &mut self,
        example: ChunkId,
        hashed: Hashed,
        archetype: ArchetypeId,
        like: Option<ChunkId>,
    ) -> Option<ChunkId> {
        let is_right = self.chunk(example).archetype == archetype
            && self.shared_types(archetype).len() == 1
            && self.position_with_room(example) == Some(0);
        if is_right {
            Some(example)
        } else {
            self.search_chunk_like(example, hashed, archetype, like)
        }
    }

    #[inline(never)]
    fn search_chunk_like(
        &mut self,
        example: ChunkId,
        hashed: Hashed,
        archetype: ArchetypeId,
        like: Option<ChunkId>,
    ) -> Option<ChunkId> {
        let address = |&index: &TypeIndex| {
            self.shared_address(if index == hashed.index { example } else { like? }, index)
        };
        let values: Option<ValueAddresses> =
            self.shared_types(archetype).iter().map(address).collect();
        let chunk = *self.archetype(archetype).with_room.list(&values?).first()?;
        self.note_last_chunk(hashed, chunk);
        Some(chunk)
    }

    /// The chunk's archetype, with the type added if it lacks that.
    #[inline(always)]
    fn archetype_with(&mut self, chunk: ChunkId, index: TypeIndex) -> Result<ArchetypeId> {
        let archetype = self.chunk(chunk).archetype;
        if self.has(chunk, index) { Ok(archetype) } else { self.follow_edge(archetype, index) }
    }

    /// The chunk is of the archetype that `archetype_with` has just given. True if that is another.
    #[inline(always)]
    fn join_chunk(&mut self, from: Location, chunk: ChunkId) -> bool {
        let gains_type = self.chunk(chunk).archetype != self.chunk(from.chunk()).archetype;
        match gains_type {
            true => self.cross_last_edge(from, chunk, &mut Gained::Blank),
            false => _ = self.move_last_rows(RowRange::one(from), chunk, &[], &mut iter::empty()),
        }
        gains_type
    }
}
