//! Rewriting the entities and archetypes that values name.

use ashlar_jobs::host::RecycledVec;
use smallvec::SmallVec;

use super::archetype::capacity;
use super::chunk_lists::Destination;
use super::shared_values::NewSharedValues;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype, WorldId};
use crate::raw::{ArchetypeId, ChunkId, ErasedVec, Location, Shape, TypeIndex, TypeKey, TypeList};
use crate::remapping::{ContainerCopies, IdMapping};

/// What the ids in a value become.
pub(super) struct Remap<'a, F> {
    pub(super) entity: F,
    /// Archetypes that are not listed stay as they are.
    pub(super) archetypes: &'a [(EntityArchetype, EntityArchetype)],
}

impl<F: Fn(Entity) -> Entity> IdMapping for Remap<'_, F> {
    fn entity(&mut self, old: Entity) -> Entity {
        (self.entity)(old)
    }

    fn archetype(&mut self, old: EntityArchetype) -> EntityArchetype {
        self.archetypes.iter().find(|(from, _)| *from == old).map_or(old, |&(_, to)| to)
    }
}

/// Collects those of a store's archetypes that values name, and changes nothing.
pub(super) struct NamedArchetypes {
    world: WorldId,
    archetype_count: usize,
    pub(super) found: Vec<ArchetypeId>,
}

impl NamedArchetypes {
    pub(super) fn in_store(store: &Store) -> Self {
        Self { world: store.id(), archetype_count: store.archetypes().len(), found: Vec::new() }
    }

    /// Looks at what a row has of these types.
    pub(super) fn visit_row(
        &mut self,
        store: &Store,
        types: impl Iterator<Item = TypeIndex>,
        row: Location,
    ) -> Result<()> {
        for index in types {
            let descriptor = &store.types()[index];
            if descriptor.packing.has_archetypes() {
                ErasedVec::from(store.row(index, row).values()).map_ids(descriptor, self);
            } else if descriptor.shape == Shape::Shared && descriptor.maps_managed_ids() {
                let mut copy = descriptor.key.clone_value(store.managed(index, row))?;
                descriptor.map_managed_ids(&mut *copy, self, &mut ContainerCopies::default())?;
            }
        }
        Ok(())
    }
}

impl IdMapping for NamedArchetypes {
    fn entity(&mut self, entity: Entity) -> Entity {
        entity
    }

    fn archetype(&mut self, handle: EntityArchetype) -> EntityArchetype {
        let id = ArchetypeId(handle.index);
        let exists = handle.world == self.world && id.as_usize() < self.archetype_count;
        if exists && !self.found.contains(&id) {
            self.found.push(id);
        }
        handle
    }
}

/// Finds where an entity first occurs in a list.
pub(super) struct Positions(RecycledVec<(Entity, usize), 8>);

impl Positions {
    pub(super) fn of(entities: &[Entity]) -> Self {
        let mut sorted = RecycledVec::from_iter(entities.iter().copied().zip(0..));
        sorted.sort_unstable();
        Self(sorted)
    }

    pub(super) fn find(&self, entity: Entity) -> Option<usize> {
        let &(listed, position) =
            self.0.get(self.0.partition_point(|&(listed, _)| listed < entity))?;
        (listed == entity).then_some(position)
    }
}

impl Store {
    /// Replaces the ids in a row's plain components and buffers.
    pub(super) fn map_row_ids(&mut self, row: Location, mapping: &mut impl IdMapping) {
        self.map_ids_of(row, |shape| !shape.is_outside_chunk(), mapping);
    }

    pub(super) fn map_ids_of(
        &mut self,
        row: Location,
        is_chosen: impl Fn(Shape) -> bool,
        mapping: &mut impl IdMapping,
    ) {
        let archetype = &self.archetypes[self.raw.chunk(row.chunk()).archetype.as_usize()];
        for &index in &archetype.types_with_ids {
            if is_chosen(self.raw.types()[index].shape) {
                self.raw.value_mut(index, row).expect("the row has the type").map_ids(mapping);
            }
        }
    }

    /// Replaces each entity in those of a buffer's elements that are at `positions`. Does nothing if
    /// the entity, or its buffer, is gone.
    pub(crate) fn remap_buffer(
        &mut self,
        entity: Entity,
        key: &TypeKey,
        positions: std::ops::Range<usize>,
        mut replace: impl FnMut(Entity) -> Entity,
    ) {
        if let Ok((index, location)) = self.locate_with(entity, key) {
            if key.relation.is_some() {
                self.log_write(index, location);
            }
            self.row_mut(index, location).map_ids_at(positions, &mut replace);
        }
    }

    /// This store's indices for types of `source`. It makes no archetype, but checks that one fits.
    pub(super) fn import_types(
        &mut self,
        source: &Store,
        types: impl Iterator<Item = TypeIndex>,
    ) -> Result<TypeList> {
        let import = |index| {
            let theirs = &source.types()[index];
            let own = self.register(theirs.key)?;
            // Names order an archetype's types, and rows cross between stores in that order.
            if self.types()[own].name_hash != theirs.name_hash {
                let reason = "its stable name differs between the two worlds".into();
                return Err(Error::UnsupportedType { component: theirs.name.clone(), reason });
            }
            Ok(own)
        };
        let types: TypeList = types.map(import).collect::<Result<_>>()?;
        capacity(&types, self.types()).map(|_| types)
    }

    /// Pairs archetypes of `source` with this store's that have the same types.
    #[inline]
    pub(super) fn import_archetypes(
        &mut self,
        source: &Store,
        archetypes: &[ArchetypeId],
    ) -> Result<Vec<(EntityArchetype, EntityArchetype)>> {
        let import = |id: &ArchetypeId| self.import_types(source, source.archetype(*id).types());
        let imported = archetypes.iter().map(import).collect::<Result<Vec<_>>>()?;
        let pair = |(&id, types)| {
            let own = self.archetype_of(types)?;
            Ok((source.archetype_handle(id), self.archetype_handle(own)))
        };
        archetypes.iter().zip(imported).map(pair).collect()
    }

    /// Where entities from a chunk of `source` go: to the archetype of the imported `types`, with that
    /// chunk's shared values once they are remapped. `imported` collects the managed ones of one transfer.
    pub(super) fn import_destination(
        &mut self,
        source: &Store,
        chunk: ChunkId,
        types: TypeList,
        mapping: &mut impl IdMapping,
        imported: &mut NewSharedValues,
    ) -> Result<Destination> {
        let mut shared = SmallVec::new();
        for &index in source.shared_types(source.chunk(chunk).archetype) {
            let descriptor = &source.types()[index];
            if !self.types().find(descriptor.key).is_some_and(|own| types.contains(&own)) {
                continue;
            }
            if descriptor.key.is_managed {
                let original = source.managed(index, Location::new(chunk, 0));
                let mut value = descriptor.key.clone_value(original)?;
                let copies = &mut ContainerCopies::for_another_world();
                descriptor.map_managed_ids(&mut *value, mapping, copies)?;
                let value = self.managed_shared_value(descriptor.key, value)?;
                shared.push(self.first_equal(value, imported));
            } else {
                let mut value = ErasedVec::from(source.column_values(index, chunk));
                value.map_ids(descriptor, mapping);
                shared.push(self.shared_value(value.as_slice())?);
            }
        }
        Ok(Destination { archetype: self.archetype_of(types)?, shared })
    }
}
