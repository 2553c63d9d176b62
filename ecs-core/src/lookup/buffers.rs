//! Lookups of buffers.

use super::errors::{copy_lookup, index_by_entity};
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{BufferElement, BufferLookup, BufferLookupMut, DynamicBuffer, Enableable};

/// The methods that lend no buffer.
macro_rules! presence_methods {
    () => {
        /// Whether the entity exists and has the buffer, enabled or not.
        #[doc(alias = "HasBuffer")]
        #[inline]
        pub fn has_buffer(&self, entity: Entity) -> bool {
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
        /// If it lacks the buffer or does not exist (ENB-3).
        #[doc(alias = "IsBufferEnabled")]
        pub fn is_buffer_enabled(&self, entity: Entity) -> Result<bool>
        where
            T: Enableable,
        {
            self.0.locator().is_enabled::<T>(entity)
        }
    };
}

impl<'a, T: BufferElement> BufferLookup<'a, T> {
    /// The entity's buffer. `None` if it has none or does not exist (LKP-1).
    #[doc(alias = "TryGetBuffer")]
    #[inline]
    pub fn try_get(&self, entity: Entity) -> Option<&'a [T]> {
        self.0.get(entity)
    }

    /// The entity's buffer.
    ///
    /// # Errors
    /// If it has none or does not exist (LKP-2). Indexing panics instead.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<&'a [T]> {
        self.try_get(entity).ok_or_else(|| self.0.locator().failure::<T>(entity))
    }

    presence_methods!();
}

impl<T: BufferElement> BufferLookupMut<'_, T> {
    presence_methods!();

    /// The same lookup for reading, for a function that takes one. That one does not stamp.
    #[inline]
    pub fn as_read_only(&self) -> BufferLookup<'_, T> {
        BufferLookup(self.0.reader())
    }

    /// Like [`BufferLookup::try_get`], but it stamps.
    #[inline]
    pub fn try_get(&self, entity: Entity) -> Option<&[T]> {
        self.0.locator().find_and_stamp(entity).and(self.0.get(entity))
    }

    /// Like [`BufferLookup::get`], but it stamps.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<&[T]> {
        self.try_get(entity).ok_or_else(|| self.0.locator().failure::<T>(entity))
    }

    /// The entity's buffer, for writing. `None` if it has none or does not exist.
    #[inline]
    pub fn try_get_mut(&mut self, entity: Entity) -> Option<DynamicBuffer<'_, T>> {
        self.0.get_mut(entity)
    }

    /// The entity's buffer, for writing.
    ///
    /// # Errors
    /// If it has none or does not exist.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<DynamicBuffer<'_, T>> {
        let locator = self.0.locator();
        self.try_get_mut(entity).ok_or_else(|| locator.failure::<T>(entity))
    }

    /// Several entities' buffers at once, for writing.
    ///
    /// # Errors
    /// If an entity is there twice, lacks the buffer or does not exist.
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[DynamicBuffer<'_, T>; N]> {
        self.0.locator().check_disjoint::<T>(&entities)?;
        Ok(self.0.get_disjoint_mut(entities))
    }

    /// Sets the entity's enable bit.
    ///
    /// # Errors
    /// If it lacks the buffer or does not exist (ENB-3).
    #[doc(alias = "SetBufferEnabled")]
    pub fn set_buffer_enabled(&mut self, entity: Entity, enabled: bool) -> Result<()>
    where
        T: Enableable,
    {
        self.0.locator().set_enabled::<T>(entity, enabled)
    }
}

copy_lookup!(BufferLookup);
index_by_entity!(BufferLookup<T: BufferElement> => [T], |lookup| lookup.0);
index_by_entity!(BufferLookupMut<T: BufferElement> => [T], |lookup| lookup.0);
