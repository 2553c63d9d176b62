//! The main thread's loops.

use super::entity_query::EntityQuery;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::matching::Filtered;
use crate::raw::QueryData;

impl EntityManager {
    /// Calls `visit` for each entity that has what `Q` borrows, on this thread, in query order.
    /// It first waits for the jobs that conflict with `Q` (DEP-6).
    ///
    /// On a processor with AVX2 the loop runs as a copy compiled for it, with equal results.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Position(f32);
    /// # #[derive(Component, Clone, Copy)] struct Velocity(f32);
    /// # let mut world = World::new();
    /// let ball = world.create_entity((Position(1.0), Velocity(0.5)))?;
    /// world.for_each::<(&mut Position, &Velocity)>(|(position, velocity)| position.0 += velocity.0)?;
    /// assert_eq!(world.get_component::<Position>(ball)?.0, 1.5);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `Q` borrows one thing twice and writes it.
    #[doc(alias = "SystemAPI.Query")]
    #[inline]
    pub fn for_each<Q: QueryData>(&mut self, visit: impl FnMut(Q::Item<'_>)) -> Result<()> {
        self.for_each_in::<Q>(None, visit)
    }

    /// With no `query`, `Q` implies one.
    #[inline(always)]
    fn for_each_in<Q: QueryData>(
        &mut self,
        query: Option<Filtered>,
        visit: impl FnMut(Q::Item<'_>),
    ) -> Result<()> {
        let Self { store, queries, jobs, .. } = self;
        let (plan, is_implied) = (store.plan::<Q>()?, query.is_none());
        let query = match query {
            Some(query) => query,
            None => queries.implied_by(plan, store)?.into(),
        };
        let cached = queries.get_mut(query.index, store);
        if !is_implied {
            cached.chunks.check_required(store.term_plan(plan))?;
        }
        jobs.before_loop(store, plan, is_implied.then_some(query.index))?;
        if query.filter.is_none() && cached.ignores_enable_bits() {
            store.for_each::<Q>(plan, &cached.chunks, visit);
        } else {
            let matcher = cached.matcher(&query, store);
            jobs.declare_and_wait_for_filter(store, &matcher)?;
            store.for_each_matching::<Q>(plan, &cached.chunks, &matcher, visit);
        }
        Ok(())
    }
}

impl EntityQuery {
    /// Like [`EntityManager::for_each`], for the entities that match this query.
    ///
    /// # Errors
    /// Also if `Q` needs a type that the query does not require.
    #[inline]
    pub fn for_each<Q: QueryData>(
        &self,
        world: &mut EntityManager,
        visit: impl FnMut(Q::Item<'_>),
    ) -> Result<()> {
        world.for_each_in::<Q>(Some(self.filtered_in(world)?), visit)
    }
}
