//! Questions about entities and chunks that touch no component's value.

use ashlar_jobs::Access;

use super::EntityManager;
use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::raw::{AnyComponent, ArchetypeId, ChunkId, SharedComponent, Stamp, TypeKey, Version};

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
    pub order_version: Version,
}

/// One of a world's archetypes, and how full it is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ArchetypeInfo<'a> {
    /// Its handle.
    pub archetype: EntityArchetype,
    /// The stable names of its types, in alphabetical order.
    pub components: Vec<&'a str>,
    /// How many entities it has.
    pub entity_count: usize,
    /// How many chunks they are in.
    pub chunk_count: usize,
    /// The most entities in a chunk (CHK-3).
    pub capacity: usize,
    /// The memory of its chunks, without what buffers and managed values keep outside them.
    pub chunk_bytes: usize,
}

impl EntityManager {
    /// Whether the entity is alive in this world. A placeholder never is.
    #[doc(alias = "Exists")]
    #[inline]
    pub fn exists(&self, entity: Entity) -> bool {
        self.store.location_of(entity).is_some()
    }

    /// Whether the entity is alive and has the component or buffer, enabled or not (ENB-2).
    #[doc(alias("HasComponent", "HasBuffer"))]
    #[inline]
    pub fn has_component<T: AnyComponent>(&self, entity: Entity) -> bool {
        let location = self.store.location_of(entity);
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
        Ok(self.chunk_info(self.store.locate(entity)?.chunk()))
    }

    pub(crate) fn chunk_info(&self, id: ChunkId) -> ChunkInfo<'_> {
        let chunk = self.store.chunk(id);
        ChunkInfo {
            archetype: self.store.archetype_handle(chunk.archetype),
            entities: chunk.entities(),
            capacity: self.store.archetype_of_chunk(id).capacity,
            order_version: chunk.order.change_version,
        }
    }

    /// The stable names of an archetype's types, in alphabetical order.
    ///
    /// # Errors
    /// If the archetype is not this world's.
    #[doc(alias("GetComponentTypes", "GetComponentCount"))]
    pub fn type_names_of(&self, archetype: EntityArchetype) -> Result<Vec<&str>> {
        Ok(self.type_names(self.store.archetype_id(archetype)?))
    }

    fn type_names(&self, id: ArchetypeId) -> Vec<&str> {
        let types = self.store.archetype(id).types();
        let mut names: Vec<_> =
            types.map(|index| self.store.types()[index].name.as_str()).collect();
        names.sort_unstable();
        names
    }

    /// The archetypes, in the order of iteration (QRY-6), also those that have no entity now.
    /// It waits for no job, and takes time in proportion to the chunks.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # let mut world = World::new();
    /// world.create_entities((0..200).map(Health))?;
    /// let fullest = world.archetypes().max_by_key(|archetype| archetype.entity_count).unwrap();
    /// assert_eq!((fullest.entity_count, fullest.chunk_count, fullest.capacity), (200, 2, 128));
    /// assert_eq!(fullest.chunk_bytes, 2 * 128 * (8 + 4));
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[doc(alias = "GetAllArchetypes")]
    pub fn archetypes(&self) -> impl Iterator<Item = ArchetypeInfo<'_>> {
        self.store.archetypes_in_order().map(|(id, archetype)| {
            let (chunks, capacity) = (&archetype.chunks, archetype.capacity);
            ArchetypeInfo {
                archetype: self.store.archetype_handle(id),
                components: self.type_names(id),
                entity_count: chunks.iter().map(|&chunk| self.store.chunk(chunk).len()).sum(),
                chunk_count: chunks.len(),
                capacity,
                chunk_bytes: chunks.len() * capacity * archetype.row_bytes(self.store.types()),
            }
        })
    }

    /// A number that grows whenever entities enter or leave a chunk that has `T` (CHK-14).
    #[doc(alias = "GetComponentOrderVersion")]
    pub fn component_order_version<T: AnyComponent>(&self) -> u64 {
        let Some(index) = self.store.types().find(TypeKey::of::<T>()) else { return 0 };
        let with_type = self.store.archetypes().iter().filter(|archetype| archetype.has(index));
        with_type.fold(0, |sum, archetype| archetype.order_changes.wrapping_add(sum))
    }

    /// The zero value if the type has one, and then each that a chunk holds, in the order in which a query meets
    /// them (SHR-5).
    #[doc(alias = "GetAllUniqueSharedComponents")]
    pub fn unique_shared_components<T: SharedComponent>(&self) -> Vec<T> {
        self.store.unique_shared_values()
    }

    /// When `T` was last handed out for writing in the entity's chunk (VER-5).
    ///
    /// # Errors
    /// If the entity does not exist or lacks `T`.
    #[doc(alias = "GetChangeVersion")]
    pub fn change_version<T: AnyComponent>(&self, entity: Entity) -> Result<Version> {
        self.stamp_of::<T>(entity).map(|stamp| stamp.change_version)
    }

    pub(crate) fn stamp_of<T: AnyComponent>(&self, entity: Entity) -> Result<Stamp> {
        let (index, location) = self.store.locate_with(entity, TypeKey::of::<T>())?;
        self.jobs.wait(&self.store, index, Access::Read)?;
        Ok(self.store.table(index).column(location.chunk()).expect("it has the type").stamp())
    }
}
