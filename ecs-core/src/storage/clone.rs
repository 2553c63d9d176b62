//! Cloning entities, within a store or from another.
//!
//! The originals are read in place while the clones are appended. That is sound because slabs never
//! move, and appending moves no row.

use std::ptr::NonNull;

use ashlar_jobs::host::RecycledVec;

use super::archetype::{ArchetypeId, Member};
use super::buffer::RawBuffer;
use super::chunk::ChunkId;
use super::columns::copy_bytes;
use super::entities::{Location, locate};
use super::entity_list::EntityList;
use super::groups::Strictness;
use super::remap::{NamedArchetypes, Places, Remap};
use super::selection::Run;
use super::shared::SharedValue;
use super::store::{Store, drop_each};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{Boxed, Shape, TypeIndex};
use crate::remapping::{ContainerCopies, IdMapping};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PrefabTag {
    Drop,
    Keep,
}

/// An entity to be cloned.
#[derive(Clone, Copy)]
struct Original<'a> {
    /// `None` for the store that takes the clones.
    store: Option<&'a Store>,
    location: Location,
}

/// The clones' managed values, by original, clone and type. They are made before anything
/// changes (H8).
type ManagedValues = std::vec::IntoIter<ManagedClone>;

struct ManagedClone {
    /// In the original's store.
    index: TypeIndex,
    /// Which of its original's clones it is for.
    set: usize,
    value: Boxed,
}

impl Store {
    pub(crate) fn instantiate_one(&mut self, root: Entity) -> Result<Entity> {
        let original = self.locate(root)?;
        let archetype = self.archetype_of_chunk(original.chunk());
        if !archetype.ends_simply || archetype.has_references {
            let mut clone = RecycledVec::<Entity, 1>::new();
            return self.instantiate(root, 1, &mut clone).map(|()| clone[0]);
        }
        // With no buffer, managed value or reference, a clone is a copy of the row's bytes.
        self.check_room_for_ids(1)?;
        let archetype = self.archetype_of_clones(original.chunk(), PrefabTag::Drop)?;
        // SAFETY: the original is live and has the clone's types, and each is written.
        unsafe {
            let (clone, location) = self.create_one_unwritten(archetype, Some(original.chunk()))?;
            let (_, archetype) = self.open(location.chunk());
            for &Member { index, row_size, .. } in &archetype.members {
                let from = self.own_column(index, original.chunk()).row(original.row(), row_size);
                let to = self.stamped_column(index, location.chunk()).row(location.row(), row_size);
                copy_bytes(from, to, row_size);
            }
            for &index in &archetype.enableable_types {
                let (_, enabled) =
                    self.part_of(Original { store: None, location: original }, index);
                self.set_bits(index, Run::of_one(location), enabled.into());
            }
            Ok(clone)
        }
    }

    /// Makes `count` instances of an entity and all its parts, and adds the roots to `roots`
    /// (ENT-8).
    pub(crate) fn instantiate(
        &mut self,
        root: Entity,
        count: usize,
        roots: &mut impl EntityList,
    ) -> Result<()> {
        if self.linked_group(self.locate(root)?).is_none() {
            return self.clone_entities(&[root], count, PrefabTag::Drop, roots);
        }
        let parts = self.parts_of(root, Strictness::WellFormed)?;
        let mut clones = RecycledVec::<Entity>::new();
        self.clone_entities(&parts, count, PrefabTag::Drop, &mut clones)?;
        roots.extend_from_slice(&clones[..count]);
        Ok(())
    }

    /// Makes `count` clones of each entity in turn, and adds them to `clones`. Within each set of
    /// clones, references to the originals lead to that set's; other references are kept (ENT-9).
    pub(crate) fn clone_entities(
        &mut self,
        entities: &[Entity],
        count: usize,
        prefab: PrefabTag,
        clones: &mut impl EntityList,
    ) -> Result<()> {
        self.check_room_for_ids(entities.len().saturating_mul(count))?;
        let mut managed = self.clone_managed_values(entities, count)?;
        if managed.as_slice().iter().any(|own| self.types[own.index].maps_managed_ids()) {
            self.link_managed(entities, count, managed.as_mut_slice())?;
        }
        let (first, mut has_references) = (clones.len(), false);
        clones.reserve(entities.len() * count);
        self.entities.reserve(entities.len() * count);
        for &entity in entities.iter().filter(|_| count > 0) {
            let original = Original { store: None, location: self.locate(entity)? };
            let archetype = self.archetype_of_clones(original.location.chunk(), prefab)?;
            has_references |= self.archetypes[archetype.as_usize()].has_references;
            let mut left = count;
            while left > 0 {
                let chunk = self.chunk_with_room_in(archetype, Some(original.location.chunk()));
                // SAFETY: the original is live and has the chunk's types, and there are ids enough.
                left -= unsafe { self.append_clones(original, chunk, left, &mut managed, clones) };
            }
        }
        if has_references {
            self.link_clones(entities, &clones[first..]);
        }
        Ok(())
    }

    /// `clones` has equally many of each original in turn.
    fn link_clones(&mut self, originals: &[Entity], clones: &[Entity]) {
        let (places, count) = (Places::of(originals), clones.len() / originals.len());
        for (&clone, set) in clones.iter().zip((0..count).cycle()) {
            let entity =
                |named| places.find(named).map_or(named, |place| clones[place * count + set]);
            let location = locate(self.records(), clone).expect("it was just created");
            // SAFETY: the row is live.
            unsafe { self.remap_row(location, &Remap { entity, archetypes: &[] }) };
        }
    }

    /// The same for managed values, before the clones exist, since it runs a user's code and may fail.
    fn link_managed(
        &mut self,
        originals: &[Entity],
        count: usize,
        values: &mut [ManagedClone],
    ) -> Result<()> {
        let (places, clones) =
            (Places::of(originals), self.entities.preview(originals.len() * count));
        let mut copies = Vec::from_iter((0..count).map(|_| ContainerCopies::default()));
        values.iter_mut().try_for_each(|&mut ManagedClone { index, set, ref mut value }| {
            let mut entity =
                |named| places.find(named).map_or(named, |place| clones[place * count + set]);
            self.types[index].map_managed_ids(&mut **value, &mut entity, &mut copies[set])
        })
    }

    /// Clones entities of `source`. References to any others become null (WLD-6).
    ///
    /// # Safety
    /// No job is writing `source`.
    pub(crate) unsafe fn copy_entities_from(
        &mut self,
        source: &Store,
        entities: &[Entity],
    ) -> Result<Vec<Entity>> {
        self.check_room_for_ids(entities.len())?;
        let mut managed = source.clone_managed_values(entities, 1)?;
        let (mut originals, mut named) = (Vec::new(), Vec::new());
        let mut map_managed = |ids: &mut dyn IdMapping, mut copies| {
            managed.as_mut_slice().iter_mut().try_for_each(
                |ManagedClone { index, value, .. }| {
                    source.types[*index].map_managed_ids(&mut **value, ids, &mut copies)
                },
            )
        };
        map_managed(
            &mut NamedArchetypes { store: source, found: &mut named },
            ContainerCopies::default(),
        )?;
        for &entity in entities {
            let location = source.locate(entity)?;
            let types = || source.cloned_types(location.chunk(), PrefabTag::Keep);
            // SAFETY: the original is live and has these types.
            unsafe { source.find_named_archetypes(types(), location, &mut named) };
            let original = Original { store: Some(source), location };
            originals.push((original, self.import_types(source, types())?));
        }
        let archetypes = &self.import_archetypes(source, &named)?;
        let (places, new_ids) = (Places::of(entities), self.entities.preview(entities.len()));
        let entity = |named| places.find(named).map_or(Entity::NULL, |place| new_ids[place]);
        let remap = Remap { entity, archetypes };
        map_managed(&mut &remap, ContainerCopies::for_another_world())?;

        let mut destinations = Vec::new();
        for (original, types) in &originals {
            let mut shared: Vec<SharedValue> = Vec::new();
            for &index in types {
                if self.types[index].shape == Shape::Shared {
                    // SAFETY: the value is the source's, of this same Rust type.
                    shared.push(unsafe {
                        self.import_shared(index, self.part_of(*original, index).0, &remap)
                    });
                }
            }
            let archetype = self.archetype_of(types.clone())?;
            destinations.push(self.destination(archetype, |_, index| {
                shared.iter().find(|value| value.index == index).cloned()
            }));
        }
        let mut clones = Vec::with_capacity(entities.len());
        for (&(original, _), destination) in originals.iter().zip(&destinations) {
            let chunk = self.chunk_with_room(destination);
            let location = Location::new(chunk, self.chunks[chunk.as_usize()].len());
            // SAFETY: the original is live in `source`, and has the chunk's Rust types.
            unsafe {
                self.append_clones(original, chunk, 1, &mut managed, &mut clones);
                self.remap_row(location, &remap);
            }
        }
        Ok(clones)
    }

    /// What clones get: all but cleanup components and, perhaps, the prefab tag (ENT-7).
    fn cloned_types(&self, chunk: ChunkId, prefab: PrefabTag) -> impl Iterator<Item = TypeIndex> {
        self.archetype_of_chunk(chunk).types().filter(move |&index| {
            !self.types[index].cleanup && (index != TypeIndex::PREFAB || prefab == PrefabTag::Keep)
        })
    }

    /// This cannot fail: a clone is no larger than its original.
    #[inline]
    fn archetype_of_clones(&mut self, chunk: ChunkId, prefab: PrefabTag) -> Result<ArchetypeId> {
        if let Some(known) = self.archetype_of_chunk(chunk).of_clones[prefab as usize] {
            return Ok(known);
        }
        let clones = self.archetype_of(self.cloned_types(chunk, prefab).collect())?;
        let original = self.chunks[chunk.as_usize()].archetype;
        Ok(*self.archetypes[original.as_usize()].of_clones[prefab as usize].insert(clones))
    }

    /// It also refuses an entity that cannot be cloned. Only structural changes call this, so no
    /// job is writing the entities.
    #[inline]
    fn clone_managed_values(&self, entities: &[Entity], count: usize) -> Result<ManagedValues> {
        let mut values = Vec::new();
        for &entity in entities {
            let location = self.locate(entity)?;
            let archetype = self.archetype_of_chunk(location.chunk());
            if archetype.is_residue {
                return Err(Error::Residue { entity });
            }
            for set in 0..archetype.first_managed.map_or(0, |_| count) {
                for index in self.cloned_types(location.chunk(), PrefabTag::Keep) {
                    let descriptor = &self.types[index];
                    let Some(managed) = descriptor.managed else { continue };
                    // SAFETY: the row is live, and is of this managed type.
                    let clone = unsafe { (managed.clone)(self.row(index, location)) };
                    let Some(value) = clone else {
                        // First, since an error that is being returned leaks if a drop panics.
                        drop_each(values);
                        return Err(Error::NotClone { component: descriptor.name.clone() });
                    };
                    values.push(ManagedClone { index, set, value });
                }
            }
        }
        Ok(values.into_iter())
    }

    /// The original's value and enable bit of one of this store's types.
    ///
    /// # Safety
    /// The original is live.
    #[inline(always)]
    unsafe fn part_of(&self, original: Original, index: TypeIndex) -> (NonNull<u8>, bool) {
        let (store, index) = original.store.map_or((self, index), |source| {
            (source, source.types.find(self.types[index].key).expect("it came from there"))
        });
        let (location, mask) =
            (original.location, store.table(index).mask(original.location.chunk()));
        // SAFETY: the caller's promise.
        (unsafe { store.row(index, location) }, mask.is_none_or(|mask| mask.bit(location.row())))
    }

    /// Makes as many of `wanted` clones as fit in the chunk, and gives their number.
    ///
    /// # Safety
    /// The original is live and has the chunk's Rust types. There are ids enough, and `managed`
    /// begins with these clones' values.
    #[inline]
    unsafe fn append_clones(
        &mut self,
        original: Original,
        chunk: ChunkId,
        wanted: usize,
        managed: &mut ManagedValues,
        clones: &mut impl EntityList,
    ) -> usize {
        // SAFETY: each column is written below, from a valid value that stays the original's.
        // `managed` is in the members' order even if it is from another store, as in `adopt`, so
        // `put` does not panic over half a row.
        unsafe {
            let run = self.create_unwritten(chunk, wanted);
            let archetype = self.archetype_of_chunk(chunk);
            for member in &archetype.members {
                let (value, enabled) = self.part_of(original, member.index);
                self.fill_rows(member, run, value);
                if !enabled {
                    self.set_bits(member.index, run, 0);
                }
            }
            for location in run.locations().take_while(|_| archetype.first_managed.is_some()) {
                for index in archetype.types() {
                    let Some(ops) = self.types[index].managed else { continue };
                    (ops.put)(
                        self.row(index, location),
                        managed.next().expect("it was cloned").value,
                    );
                }
            }
            clones.extend_from_slice(&self.chunks[chunk.as_usize()].entities()[run.start..]);
            run.len
        }
    }

    /// Gives each row a copy of `value`, unless that is managed.
    ///
    /// # Safety
    /// The rows are new, their chunk has the member, and `value` is a valid row of its type.
    #[inline(always)]
    unsafe fn fill_rows(&self, member: &Member, run: Run, value: NonNull<u8>) {
        let (index, size) = (member.index, member.row_size);
        // SAFETY: the caller's promise.
        unsafe {
            let first = self.first_row(member, run);
            match member.shape {
                Shape::Value => {
                    copy_bytes(value, first, size);
                    // Each copy doubles the rows that are filled.
                    let mut filled = 1;
                    while filled < run.len {
                        let more = filled.min(run.len - filled);
                        copy_bytes(first, first.add(filled * size), more * size);
                        filled += more;
                    }
                }
                // BUF-7.
                Shape::Buffer { internal_capacity } => {
                    let elements =
                        RawBuffer::new(value, self.types[index].value, internal_capacity);
                    first.write_bytes(0, size * run.len);
                    run.locations()
                        .for_each(|row| self.raw_buffer(index, row).assign(elements.bytes()));
                }
                Shape::Tag | Shape::Managed | Shape::Shared | Shape::PerChunk => {}
            }
        }
    }
}
