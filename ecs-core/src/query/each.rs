//! Structural changes to many entities at once, and moves between worlds.

use ashlar_jobs::Access;
use ashlar_jobs::host::RecycledVec;

use super::entity_query::EntityQuery;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::{
    ChunkComponent, ChunkId, ChunkMask, Component, ComponentSet, Enableable, SharedComponent,
    TypeKey, keys_of,
};
use crate::storage::{Bundle, BundleValues, Change, Selection, Store};

/// The entities that a change is for: a list of them, or the matches of a query.
#[derive(Clone, Copy, Debug)]
pub struct Targets<'a>(pub(crate) TargetsKind<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum TargetsKind<'a> {
    List(&'a [Entity]),
    Query(&'a EntityQuery),
}

/// A slice, an array or a `Vec`.
impl<'a, List: AsRef<[Entity]> + ?Sized> From<&'a List> for Targets<'a> {
    fn from(entities: &'a List) -> Self {
        Self(TargetsKind::List(entities.as_ref()))
    }
}

impl<'a> From<&'a EntityQuery> for Targets<'a> {
    fn from(query: &'a EntityQuery) -> Self {
        Self(TargetsKind::Query(query))
    }
}

impl<'a> Targets<'a> {
    fn select(self, manager: &EntityManager) -> Result<Selection<'a>> {
        match self.0 {
            TargetsKind::List(entities) => Ok(Selection::Entities(entities)),
            TargetsKind::Query(query) => query.select(manager),
        }
    }
}

impl EntityManager {
    /// Begins one structural change to a list of entities, or to the matches of a query.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # #[derive(Component, Clone, Copy)] struct Blessed;
    /// # let mut world = World::new();
    /// let knights = world.create_entities([Health(10); 1000])?;
    /// world.each(&knights[..100]).destroy()?;
    ///
    /// let living = world.query().all::<Health>().build()?;
    /// world.each(&living).add_component(Blessed)?; // No row is copied.
    /// assert!(world.has_component::<Blessed>(knights[999]));
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    pub fn each<'a>(&'a mut self, targets: impl Into<Targets<'a>>) -> Each<'a> {
        Each { manager: self, targets: targets.into() }
    }

    /// Moves the chunks that `query` matches out of `source`, and gives each entity's old id with
    /// its new one. To move everything, pass the source's
    /// [`universal_query`](Self::universal_query).
    ///
    /// References among the moved entities follow them, and all others become null (WLD-4).
    /// Archetypes in fields become this world's. The chunks count as changed (WLD-5).
    ///
    /// # Errors
    /// If the query is not the source's, or has an enableable type (WLD-3).
    #[doc(alias = "MoveEntitiesFrom")]
    #[inline]
    pub fn move_entities_from(
        &mut self,
        source: &mut EntityManager,
        query: &EntityQuery,
    ) -> Result<Vec<(Entity, Entity)>> {
        if let Some(component) = query.first_enableable_type(source)? {
            return Err(Error::PartialChunks { component });
        }
        source.complete_for_copy()?;
        let chunks: Vec<_> = query.matches_in(source)?.iter().map(|chunk| chunk.id()).collect();
        // The source's observers run first. Neither's can reach the other world.
        self.as_one_change(|manager| {
            source.as_one_change(|source| {
                source.change_structure(|source| {
                    manager.change_structure(|store| store.move_chunks_from(source, &chunks))
                })
            })
        })
    }
}

/// One structural change to many entities. It is made to all of them or, on an error, to none.
///
/// Each method does what the [`EntityManager`]'s of that name does to one entity, and fails where
/// that would. A query affects exactly its matches, filters and enable bits included (CMP-8).
/// CHK-7 to CHK-9 and CHK-12 give the order in which rows move.
#[must_use = "choose the change to make"]
pub struct Each<'a> {
    manager: &'a mut EntityManager,
    targets: Targets<'a>,
}

impl Each<'_> {
    /// Destroys them. A list takes its linked groups along (ENT-11). A query does not, and is
    /// refused if that would leave a member alive (ENT-12).
    #[doc(alias = "DestroyEntity")]
    pub fn destroy(self) -> Result<()> {
        let selection = self.targets.select(self.manager)?;
        self.manager.change_structure(|store| store.destroy_selection(&selection))
    }

    /// Adds a type, or a tuple of them, with zeroed values.
    pub fn add_zeroed<S: ComponentSet>(self) -> Result<()> {
        self.change(|store| Change::add(store, &keys_of::<S>()))
    }

    /// Adds a component or a [`Bundle`], and overwrites what is there. Each entity gets its own
    /// clone of a managed value.
    pub fn add_component<B: Bundle>(self, components: B) -> Result<()> {
        let mut values = BundleValues::of(components);
        let selection = self.targets.select(self.manager)?;
        self.manager
            .change_structure(|store| store.add_bundle_to_selection(&selection, &mut values))
    }

    /// Removes a type, or a tuple of them.
    pub fn remove_component<S: ComponentSet>(self) -> Result<()> {
        self.change(|store| Change::remove(store, &keys_of::<S>()))
    }

    /// Adds a shared component, or sets it where it is there.
    pub fn add_shared_component<T: SharedComponent>(self, value: T) -> Result<()> {
        self.change(|store| store.shared_value_of(value).map(Change::add_shared))
    }

    /// Sets a shared component. A query's fully matched chunks stay where they are (SHR-4).
    pub fn set_shared_component<T: SharedComponent>(self, value: T) -> Result<()> {
        self.change(|store| store.shared_value_of(value).map(Change::set_shared))
    }

    /// Adds a [`ChunkComponent<T>`], and sets it in every chunk that they end up in (CHC-4).
    #[doc(alias = "AddChunkComponentData")]
    pub fn add_chunk_component<T: Component>(self, value: T) -> Result<()> {
        let selection = self.targets.select(self.manager)?;
        let mut chunks = RecycledVec::<ChunkId>::new();
        self.manager.as_one_change(|manager| {
            manager.change_structure(|store| {
                let change = Change::add(store, &keys_of::<ChunkComponent<T>>())?;
                store.change_selection(&selection, &change, |chunk| chunks.push(chunk))
            })?;
            chunks.iter().try_for_each(|&chunk| {
                let resident = manager.chunk_info(chunk).entities[0];
                manager.set_chunk_component(resident, value)
            })
        })
    }

    fn change(self, change: impl FnOnce(&mut Store) -> Result<Change>) -> Result<()> {
        let selection = self.targets.select(self.manager)?;
        self.manager.change_structure(|store| {
            let change = change(store)?;
            store.change_selection(&selection, &change, |_| {})
        })
    }
}

impl EntityQuery {
    /// The result holds until the next structural change.
    pub(crate) fn select(&self, manager: &EntityManager) -> Result<Selection<'static>> {
        let matches = self.matches_in(manager)?;
        let mut chunks = RecycledVec::with_capacity(matches.counts().len());
        chunks.extend(matches.iter().map(|chunk| (chunk.id(), chunk.matching_rows())));
        Ok(Selection::Chunks(chunks))
    }

    /// Sets the enable bit of `T` in every row of every chunk that passes the query's filters,
    /// whatever the rows' bits were (ENB-9). It is no structural change.
    ///
    /// # Errors
    /// If the query does not require `T`.
    #[doc(alias = "SetComponentEnabled")]
    pub fn set_component_enabled<T: Enableable>(
        &self,
        world: &mut EntityManager,
        enabled: bool,
    ) -> Result<()> {
        let index = self.required(world, TypeKey::of::<T>())?;
        world.jobs.before_access(&world.store, Some(index), Access::Write)?;
        let (store, table) = (&world.store, world.store.table(index));
        for chunk in self.matches_in(world)?.passing_chunks() {
            let not_enableable = || Error::NotEnableable { component: T::stable_name() };
            let rows = ChunkMask::first(if enabled { store.chunk(chunk).len() } else { 0 });
            table.mask(chunk).ok_or_else(not_enableable)?.set(rows);
            table.column(chunk).inspect(|column| column.set_stamp(store.now()));
        }
        Ok(())
    }
}
