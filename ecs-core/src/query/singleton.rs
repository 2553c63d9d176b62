//! Queries with exactly one match (QRY-13, QRY-14).
//!
//! Inside a system, reaching a singleton's component waits for conflicting jobs. Elsewhere a
//! conflict is an error (DEP-11).

use super::entity_query::EntityQuery;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::lookup::refuse_tag;
use crate::manager::EntityManager;
use crate::matching::Description;
use crate::raw::{AnyComponent, BufferElement, Component, DynamicBuffer, TypeKey};

/// Each of these fails if several entities match, and all but the `try_` and `has_` forms also if
/// none does. `T` must be required by the query, and must not be enableable.
impl EntityQuery {
    /// A copy of the one match's `T`.
    #[doc(alias = "GetSingleton")]
    pub fn get_singleton<T: Component>(&self, world: &EntityManager) -> Result<T> {
        self.try_get_singleton(world)?.ok_or_else(|| self.not_singleton(world, 0))
    }

    /// A copy of the one match's `T`, or `None` if there is no match.
    #[doc(alias = "TryGetSingleton")]
    pub fn try_get_singleton<T: Component>(&self, world: &EntityManager) -> Result<Option<T>> {
        refuse_tag::<T>()?;
        let Some(entity) = self.holder::<T>(world)? else { return Ok(None) };
        world.component_lookup::<T>()?.get(entity).copied().map(Some)
    }

    /// Borrows the one match's `T` for writing.
    #[doc(alias = "GetSingletonRW")]
    pub fn get_singleton_mut<'w, T: Component>(
        &self,
        world: &'w mut EntityManager,
    ) -> Result<&'w mut T> {
        refuse_tag::<T>()?;
        let entity = self.sole_holder::<T>(world)?;
        world.component_lookup_mut::<T>()?.into_mut(entity)
    }

    /// Overwrites the one match's `T`.
    #[doc(alias = "SetSingleton")]
    pub fn set_singleton<T: Component>(&self, world: &mut EntityManager, value: T) -> Result<()> {
        self.get_singleton_mut(world).map(|singleton| *singleton = value)
    }

    /// Borrows the one match's buffer of `T`. It waits for its writer, even outside a system.
    #[doc(alias = "GetSingletonBuffer")]
    pub fn get_singleton_buffer<'w, T: BufferElement>(
        &self,
        world: &'w EntityManager,
    ) -> Result<&'w [T]> {
        world.get_buffer(self.sole_holder::<T>(world)?)
    }

    /// Borrows the one match's buffer of `T` for writing. It waits for the jobs that use `T`.
    pub fn get_singleton_buffer_mut<'w, T: BufferElement>(
        &self,
        world: &'w mut EntityManager,
    ) -> Result<DynamicBuffer<'w, T>> {
        world.get_buffer_mut(self.sole_holder::<T>(world)?)
    }

    /// Whether there is a match, which must have `T`.
    #[doc(alias = "HasSingleton")]
    pub fn has_singleton<T: AnyComponent>(&self, world: &EntityManager) -> Result<bool> {
        Ok(self.holder::<T>(world)?.is_some())
    }

    /// The one match. The query must have no enableable type.
    #[doc(alias = "GetSingletonEntity")]
    pub fn get_singleton_entity(&self, world: &EntityManager) -> Result<Entity> {
        if let Some(component) = self.first_enableable_type(world)? {
            return Err(Error::EnableableSingleton { component });
        }
        self.only_match(world)?.ok_or_else(|| self.not_singleton(world, 0))
    }

    fn sole_holder<T: AnyComponent>(&self, world: &EntityManager) -> Result<Entity> {
        self.holder::<T>(world)?.ok_or_else(|| self.not_singleton(world, 0))
    }

    fn holder<T: AnyComponent>(&self, world: &EntityManager) -> Result<Option<Entity>> {
        self.required(world, TypeKey::of::<T>())?;
        refuse_enableable::<T>()?;
        self.only_match(world)
    }

    fn only_match(&self, world: &EntityManager) -> Result<Option<Entity>> {
        let matches = self.matches_in(world)?;
        let mut entities = matches.entities();
        match (entities.next(), entities.count()) {
            (first, 0) => Ok(first),
            (_, others) => Err(self.not_singleton(world, others + 1)),
        }
    }

    #[cold]
    fn not_singleton(&self, world: &EntityManager, count: usize) -> Error {
        let Ok(cached) = self.cached_in(world) else { return Error::WrongWorld { what: "query" } };
        Error::NotSingleton { query: world.store.types().list(&cached.descriptions[0].all), count }
    }
}

impl EntityManager {
    /// Creates an entity with just this component.
    ///
    /// # Errors
    /// If `T` is enableable, or an entity has it already, even a prefab or a disabled one.
    #[doc(alias = "CreateSingleton")]
    pub fn create_singleton<T: Component>(&mut self, value: T) -> Result<Entity> {
        refuse_enableable::<T>()?;
        let index = self.store.register(TypeKey::of::<T>())?;
        let mut archetypes = self.store.archetypes().iter();
        if archetypes.any(|archetype| archetype.has(index) && !archetype.chunks.is_empty()) {
            return Err(Error::SingletonExists { component: T::stable_name() });
        }
        self.create_entity(value)
    }

    /// A copy of the only `T` in the world. See [`EntityQuery::get_singleton`].
    pub fn get_singleton<T: Component>(&self) -> Result<T> {
        self.query_of::<T>()?.get_singleton(self)
    }

    /// A copy of the only `T` in the world, or `None` if there is none.
    pub fn try_get_singleton<T: Component>(&self) -> Result<Option<T>> {
        refuse_tag::<T>()?;
        self.query_if_met::<T>()?.map_or(Ok(None), |query| query.try_get_singleton(self))
    }

    /// Borrows the only `T` in the world for writing. See [`EntityQuery::get_singleton_mut`].
    pub fn get_singleton_mut<T: Component>(&mut self) -> Result<&mut T> {
        self.query_of::<T>()?.get_singleton_mut(self)
    }

    /// Overwrites the only `T` in the world.
    pub fn set_singleton<T: Component>(&mut self, value: T) -> Result<()> {
        self.query_of::<T>()?.set_singleton(self, value)
    }

    /// Whether an entity has `T`. It is an error if several do.
    pub fn has_singleton<T: AnyComponent>(&self) -> Result<bool> {
        self.query_if_met::<T>()?.map_or(Ok(false), |query| query.has_singleton::<T>(self))
    }

    /// The only entity that has `T`, which may be a tag or a buffer.
    pub fn get_singleton_entity<T: AnyComponent>(&self) -> Result<Entity> {
        self.query_of::<T>()?.sole_holder::<T>(self)
    }

    /// Borrows the only buffer of `T` in the world. See [`EntityQuery::get_singleton_buffer`].
    pub fn get_singleton_buffer<T: BufferElement>(&self) -> Result<&[T]> {
        self.query_of::<T>()?.get_singleton_buffer(self)
    }

    /// Borrows the only buffer of `T` in the world for writing.
    pub fn get_singleton_buffer_mut<T: BufferElement>(&mut self) -> Result<DynamicBuffer<'_, T>> {
        self.query_of::<T>()?.get_singleton_buffer_mut(self)
    }

    /// A query that no system owns, so it joins no read set, and mods do not list it.
    pub(crate) fn query_of_all(&mut self, keys: &[&TypeKey]) -> Result<EntityQuery> {
        let all = self.store.register_all(keys)?.into_iter().collect();
        let description =
            Description { all, ..Description::default() }.normalised(self.store.types())?;
        Ok(EntityQuery::new(&self.store, self.queries.intern(&[description], &self.store), None))
    }

    fn query_of<T: AnyComponent>(&self) -> Result<EntityQuery> {
        let never_used =
            || Error::NotSingleton { query: format!("({})", T::stable_name()), count: 0 };
        self.query_if_met::<T>()?.ok_or_else(never_used)
    }

    /// `None` if the world has not met `T`, and so no entity has it.
    fn query_if_met<T: AnyComponent>(&self) -> Result<Option<EntityQuery>> {
        refuse_enableable::<T>()?;
        let query = self.store.types().find(TypeKey::of::<T>());
        let query = query.map(|index| self.queries.of_type(index, &self.store));
        Ok(query.map(|query| EntityQuery::new(&self.store, query, None)))
    }
}

fn refuse_enableable<T: AnyComponent>() -> Result<()> {
    if T::ENABLEABLE {
        Err(Error::EnableableSingleton { component: T::stable_name() })
    } else {
        Ok(())
    }
}
