//! Jobs that walk a query, chunk by chunk or entity by entity.

use std::borrow::Cow;
use std::marker::PhantomData;

use ashlar_jobs::host::Bind;
use ashlar_jobs::{JobBuilder, JobHandle, ParallelTicket, Ticket};

use super::columns::{ChunkHost, Columns, IfMatched, OverChunks, Windows};
use super::data::QueryData;
use super::entity_query::EntityQuery;
use super::vectors::with_widest_vectors;
use super::walk::visit_rows;
use crate::error::Result;
use crate::manager::{EntityManager, WorldHost};
use crate::matching::{ArchetypeChunk, Filtered};

impl EntityManager {
    /// Begins a job that is called once for each chunk in which `query` has a match (JOB-12).
    /// Its tickets may include [`Columns`]. Dependencies are as for [`job`](Self::job).
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World, WriteColumn};
    /// # #[derive(Component, Clone, Copy)] struct Age(u32);
    /// # let mut world = World::new();
    /// let people = world.create_entities((0..300).map(Age))?;
    /// let query = world.query().all::<Age>().build()?;
    ///
    /// world.chunk_job(&query, WriteColumn::<Age>::new()).schedule_parallel(|ages, chunk| {
    ///     for row in chunk.matching_rows() {
    ///         ages[row].0 += 1;
    ///     }
    /// })?;
    /// assert_eq!(world.get_component::<Age>(people[299])?.0, 300);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[doc(alias = "IJobChunk")]
    #[track_caller]
    pub fn chunk_job<T: Ticket>(
        &mut self,
        query: &EntityQuery,
        tickets: T,
    ) -> ChunkJobBuilder<'_, T> {
        ChunkJobBuilder { query: query.filtered_in(self), job: self.job(tickets) }
    }

    /// Begins a job that is called for each entity that has what `Q` borrows. Its code gets that
    /// and the views of the tickets given to [`with`](EntityJobBuilder::with). Dependencies are as
    /// for [`job`](Self::job).
    ///
    /// ```
    /// # use ashlar_ecs::{Component, Entity, ReadLookup, World};
    /// # #[derive(Component, Clone, Copy)] struct Price(u32);
    /// #[derive(Component, Clone, Copy)]
    /// struct Order { product: Entity, total: u32 }
    ///
    /// # let mut world = World::new();
    /// let product = world.create_entity(Price(7))?;
    /// let order = world.create_entity(Order { product, total: 0 })?;
    ///
    /// world
    ///     .entity_job::<&mut Order>()
    ///     .with(ReadLookup::<Price>::new())
    ///     .schedule_parallel(|order, prices| order.total += prices[order.product].0)?;
    /// assert_eq!(world.get_component::<Order>(order)?.total, 7);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[doc(alias = "IJobEntity")]
    #[track_caller]
    pub fn entity_job<Q: QueryData>(&mut self) -> EntityJobBuilder<'_, Q, ()> {
        EntityJobBuilder { job: self.job(()), query: None, _data: PhantomData }
    }
}

/// A job over a query's chunks that awaits its code. It is refused as a [`JobBuilder`] is, and
/// also if the query is another world's or does not require a column's type.
#[must_use = "a job does nothing until it is scheduled"]
pub struct ChunkJobBuilder<'w, T> {
    job: JobBuilder<WorldHost<'w>, T>,
    query: Result<Filtered>,
}

/// A job over entities that awaits its code. It is refused as a [`ChunkJobBuilder`] is.
#[must_use = "a job does nothing until it is scheduled"]
pub struct EntityJobBuilder<'w, Q, T> {
    job: JobBuilder<WorldHost<'w>, T>,
    query: Option<EntityQuery>,
    _data: PhantomData<fn() -> Q>,
}

macro_rules! job_options {
    () => {
        /// See [`JobBuilder::named`].
        pub fn named(self, name: impl Into<Cow<'static, str>>) -> Self {
            Self { job: self.job.named(name), ..self }
        }

        /// See [`JobBuilder::after`].
        pub fn after(self, handle: &JobHandle) -> Self {
            Self { job: self.job.after(handle), ..self }
        }

        /// See [`JobBuilder::independent`].
        pub fn independent(self) -> Self {
            Self { job: self.job.independent(), ..self }
        }
    };
}

impl<'w, T: Bind<ChunkHost<'w>>> ChunkJobBuilder<'w, T> {
    job_options!();

    /// Schedules `code` for each chunk, in query order, on one thread.
    pub fn schedule<F>(self, mut code: F) -> Result<JobHandle>
    where
        F: for<'job> FnMut(T::View<'job>, &ArchetypeChunk<'job>) + Send + 'static,
    {
        let (job, chunks) = self.in_batches()?;
        job.schedule_batches(chunks, 1, move |matched, _| {
            if let Some((views, chunk)) = matched {
                code(views, &chunk);
            }
        })
    }

    /// Schedules `code` for each chunk, on all threads.
    #[doc(alias = "ScheduleParallel")]
    pub fn schedule_parallel<F>(self, code: F) -> Result<JobHandle>
    where
        T: ParallelTicket,
        F: for<'job> Fn(T::View<'job>, &ArchetypeChunk<'job>) + Send + Sync + 'static,
    {
        let (job, chunks) = self.in_batches()?;
        job.schedule_parallel_batches(chunks, 1, move |matched, _| {
            if let Some((views, chunk)) = matched {
                code(views, &chunk);
            }
        })
    }

    /// Runs `code` for each chunk now, on the caller. See [`JobBuilder::run`].
    pub fn run(
        self,
        mut code: impl for<'job> FnMut(T::View<'job>, &ArchetypeChunk<'job>),
    ) -> Result<()> {
        let (job, chunks) = self.in_batches()?;
        job.run_batches(chunks, 1, |matched, _| {
            if let Some((views, chunk)) = matched {
                code(views, &chunk);
            }
        })
    }

    /// The job as one with a batch for each chunk, and the number of those.
    #[inline(always)]
    fn in_batches(mut self) -> Result<(JobBuilder<ChunkHost<'w>, IfMatched<T>>, usize)> {
        let (query, manager) = (self.query?, &*self.job.host_mut().manager);
        let chunks = manager.queries.chunks(query.index, &manager.store).len();
        let job =
            self.job.map(|host, tickets| (host.over(OverChunks(query)), IfMatched::new(tickets)));
        Ok((job, chunks))
    }
}

impl<'w, Q: QueryData> EntityJobBuilder<'w, Q, ()> {
    /// Gives the job tickets, such as lookups or a command writer.
    pub fn with<T: Ticket>(self, tickets: T) -> EntityJobBuilder<'w, Q, T> {
        let job = self.job.map(|host, ()| (host, tickets));
        EntityJobBuilder { job, query: self.query, _data: PhantomData }
    }
}

impl<'w, Q: QueryData, T: Bind<ChunkHost<'w>>> EntityJobBuilder<'w, Q, T> {
    job_options!();

    /// Walks the matches of `query` instead of the query that `Q` implies.
    pub fn matching(self, query: &EntityQuery) -> Self {
        Self { query: Some(query.clone()), ..self }
    }

    /// Schedules `code` for each entity, in query order, on one thread.
    pub fn schedule<F>(self, mut code: F) -> Result<JobHandle>
    where
        F: for<'row, 'job> FnMut(Q::Item<'row>, &mut T::View<'job>) + Send + 'static,
    {
        self.by_chunk()?.schedule(move |(window, mut views), chunk| {
            // SAFETY: the window is this chunk's, and its ticket's claims were granted.
            unsafe { each_row::<Q>(window, chunk, |item| code(item, &mut views)) }
        })
    }

    /// Schedules `code` for each entity, a chunk at a time on all threads.
    #[doc(alias = "ScheduleParallel")]
    pub fn schedule_parallel<F>(self, code: F) -> Result<JobHandle>
    where
        T: ParallelTicket,
        F: for<'row, 'job> Fn(Q::Item<'row>, &mut T::View<'job>) + Send + Sync + 'static,
    {
        self.by_chunk()?.schedule_parallel(move |(window, mut views), chunk| {
            // SAFETY: the window is this chunk's, and its ticket's claims were granted.
            unsafe { each_row::<Q>(window, chunk, |item| code(item, &mut views)) }
        })
    }

    /// Runs `code` for each entity now, on the caller. See [`JobBuilder::run`].
    pub fn run(
        self,
        mut code: impl for<'row, 'job> FnMut(Q::Item<'row>, &mut T::View<'job>),
    ) -> Result<()> {
        self.by_chunk()?.run(|(window, mut views), chunk| {
            // SAFETY: the window is this chunk's, and its ticket's claims were granted.
            unsafe { each_row::<Q>(window, chunk, |item| code(item, &mut views)) }
        })
    }

    #[inline(always)]
    fn by_chunk(mut self) -> Result<ChunkJobBuilder<'w, (Windows<Q>, T)>> {
        let manager = &mut *self.job.host_mut().manager;
        let query = self.query.map(|query| query.filtered_in(manager)).transpose()?;
        let place = manager.prepare::<Q>(query.as_ref().map(|query| query.index))?;
        let query = Ok(query.unwrap_or_else(|| manager.prepared.get(place).query.into()));
        let job = self.job.map(|host, tickets| (host, (Windows(Columns::new()), tickets)));
        Ok(ChunkJobBuilder { job, query })
    }
}

/// # Safety
/// As for [`visit_rows`]. A [`Windows`] ticket prepares `Q` when it is bound.
#[inline(always)]
unsafe fn each_row<Q: QueryData>(
    window: Q::Window,
    chunk: &ArchetypeChunk<'_>,
    mut visit: impl FnMut(Q::Item<'_>),
) {
    with_widest_vectors(
        #[inline(always)]
        // SAFETY: the caller's promise.
        move |vectors| unsafe { visit_rows::<Q>(vectors, window, chunk, &mut visit) },
    );
}
