//! The handle to a query, and its counts.

use std::cell::Ref;

use ashlar_jobs::Access;

use crate::error::{Error, Result};
use crate::id::{Entity, WorldId};
use crate::manager::{EntityManager, LastVersion, NamedQuery};
use crate::matching::{
    CachedQuery, Claim, FilterCell, Filtered, Matcher, Matches, QueryIndex, Since,
};
use crate::raw::{ChunkFilter, ListedChunk, TypeIndex, TypeKey};
use crate::storage::Store;

/// The entities that have some types and lack others. It stays up to date as the world changes.
///
/// It visits archetypes in the order of their first use, then their chunks, then rows (QRY-6). Every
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
    pub(super) world: WorldId,
    pub(super) index: QueryIndex,
    /// Shared, so that a recorded command sees the filter as it is at playback (ECB-11).
    pub(super) filter: FilterCell,
    /// That of the system which built it.
    pub(super) owners_last_version: Option<LastVersion>,
    /// `None` if the world keeps the query for good.
    pub(super) _claim: Option<Claim>,
}

impl EntityQuery {
    pub(super) fn new(store: &Store, index: QueryIndex, owner: Option<LastVersion>) -> Self {
        Self {
            world: store.id(),
            index,
            filter: FilterCell::default(),
            owners_last_version: owner,
            _claim: None,
        }
    }

    /// A system's query again, with the filter that it shares with the original.
    pub(crate) fn of_named(named: &NamedQuery) -> Self {
        let (filter, owner) = (named.filter.clone(), named.owners_last_version.clone());
        Self {
            world: named.world,
            index: named.index,
            filter,
            owners_last_version: Some(owner),
            _claim: None,
        }
    }

    /// Whether one is a clone of the other.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.filter.is_same(&other.filter)
    }

    #[inline]
    pub(crate) fn index_in(&self, manager: &EntityManager) -> Result<QueryIndex> {
        if self.world == manager.store.id() {
            Ok(self.index)
        } else {
            Err(Error::WrongWorld { what: "query" })
        }
    }

    /// The query with its filter as it is now.
    #[inline]
    pub(crate) fn filtered_in(&self, manager: &EntityManager) -> Result<Filtered> {
        let owner = self.owners_last_version.as_ref();
        let since = owner.map_or(Since::NEVER, |owner| owner.since(&manager.store));
        Ok(Filtered { index: self.index_in(manager)?, filter: self.filter.get(), since })
    }

    /// Its matches, once the writers of its enableable and change-filtered types are completed (DEP-10).
    pub(crate) fn matches_in<'w>(&self, manager: &'w EntityManager) -> Result<Matches<'w>> {
        let matches = manager.queries.matches(&self.filtered_in(manager)?, &manager.store);
        wait_for_deciding_types(manager, &matches.matcher).map(|()| matches)
    }

    /// Its list of chunks may be out of date.
    pub(super) fn cached_in<'w>(&self, manager: &'w EntityManager) -> Result<Ref<'w, CachedQuery>> {
        Ok(manager.queries.get_unlisted(self.index_in(manager)?, &manager.store))
    }

    fn listed_in<'w>(&self, manager: &'w EntityManager) -> Result<Ref<'w, CachedQuery>> {
        Ok(manager.queries.get(self.index_in(manager)?, &manager.store))
    }

    fn matcher_in(&self, manager: &EntityManager) -> Result<Matcher> {
        Ok(self.cached_in(manager)?.matcher(&self.filtered_in(manager)?, &manager.store))
    }

    /// The type's index, if every match has it.
    pub(super) fn required(&self, manager: &EntityManager, key: &TypeKey) -> Result<TypeIndex> {
        let query = self.cached_in(manager)?;
        let index =
            manager.store.types().find(key).filter(|index| query.chunks.required.contains(index));
        index.ok_or_else(|| Error::NotRequired { component: key.name() })
    }

    /// The name of a type whose enable bits the query goes by.
    pub(super) fn first_enableable_type(&self, manager: &EntityManager) -> Result<Option<String>> {
        let query = self.cached_in(manager)?;
        Ok(query.enableable_types().first().map(|&index| manager.store.types()[index].name.clone()))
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
        if self.matcher_in(world)?.passes_everything() {
            return self.is_empty_ignoring_filters(world);
        }
        Ok(self.matches_in(world)?.iter().next().is_none())
    }

    /// Whether `entity` exists and matches.
    #[doc(alias = "Matches")]
    pub fn matches(&self, world: &EntityManager, entity: Entity) -> Result<bool> {
        let Some((chunk, row)) = self.locate(world, entity)? else { return Ok(false) };
        let matcher = self.matcher_in(world)?;
        wait_for_deciding_types(world, &matcher)?;
        Ok(matcher.matching_rows(&world.store.view(), chunk).contains(row))
    }

    /// The entity's chunk and row, if its archetype matches.
    fn locate(
        &self,
        world: &EntityManager,
        entity: Entity,
    ) -> Result<Option<(ListedChunk, usize)>> {
        let query = self.cached_in(world)?;
        if entity.is_placeholder() {
            return Err(Error::Placeholder);
        }
        Ok(world.store.location_of(entity).and_then(|location| {
            let id = location.chunk();
            let description = query.description_for(world.store.chunk(id).archetype)?;
            Some((ListedChunk { id, description }, location.row()))
        }))
    }
}

fn wait_for_deciding_types(manager: &EntityManager, matcher: &Matcher) -> Result<()> {
    let wait = |index| manager.jobs.wait(&manager.store, index, Access::Read);
    matcher.deciding_types().try_for_each(wait)
}

/// These go by archetypes alone: they ignore filters and enable bits, and wait for no job (QRY-7).
impl EntityQuery {
    /// See [`count`](Self::count).
    #[doc(alias = "CalculateEntityCountWithoutFiltering")]
    pub fn count_ignoring_filters(&self, world: &EntityManager) -> Result<usize> {
        let query = self.listed_in(world)?;
        Ok(query.chunks.listed().iter().map(|chunk| world.store.chunk(chunk.id).len()).sum())
    }

    /// See [`chunk_count`](Self::chunk_count).
    #[doc(alias = "CalculateChunkCountWithoutFiltering")]
    pub fn chunk_count_ignoring_filters(&self, world: &EntityManager) -> Result<usize> {
        Ok(self.listed_in(world)?.chunks.len())
    }

    /// See [`is_empty`](Self::is_empty).
    #[doc(alias = "IsEmptyIgnoreFilter")]
    pub fn is_empty_ignoring_filters(&self, world: &EntityManager) -> Result<bool> {
        Ok(!self.cached_in(world)?.has_chunks(&world.store))
    }

    /// See [`matches`](Self::matches).
    #[doc(alias = "MatchesIgnoreFilter")]
    pub fn matches_ignoring_filters(&self, world: &EntityManager, entity: Entity) -> Result<bool> {
        Ok(self.locate(world, entity)?.is_some())
    }
}
