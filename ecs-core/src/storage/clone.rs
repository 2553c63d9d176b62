//! Cloning entities within a store.

use ashlar_jobs::host::RecycledVec;

use super::groups::Strictness;
use super::remap::Positions;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{ArchetypeId, Boxed, ChunkId, Shape, TypeIndex, drop_each};
use crate::remapping::ContainerCopies;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PrefabTag {
    Drop,
    Keep,
}

/// A clone's managed value, which is made before anything changes (H8).
pub(super) struct ManagedClone {
    /// In the original's store.
    pub(super) index: TypeIndex,
    /// Which of its original's clones it is for.
    set: usize,
    pub(super) value: Boxed,
}

type Clones = RecycledVec<Entity, 1>;

/// Leads from each original to its clone in one of `count` sets, and leaves other entities alone.
fn within_set(
    originals: &Positions,
    clones: &[Entity],
    set: usize,
    count: usize,
) -> impl Fn(Entity) -> Entity {
    move |named| originals.find(named).map_or(named, |position| clones[position * count + set])
}

impl Store {
    pub(crate) fn instantiate_one(&mut self, root: Entity) -> Result<Entity> {
        let original = self.locate(root)?;
        let archetype = self.archetype_of_chunk(original.chunk());
        if !archetype.ends_simply || archetype.owns_memory || archetype.has_references {
            return self.instantiate(root, 1).map(|clones| clones[0]);
        }
        // With no buffer, managed value or reference, a clone is a copy of the row's bytes.
        self.check_room_for_ids(1)?;
        let archetype = self.archetype_of_clones(original.chunk(), PrefabTag::Drop)?;
        let chunk = self.chunk_for_new_entity(archetype, Some(original.chunk()))?;
        let created = self.raw.create_clones(original, chunk, 1, &mut std::iter::empty());
        Ok(self.note_creation(created).first)
    }

    /// Makes `count` instances of an entity and all its parts (ENT-8). The roots come first.
    pub(crate) fn instantiate(&mut self, root: Entity, count: usize) -> Result<Clones> {
        if self.linked_group(self.locate(root)?).is_none() && self.relations.is_empty() {
            return self.clone_entities(&[root], count, PrefabTag::Drop);
        }
        self.clone_entities(&self.parts_of(root, Strictness::WellFormed)?, count, PrefabTag::Drop)
    }

    /// Makes `count` clones of each entity in turn. Within each set of clones, references to the
    /// originals lead to that set's; other references are kept (ENT-9).
    pub(crate) fn clone_entities(
        &mut self,
        entities: &[Entity],
        count: usize,
        prefab: PrefabTag,
    ) -> Result<Clones> {
        let total = entities.len().saturating_mul(count);
        self.check_room_for_ids(total)?;
        let mut managed = self.clone_managed_values(entities, count)?;
        if managed.iter().any(|own| self.types()[own.index].maps_managed_ids()) {
            // This runs a user's code and may fail, so it goes by the ids that the clones will get.
            let (originals, clones) = (Positions::of(entities), self.raw.preview_ids(total));
            let mut copies = Vec::from_iter((0..count).map(|_| ContainerCopies::default()));
            for ManagedClone { index, set, value } in &mut managed {
                let mut mapping = within_set(&originals, &clones, *set, count);
                let descriptor = &self.types()[*index];
                descriptor.map_managed_ids(&mut **value, &mut mapping, &mut copies[*set])?;
            }
        }
        let mut managed = managed.into_iter().map(|clone| clone.value);
        let (mut clones, mut has_references) = (Clones::with_capacity(total), false);
        self.raw.reserve_ids(total);
        for &entity in entities.iter().filter(|_| count > 0) {
            let original = self.locate(entity)?;
            let archetype = self.archetype_of_clones(original.chunk(), prefab)?;
            has_references |= self.archetype(archetype).has_references;
            let mut left = count;
            while left > 0 {
                let chunk = self.chunk_with_room_in(archetype, Some(original.chunk()));
                // Managed values come clone by clone, so such clones are made one at a time.
                let wanted =
                    if self.archetype(archetype).first_managed.is_some() { 1 } else { left };
                let created = self.raw.create_clones(original, chunk, wanted, &mut managed);
                let rows = self.note_creation(created).rows;
                clones.extend_from_slice(&self.chunk(chunk).entities()[rows.start..]);
                left -= rows.len;
            }
        }
        if has_references {
            let originals = Positions::of(entities);
            for (&clone, set) in clones.iter().zip((0..count).cycle()) {
                let mapping = &mut within_set(&originals, &clones, set, count);
                self.map_row_ids(self.locate(clone)?, mapping);
            }
            if prefab == PrefabTag::Drop {
                self.detach_from_prefabs(&clones);
            }
        }
        Ok(clones)
    }

    /// What clones get: all but cleanup components and, perhaps, the prefab tag (ENT-7).
    pub(super) fn cloned_types(
        &self,
        chunk: ChunkId,
        prefab: PrefabTag,
    ) -> impl Iterator<Item = TypeIndex> {
        self.archetype_of_chunk(chunk).types().filter(move |&index| {
            !self.types()[index].cleanup
                && (index != TypeIndex::PREFAB || prefab == PrefabTag::Keep)
        })
    }

    /// This cannot fail: a clone is no larger than its original.
    #[inline(always)]
    fn archetype_of_clones(&mut self, chunk: ChunkId, prefab: PrefabTag) -> Result<ArchetypeId> {
        if let Some(known) = self.archetype_of_chunk(chunk).of_clones[prefab as usize] {
            return Ok(known);
        }
        let clones = self.archetype_of(self.cloned_types(chunk, prefab).collect())?;
        let original = self.chunk(chunk).archetype;
        Ok(*self.archetypes[original.as_usize()].of_clones[prefab as usize].insert(clones))
    }

    /// By original, clone and type. It also refuses an entity that cannot be cloned.
    #[inline]
    pub(super) fn clone_managed_values(
        &self,
        entities: &[Entity],
        count: usize,
    ) -> Result<Vec<ManagedClone>> {
        let mut values = Vec::new();
        for &entity in entities {
            let location = self.locate(entity)?;
            let archetype = self.archetype_of_chunk(location.chunk());
            if archetype.is_residue {
                return Err(Error::Residue { entity });
            }
            for set in 0..archetype.first_managed.map_or(0, |_| count) {
                let types = self.cloned_types(location.chunk(), PrefabTag::Keep);
                for index in types.filter(|&index| self.types()[index].shape == Shape::Managed) {
                    let key = self.types()[index].key;
                    let Some(value) = key.try_clone_value(self.managed(index, location)) else {
                        // First, since an error that is being returned leaks if a drop panics.
                        drop_each(values);
                        return Err(key.not_clone());
                    };
                    values.push(ManagedClone { index, set, value });
                }
            }
        }
        Ok(values)
    }
}
