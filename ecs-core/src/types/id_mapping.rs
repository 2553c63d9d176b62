//! Replacing the ids that values hold.

use crate::id::{Entity, EntityArchetype};

/// What the ids in values become, as they are cloned, or on their way out of a world or into one.
pub(crate) trait IdMapping {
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
