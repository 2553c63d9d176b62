//! Replacing the ids that values hold, also in managed values and their containers (MSC-17).

use std::any::Any;
use std::collections::BTreeMap;

use crate::error::{Error, Result};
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

/// Containers within containers. It keeps a cycle or a made-up save from overflowing the stack.
pub(crate) const MOST_NESTED_CONTAINERS: usize = 8;

/// What the ids in a value become when it is cloned, or goes to another world. Pass it on to each
/// field's [`map_ids`](crate::State::map_ids).
pub struct Remapping<'a> {
    ids: &'a mut dyn IdMapping,
    copies: &'a mut ContainerCopies,
    changes: usize,
    depth: usize,
    failure: Option<Error>,
}

/// What has become of each container in one operation, so that holders which shared it still do.
#[derive(Default)]
pub(crate) struct ContainerCopies {
    /// Otherwise only a container in which an id changes is copied.
    is_for_another_world: bool,
    /// By its address: the original, which keeps that taken, and what stands for it.
    seen: BTreeMap<usize, Box<dyn Any>>,
}

impl ContainerCopies {
    /// It copies every container, since restoring one world must not rewrite the other.
    pub(crate) fn for_another_world() -> Self {
        Self { is_for_another_world: true, ..Self::default() }
    }
}

impl<'a> Remapping<'a> {
    /// It fails if a container cannot be read, or a value refuses its new ids.
    pub(crate) fn run(
        ids: &'a mut dyn IdMapping,
        copies: &'a mut ContainerCopies,
        visit: impl FnOnce(&mut Self),
    ) -> Result<()> {
        let mut remapping = Self { ids, copies, changes: 0, depth: 0, failure: None };
        visit(&mut remapping);
        remapping.failure.map_or(Ok(()), Err)
    }

    pub(crate) fn fail(&mut self, cause: Error) {
        self.failure.get_or_insert(cause);
    }

    pub(crate) fn copies_every_container(&self) -> bool {
        self.copies.is_for_another_world
    }

    /// Whether `visit` has replaced any id or container.
    pub(crate) fn changes_any(&mut self, visit: impl FnOnce(&mut Self)) -> bool {
        let before = self.changes;
        visit(self);
        self.changes > before
    }

    /// The copy that takes the place of a container, if any. `copy` is asked once for each.
    pub(crate) fn container<C: Any + Clone>(
        &mut self,
        address: usize,
        original: &C,
        copy: impl FnOnce(&mut Self) -> Result<Option<C>>,
    ) -> Option<C> {
        if self.failure.is_none() && !self.copies.seen.contains_key(&address) {
            self.depth += 1;
            let copied = match self.depth > MOST_NESTED_CONTAINERS {
                true => Err(Error::NestedContainers { most: MOST_NESTED_CONTAINERS }),
                false => copy(self),
            };
            self.depth -= 1;
            match copied {
                Ok(copy) => {
                    _ = self.copies.seen.insert(address, Box::new((original.clone(), copy)))
                }
                Err(cause) => self.fail(cause),
            }
        }
        let (_, copy) = self.copies.seen.get(&address)?.downcast_ref::<(C, Option<C>)>()?;
        self.changes += usize::from(copy.is_some());
        copy.clone()
    }
}

impl IdMapping for Remapping<'_> {
    fn entity(&mut self, old: Entity) -> Entity {
        let new = self.ids.entity(old);
        self.changes += usize::from(new != old);
        new
    }

    fn archetype(&mut self, old: EntityArchetype) -> EntityArchetype {
        let new = self.ids.archetype(old);
        self.changes += usize::from(new != old);
        new
    }
}
