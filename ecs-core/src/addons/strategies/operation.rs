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
/// it. If none does, or its link would close a cycle in a hierarchy, it does nothing.
#[derive(Clone)]
pub struct Operation {
    pub(super) subject: Subject,
    /// Any number for a new entity, and otherwise one.
    pub(super) changes: Vec<Change>,
    /// The number of the entity that the changes may refer to.
    pub(super) other: usize,
}

/// What an operation changes.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    NewEntity,
    /// By its number.
    Entity(usize),
    /// No entity, as when it writes an event.
    World,
}

impl Operation {
    /// Does it now. A new entity gets its types one by one, and no more once an observer destroys it.
    ///
    /// # Errors
    /// Those of the [`EntityManager`] method. On the listed types there are three: the failure of an
    /// observer, instantiating a managed component that cannot be cloned, and an archetype too large
    /// for a chunk.
    pub fn apply(&self, world: &mut EntityManager) -> Result<()> {
        let Some(mut pair) = self.resolve(world)? else { return Ok(()) };
        let Subject::NewEntity = self.subject else { return (self.changes[0].apply)(world, pair) };
        pair.entity = world.create_entity(())?;
        for change in &self.changes {
            if (change.suits)(world, pair.entity) && (change.aim)(world, pair).is_some() {
                (change.apply)(world, pair)?;
            }
        }
        Ok(())
    }

    /// Records it, for an entity that it suits in `world` now. As with any command, playback fails
    /// if that entity has lost what the command needs by then. No command writes an event, so those are
    /// left out.
    ///
    /// # Errors
    /// Inside a job, since it lists the world's entities.
    pub fn record(&self, world: &EntityManager, commands: &mut CommandWriter<'_>) -> Result<()> {
        if let Some(mut pair) = self.resolve(world)? {
            let is_new = matches!(self.subject, Subject::NewEntity);
            if is_new {
                pair.entity = commands.create_entity(());
            }
            // An observer may destroy a new entity before it has all its types.
            let commands = &mut commands.reborrow(is_new);
            self.changes.iter().for_each(|change| (change.record)(commands, pair));
        }
        Ok(())
    }

    /// The entity to change, which is null unless it exists already, and the one to refer to. `None`
    /// if none suits.
    fn resolve(&self, world: &EntityManager) -> Result<Option<Pair>> {
        let mut entities = world.universal_query().to_entity_array(world)?;
        entities.sort_unstable();
        let other = nth_wrapping(&entities, self.other).unwrap_or(Entity::NULL);
        let Subject::Entity(number) = self.subject else {
            return Ok(Some(Pair { entity: Entity::NULL, other }));
        };
        let change = &self.changes[0];
        entities.retain(|&entity| (change.suits)(world, entity));
        let aim =
            |entity| Some(Pair { entity, other: (change.aim)(world, Pair { entity, other })? });
        Ok(nth_wrapping(&entities, number).and_then(aim))
    }
}

pub(super) fn nth_wrapping(entities: &[Entity], count: usize) -> Option<Entity> {
    count.checked_rem(entities.len()).map(|index| entities[index])
}

impl fmt::Debug for Operation {
    /// One line, also where proptest asks for many.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.subject {
            Subject::NewEntity => write!(f, "Create({:?})", self.changes)?,
            Subject::Entity(entity) => write!(f, "{:?} on #{entity}", self.changes[0])?,
            Subject::World => write!(f, "{:?}", self.changes[0])?,
        }
        let refers = self.changes.iter().any(|change| change.refers);
        if refers { write!(f, " referring to #{}", self.other) } else { Ok(()) }
    }
}
