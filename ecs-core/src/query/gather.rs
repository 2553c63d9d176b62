//! Copies of a query's entities and components, in query order (QRY-11, QRY-12).

use ashlar_jobs::host::RecycledVec;
use ashlar_jobs::{Access, JobHandle, NativeList};

use super::entity_query::EntityQuery;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::{ChunkInfo, EntityManager};
use crate::raw::{AsValue, ChunkFilter, Component, ComponentLookup, QueryData, TypeKey};

impl EntityQuery {
    /// The matching entities.
    #[doc(alias = "ToEntityArray")]
    pub fn to_entity_array(&self, world: &EntityManager) -> Result<Vec<Entity>> {
        let mut entities = Vec::new();
        self.matches_in(world)?.entities().for_each(|entity| entities.push(entity));
        Ok(entities)
    }

    /// The `T` of each matching entity. It waits for the writer of `T` (DEP-10).
    ///
    /// # Errors
    /// If the query does not require `T`.
    #[doc(alias = "ToComponentDataArray")]
    pub fn to_component_array<T: Component>(&self, world: &EntityManager) -> Result<Vec<T>> {
        self.required(world, TypeKey::of::<T>())?;
        let components = ComponentLookup(world.read_table(AsValue::<T>::NEW)?.into_reader());
        Ok(self.to_entity_array(world)?.into_iter().map(|entity| components[entity]).collect())
    }

    /// Writes one value to each matching entity, in order.
    ///
    /// # Errors
    /// If the query does not require `T`, or the number of values is not that of the matches.
    #[doc(alias = "CopyFromComponentDataArray")]
    pub fn copy_from_component_array<T: Component>(
        &self,
        world: &mut EntityManager,
        values: &[T],
    ) -> Result<()> {
        let (given, matches) = (values.len(), self.count(world)?);
        if given != matches {
            return Err(Error::WrongLength { component: T::stable_name(), given, matches });
        }
        let mut values = values.iter();
        self.for_each::<&mut T>(world, |component| {
            *component = *values.next().expect("they were counted")
        })
    }

    /// The chunks with a matching entity.
    #[doc(alias = "ToArchetypeChunkArray")]
    pub fn to_chunk_array<'w>(&self, world: &'w EntityManager) -> Result<Vec<ChunkInfo<'w>>> {
        Ok(self.matches_in(world)?.iter().map(|chunk| world.chunk_info(chunk.id())).collect())
    }

    /// For each [unfiltered index](crate::ArchetypeChunk::unfiltered_index), the number of
    /// matching entities in the chunks before it (QRY-10).
    #[doc(alias = "CalculateBaseEntityIndexArray")]
    pub fn base_entity_indices(&self, world: &EntityManager) -> Result<Vec<usize>> {
        let mut total = 0;
        let base_of = |count| {
            total += count;
            total - count
        };
        Ok(self.matches_in(world)?.counts().map(base_of).collect())
    }

    /// Schedules a job that lists the matching entities, and returns at once. The list can be
    /// given to jobs that follow the handle, or read once that is completed.
    ///
    /// The job follows the writers of the types that it reads. Inside a system it also joins the
    /// chain, as any [`job`](EntityManager::job) does, so the next job can use the list.
    #[doc(alias = "ToEntityListAsync")]
    #[track_caller]
    #[inline]
    pub fn to_entity_list_async(
        &self,
        world: &mut EntityManager,
    ) -> Result<(NativeList<Entity>, JobHandle)> {
        self.gather_async::<Entity, _>(world, "to_entity_list_async", |entity| entity)
    }

    /// Like [`to_entity_list_async`](Self::to_entity_list_async), for the `T` of each entity.
    ///
    /// # Errors
    /// If the query does not require `T`.
    #[doc(alias = "ToComponentDataListAsync")]
    #[track_caller]
    pub fn to_component_list_async<T: Component>(
        &self,
        world: &mut EntityManager,
    ) -> Result<(NativeList<T>, JobHandle)> {
        self.gather_async::<&T, _>(world, "to_component_list_async", |component| *component)
    }

    #[track_caller]
    fn gather_async<Q: QueryData, T: Send + Sync + 'static>(
        &self,
        world: &mut EntityManager,
        name: &'static str,
        copy: impl Fn(Q::Item<'_>) -> T + Send + 'static,
    ) -> Result<(NativeList<T>, JobHandle)> {
        let (query, plan) = (self.filtered_in(world)?, world.store.plan::<Q>()?);
        let matcher = world.queries.get(query.index, &world.store).matcher(&query, &world.store);
        let deciding = matcher.deciding_types().map(|index| (index, Access::Read));
        let values = world.store.term_plan(plan).accesses.iter().copied();
        let accesses: RecycledVec<_, 4> = deciding.chain(values).collect();
        let writers = world.jobs.conflicting(&world.store, &accesses);
        let list = NativeList::temporary(self.count_ignoring_filters(world)?);
        let handle = (world.entity_job::<Q>().with(list.read_write()).matching(self))
            .named(name)
            .after(&writers)
            .schedule(move |item, list| list.push(copy(item)))?;
        Ok((list, handle))
    }
}
