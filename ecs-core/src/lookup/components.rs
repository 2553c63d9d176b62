//! Lookups of components.

use std::ops::IndexMut;

use super::errors::{copy_lookup, index_by_entity};
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{ComponentData, ComponentLookup, ComponentLookupMut, Enableable};

/// The methods for reading. What they lend borrows the lookup, unless a lifetime is given.
macro_rules! read_methods {
    ($($borrow:lifetime)?) => {
        /// The entity's component. `None` if it has none or does not exist (LKP-1).
        #[doc(alias = "TryGetComponent")]
        #[inline]
        pub fn try_get(&self, entity: Entity) -> Option<&$($borrow)? T> {
            self.0.get(entity)
        }

        /// The entity's component.
        ///
        /// # Errors
        /// If it has none or does not exist (LKP-2). Indexing panics instead.
        #[doc(alias = "GetRefRO")]
        #[inline]
        pub fn get(&self, entity: Entity) -> Result<&$($borrow)? T> {
            self.try_get(entity).ok_or_else(|| self.0.locator().failure::<T>(entity))
        }

        /// Whether the entity exists and has the component, enabled or not.
        #[doc(alias = "HasComponent")]
        #[inline]
        pub fn has_component(&self, entity: Entity) -> bool {
            self.0.locator().find(entity).is_some()
        }

        /// Whether the entity exists.
        #[doc(alias = "EntityExists")]
        pub fn entity_exists(&self, entity: Entity) -> bool {
            self.0.locator().exists(entity)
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
            self.0.locator().is_enabled::<T>(entity)
        }
    };
}

impl<'a, T: ComponentData> ComponentLookup<'a, T> {
    read_methods!('a);
}

impl<T: ComponentData> ComponentLookupMut<'_, T> {
    read_methods!();

    /// The same lookup for reading, for a function that takes one.
    #[inline]
    pub fn as_read_only(&self) -> ComponentLookup<'_, T> {
        ComponentLookup(self.0.reader())
    }

    /// The entity's component, for writing. `None` if it has none or does not exist.
    #[inline]
    pub fn try_get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        self.0.get_mut(entity)
    }

    /// The entity's component, for writing.
    ///
    /// # Errors
    /// If it has none or does not exist. Indexing panics instead.
    #[doc(alias = "GetRefRW")]
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<&mut T> {
        let locator = self.0.locator();
        self.try_get_mut(entity).ok_or_else(|| locator.failure::<T>(entity))
    }

    /// Several entities' components at once, for writing.
    ///
    /// # Errors
    /// If an entity is there twice, lacks the component or does not exist.
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[&mut T; N]> {
        self.0.locator().check_disjoint::<T>(&entities)?;
        Ok(self.0.get_disjoint_mut(entities))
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
        self.0.locator().set_enabled::<T>(entity, enabled)
    }
}

impl<'a, T: ComponentData> ComponentLookupMut<'a, T> {
    /// Like `get_mut`, for as long as the lookup could have lived.
    #[inline]
    pub(crate) fn into_mut(self, entity: Entity) -> Result<&'a mut T> {
        let locator = self.0.locator();
        self.0.into_mut(entity, true).ok_or_else(|| locator.failure::<T>(entity))
    }
}

copy_lookup!(ComponentLookup);
index_by_entity!(ComponentLookup<T: ComponentData> => T, |lookup| lookup.0);
index_by_entity!(ComponentLookupMut<T: ComponentData> => T, |lookup| lookup.0);

impl<T: ComponentData> IndexMut<Entity> for ComponentLookupMut<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, entity: Entity) -> &mut T {
        let locator = self.0.locator();
        let Some(component) = self.try_get_mut(entity) else { locator.not_found::<T>(entity) };
        component
    }
}
