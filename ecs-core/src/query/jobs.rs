//! A world's jobs: those with just tickets, and those that iterate over a query's chunks or entities.

use std::borrow::Cow;
use std::marker::PhantomData;

use ashlar_jobs::host::Bind;
use ashlar_jobs::{JobBuilder, JobHandle, ParallelTicket, Ticket};

use super::entity_query::EntityQuery;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::matching::{Filtered, Matcher};
use crate::raw::{ArchetypeChunk, ChunkHost, IfMatched, OverChunks, QueryData, WorldHost};

impl EntityManager {
    /// Begins a job that may hold tickets for this world's components, as well as for containers
    /// and command buffers.
    ///
    /// Inside a system the job follows the system's dependency, and then replaces it. Outside
    /// one it follows only the handles that it is given.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, ReadLookup, World, WriteLookup};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # #[derive(Component, Clone, Copy)] struct Attack(u32);
    /// # let mut world = World::new();
    /// let (knight, dragon) = (world.create_entity(Health(10))?, world.create_entity(Attack(3))?);
    ///
    /// let tickets = (WriteLookup::<Health>::new(), ReadLookup::<Attack>::new());
    /// world.job(tickets).schedule(move |(mut health, attack)| {
    ///     health[knight].0 -= attack[dragon].0;
    /// })?;
    ///
    /// // This read waits for the job.
    /// assert_eq!(world.get_component::<Health>(knight)?.0, 7);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn job<T: Ticket>(&mut self, mut tickets: T) -> JobBuilder<WorldHost<'_>, T> {
        tickets.prepare(self);
        let host = WorldHost::new(&mut self.store, &self.scheduler, &mut self.jobs, ());
        JobBuilder::new(host, tickets)
    }

    /// Begins a job that is called once for each chunk in which `query` has a match (JOB-12).
    /// Its tickets may include [`Columns`](crate::Columns). Dependencies are as for [`job`](Self::job).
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
        ChunkJobBuilder { query: query.filtered_in(self), job: JobBuilder::new(self, tickets) }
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
        EntityJobBuilder { job: JobBuilder::new(self, ()), query: None, _data: PhantomData }
    }
}

/// A job over a query's chunks that awaits its code. It is refused as a [`JobBuilder`] is, and
/// also if the query is another world's or does not require a column's type.
#[must_use = "a job does nothing until it is scheduled"]
pub struct ChunkJobBuilder<'w, T> {
    job: JobBuilder<&'w mut EntityManager, T>,
    query: Result<Filtered>,
}

/// A job over entities that awaits its code. It is refused as a [`JobBuilder`] is, and also if its
/// query is another world's.
#[must_use = "a job does nothing until it is scheduled"]
pub struct EntityJobBuilder<'w, Q, T> {
    job: JobBuilder<&'w mut EntityManager, T>,
    query: Option<EntityQuery>,
    _data: PhantomData<fn() -> Q>,
}

type JobOverChunks<'w, Q, T, const PARALLEL: bool> =
    JobBuilder<ChunkHost<'w>, IfMatched<Matcher, Q, T, PARALLEL>>;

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

// These give the code of a batch. As macros they keep the `Fn`, `Send` and `Sync` of the user's closure.
macro_rules! for_the_chunk {
    ($code:ident) => {
        #[inline(always)]
        move |matched, _| {
            let Some((rows, views)) = matched else { return };
            $code(views, rows.chunk());
        }
    };
}

macro_rules! for_each_entity {
    ($code:ident) => {
        #[inline(always)]
        move |matched, batch| {
            let Some((rows, mut views)) = matched else { return };
            rows.for_each(
                batch,
                #[inline(always)]
                |item| $code(item, &mut views),
            );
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
        let (job, chunks) = self.in_batches::<(), true>()?;
        job.schedule_batches(chunks, 1, for_the_chunk!(code))
    }

    /// Schedules `code` for each chunk, on all threads.
    #[doc(alias = "ScheduleParallel")]
    pub fn schedule_parallel<F>(self, code: F) -> Result<JobHandle>
    where
        T: ParallelTicket,
        F: for<'job> Fn(T::View<'job>, &ArchetypeChunk<'job>) + Send + Sync + 'static,
    {
        let (job, chunks) = self.in_batches::<(), true>()?;
        job.schedule_parallel_batches(chunks, 1, for_the_chunk!(code))
    }

    /// Runs `code` for each chunk now, on the caller. See [`JobBuilder::run`].
    pub fn run(
        self,
        mut code: impl for<'job> FnMut(T::View<'job>, &ArchetypeChunk<'job>),
    ) -> Result<()> {
        let (job, chunks) = self.in_batches::<(), true>()?;
        job.run_batches(chunks, 1, for_the_chunk!(code))
    }

    /// The job as one with a batch for each chunk, and the number of those.
    #[inline(always)]
    fn in_batches<Q: QueryData, const PARALLEL: bool>(
        self,
    ) -> Result<(JobOverChunks<'w, Q, T, PARALLEL>, usize)> {
        let (query, mut chunks) = (self.query?, 0);
        let job = self.job.map(|manager, mut tickets| {
            tickets.prepare(manager);
            let EntityManager { store, queries, jobs, scheduler, .. } = manager;
            let cached = queries.get_mut(query.index, store);
            let tickets = IfMatched::new(cached.matcher(&query, store), tickets);
            chunks = cached.chunks.len();
            (WorldHost::new(store, scheduler, jobs, OverChunks(&cached.chunks)), tickets)
        });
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

    /// Iterates over only those entities that also match `query`, which need not name the types of `Q`.
    pub fn matching(self, query: &EntityQuery) -> Self {
        Self { query: Some(query.clone()), ..self }
    }

    /// Schedules `code` for each entity, in query order, on one thread.
    pub fn schedule<F>(self, mut code: F) -> Result<JobHandle>
    where
        F: for<'row, 'job> FnMut(Q::Item<'row>, &mut T::View<'job>) + Send + 'static,
    {
        let (job, chunks) = self.by_chunk()?.in_batches::<Q, false>()?;
        job.schedule_batches(chunks, 1, for_each_entity!(code))
    }

    /// Schedules `code` for each entity, a chunk at a time on all threads.
    #[doc(alias = "ScheduleParallel")]
    pub fn schedule_parallel<F>(self, code: F) -> Result<JobHandle>
    where
        T: ParallelTicket,
        F: for<'row, 'job> Fn(Q::Item<'row>, &mut T::View<'job>) + Send + Sync + 'static,
    {
        let (job, chunks) = self.by_chunk()?.in_batches::<Q, true>()?;
        job.schedule_parallel_batches(chunks, 1, for_each_entity!(code))
    }

    /// Runs `code` for each entity now, on the caller. See [`JobBuilder::run`].
    pub fn run(
        self,
        mut code: impl for<'row, 'job> FnMut(Q::Item<'row>, &mut T::View<'job>),
    ) -> Result<()> {
        let (job, chunks) = self.by_chunk()?.in_batches::<Q, false>()?;
        job.run_batches(chunks, 1, for_each_entity!(code))
    }

    #[inline(always)]
    fn by_chunk(mut self) -> Result<ChunkJobBuilder<'w, T>> {
        let manager = &mut **self.job.host_mut();
        let plan = manager.store.plan::<Q>()?;
        let query = manager.query_for::<Q>(plan, self.query.as_ref())?;
        if self.query.is_none() {
            manager.jobs.adopt_query(manager.store.id(), query.index);
        }
        Ok(ChunkJobBuilder { job: self.job, query: Ok(query) })
    }
}
