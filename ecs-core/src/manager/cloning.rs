//! Instantiating and copying entities. These are structural changes.

use super::EntityManager;
use crate::error::Result;
use crate::id::Entity;
use crate::storage::PrefabTag;

/// A clone has its original's values, buffers, shared values and enable bits, but no cleanup
/// components (ENT-7). Each of these calls fails, with nothing changed, if an original does not
/// exist, is a residue, or has a managed component that cannot be cloned.
impl EntityManager {
    /// Clones an entity and its [`LinkedEntityGroup`](crate::LinkedEntityGroup), without the
    /// [`Prefab`](crate::Prefab) tag, and gives the entity's own clone. Members' own groups come
    /// too, and each part is cloned once. References among the parts lead to the clones (ENT-8,
    /// ENT-9).
    ///
    /// ```
    /// # use ashlar_ecs::{Component, Entity, Prefab, World};
    /// #[derive(Component, Clone, Copy)]
    /// struct Turret(Entity);
    ///
    /// # let mut world = World::new();
    /// let turret = world.create_entity(Prefab)?;
    /// let tank = world.create_entity((Prefab, Turret(turret)))?;
    /// world.link(tank, &[turret])?;
    ///
    /// let new_tank = world.instantiate(tank)?;
    /// let Turret(new_turret) = world.get_component(new_tank)?;
    /// assert_ne!(new_turret, turret);
    /// assert!(!world.has_component::<Prefab>(new_turret));
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[doc(alias = "Instantiate")]
    #[inline]
    pub fn instantiate(&mut self, original: Entity) -> Result<Entity> {
        self.store_at_sync_point()?.instantiate_one(original)
    }

    /// Makes `count` instances, as [`instantiate`](Self::instantiate) makes one. All the root's
    /// clones are created first, then all the next member's.
    pub fn instantiate_many(&mut self, original: Entity, count: usize) -> Result<Vec<Entity>> {
        let mut clones = Vec::new();
        self.change_structure(|store| store.instantiate(original, count, &mut clones))?;
        Ok(clones)
    }

    /// Clones just these entities, without the [`Prefab`](crate::Prefab) tag. References among them
    /// lead to the clones, and a clone's linked group lists only other clones (ENT-10).
    pub fn instantiate_set(&mut self, originals: &[Entity]) -> Result<Vec<Entity>> {
        self.clone_set(originals, PrefabTag::Drop)
    }

    /// Like [`instantiate_set`](Self::instantiate_set), but a prefab's copy is a prefab.
    #[doc(alias = "CopyEntities")]
    pub fn copy_entities(&mut self, originals: &[Entity]) -> Result<Vec<Entity>> {
        self.clone_set(originals, PrefabTag::Keep)
    }

    fn clone_set(&mut self, originals: &[Entity], prefab: PrefabTag) -> Result<Vec<Entity>> {
        let mut clones = Vec::new();
        let store = self.store_at_sync_point()?;
        store.clone_entities(originals, 1, prefab, &mut clones)?;
        store.unlink_from_originals(&clones);
        Ok(clones)
    }

    /// Like [`copy_entities`](Self::copy_entities), from another world. References to entities that
    /// are not copied become null, and archetypes in fields become this world's (WLD-6).
    #[doc(alias = "CopyEntitiesFrom")]
    pub fn copy_entities_from(
        &mut self,
        source: &EntityManager,
        originals: &[Entity],
    ) -> Result<Vec<Entity>> {
        source.complete_for_copy()?;
        self.change_structure(|store| store.copy_entities_from(&source.store, originals))
    }
}
