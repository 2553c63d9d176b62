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
pub struct Operation(pub(super) Kind);

#[derive(Clone)]
pub(super) enum Kind {
    Create { additions: Vec<Change>, other: usize },
    Change { change: Change, entity: usize, other: usize },
}

impl Operation {
    /// Does it now.
    ///
    /// # Errors
    /// Those of the [`EntityManager`] method. On the listed types there are two: instantiating a
    /// managed component that cannot be cloned, and an archetype too large for a chunk.
    pub fn apply(&self, world: &mut EntityManager) -> Result<()> {
        let Some((target, other, changes)) = self.resolve(world)? else { return Ok(()) };
        let entity = target.map_or_else(|| world.create_entity(()), Ok)?;
        changes.iter().try_for_each(|change| (change.apply)(world, Pair { entity, other }))
    }

    /// Records it, for an entity that it suits in `world` now. As with any command, playback fails
    /// if that entity has lost what the command needs by then.
    ///
    /// # Errors
    /// Inside a job, since it lists the world's entities.
    pub fn record(&self, world: &EntityManager, commands: &mut CommandWriter<'_>) -> Result<()> {
        if let Some((target, other, changes)) = self.resolve(world)? {
            let entity = target.unwrap_or_else(|| commands.create_entity(()));
            changes.iter().for_each(|change| (change.record)(commands, Pair { entity, other }));
        }
        Ok(())
    }

    /// The entity to change, unless it is a new one; the one to refer to; and the changes.
    fn resolve(&self, world: &EntityManager) -> Result<Option<Resolved<'_>>> {
        let mut entities = world.universal_query().to_entity_array(world)?;
        entities.sort_unstable();
        let (Kind::Create { other, .. } | Kind::Change { other, .. }) = self.0;
        let other = nth_wrapping(&entities, other).unwrap_or(Entity::NULL);
        Ok(match &self.0 {
            Kind::Create { additions, .. } => Some((None, other, additions)),
            Kind::Change { change, entity, .. } => {
                entities.retain(|&entity| (change.suits)(world, entity));
                let changes = std::slice::from_ref(change);
                nth_wrapping(&entities, *entity).map(|entity| (Some(entity), other, changes))
            }
        })
    }
}

type Resolved<'a> = (Option<Entity>, Entity, &'a [Change]);

fn nth_wrapping(entities: &[Entity], count: usize) -> Option<Entity> {
    count.checked_rem(entities.len()).map(|index| entities[index])
}

impl fmt::Debug for Operation {
    /// One line, also where proptest asks for many.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (refers, other) = match &self.0 {
            Kind::Create { additions, other } => {
                write!(f, "Create({additions:?})")?;
                (additions.iter().any(|addition| addition.refers), other)
            }
            Kind::Change { change, entity, other } => {
                write!(f, "{change:?} on #{entity}")?;
                (change.refers, other)
            }
        };
        if refers { write!(f, " referring to #{other}") } else { Ok(()) }
    }
}
