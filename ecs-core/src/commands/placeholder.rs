//! Placeholders, and the entities that they turn into.
//!
//! A placeholder is numbered by the batch that recorded it and its index in that batch, so threads
//! share no counter, and numbers do not depend on timing. Batches are counted through all the
//! parallel jobs of a buffer.
//!
//! ```text
//! | 1 | buffer's tag: 15 bits | batch: 24 bits | index: 24 bits |
//! ```

use std::sync::atomic::{AtomicUsize, Ordering};

use ashlar_jobs::host::RecycledVec;

use crate::error::{Error, Result};
use crate::id::Entity;

const INDEX_BITS: u32 = 24;
const NUMBER_BITS: u32 = 48;

/// The numbers of the batches below this go to all that is not recorded in parallel.
pub(super) const FIRST_PARALLEL_BATCH: usize = 128;
pub(super) const BATCH_LIMIT: usize = 1 << (NUMBER_BITS - INDEX_BITS);

/// Tells one buffer's placeholders from another's (ECB-3). Tags repeat after 32,767 buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BufferTag(u16);

impl BufferTag {
    /// No buffer has this tag. A placeholder gets it while it waits in the world for its entity
    /// (ECB-5), so that one which a failure leaves there is the same on every run.
    const PENDING: Self = Self(u16::MAX);

    pub(super) fn next() -> Self {
        // A std atomic even under loom: it orders nothing, and outlives each run of a model.
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self((NEXT.fetch_add(1, Ordering::Relaxed) % 0x7fff) as u16 | 1 << 15)
    }

    #[inline]
    fn placeholder(self, number: u64) -> Entity {
        Entity::from_bits(u64::from(self.0) << NUMBER_BITS | number)
    }
}

/// Identifies the buffer and the batch that something was recorded in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin(BufferTag, u64);

/// Hands out the placeholders of a range of batches.
#[derive(Clone)]
pub(crate) struct Placeholders {
    tag: BufferTag,
    numbers: std::ops::Range<u64>,
}

impl Placeholders {
    pub(super) fn of_batches(tag: BufferTag, first: usize, count: usize) -> Self {
        let number = |batch: usize| (batch as u64) << INDEX_BITS;
        Self { tag, numbers: number(first)..number(first + count) }
    }

    pub(super) fn origin(&self) -> Origin {
        Origin(self.tag, self.numbers.end)
    }

    #[inline]
    pub(crate) fn take(&mut self) -> Entity {
        let number = self.numbers.next().expect("one batch can create at most 2^24 entities");
        self.tag.placeholder(number)
    }
}

/// The entities that one playback has created so far, by their placeholders.
pub(super) struct Resolver {
    tag: BufferTag,
    /// By batch and index. Null where the creation has not played yet, and the placeholder itself
    /// where it missed (G12).
    created: RecycledVec<RecycledVec<Entity>>,
    newest: Option<(Entity, Entity)>,
}

impl Resolver {
    /// `serial` is the number of placeholders that were not recorded in parallel.
    pub(super) fn new(tag: BufferTag, serial: usize) -> Self {
        let first_batch =
            (serial > 0).then(|| RecycledVec::with_capacity(serial.min(1 << INDEX_BITS)));
        Self { tag, created: first_batch.into_iter().collect(), newest: None }
    }

    #[inline]
    pub(super) fn define(&mut self, placeholder: Entity, entity: Entity) {
        self.newest = Some((placeholder, entity));
        let (_, batch, index) = split(placeholder);
        match self.created.get_mut(batch) {
            // Unless sort keys reorder them, a batch's creations play in sequence.
            Some(batch) if batch.len() == index => batch.push(entity),
            _ => self.define_out_of_sequence(batch, index, entity),
        }
    }

    /// The same for the placeholders that were handed out one after another, from `first` on.
    #[inline]
    pub(super) fn define_run(&mut self, first: Entity, entities: &[Entity]) {
        let nth = |step: usize| Entity::from_bits(first.to_bits() + step as u64);
        let (_, batch, index) = split(first);
        match self.created.get_mut(batch) {
            Some(batch) if batch.len() == index && index + entities.len() <= 1 << INDEX_BITS => {
                batch.extend_from_slice(entities);
                self.newest = entities.last().map(|&last| (nth(entities.len() - 1), last));
            }
            _ => entities.iter().enumerate().for_each(|(step, &own)| self.define(nth(step), own)),
        }
    }

    #[inline(never)]
    fn define_out_of_sequence(&mut self, batch: usize, index: usize, entity: Entity) {
        self.created.extend((self.created.len()..=batch).map(|_| RecycledVec::new()));
        let batch = &mut self.created[batch];
        batch.extend((batch.len()..=index).map(|_| Entity::NULL));
        batch[index] = entity;
    }

    /// The placeholder that the creation at `position` would have got, if it was not recorded in parallel.
    pub(super) fn serial_placeholder(&self, position: usize) -> Entity {
        self.tag.placeholder(position as u64)
    }

    /// The placeholder's creation was passed over, so it resolves to null.
    pub(super) fn define_as_missed(&mut self, placeholder: Entity) {
        self.define(placeholder, placeholder);
        self.newest = None;
    }

    pub(super) fn has_missed(&self, entity: Entity) -> bool {
        entity.is_placeholder() && self.created_for(entity, self.tag) == Some(Entity::NULL)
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

    /// Marks a placeholder of this buffer, whose creation has not played yet, as pending.
    pub(super) fn to_pending(&self, placeholder: Entity) -> Result<Entity> {
        if split(placeholder).0 != self.tag {
            return Err(Error::UnresolvedPlaceholder);
        }
        // The pending tag has every bit set, so it covers the buffer's own.
        Ok(BufferTag::PENDING.placeholder(placeholder.to_bits()))
    }

    /// The entity of a pending placeholder, if it has been created. Any other stays as it is.
    pub(super) fn resolve_pending(&self, entity: Entity) -> Entity {
        self.created_for(entity, BufferTag::PENDING).unwrap_or(entity)
    }

    #[inline]
    fn created_for(&self, placeholder: Entity, expected: BufferTag) -> Option<Entity> {
        let (tag, batch, index) = split(placeholder);
        let created = *self.created.get(batch)?.get(index)?;
        let entity = if created.is_placeholder() { Entity::NULL } else { created };
        (tag == expected && !created.is_null()).then_some(entity)
    }
}

#[inline]
fn split(placeholder: Entity) -> (BufferTag, usize, usize) {
    let bits = placeholder.to_bits();
    let batch = (bits >> INDEX_BITS) as usize % BATCH_LIMIT;
    (BufferTag((bits >> NUMBER_BITS) as u16), batch, (bits % (1 << INDEX_BITS)) as usize)
}

#[cfg(test)]
mod tests {
    use super::BufferTag;

    #[test]
    fn ecb_3_no_buffer_gets_the_tag_of_pending_placeholders() {
        assert!((0..70_000).all(|_| BufferTag::next() != BufferTag::PENDING));
    }
}
