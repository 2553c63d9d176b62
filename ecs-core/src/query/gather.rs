//! Copies of a query's entities and components, in query order (QRY-11, QRY-12).

use ashlar_jobs::{Access, JobHandle, NativeList};

use super::data::QueryData;
use super::entity_query::EntityQuery;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::lookup::ComponentLookup;
use crate::manager::EntityManager;
use crate::types::{Component, ComponentType, TypeKey};

impl EntityQuery {
    /// The matching entities.
    #[doc(alias = "ToEntityArray")]
    pub fn to_entity_array(&self, world: &EntityManager) -> Result<Vec<Entity>> {
        let mut entities = Vec::new();
        for chunk in self.matches_in(world)?.iter() {
            entities.extend(chunk.matching_rows().into_iter().map(|row| chunk.entities()[row]));
        }
        Ok(entities)
    }

    /// The `T` of each matching entity. It waits for the writer of `T` (DEP-10).
    ///
    /// # Errors
    /// If the query does not require `T`.
    #[doc(alias = "ToComponentDataArray")]
    pub fn to_component_array<T: Component>(&self, world: &EntityManager) -> Result<Vec<T>> {
        self.check_requires::<T>(world)?;
        let components = ComponentLookup::<T>::after_waiting(world)?;
        Ok(self.to_entity_array(world)?.into_iter().map(|entity| components[entity]).collect())
    }

    /// Schedules a job that lists the matching entities, and returns at once. The list can be
    /// given to jobs that follow the handle, or read once that is completed.
    ///
    /// The job follows the writers of the types that it reads. It is
    /// [`independent`](crate::JobBuilder::independent) of the running system's dependency.
    #[doc(alias = "ToEntityListAsync")]
    #[track_caller]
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
        let query = self.index_in(world)?;
        let place = world.prepare::<Q>(Some(query))?;
        let writers = {
            let bits = &world.queries.get(query).enableable;
            let values = world.prepared.get(place).accesses.iter().copied();
            world.jobs.conflicting(bits.iter().map(|&index| (index, Access::Read)).chain(values))
        };
        let list = NativeList::default();
        let handle = (world.entity_job::<Q>().with(list.read_write()).matching(self))
            .named(name)
            .independent()
            .after(&writers)
            .schedule(move |item, list| list.push(copy(item)))?;
        Ok((list, handle))
    }

    pub(super) fn check_requires<T: ComponentType>(&self, world: &EntityManager) -> Result<()> {
        let query = world.queries.get(self.index_in(world)?);
        match world.store.types.find(TypeKey::of::<T>()) {
            Some(index) if query.description.requires(index) => Ok(()),
            _ => Err(Error::NotRequired { component: T::stable_name() }),
        }
    }
}
