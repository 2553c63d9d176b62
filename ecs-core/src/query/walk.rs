//! The loop over rows, and the main thread's `for_each`.

use std::any::TypeId;

use ashlar_jobs::Access;

use super::data::QueryData;
use super::entity_query::EntityQuery;
use super::vectors::{Vectors, with_widest_vectors};
use crate::error::Result;
use crate::manager::EntityManager;
use crate::matching::{ArchetypeChunk, Filtered, Matches, QueryIndex};
use crate::raw::TypeIndex;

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
        self.walk::<Q>(None, visit)
    }

    #[inline(always)]
    fn walk<Q: QueryData>(
        &mut self,
        query: Option<Filtered>,
        mut visit: impl FnMut(Q::Item<'_>),
    ) -> Result<()> {
        let given = query.as_ref().map(|query| query.index);
        let place = self.place_of_prepared::<Q>(given)?;
        let query = query.unwrap_or_else(|| self.prepared.get(place).query.into());
        if !self.jobs.is_ready_for_walk(place) {
            self.wait_for_walk(place, given.is_none())?;
        }
        // SAFETY: the tables are used only in this call, which holds the manager.
        let (tables, now) = (unsafe { self.tables::<Q>(place) }, self.store.now());
        // Two loops, so that the plain one keeps all that it needs in registers.
        if query.filter.is_none()
            && let Some(chunks) = self.queries.whole_chunks(query.index, &self.store)
        {
            with_widest_vectors(
                #[inline(always)]
                move |vectors| {
                    for chunk in (0..chunks.len()).map(|index| chunks.get(index)) {
                        let window = Q::window(&tables, &chunk, now);
                        // SAFETY: conflicting jobs are completed, `prepare` refused aliasing, and
                        // `&mut self` rules out other views.
                        unsafe { visit_rows::<Q>(vectors, window, &chunk, &mut visit) };
                    }
                },
            );
            return Ok(());
        }
        let matches = self.matches_for_walk(query)?;
        with_widest_vectors(
            #[inline(always)]
            move |vectors| {
                let mut next = 0;
                while let Some(chunk) = matches.first_from(next) {
                    next = chunk.unfiltered_index() + 1;
                    let window = Q::window(&tables, &chunk, now);
                    // SAFETY: as above.
                    unsafe { visit_rows::<Q>(vectors, window, &chunk, &mut visit) };
                }
            },
        );
        Ok(())
    }

    /// Adds what a walk borrows to the running system's sets, and completes the jobs that conflict.
    #[inline(never)]
    fn wait_for_walk(&mut self, place: usize, is_implied: bool) -> Result<()> {
        let prepared = self.prepared.get(place);
        if is_implied {
            self.jobs.adopt_query(self.store.id(), prepared.query);
        }
        prepared.accesses.iter().try_for_each(|&(index, access)| self.wait_for(index, access))?;
        self.jobs.note_walk(self.store.id(), place);
        Ok(())
    }

    /// Does the same for the types that decide which rows match, and gives those rows.
    #[inline(never)]
    pub(crate) fn matches_for_walk(&self, query: Filtered) -> Result<Matches<'_>> {
        let deciding = self.queries.deciding_types(&query, &self.store);
        deciding.iter().try_for_each(|&index| self.wait_for(index, Access::Read))?;
        Ok(self.queries.matches(&query, &self.store))
    }

    pub(crate) fn wait_for(&self, index: TypeIndex, access: Access) -> Result<()> {
        self.jobs.declare(index, access, self.store.types())?;
        self.jobs.complete_conflicting(index, access, self.store.types())
    }

    /// Checks `Q` against `query`, or makes the query that it implies the running system's own.
    #[inline]
    pub(super) fn prepare<Q: QueryData>(&mut self, query: Option<QueryIndex>) -> Result<usize> {
        let place = self.place_of_prepared::<Q>(query)?;
        if query.is_none() {
            self.jobs.adopt_query(self.store.id(), self.prepared.get(place).query);
        }
        Ok(place)
    }

    #[inline(always)]
    fn place_of_prepared<Q: QueryData>(&mut self, query: Option<QueryIndex>) -> Result<usize> {
        self.prepared.prepare((TypeId::of::<Q>(), Q::terms), query, &self.queries, &mut self.store)
    }

    /// # Safety
    /// `place` is what `prepare::<Q>` gave, and the result is not used after a structural change.
    #[inline(always)]
    pub(super) unsafe fn tables<Q: QueryData>(&self, place: usize) -> Q::Tables {
        let mut types = self.prepared.get(place).term_types.iter();
        Q::tables(&mut || {
            let table = self.store.table(*types.next().expect("there is a type for each term"));
            // SAFETY: the caller's promise.
            unsafe { table.outlive() }
        })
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
        world.walk::<Q>(Some(self.filtered_in(world)?), visit)
    }
}

/// # Safety
/// `window` is this chunk's, and the caller has the access that `Q` names to all its rows.
/// `prepare` has accepted `Q`, so its terms do not alias.
#[inline(always)]
pub(super) unsafe fn visit_rows<Q: QueryData>(
    vectors: Vectors,
    window: Q::Window,
    chunk: &ArchetypeChunk<'_>,
    visit: &mut impl FnMut(Q::Item<'_>),
) {
    match chunk.some_rows {
        // A plain count, which the compiler can turn into vector code.
        // SAFETY: the caller's promise, and each live row comes once. `visit` takes an item of any
        // lifetime, so it cannot keep a chunk's one value until the next row borrows that.
        None => unsafe {
            let rows = chunk.count();
            Q::lend(
                vectors,
                window,
                rows,
                #[inline(always)]
                move |window| {
                    for row in 0..rows {
                        visit(Q::item(window, row));
                    }
                },
            )
        },
        Some(rows) => {
            for row in rows {
                // SAFETY: as above; the mask has only live rows.
                visit(unsafe { Q::item(window, row) });
            }
        }
    }
}
