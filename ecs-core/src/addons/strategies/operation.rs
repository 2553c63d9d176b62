//! One drawn operation, and how it finds its entity.

use std::fmt;

use super::changes::{Change, Pair};
use crate::commands::CommandWriter;
use crate::error::Result;
use crate::id::Entity;
use crate::manager::EntityManager;

/// One step of a sequence from [`Operations`](super::Operations).
///
/// It names no entity, so it makes sense in any world, and after shrinking. Its `#3` is the fourth,
/// by id and wrapping around, of the entities that it suits: removing a type suits those that have
/// it. If none does, the operation does nothing.
#[derive(Clone)]
pub struct Operation {
    /// The number of the entity to change, or `None` to create one.
    pub(super) entity: Option<usize>,
    /// One for an entity that exists, and any number for a new one.
    pub(super) changes: Vec<Change>,
    /// The number of the entity that the changes may refer to.
    pub(super) other: usize,
}

impl Operation {
    /// Does it now.
    ///
    /// # Errors
    /// Those of the [`EntityManager`] method. On the listed types there are two: instantiating a
    /// managed component that cannot be cloned, and an archetype too large for a chunk.
    pub fn apply(&self, world: &mut EntityManager) -> Result<()> {
        let Some((target, other)) = self.resolve(world)? else { return Ok(()) };
        let entity = target.map_or_else(|| world.create_entity(()), Ok)?;
        self.changes.iter().try_for_each(|change| (change.apply)(world, Pair { entity, other }))
    }

    /// Records it, for an entity that it suits in `world` now. As with any command, playback fails
    /// if that entity has lost what the command needs by then.
    ///
    /// # Errors
    /// Inside a job, since it lists the world's entities.
    pub fn record(&self, world: &EntityManager, commands: &mut CommandWriter<'_>) -> Result<()> {
        if let Some((target, other)) = self.resolve(world)? {
            let entity = target.unwrap_or_else(|| commands.create_entity(()));
            let pair = Pair { entity, other };
            self.changes.iter().for_each(|change| (change.record)(commands, pair));
        }
        Ok(())
    }

    /// The entity to change, unless it is a new one, and the one to refer to. `None` if none suits.
    fn resolve(&self, world: &EntityManager) -> Result<Option<(Option<Entity>, Entity)>> {
        let mut entities = world.universal_query().to_entity_array(world)?;
        entities.sort_unstable();
        let other = nth_wrapping(&entities, self.other).unwrap_or(Entity::NULL);
        let Some(number) = self.entity else { return Ok(Some((None, other))) };
        entities.retain(|&entity| (self.changes[0].suits)(world, entity));
        Ok(nth_wrapping(&entities, number).map(|entity| (Some(entity), other)))
    }
}

fn nth_wrapping(entities: &[Entity], count: usize) -> Option<Entity> {
    count.checked_rem(entities.len()).map(|index| entities[index])
}

impl fmt::Debug for Operation {
    /// One line, also where proptest asks for many.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entity {
            None => write!(f, "Create({:?})", self.changes)?,
            Some(entity) => write!(f, "{:?} on #{entity}", self.changes[0])?,
        }
        let refers = self.changes.iter().any(|change| change.refers);
        if refers { write!(f, " referring to #{}", self.other) } else { Ok(()) }
    }
}
