//! Lookups of buffers.

use std::ops::{Deref, Index};

use super::components::not_found;
use super::finder::Finder;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{BufferElement, DynamicBuffer, Enableable};

/// Reads the buffer of `T` of any entity, as a slice.
///
/// A job gets one from a [`ReadBufferLookup`](crate::ReadBufferLookup) ticket, and the main thread
/// from [`buffer_lookup`](crate::EntityManager::buffer_lookup).
///
/// ```
/// # use ashlar_ecs::{BufferElement, Entity, World};
/// #[derive(BufferElement, Clone, Copy)]
/// struct Renter(Entity);
///
/// # let mut world = World::new();
/// let (house, family) = (world.create_entity(())?, world.create_entity(())?);
/// world.add_buffer(house)?.push(Renter(family));
///
/// let renters = world.buffer_lookup::<Renter>()?;
/// assert_eq!(renters[house][0].0, family);
/// assert!(!renters.has_buffer(family));
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub struct BufferLookup<'a, T>(pub(super) Finder<'a, T>);

/// Reads and writes the buffer of `T` of any entity. It dereferences to a [`BufferLookup`].
///
/// Every buffer that it finds has its chunk stamped, even if it is only read (LKP-3).
pub struct BufferLookupMut<'a, T>(pub(super) BufferLookup<'a, T>);

impl<T: BufferElement> BufferLookup<'_, T> {
    /// The entity's buffer. `None` if it has none or does not exist (LKP-1).
    #[doc(alias = "TryGetBuffer")]
    #[inline]
    pub fn try_get(&self, entity: Entity) -> Option<&[T]> {
        self.0.buffer(entity)
    }

    /// The entity's buffer.
    ///
    /// # Errors
    /// If it has none or does not exist (LKP-2). Indexing panics instead.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<&[T]> {
        self.try_get(entity).ok_or_else(|| self.0.failure(entity))
    }

    /// Whether the entity exists and has the buffer, enabled or not.
    #[doc(alias = "HasBuffer")]
    #[inline]
    pub fn has_buffer(&self, entity: Entity) -> bool {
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
    /// If it lacks the buffer or does not exist (ENB-3).
    #[doc(alias = "IsBufferEnabled")]
    pub fn is_buffer_enabled(&self, entity: Entity) -> Result<bool>
    where
        T: Enableable,
    {
        self.0.is_enabled(entity)
    }
}

impl<T: BufferElement> BufferLookupMut<'_, T> {
    /// Like [`BufferLookup::try_get`], but it stamps.
    #[inline]
    pub fn try_get(&self, entity: Entity) -> Option<&[T]> {
        self.0.0.find_and_stamp(entity).and(self.0.try_get(entity))
    }

    /// Like [`BufferLookup::get`], but it stamps.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<&[T]> {
        self.try_get(entity).ok_or_else(|| self.0.0.failure(entity))
    }

    /// The entity's buffer, for writing. `None` if it has none or does not exist.
    #[inline]
    pub fn try_get_mut(&mut self, entity: Entity) -> Option<DynamicBuffer<'_, T>> {
        // SAFETY: this is the only view of `T`, and whatever it lent before has ended.
        unsafe { self.0.0.buffer_mut(entity) }
    }

    /// The entity's buffer, for writing.
    ///
    /// # Errors
    /// If it has none or does not exist.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<DynamicBuffer<'_, T>> {
        let finder = self.0.0;
        self.try_get_mut(entity).ok_or_else(|| finder.failure(entity))
    }

    /// Several entities' buffers at once, for writing.
    ///
    /// # Errors
    /// If an entity is there twice, lacks the buffer or does not exist.
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[DynamicBuffer<'_, T>; N]> {
        let finder = self.0.0;
        finder.check_disjoint(&entities)?;
        // SAFETY: as in `try_get_mut`, and the entities all differ.
        Ok(entities.map(|entity| unsafe { finder.buffer_mut(entity) }.expect("it was checked")))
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
        self.0.0.set_enabled(entity, enabled)
    }
}

/// Sound because a `BufferLookup` cannot be cloned, and lends for no longer than it is borrowed.
impl<'a, T> Deref for BufferLookupMut<'a, T> {
    type Target = BufferLookup<'a, T>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: BufferElement> Index<Entity> for BufferLookup<'_, T> {
    type Output = [T];

    #[inline]
    #[track_caller]
    fn index(&self, entity: Entity) -> &[T] {
        let Some(buffer) = self.try_get(entity) else { not_found(self.0.failure(entity)) };
        buffer
    }
}

impl<T: BufferElement> Index<Entity> for BufferLookupMut<'_, T> {
    type Output = [T];

    #[inline]
    #[track_caller]
    fn index(&self, entity: Entity) -> &[T] {
        let Some(buffer) = self.try_get(entity) else { not_found(self.0.0.failure(entity)) };
        buffer
    }
}
