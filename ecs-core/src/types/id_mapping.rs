//! Replacing the ids that values hold.

use crate::id::{Entity, EntityArchetype};

/// What the ids in values become, as they are cloned, or on their way out of a world or into one.
pub trait IdMapping {
    /// What an entity becomes.
    fn entity(&mut self, entity: Entity) -> Entity;

    /// What an archetype becomes. By default it stays.
    fn archetype(&mut self, archetype: EntityArchetype) -> EntityArchetype {
        archetype
    }
}

impl<F: FnMut(Entity) -> Entity> IdMapping for F {
    fn entity(&mut self, entity: Entity) -> Entity {
        self(entity)
    }
}

/// Notes whether a mapping has changed any id.
pub(crate) struct Watched<'a> {
    mapping: &'a mut dyn IdMapping,
    pub(crate) has_changed: bool,
}

impl<'a> Watched<'a> {
    pub(crate) fn new(mapping: &'a mut dyn IdMapping) -> Self {
        Self { mapping, has_changed: false }
    }
}

impl IdMapping for Watched<'_> {
    fn entity(&mut self, old: Entity) -> Entity {
        let new = self.mapping.entity(old);
        self.has_changed |= new != old;
        new
    }

    fn archetype(&mut self, old: EntityArchetype) -> EntityArchetype {
        let new = self.mapping.archetype(old);
        self.has_changed |= new != old;
        new
    }
}
