//! Structural changes. Each completes every job first, and ends every view (DEP-7, DEP-8).

use super::EntityManager;
use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::raw::{BufferElement, ComponentSet, SharedComponent, TypeKey, keys_of};
use crate::storage::{
    Bundle, BundleValues, Change, Missing, Place, PrefabTag, Relation, Route, Store,
};

impl EntityManager {
    /// The archetype with exactly the types of `S`, in whatever order they are named (CMP-1).
    ///
    /// # Errors
    /// If a type is named twice, or one entity would not fit in a chunk.
    #[doc(alias = "CreateArchetype")]
    pub fn create_archetype<S: ComponentSet>(&mut self) -> Result<EntityArchetype> {
        self.archetype_of_keys(&keys_of::<S>())
    }

    pub(crate) fn archetype_of_keys(&mut self, keys: &[&TypeKey]) -> Result<EntityArchetype> {
        self.refuse_local_structural_change()?;
        let id = self.store.archetype_named(keys)?;
        Ok(self.store.archetype_handle(id))
    }

    /// Creates an entity from a component of any kind, or a [`Bundle`] of them (G3).
    ///
    /// # Errors
    /// As for [`create_archetype`](Self::create_archetype).
    #[doc(alias("CreateEntity", "spawn"))]
    #[inline]
    pub fn create_entity<B: Bundle>(&mut self, components: B) -> Result<Entity> {
        if B::IS_PLAIN {
            let entity = self.store_at_sync_point()?.create_one_from(components.into_plain())?;
            self.react().map(|()| entity)
        } else if let Some(place) = self.place_for(&components) {
            let entity = self.store.create_in(place, components);
            self.react().map(|()| entity)
        } else {
            let mut values = BundleValues::of(components);
            self.change_structure(|store| store.create_from_values(&mut values))
        }
    }

    /// `None` also if the change is refused. The slower way then reports that, once the values are safe.
    #[inline(always)]
    fn place_for(&mut self, bundle: &impl Bundle) -> Option<Place> {
        self.store_at_sync_point().ok()?.place_for(bundle)
    }

    /// Like [`place_for`](Self::place_for), for adding a bundle.
    #[inline(always)]
    pub(crate) fn route_adding<B: Bundle>(&mut self, entity: Entity) -> Option<Route> {
        self.store_at_sync_point().ok()?.route_adding::<B>(entity)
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
        self.store.check_room_for_ids(bundles.size_hint().0)?;
        let mut created = Vec::with_capacity(bundles.size_hint().0);
        self.as_one_change(|manager| {
            if B::IS_PLAIN {
                let plain = bundles.map(B::into_plain);
                return manager
                    .change_structure(|store| store.create_many_from(plain, &mut created));
            }
            for bundle in bundles {
                created.push(manager.create_entity(bundle)?);
            }
            Ok(())
        })?;
        Ok(created)
    }

    /// Creates an entity whose components are zeroed and whose buffers are empty (CMP-2).
    ///
    /// # Errors
    /// If the archetype is not this world's, or has a managed type.
    #[inline]
    pub fn create_entity_of(&mut self, archetype: EntityArchetype) -> Result<Entity> {
        self.change_structure(|store| store.create_one_of(store.zeroable_archetype(archetype)?))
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
        let mut created = Vec::new();
        self.change_structure(|store| store.create_many_of(archetype, count, &mut created))?;
        Ok(created)
    }

    /// Destroys an entity and its [`LinkedEntityGroup`](crate::LinkedEntityGroup) (ENT-11). One
    /// with cleanup components leaves a residue (CLN-1). For an entity that does not exist, or is a
    /// residue, this does nothing and gives false (ENT-4).
    ///
    /// # Errors
    /// If `entity` is a placeholder.
    #[doc(alias("DestroyEntity", "despawn"))]
    #[inline(always)]
    pub fn destroy_entity(&mut self, entity: Entity) -> Result<bool> {
        if self.store_at_sync_point()?.destroy_if_simple(entity) {
            self.store.drop_removed_values();
            return Ok(true);
        }
        self.destroy_any_entity(entity)
    }

    #[inline(never)]
    fn destroy_any_entity(&mut self, entity: Entity) -> Result<bool> {
        self.change_structure(|store| store.destroy_any_entity(entity))
    }

    /// Adds a type, or a tuple of them: components zeroed, buffers empty and shared components with
    /// their defaults. Types that the entity has keep their values. False if it had them all (CMP-3).
    ///
    /// # Errors
    /// If the entity does not exist or would no longer fit in a chunk, or a type is managed.
    #[doc(alias = "AddComponent")]
    #[inline]
    pub fn add_zeroed<S: ComponentSet>(&mut self, entity: Entity) -> Result<bool> {
        match S::ONLY_TYPE {
            Some(key) => self.change_structure(|store| store.add_type(entity, key)),
            None => self.change_entity(entity, |store| Change::add(store, &keys_of::<S>())),
        }
    }

    /// Removes a type of any kind, or a tuple or [`Bundle`] of them. False if the entity has none of them or does
    /// not exist (CMP-4).
    ///
    /// # Errors
    /// If `entity` is a placeholder.
    #[doc(alias = "RemoveComponent")]
    #[inline]
    pub fn remove_component<S: ComponentSet>(&mut self, entity: Entity) -> Result<bool> {
        match S::ONLY_TYPE {
            Some(key) => self.change_structure(|store| store.remove_type(entity, key)),
            None => self.change_structure(|store| {
                if store.try_remove::<S>(entity) {
                    return Ok(true);
                }
                let change = Change::remove(store, &keys_of::<S>())?;
                store.change_entity(entity, &change)
            }),
        }
    }

    /// Adds a shared component. If the entity has it, this sets the value and gives false (SHR-2).
    ///
    /// # Errors
    /// If the entity does not exist.
    #[doc(alias = "AddSharedComponent")]
    pub fn add_shared_component<T: SharedComponent>(
        &mut self,
        entity: Entity,
        value: T,
    ) -> Result<bool> {
        self.change_structure(|store| store.share(entity, value, Missing::IsAdded))
    }

    /// Moves the entity to a chunk with this value, unless it has an equal one (SHR-3).
    ///
    /// # Errors
    /// If the entity does not exist or lacks `T`.
    #[doc(alias = "SetSharedComponent")]
    pub fn set_shared_component<T: SharedComponent>(
        &mut self,
        entity: Entity,
        value: T,
    ) -> Result<()> {
        self.change_structure(|store| store.share(entity, value, Missing::IsRefused)).map(drop)
    }

    /// Gives `source` one more link of a [`Relation`] to many. If it has one to that target, this
    /// overwrites its data and gives false. A relation to one target is added as any component is.
    ///
    /// # Errors
    /// If `source` does not exist.
    pub fn relate<R: Relation + BufferElement>(&mut self, source: Entity, link: R) -> Result<bool> {
        self.change_structure(|store| store.relate(source, link))
    }

    /// Takes away the link from `source` to `target`. False if there is none.
    ///
    /// # Errors
    /// If `source` is a placeholder.
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<bool> {
        self.change_structure(|store| store.unrelate::<R>(source, target))
    }

    /// Gives the entity exactly the archetype's types. Those that it has keep their values (CMP-7).
    ///
    /// # Errors
    /// If the entity does not exist, or that would drop a cleanup component or add a managed one.
    #[doc(alias = "SetArchetype")]
    pub fn set_archetype(&mut self, entity: Entity, archetype: EntityArchetype) -> Result<()> {
        self.change_structure(|store| store.set_archetype(entity, archetype))
    }

    /// Removes or adds [`Disabled`](crate::Disabled), on the entity, its linked group and its
    /// members' groups. If the entity itself is already as asked, this does nothing (ENT-13).
    ///
    /// # Errors
    /// If the entity does not exist, or a member to be disabled does not.
    #[doc(alias = "SetEnabled")]
    pub fn set_entity_enabled(&mut self, entity: Entity, enabled: bool) -> Result<()> {
        self.change_structure(|store| store.set_entity_enabled(entity, enabled))
    }

    #[inline]
    pub(crate) fn change_entity(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut Store) -> Result<Change>,
    ) -> Result<bool> {
        self.change_structure(|store| {
            let change = change(store)?;
            store.change_entity(entity, &change)
        })
    }
}

/// A clone has its original's values, buffers, shared values and enable bits, but no cleanup
/// components (ENT-7). Each of these calls fails, with nothing changed, if an original does not
/// exist, is a residue, or has a managed component that cannot be cloned.
impl EntityManager {
    /// Clones an entity and its [`LinkedEntityGroup`](crate::LinkedEntityGroup), without the
    /// [`Prefab`](crate::Prefab) tag, and gives the entity's own clone. Members' own groups come
    /// too, and each part is cloned once. References among the parts lead to the clones (ENT-8,
    /// ENT-9). The sources of a hierarchy that destroys them are parts too (G16).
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
        let clone = self.store_at_sync_point()?.instantiate_one(original)?;
        self.react().map(|()| clone)
    }

    /// Makes `count` instances, as [`instantiate`](Self::instantiate) makes one. All the root's
    /// clones are created first, then all the next member's.
    pub fn instantiate_many(&mut self, original: Entity, count: usize) -> Result<Vec<Entity>> {
        self.change_structure(|store| Ok(store.instantiate(original, count)?[..count].to_vec()))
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
        self.change_structure(|store| {
            let clones = store.clone_entities(originals, 1, prefab)?;
            store.unlink_from_originals(&clones);
            Ok(clones.to_vec())
        })
    }

    /// Like [`copy_entities`](Self::copy_entities), from another world. References to entities that
    /// are not copied become null, and archetypes in fields become this world's (WLD-6).
    #[doc(alias = "CopyEntitiesFrom")]
    #[inline]
    pub fn copy_entities_from(
        &mut self,
        source: &EntityManager,
        originals: &[Entity],
    ) -> Result<Vec<Entity>> {
        source.complete_for_copy()?;
        self.change_structure(|store| store.copy_entities_from(&source.store, originals))
    }
}
