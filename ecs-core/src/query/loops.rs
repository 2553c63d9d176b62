//! The main thread's loops (G4).

use std::any::TypeId;

use super::entity_query::EntityQuery;
use super::view::{Query, QueryIter};
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::matching::{Changes, Filtered, Matcher, Matches};
use crate::raw::{
    ChunkFilter, ChunkList, Features, Part, QueryAccess, QueryChunks, QueryData, ReadOnlyData,
    RowData, RowIter, Term, terms_of,
};

/// Loops over the entities that have what `Q` asks for, on this thread, in query order (QRY-6).
///
/// Each first waits for the jobs that conflict with `Q` (DEP-6). It is refused if `Q` borrows one
/// thing twice and writes it. To hold more than one query, or a resource, see [`borrow`](Self::borrow).
impl EntityManager {
    /// An iterator that only reads. It needs only `&self`, so loops can nest, and read the world.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, Entity, World};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # let mut world = World::new();
    /// let party = world.create_entities([7, 3, 9].map(Health))?;
    /// let weakest = world.iter::<(Entity, &Health)>()?.min_by_key(|(_, health)| health.0);
    /// assert_eq!(weakest.map(|(entity, _)| entity), Some(party[1]));
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[doc(alias = "SystemAPI.Query")]
    #[inline(always)]
    pub fn iter<Q: ReadOnlyData>(&self) -> Result<QueryIter<'_, Q>> {
        self.iter_within(None)
    }

    /// An iterator that may write.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Position(f32);
    /// # #[derive(Component, Clone, Copy)] struct Velocity(f32);
    /// # let mut world = World::new();
    /// let ball = world.create_entity((Position(1.0), Velocity(0.5)))?;
    /// for (position, velocity) in world.iter_mut::<(&mut Position, &Velocity)>()? {
    ///     position.0 += velocity.0;
    /// }
    /// assert_eq!(world.get_component::<Position>(ball)?.0, 1.5);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn iter_mut<Q: RowData>(&mut self) -> Result<QueryIter<'_, Q>> {
        Ok(self.query_within::<Q>(None)?.into_iter())
    }

    /// Calls `visit` for each entity. Unlike an iterator, it can lend any query data.
    ///
    /// The loop runs with the [vectors](crate::VectorWidth) that are fastest for it, with equal results.
    #[inline]
    pub fn for_each<Q: QueryData>(&mut self, visit: impl FnMut(Q::Item<'_>)) -> Result<()> {
        self.for_each_within::<Q>(None, visit)
    }

    /// Like [`for_each`](Self::for_each), but it stops at the first error, and returns that.
    #[inline]
    pub fn try_for_each<Q: QueryData, E: From<Error>>(
        &mut self,
        visit: impl FnMut(Q::Item<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.query_within::<Q>(None)?.try_for_each(visit)
    }

    #[inline(always)]
    fn for_each_within<Q: QueryData>(
        &mut self,
        within: Option<&EntityQuery>,
        visit: impl FnMut(Q::Item<'_>),
    ) -> Result<()> {
        let mut matcher = None;
        let (access, chunks) = self.begin_loop::<Q>(within, &mut matcher)?;
        access.for_each(chunks.listed(), matcher.as_ref(), visit);
        Ok(())
    }

    /// With `within`, the result is good only for iterating.
    #[inline(always)]
    fn query_within<Q: QueryData>(&mut self, within: Option<&EntityQuery>) -> Result<Query<'_, Q>> {
        let mut matcher = None;
        let (access, chunks) = self.begin_loop::<Q>(within, &mut matcher)?;
        Ok(Query::new(access, QueryChunks::with_own_filter(chunks, matcher)))
    }

    /// Waits for the jobs that conflict, and sets `matcher` unless every row matches.
    #[inline(always)]
    fn begin_loop<Q: QueryData>(
        &mut self,
        within: Option<&EntityQuery>,
        matcher: &mut Option<Matcher>,
    ) -> Result<(QueryAccess<'_, Q>, &ChunkList)> {
        let plan = self.store.plan::<Q>()?;
        let query = self.query_for::<Q>(plan, within)?;
        let Self { store, queries, jobs, .. } = self;
        let cached = queries.get_mut(query.index, store);
        jobs.before_loop(store, plan, within.is_none().then_some(query.index))?;
        if query.filter.is_some() || !cached.ignores_enable_bits() {
            jobs.declare_and_wait_for_filter(store, matcher.insert(cached.matcher(&query, store)))?;
        }
        Ok((store.write_query(plan), &cached.chunks))
    }

    #[inline(always)]
    fn iter_within<Q: ReadOnlyData>(
        &self,
        within: Option<&EntityQuery>,
    ) -> Result<QueryIter<'_, Q>> {
        let chunks =
            self.chunks_to_read(TypeId::of::<Q>(), &terms_of::<Q>(), Q::FEATURES, within)?;
        Ok(QueryIter(RowIter::reading(self.store.read_query(), chunks)))
    }

    /// Through `&self` no type can be registered, so some of the terms' may be unknown.
    #[inline]
    fn chunks_to_read(
        &self,
        data: TypeId,
        terms: &[Term],
        features: Features,
        within: Option<&EntityQuery>,
    ) -> Result<QueryChunks<'_, Matcher>> {
        let Self { store, queries, jobs, .. } = self;
        for term in terms.iter().filter(|term| !term.is_filter()) {
            jobs.before_read(store, term.key)?;
        }
        within.map(|within| within.index_in(self)).transpose()?;
        let implied = queries.implied_by_terms(data, terms, store)?;
        let mut query = implied.map(|implied| self.narrow(implied, within)).transpose()?;
        if features.has(Features::CHANGED) {
            self.since_last_update()?;
            let filters = terms.iter().filter(|term| term.part == Part::Changed);
            let changed: Changes =
                filters.filter_map(|term| store.types().find(term.key)).collect();
            // With no version filter left, every chunk would pass.
            query.take_if(|query| changed.is_empty() && !filters_versions(query));
            query.iter_mut().try_for_each(|query| self.filter_changes(query, &changed))?;
        }
        let Some(query) = query else { return Ok(QueryChunks::borrowed(None, None)) };
        let Matches { chunks, matcher, .. } = queries.matches(&query, store);
        if matcher.passes_everything() {
            return Ok(QueryChunks::shared(chunks, None));
        }
        jobs.declare_and_wait_for_filter(store, &matcher)?;
        Ok(QueryChunks::shared(chunks, Some(matcher)))
    }
}

fn filters_versions(query: &Filtered) -> bool {
    query.filter.as_ref().is_some_and(|filter| filter.order || !filter.changed.is_empty())
}

/// The [`EntityManager`]'s loops of the same names, for only those entities that also match this
/// query. It need not name the types of `Q`.
impl EntityQuery {
    /// See [`EntityManager::iter`].
    #[inline(always)]
    pub fn iter<'w, Q: ReadOnlyData>(&self, world: &'w EntityManager) -> Result<QueryIter<'w, Q>> {
        world.iter_within(Some(self))
    }

    /// See [`EntityManager::iter_mut`].
    #[inline(always)]
    pub fn iter_mut<'w, Q: RowData>(
        &self,
        world: &'w mut EntityManager,
    ) -> Result<QueryIter<'w, Q>> {
        Ok(world.query_within::<Q>(Some(self))?.into_iter())
    }

    /// See [`EntityManager::for_each`].
    #[inline]
    pub fn for_each<Q: QueryData>(
        &self,
        world: &mut EntityManager,
        visit: impl FnMut(Q::Item<'_>),
    ) -> Result<()> {
        world.for_each_within::<Q>(Some(self), visit)
    }

    /// See [`EntityManager::try_for_each`].
    #[inline]
    pub fn try_for_each<Q: QueryData, E: From<Error>>(
        &self,
        world: &mut EntityManager,
        visit: impl FnMut(Q::Item<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        world.query_within::<Q>(Some(self))?.try_for_each(visit)
    }
}
