//! Structural changes. Each completes every job first, and ends every view (DEP-7, DEP-8).

use super::EntityManager;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::types::{Bundle, ComponentSet, ComponentType, TypeKey};

impl EntityManager {
    /// The archetype with exactly the types of `S`, in whatever order they are named (CMP-1).
    ///
    /// # Errors
    /// If a type is named twice, or one entity would not fit in a chunk.
    #[doc(alias = "CreateArchetype")]
    pub fn create_archetype<S: ComponentSet>(&mut self) -> Result<EntityArchetype> {
        let types = self.store.types.register_set::<S>()?;
        let id = self.store.archetype_of(types)?;
        Ok(self.store.archetype_handle(id))
    }

    /// Creates an entity from a component, or a tuple of them.
    ///
    /// # Errors
    /// As for [`create_archetype`](Self::create_archetype).
    #[doc(alias("CreateEntity", "spawn"))]
    #[inline]
    pub fn create_entity(&mut self, components: impl Bundle) -> Result<Entity> {
        let mut created = Entity::NULL;
        self.store_for_structural_change()?.create_from([components], |entity| created = entity)?;
        Ok(created)
    }

    /// Creates an entity from each bundle. If the iterator panics, those made so far stay (H8).
    ///
    /// # Errors
    /// As for [`create_archetype`](Self::create_archetype).
    #[doc(alias = "spawn_batch")]
    pub fn create_entities<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<Vec<Entity>> {
        let bundles = bundles.into_iter();
        let store = self.store_for_structural_change()?;
        store.check_room_for_ids(bundles.size_hint().0)?;
        let mut created = Vec::with_capacity(bundles.size_hint().0);
        store.create_from(bundles, |entity| created.push(entity))?;
        Ok(created)
    }

    /// Creates an entity whose components are zeroed and whose buffers are empty (CMP-2).
    ///
    /// # Errors
    /// If the archetype is not this world's.
    pub fn create_entity_of(&mut self, archetype: EntityArchetype) -> Result<Entity> {
        self.store_for_structural_change()?.create_one_zeroed(archetype)
    }

    /// Calls [`create_entity_of`](Self::create_entity_of) `count` times.
    ///
    /// # Errors
    /// If the archetype is not this world's, or the world cannot hold so many.
    pub fn create_entities_of(
        &mut self,
        archetype: EntityArchetype,
        count: usize,
    ) -> Result<Vec<Entity>> {
        let store = self.store_for_structural_change()?;
        let mut created = Vec::new();
        store
            .create_zeroed(store.archetype_id(archetype)?, count, |entity| created.push(entity))?;
        Ok(created)
    }

    /// Destroys an entity. For one that does not exist it does nothing, and gives false (ENT-4).
    ///
    /// # Errors
    /// If `entity` is a placeholder.
    #[doc(alias("DestroyEntity", "despawn"))]
    pub fn destroy_entity(&mut self, entity: Entity) -> Result<bool> {
        refuse_placeholder(entity)?;
        Ok(self.store_for_structural_change()?.destroy(entity))
    }

    /// Adds a zeroed component or an empty buffer. If the entity has the type already, it keeps
    /// its value and this gives false (CMP-3).
    ///
    /// # Errors
    /// If the entity does not exist, or would no longer fit in a chunk.
    #[doc(alias = "AddComponent")]
    pub fn add_zeroed<T: ComponentType>(&mut self, entity: Entity) -> Result<bool> {
        self.store_for_structural_change()?.add_type(entity, TypeKey::of::<T>())
    }

    /// Removes a component or a buffer. False if the entity lacks it or does not exist (CMP-4).
    ///
    /// # Errors
    /// If `entity` is a placeholder.
    #[doc(alias = "RemoveComponent")]
    pub fn remove_component<T: ComponentType>(&mut self, entity: Entity) -> Result<bool> {
        refuse_placeholder(entity)?;
        self.store_for_structural_change()?.remove_type(entity, TypeKey::of::<T>())
    }
}

fn refuse_placeholder(entity: Entity) -> Result<()> {
    if entity.is_placeholder() { Err(Error::Placeholder) } else { Ok(()) }
}
