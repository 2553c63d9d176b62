//! Rewriting the entities and archetypes that values name.

use std::any::Any;
use std::ptr::NonNull;

use ashlar_jobs::host::RecycledVec;

use super::archetype::{ArchetypeId, capacity};
use super::blob::Blob;
use super::chunk::ChunkId;
use super::entities::Location;
use super::shared::SharedValue;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::raw::{Descriptor, Shape, TypeIndex, TypeKey, TypeList};
use crate::remapping::IdMapping;

/// What the ids in a value become.
pub(super) struct Remap<'a, F> {
    pub(super) entity: F,
    /// Archetypes that are not listed stay as they are.
    pub(super) archetypes: &'a [(EntityArchetype, EntityArchetype)],
}

impl<F: Fn(Entity) -> Entity> Remap<'_, F> {
    /// # Safety
    /// `value` is a valid value of the descriptor's type, and the caller's to write.
    pub(super) unsafe fn apply(&self, descriptor: &Descriptor, value: NonNull<u8>) {
        // SAFETY: by the type's table the fields are there, though perhaps not aligned.
        unsafe {
            for field in descriptor.fields.entities.iter().map(|&offset| value.add(offset).cast()) {
                field.write_unaligned((self.entity)(field.read_unaligned()));
            }
            for field in descriptor.fields.archetypes.iter().map(|&offset| value.add(offset).cast())
            {
                field.write_unaligned(self.archetype(field.read_unaligned()));
            }
        }
    }

    fn archetype(&self, old: EntityArchetype) -> EntityArchetype {
        self.archetypes.iter().find(|(from, _)| *from == old).map_or(old, |&(_, to)| to)
    }
}

impl<F: Fn(Entity) -> Entity> IdMapping for &Remap<'_, F> {
    fn entity(&mut self, old: Entity) -> Entity {
        (self.entity)(old)
    }

    fn archetype(&mut self, old: EntityArchetype) -> EntityArchetype {
        Remap::archetype(self, old)
    }
}

/// Collects those of a store's archetypes that values name, and changes nothing.
pub(super) struct NamedArchetypes<'a> {
    pub(super) store: &'a Store,
    pub(super) found: &'a mut Vec<ArchetypeId>,
}

impl IdMapping for NamedArchetypes<'_> {
    fn entity(&mut self, entity: Entity) -> Entity {
        entity
    }

    fn archetype(&mut self, handle: EntityArchetype) -> EntityArchetype {
        let id = self.store.archetype_id(handle).ok();
        self.found.extend(id.filter(|id| !self.found.contains(id)));
        handle
    }
}

/// Finds the place of an entity in a list, or of its first occurrence.
pub(super) enum Places<'a> {
    Few(&'a [Entity]),
    /// In the order of the entities.
    Many(RecycledVec<(Entity, usize)>),
}

impl<'a> Places<'a> {
    pub(super) fn of(entities: &'a [Entity]) -> Self {
        if entities.len() <= 16 {
            return Self::Few(entities);
        }
        let mut sorted: RecycledVec<_> = entities.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        Self::Many(sorted)
    }

    pub(super) fn find(&self, entity: Entity) -> Option<usize> {
        match self {
            Self::Few(entities) => entities.iter().position(|&listed| listed == entity),
            Self::Many(sorted) => {
                let first = sorted.get(sorted.partition_point(|&(listed, _)| listed < entity));
                first.filter(|(listed, _)| *listed == entity).map(|&(_, place)| place)
            }
        }
    }
}

impl Store {
    /// Shows `visit` the row's value, or each element of its buffer, or its chunk's one value.
    ///
    /// # Safety
    /// The row is live and has the type, and no job is using it.
    pub(super) unsafe fn each_value(
        &self,
        index: TypeIndex,
        location: Location,
        mut visit: impl FnMut(NonNull<u8>),
    ) {
        let descriptor = &self.types[index];
        if !descriptor.has_references() && descriptor.fields.archetypes.is_empty() {
            return;
        }
        // SAFETY: the caller's promise; a buffer's first `len` elements are in use.
        unsafe {
            let Shape::Buffer { .. } = descriptor.shape else {
                return visit(self.row(index, location));
            };
            let buffer = self.raw_buffer(index, location);
            (0..buffer.len())
                .for_each(|place| visit(buffer.elements().add(place * descriptor.value.size())));
        }
    }

    /// Remaps a row's plain components and buffers.
    ///
    /// # Safety
    /// The row is live.
    pub(super) unsafe fn remap_row(
        &mut self,
        location: Location,
        remap: &Remap<impl Fn(Entity) -> Entity>,
    ) {
        let members = &self.archetype_of_chunk(location.chunk()).members;
        for member in members.iter().filter(|member| member.row_size > 0) {
            // SAFETY: the caller's promise, and `&mut self` is unique.
            unsafe {
                self.each_value(member.index, location, |value| {
                    remap.apply(&self.types[member.index], value)
                })
            };
        }
    }

    /// Replaces each entity in a buffer. Does nothing if the entity, or its buffer, is gone.
    pub(crate) fn remap_buffer(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        replace: impl Fn(Entity) -> Entity,
    ) {
        let Ok((index, location)) = self.locate_with(entity, key) else { return };
        assert!(matches!(self.types[index].shape, Shape::Buffer { .. }));
        let remap = Remap { entity: replace, archetypes: &[] };
        // SAFETY: the row is live and has the type, and `&mut self` is unique.
        unsafe {
            self.each_value(index, location, |element| remap.apply(&self.types[index], element))
        };
    }

    /// Adds to `found` those of this store's archetypes that the row's values name.
    ///
    /// # Safety
    /// The row is live and has the types, and no job is writing it.
    pub(super) unsafe fn find_named_archetypes(
        &self,
        types: impl Iterator<Item = TypeIndex>,
        location: Location,
        found: &mut Vec<ArchetypeId>,
    ) {
        for index in types.filter(|&index| !self.types[index].fields.archetypes.is_empty()) {
            let collect = |value: NonNull<u8>| {
                for &offset in &self.types[index].fields.archetypes {
                    // SAFETY: by the type's table the field is there.
                    let handle = unsafe { value.add(offset).cast().read_unaligned() };
                    NamedArchetypes { store: self, found }.archetype(handle);
                }
            };
            // SAFETY: the caller's promise.
            unsafe { self.each_value(index, location, collect) };
        }
    }

    /// Shows `visit` the managed values in the chunks' rows. The store must be whole, since that may
    /// run a user's code.
    pub(super) fn each_managed(
        &mut self,
        chunks: &[ChunkId],
        mut visit: impl FnMut(&Store, &Descriptor, &mut dyn Any) -> Result<()>,
    ) -> Result<()> {
        for &chunk in chunks {
            for index in self.archetype_of_chunk(chunk).types() {
                let Some(managed) = self.types[index].managed else { continue };
                for location in self.whole(chunk).locations() {
                    // SAFETY: the row is live and of this type, and `&mut self` is unique. No caller
                    // reads a row through the store meanwhile.
                    let value = unsafe { (managed.erase)(self.row(index, location)).as_mut() };
                    visit(self, &self.types[index], value)?;
                }
            }
        }
        Ok(())
    }

    /// This store's indices for types of `source`. It makes no archetype, but checks that one fits.
    pub(super) fn import_types(
        &mut self,
        source: &Store,
        types: impl Iterator<Item = TypeIndex>,
    ) -> Result<TypeList> {
        let import = |index| {
            let theirs = &source.types[index];
            let own = self.types.register(theirs.key)?;
            // Names order an archetype's types, and rows cross between stores in that order.
            if self.types[own].name_hash != theirs.name_hash {
                let reason = "its stable name differs between the two worlds";
                return Err(Error::UnsupportedType {
                    component: theirs.name.clone(),
                    reason: reason.into(),
                });
            }
            Ok(own)
        };
        let types: TypeList = types.map(import).collect::<Result<_>>()?;
        capacity(&types, &self.types).map(|_| types)
    }

    /// Pairs archetypes of `source` with this store's that have the same types.
    pub(super) fn import_archetypes(
        &mut self,
        source: &Store,
        archetypes: &[ArchetypeId],
    ) -> Result<Vec<(EntityArchetype, EntityArchetype)>> {
        let import =
            |id: &ArchetypeId| self.import_types(source, source.archetypes[id.as_usize()].types());
        let imported = archetypes.iter().map(import).collect::<Result<Vec<_>>>()?;
        let pair = |(&id, types)| {
            let own = self.archetype_of(types)?;
            Ok((source.archetype_handle(id), self.archetype_handle(own)))
        };
        archetypes.iter().zip(imported).map(pair).collect()
    }

    /// This store's value for another store's shared value, once that is remapped.
    ///
    /// # Safety
    /// `value` is a valid value of the shared type `index`.
    pub(super) unsafe fn import_shared(
        &mut self,
        index: TypeIndex,
        value: NonNull<u8>,
        remap: &Remap<impl Fn(Entity) -> Entity>,
    ) -> SharedValue {
        let descriptor = &self.types[index];
        let copy = Blob::zeroed(descriptor.value);
        // SAFETY: the caller's promise, and the copy is nobody else's yet.
        unsafe {
            value.copy_to_nonoverlapping(copy.address(), descriptor.value.size());
            remap.apply(descriptor, copy.address());
            let bytes =
                NonNull::slice_from_raw_parts(copy.address().cast(), descriptor.value.size());
            self.intern_shared(index, bytes.as_ref())
        }
    }
}
