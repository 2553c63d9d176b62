//! Questions about entities and chunks that touch no component's value.

use ashlar_jobs::Access;

use super::EntityManager;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::storage::{Stamp, Version, locate};
use crate::types::{ComponentType, TypeKey};

/// The chunk that an entity is in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ChunkInfo<'a> {
    /// What its entities have.
    pub archetype: EntityArchetype,
    /// The entity in each of its rows.
    pub entities: &'a [Entity],
    /// The most entities that it can hold (CHK-3).
    pub capacity: usize,
    /// When an entity last entered or left it (CHK-13).
    pub order: Stamp,
}

impl EntityManager {
    /// Whether the entity is alive in this world. A placeholder never is.
    #[doc(alias = "Exists")]
    #[inline]
    pub fn exists(&self, entity: Entity) -> bool {
        locate(self.store.records(), entity).is_some()
    }

    /// Whether the entity is alive and has the component or buffer, enabled or not (ENB-2).
    #[doc(alias("HasComponent", "HasBuffer"))]
    #[inline]
    pub fn has_component<T: ComponentType>(&self, entity: Entity) -> bool {
        let location = locate(self.store.records(), entity);
        location.and_then(|location| self.store.find_in(location, TypeKey::of::<T>())).is_some()
    }

    /// The number of living entities.
    pub fn entity_count(&self) -> usize {
        self.store.entity_count()
    }

    /// The chunk that `entity` is in.
    ///
    /// # Errors
    /// If the entity does not exist.
    #[doc(alias = "GetChunk")]
    pub fn chunk_of(&self, entity: Entity) -> Result<ChunkInfo<'_>> {
        let chunk = &self.store.chunks()[self.store.locate(entity)?.chunk().as_usize()];
        Ok(ChunkInfo {
            archetype: self.store.archetype_handle(chunk.archetype),
            entities: chunk.entities(),
            capacity: self.store.archetypes()[chunk.archetype.as_usize()].capacity,
            order: chunk.order,
        })
    }

    /// When `T` was last handed out for writing in the entity's chunk (VER-5).
    ///
    /// # Errors
    /// If the entity does not exist or lacks `T`.
    #[doc(alias = "GetChangeVersion")]
    pub fn stamp_of<T: ComponentType>(&self, entity: Entity) -> Result<Stamp> {
        let chunk = self.store.locate(entity)?.chunk();
        let table = self.table_after_waiting(TypeKey::of::<T>(), Access::Read)?;
        let missing = || Error::MissingComponent { entity, component: T::stable_name() };
        Ok(table.column(chunk).ok_or_else(missing)?.stamp())
    }

    /// What writes are stamped with now. It rises before and after each system's update (VER-2).
    #[doc(alias = "GlobalSystemVersion")]
    pub fn global_system_version(&self) -> Version {
        self.store.now.change_version
    }

    /// Completes every job and starts a new dirty epoch, which it returns. From now on, whatever
    /// is written has a [`Stamp::dirty_epoch`] of at least this.
    ///
    /// The count stops at `u32::MAX`; then everything written since looks dirty for good.
    ///
    /// # Errors
    /// Inside a job.
    pub fn begin_dirty_epoch(&mut self) -> Result<u32> {
        let epoch = &mut self.store_for_structural_change()?.now.dirty_epoch;
        *epoch = epoch.saturating_add(1);
        Ok(*epoch)
    }
}
