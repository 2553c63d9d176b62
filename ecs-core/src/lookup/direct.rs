//! The main thread's access by entity.

use std::collections::BTreeSet;

use ashlar_jobs::Access;

use super::buffers::{BufferLookup, BufferLookupMut};
use super::components::{ComponentLookup, ComponentLookupMut};
use super::finder::Finder;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::ErasedSlice;
use crate::raw::kind::InRow;
use crate::raw::{
    AnyComponent, BufferElement, ChunkComponent, Component, ComponentData, DynamicBuffer,
    Enableable, SharedComponent, TypeKey,
};
use crate::storage::LinkedEntityGroup;

/// Lookups. Inside a system these calls wait for conflicting jobs, and elsewhere a conflict is an
/// error (LKP-7). To hold a writable lookup beside others, [`run`](crate::JobBuilder::run) a job.
impl EntityManager {
    /// Reads the `T` of any entity. It conflicts with a job that writes `T`.
    #[doc(alias = "GetComponentLookup")]
    #[inline]
    pub fn component_lookup<T: ComponentData>(&self) -> Result<ComponentLookup<'_, T>> {
        self.finder_for_lookup(Access::Read).map(ComponentLookup)
    }

    /// Reads and writes the `T` of any entity. It conflicts with a job that uses `T`.
    #[inline]
    pub fn component_lookup_mut<T: ComponentData>(&mut self) -> Result<ComponentLookupMut<'_, T>> {
        self.finder_for_lookup(Access::Write).map(ComponentLookup).map(ComponentLookupMut)
    }

    /// Reads the buffer of `T` of any entity. It conflicts with a job that writes `T`.
    #[doc(alias = "GetBufferLookup")]
    #[inline]
    pub fn buffer_lookup<T: BufferElement>(&self) -> Result<BufferLookup<'_, T>> {
        self.finder_for_lookup(Access::Read).map(BufferLookup)
    }

    /// Reads and writes the buffer of `T` of any entity. It conflicts with a job that uses `T`.
    #[inline]
    pub fn buffer_lookup_mut<T: BufferElement>(&mut self) -> Result<BufferLookupMut<'_, T>> {
        self.finder_for_lookup(Access::Write).map(BufferLookup).map(BufferLookupMut)
    }

    #[inline]
    fn finder_for_lookup<T: AnyComponent>(&self, access: Access) -> Result<Finder<'_, T>> {
        let table = self.table_for_lookup(TypeKey::of::<T>(), access)?;
        // SAFETY: no job writes `T`, and whatever does so on this thread takes `&mut self`.
        Ok(unsafe { Finder::new(&self.store, table) })
    }

    #[inline]
    fn finder<T: AnyComponent>(&self, access: Access) -> Result<Finder<'_, T>> {
        let table = self.table_after_waiting(TypeKey::of::<T>(), access)?;
        // SAFETY: no job writes `T`, and whatever does so on this thread takes `&mut self`.
        Ok(unsafe { Finder::new(&self.store, table) })
    }
}

/// One entity's components. These calls wait for conflicting jobs (DEP-6), and fail if the entity
/// does not exist or, unless they add it, lacks the type (CMP-5).
impl EntityManager {
    /// A copy of a component. A tag has none to give (CMP-6).
    #[doc(alias = "GetComponentData")]
    #[inline]
    pub fn get_component<T: Component>(&self, entity: Entity) -> Result<T> {
        self.get_component_ref(entity).copied()
    }

    /// Borrows a component, plain or managed.
    #[doc(alias = "GetComponentObject")]
    #[inline]
    pub fn get_component_ref<T: ComponentData>(&self, entity: Entity) -> Result<&T> {
        refuse_tag::<T>()?;
        let finder = self.finder(Access::Read)?;
        finder.component(entity).ok_or_else(|| finder.failure(entity))
    }

    /// Borrows a component for writing, and stamps its chunk.
    #[doc(alias = "GetComponentDataRW")]
    #[inline]
    pub fn get_component_mut<T: ComponentData>(&mut self, entity: Entity) -> Result<&mut T> {
        refuse_tag::<T>()?;
        ComponentLookupMut(ComponentLookup(self.finder(Access::Write)?)).into_mut(entity)
    }

    /// Overwrites a component. It never adds one.
    #[doc(alias = "SetComponentData")]
    #[inline]
    pub fn set_component<T: ComponentData>(&mut self, entity: Entity, value: T) -> Result<()> {
        match self.get_component_mut(entity) {
            Ok(component) => *component = value,
            Err(error) => {
                // First, since an error that is being returned leaks if a drop panics.
                drop(value);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Adds a component, which is a structural change. If the entity has it already, this
    /// overwrites it and gives false (CMP-3).
    #[doc(alias("AddComponentData", "insert"))]
    #[inline]
    pub fn add_component<T: ComponentData>(&mut self, entity: Entity, value: T) -> Result<bool> {
        let key = TypeKey::of::<T>();
        self.change_structure(|store| match T::Kind::IS_MANAGED {
            false => store.add_plain(entity, ErasedSlice::of(&value)),
            true => store.add_managed(entity, key, Box::new(value)),
        })
    }

    /// Borrows a buffer's elements.
    #[doc(alias = "GetBuffer")]
    #[inline]
    pub fn get_buffer<T: BufferElement>(&self, entity: Entity) -> Result<&[T]> {
        let finder = self.finder(Access::Read)?;
        finder.buffer(entity).ok_or_else(|| finder.failure(entity))
    }

    /// Borrows a buffer for writing, and stamps its chunk.
    #[inline]
    pub fn get_buffer_mut<T: BufferElement>(
        &mut self,
        entity: Entity,
    ) -> Result<DynamicBuffer<'_, T>> {
        let finder = self.finder(Access::Write)?;
        // SAFETY: no job uses `T`, and the result borrows the manager mutably.
        unsafe { finder.buffer_mut(entity) }.ok_or_else(|| finder.failure(entity))
    }

    /// Adds an empty buffer, which is a structural change, and borrows it. A buffer that is there
    /// already keeps its elements (BUF-2).
    #[doc(alias = "AddBuffer")]
    pub fn add_buffer<T: BufferElement>(&mut self, entity: Entity) -> Result<DynamicBuffer<'_, T>> {
        self.add_zeroed::<T>(entity)?;
        self.get_buffer_mut(entity)
    }

    /// Adds `members` to the [`LinkedEntityGroup`] of `root`, so that they are instantiated, disabled
    /// and destroyed with it. It makes the group if there is none, and lists no entity twice. A member
    /// may have a group of its own, made before or after this call.
    ///
    /// # Errors
    /// If one of them does not exist.
    pub fn link(&mut self, root: Entity, members: &[Entity]) -> Result<()> {
        members.iter().try_for_each(|&member| self.store.locate(member).map(drop))?;
        let mut group = self.add_buffer::<LinkedEntityGroup>(root)?;
        let mut listed = BTreeSet::from_iter(group.iter().map(|member| member.0));
        if listed.insert(root) {
            group.insert(0, LinkedEntityGroup(root))?;
        }
        let new = members.iter().filter(|&&member| listed.insert(member));
        group.extend(new.map(|&member| LinkedEntityGroup(member)));
        Ok(())
    }

    /// The entity's value of a shared component.
    #[doc(alias = "GetSharedComponent")]
    pub fn get_shared_component<T: SharedComponent>(&self, entity: Entity) -> Result<T> {
        let finder = self.finder(Access::Read)?;
        finder.shared_value(entity).ok_or_else(|| finder.failure(entity))
    }

    /// The value of the [`ChunkComponent<T>`] in the entity's chunk.
    #[doc(alias = "GetChunkComponentData")]
    pub fn get_chunk_component<T: Component>(&self, entity: Entity) -> Result<T> {
        let finder = self.finder::<ChunkComponent<T>>(Access::Read)?;
        finder.chunk_value(entity).ok_or_else(|| finder.failure(entity))
    }

    /// Sets the value of the [`ChunkComponent<T>`] in the entity's chunk. Nothing moves (CHC-2).
    #[doc(alias = "SetChunkComponentData")]
    pub fn set_chunk_component<T: Component>(&mut self, entity: Entity, value: T) -> Result<()> {
        let finder = self.finder::<ChunkComponent<T>>(Access::Write)?;
        // SAFETY: no job uses the type, and the manager is borrowed mutably.
        unsafe { finder.set_chunk_value(entity, value) }.ok_or_else(|| finder.failure(entity))
    }

    /// The enable bit of a component or buffer.
    #[doc(alias = "IsComponentEnabled")]
    pub fn is_component_enabled<T: Enableable>(&self, entity: Entity) -> Result<bool> {
        self.finder::<T>(Access::Read)?.is_enabled(entity)
    }

    /// Sets the enable bit of a component or buffer. Nothing moves (ENB-2).
    #[doc(alias = "SetComponentEnabled")]
    pub fn set_component_enabled<T: Enableable>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<()> {
        self.finder::<T>(Access::Write)?.set_enabled(entity, enabled)
    }
}

impl<'w, T: ComponentData> ComponentLookup<'w, T> {
    #[inline]
    pub(crate) fn after_waiting(manager: &'w EntityManager) -> Result<Self> {
        manager.finder(Access::Read).map(Self)
    }
}

#[inline]
pub(crate) fn refuse_tag<T: ComponentData>() -> Result<()> {
    if size_of::<T>() == 0 && !T::Kind::IS_MANAGED {
        Err(Error::TagHasNoValue { component: T::stable_name() })
    } else {
        Ok(())
    }
}
