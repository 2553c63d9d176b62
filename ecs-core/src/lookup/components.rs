//! Lookups of components.

use std::ops::{Deref, Index, IndexMut};

use super::finder::Finder;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{ComponentData, Enableable};

/// Reads the `T` of any entity.
///
/// A job gets one from a [`ReadLookup`](crate::ReadLookup) ticket, and the main thread from
/// [`component_lookup`](crate::EntityManager::component_lookup). Unlike Unity's it needs no
/// `Update`: it cannot outlive a structural change (LKP-5).
///
/// ```
/// # use ashlar_ecs::{Component, World};
/// # #[derive(Component, Clone, Copy)] struct Health(u32);
/// # let mut world = World::new();
/// let (knight, rock) = (world.create_entity(Health(10))?, world.create_entity(())?);
///
/// let health = world.component_lookup::<Health>()?;
/// assert_eq!(health[knight].0, 10);
/// assert!(health.try_get(rock).is_none());
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub struct ComponentLookup<'a, T>(pub(super) Finder<'a, T>);

/// Reads and writes the `T` of any entity. It dereferences to a [`ComponentLookup`].
///
/// Lending a value for writing stamps its chunk, even if nothing is written (LKP-3).
pub struct ComponentLookupMut<'a, T>(pub(super) ComponentLookup<'a, T>);

impl<T: ComponentData> ComponentLookup<'_, T> {
    /// The entity's component. `None` if it has none or does not exist (LKP-1).
    #[doc(alias = "TryGetComponent")]
    #[inline]
    pub fn try_get(&self, entity: Entity) -> Option<&T> {
        self.0.component(entity)
    }

    /// The entity's component.
    ///
    /// # Errors
    /// If it has none or does not exist (LKP-2). Indexing panics instead.
    #[doc(alias = "GetRefRO")]
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<&T> {
        self.try_get(entity).ok_or_else(|| self.0.failure(entity))
    }

    /// Whether the entity exists and has the component, enabled or not.
    #[doc(alias = "HasComponent")]
    #[inline]
    pub fn has_component(&self, entity: Entity) -> bool {
        self.0.has(entity)
    }

    /// Whether the entity exists.
    #[doc(alias = "EntityExists")]
    pub fn entity_exists(&self, entity: Entity) -> bool {
        self.0.exists(entity)
    }

    /// The entity's enable bit.
    ///
    /// # Errors
    /// If it lacks the component or does not exist (ENB-3).
    #[doc(alias = "IsComponentEnabled")]
    pub fn is_component_enabled(&self, entity: Entity) -> Result<bool>
    where
        T: Enableable,
    {
        self.0.is_enabled(entity)
    }
}

impl<T: ComponentData> ComponentLookupMut<'_, T> {
    /// The entity's component, for writing. `None` if it has none or does not exist.
    #[inline]
    pub fn try_get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        // SAFETY: this is the only view of `T`, and whatever it lent before has ended.
        unsafe { self.0.0.component_mut(entity) }
    }

    /// The entity's component, for writing.
    ///
    /// # Errors
    /// If it has none or does not exist. Indexing panics instead.
    #[doc(alias = "GetRefRW")]
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<&mut T> {
        let finder = self.0.0;
        self.try_get_mut(entity).ok_or_else(|| finder.failure(entity))
    }

    /// Several entities' components at once, for writing.
    ///
    /// # Errors
    /// If an entity is there twice, lacks the component or does not exist.
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[&mut T; N]> {
        let finder = self.0.0;
        finder.check_disjoint(&entities)?;
        // SAFETY: as in `try_get_mut`, and the entities all differ.
        Ok(entities.map(|entity| unsafe { finder.component_mut(entity) }.expect("it was checked")))
    }

    /// Sets the entity's enable bit.
    ///
    /// # Errors
    /// If it lacks the component or does not exist (ENB-3).
    #[doc(alias = "SetComponentEnabled")]
    pub fn set_component_enabled(&mut self, entity: Entity, enabled: bool) -> Result<()>
    where
        T: Enableable,
    {
        self.0.0.set_enabled(entity, enabled)
    }
}

impl<'a, T: ComponentData> ComponentLookupMut<'a, T> {
    /// Like `get_mut`, for as long as the lookup could have lived.
    #[inline]
    pub(crate) fn into_mut(self, entity: Entity) -> Result<&'a mut T> {
        // SAFETY: this is the only view of `T`, and it ends here.
        unsafe { self.0.0.component_mut(entity) }.ok_or_else(|| self.0.0.failure(entity))
    }
}

/// Sound because a `ComponentLookup` cannot be cloned, and lends for no longer than it is borrowed.
impl<'a, T> Deref for ComponentLookupMut<'a, T> {
    type Target = ComponentLookup<'a, T>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: ComponentData> Index<Entity> for ComponentLookup<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, entity: Entity) -> &T {
        let Some(component) = self.try_get(entity) else { not_found(self.0.failure(entity)) };
        component
    }
}

impl<T: ComponentData> Index<Entity> for ComponentLookupMut<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, entity: Entity) -> &T {
        &self.0[entity]
    }
}

impl<T: ComponentData> IndexMut<Entity> for ComponentLookupMut<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, entity: Entity) -> &mut T {
        let finder = self.0.0;
        let Some(component) = self.try_get_mut(entity) else { not_found(finder.failure(entity)) };
        component
    }
}

#[cold]
#[track_caller]
pub(super) fn not_found(failure: Error) -> ! {
    panic!("{failure}")
}
