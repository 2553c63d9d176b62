//! Placeholders, and the entities that they turn into.
//!
//! A placeholder is numbered by the *segment* that recorded it and its place there. Each batch of a
//! parallel job is a segment, so threads share no counter, and numbers do not depend on timing.
//!
//! ```text
//! | 1 | buffer's tag: 15 bits | segment: 24 bits | place: 24 bits |
//! ```

use std::sync::atomic::{AtomicUsize, Ordering};

use ashlar_jobs::host::RecycledVec;

use crate::error::{Error, Result};
use crate::id::Entity;

const PLACE_BITS: u32 = 24;
const NUMBER_BITS: u32 = 48;

/// The segments below this are one long one, for all that is not recorded in parallel.
pub(super) const FIRST_PARALLEL_SEGMENT: usize = 128;
pub(super) const SEGMENT_LIMIT: usize = 1 << (NUMBER_BITS - PLACE_BITS);

/// Tells one buffer's placeholders from another's (ECB-3). Tags repeat after 32,767 buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BufferTag(u16);

impl BufferTag {
    /// No buffer's. A placeholder has it while it waits in the world for its entity, so
    /// that one left there by a failure is the same on every run.
    const SET_ASIDE: Self = Self(u16::MAX);

    pub(super) fn next() -> Self {
        // Not loom's: it orders nothing, and it outlives each run of a model.
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self((NEXT.fetch_add(1, Ordering::Relaxed) % 0x7fff) as u16 | 1 << 15)
    }

    #[inline]
    pub(super) fn placeholder(self, number: u64) -> Entity {
        Entity::from_bits(u64::from(self.0) << NUMBER_BITS | number)
    }
}

/// Tells one range of segments from every other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin(BufferTag, u64);

/// Hands out the placeholders of a range of segments.
#[derive(Clone)]
pub(super) struct Placeholders {
    tag: BufferTag,
    numbers: std::ops::Range<u64>,
}

impl Placeholders {
    pub(super) fn of_segments(tag: BufferTag, first: usize, count: usize) -> Self {
        let number = |segment: usize| (segment as u64) << PLACE_BITS;
        Self { tag, numbers: number(first)..number(first + count) }
    }

    pub(super) fn origin(&self) -> Origin {
        Origin(self.tag, self.numbers.end)
    }

    #[inline]
    pub(super) fn take(&mut self) -> Entity {
        let number = self.numbers.next().expect("one batch can create at most 2^24 entities");
        self.tag.placeholder(number)
    }
}

/// What one playback has made of its buffer's placeholders so far.
pub(super) struct Resolver {
    tag: BufferTag,
    /// By segment and place. Null where the creation has not played yet.
    created: RecycledVec<RecycledVec<Entity>>,
    newest: Option<(Entity, Entity)>,
}

impl Resolver {
    /// `in_order` is the number of placeholders that were not recorded in parallel.
    pub(super) fn new(tag: BufferTag, in_order: usize) -> Self {
        let first_segment =
            (in_order > 0).then(|| RecycledVec::with_capacity(in_order.min(1 << PLACE_BITS)));
        Self { tag, created: first_segment.into_iter().collect(), newest: None }
    }

    #[inline]
    pub(super) fn define(&mut self, placeholder: Entity, entity: Entity) {
        self.newest = Some((placeholder, entity));
        let (_, segment, place) = split(placeholder);
        match self.created.get_mut(segment) {
            // Unless sort keys reorder them, a segment's creations play in sequence.
            Some(segment) if segment.len() == place => segment.push(entity),
            _ => self.define_out_of_sequence(segment, place, entity),
        }
    }

    #[inline(never)]
    fn define_out_of_sequence(&mut self, segment: usize, place: usize, entity: Entity) {
        self.created.extend((self.created.len()..=segment).map(|_| RecycledVec::new()));
        let segment = &mut self.created[segment];
        segment.extend((segment.len()..=place).map(|_| Entity::NULL));
        segment[place] = entity;
    }

    /// An entity that is no placeholder stays as it is.
    #[inline]
    pub(super) fn resolve(&self, entity: Entity) -> Result<Entity> {
        if !entity.is_placeholder() {
            return Ok(entity);
        }
        let Some(created) = self.created_for(entity, self.tag) else {
            return Err(Error::UnresolvedPlaceholder);
        };
        Ok(created)
    }

    /// Like `resolve`, but it refuses null (ECB-8).
    #[inline(always)]
    pub(super) fn resolve_target(&self, target: Entity) -> Result<Entity> {
        match self.newest {
            // Most placeholders are used straight after their creation.
            Some((placeholder, entity)) if placeholder == target => Ok(entity),
            _ if target.is_null() => Err(Error::DeadEntity { entity: target }),
            _ => self.resolve(target),
        }
    }

    /// Takes a placeholder of this buffer, whose creation may be yet to play.
    pub(super) fn set_aside(&self, placeholder: Entity) -> Result<Entity> {
        if split(placeholder).0 != self.tag {
            return Err(Error::UnresolvedPlaceholder);
        }
        Ok(Entity::from_bits(
            placeholder.to_bits() | u64::from(BufferTag::SET_ASIDE.0) << NUMBER_BITS,
        ))
    }

    /// Any other entity stays as it is.
    pub(super) fn resolve_set_aside(&self, entity: Entity) -> Entity {
        self.created_for(entity, BufferTag::SET_ASIDE).unwrap_or(entity)
    }

    #[inline]
    fn created_for(&self, placeholder: Entity, expected: BufferTag) -> Option<Entity> {
        let (tag, segment, place) = split(placeholder);
        let created = *self.created.get(segment)?.get(place)?;
        (tag == expected && !created.is_null()).then_some(created)
    }
}

#[inline]
fn split(placeholder: Entity) -> (BufferTag, usize, usize) {
    let bits = placeholder.to_bits();
    let segment = (bits >> PLACE_BITS) as usize % SEGMENT_LIMIT;
    (BufferTag((bits >> NUMBER_BITS) as u16), segment, (bits % (1 << PLACE_BITS)) as usize)
}

#[cfg(test)]
mod tests {
    use super::BufferTag;

    #[test]
    fn ecb_3_no_buffer_gets_the_tag_that_is_set_aside() {
        assert!((0..70_000).all(|_| BufferTag::next() != BufferTag::SET_ASIDE));
    }
}
