//! Where new entities are listed: in a `Vec` for the caller to keep, or in recycled memory.

use std::ops::Deref;

use ashlar_jobs::host::RecycledVec;

use crate::id::Entity;

pub(crate) trait EntityList: Deref<Target = [Entity]> {
    fn reserve(&mut self, additional: usize);

    fn extend_from_slice(&mut self, entities: &[Entity]);
}

impl EntityList for Vec<Entity> {
    fn reserve(&mut self, additional: usize) {
        self.reserve(additional);
    }

    fn extend_from_slice(&mut self, entities: &[Entity]) {
        self.extend_from_slice(entities);
    }
}

impl<const INLINE: usize> EntityList for RecycledVec<Entity, INLINE> {
    #[inline]
    fn reserve(&mut self, additional: usize) {
        self.reserve(additional);
    }

    #[inline]
    fn extend_from_slice(&mut self, entities: &[Entity]) {
        self.extend_from_slice(entities);
    }
}
