//! The handle to a query, and its counts.

use ashlar_jobs::Access;

use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::manager::EntityManager;
use crate::matching::{Matches, QueryIndex};
use crate::storage::Store;

/// The entities that have some types and lack others. It stays up to date as the world changes.
///
/// It walks archetypes in the order of their creation, then their chunks, then rows (QRY-6). Every
/// method refuses a world other than the query's own; the default query belongs to none.
///
/// ```
/// # use ashlar_ecs::{Component, World};
/// # #[derive(Component, Clone, Copy)] struct Health(u32);
/// # #[derive(Component, Clone, Copy)] struct Undead;
/// # let mut world = World::new();
/// let living = world.query().all::<Health>().none::<Undead>().build()?;
/// let knight = world.create_entity(Health(10))?;
/// world.create_entity((Health(10), Undead))?;
///
/// living.for_each::<&mut Health>(&mut world, |health| health.0 += 1)?;
/// assert_eq!(living.to_entity_array(&world)?, [knight]);
/// assert_eq!(world.get_component::<Health>(knight)?.0, 11);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct EntityQuery {
    world: WorldId,
    index: QueryIndex,
}

impl EntityQuery {
    pub(super) fn new(store: &Store, index: QueryIndex) -> Self {
        Self { world: store.id, index }
    }

    #[inline]
    pub(crate) fn index_in(&self, manager: &EntityManager) -> Result<QueryIndex> {
        if self.world == manager.store.id {
            Ok(self.index)
        } else {
            Err(Error::WrongWorld { what: "query" })
        }
    }

    pub(super) fn matches_in<'w>(&self, manager: &'w EntityManager) -> Result<Matches<'w>> {
        manager.settled_matches(self.index_in(manager)?)
    }

    /// The number of matching entities.
    #[doc(alias = "CalculateEntityCount")]
    pub fn count(&self, world: &EntityManager) -> Result<usize> {
        Ok(self.matches_in(world)?.iter().map(|chunk| chunk.matching_rows().len()).sum())
    }

    /// The number of chunks with a matching entity.
    #[doc(alias = "CalculateChunkCount")]
    pub fn chunk_count(&self, world: &EntityManager) -> Result<usize> {
        Ok(self.matches_in(world)?.iter().count())
    }

    /// Whether no entity matches.
    #[doc(alias = "IsEmpty")]
    pub fn is_empty(&self, world: &EntityManager) -> Result<bool> {
        Ok(self.matches_in(world)?.iter().next().is_none())
    }

    /// Whether no entity would match even if enable bits were ignored. It waits for no job.
    #[doc(alias = "IsEmptyIgnoreFilter")]
    pub fn is_empty_ignoring_filters(&self, world: &EntityManager) -> Result<bool> {
        Ok(world.queries.chunks(self.index_in(world)?, &world.store).len() == 0)
    }
}

impl EntityManager {
    /// A query's matches, once the writers of its enableable types are completed (DEP-10).
    #[inline]
    pub(super) fn settled_matches(&self, query: QueryIndex) -> Result<Matches<'_>> {
        for &index in &self.queries.get(query).enableable {
            self.jobs.complete_conflicting(index, Access::Read)?;
        }
        Ok(self.queries.matches(query, &self.store))
    }
}
