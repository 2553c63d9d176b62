//! Bringing entities from another store: by moving whole chunks (WLD-3 to WLD-5), or by copying
//! them one by one (WLD-6). References to entities that stay behind become null.

use super::clone::PrefabTag;
use super::remap::{NamedArchetypes, Positions, Remap};
use super::store::Store;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::{ChunkId, Location, Shape, TypeList};
use crate::remapping::{ContainerCopies, IdMapping};

impl Store {
    /// Gives each entity's old id with its new one. `chunks` are in use, and all differ.
    #[inline]
    pub(crate) fn move_chunks_from(
        &mut self,
        source: &mut Store,
        chunks: &[ChunkId],
    ) -> Result<Vec<(Entity, Entity)>> {
        let old_ids =
            Vec::from_iter(chunks.iter().flat_map(|&id| source.chunk(id).entities()).copied());
        self.check_room_for_ids(old_ids.len())?;

        let kept = chunks.iter().map(|&chunk| source.clone_kept_values(chunk));
        let kept = kept.collect::<Result<Vec<_>>>()?;

        // The chunks' own archetypes come first, so that they keep their order.
        let mut named = NamedArchetypes::in_store(source);
        named.found.extend(chunks.iter().map(|&id| source.chunk(id).archetype));
        named.found.dedup();
        for &chunk in chunks {
            // This also refuses a container that cannot be read.
            source.map_managed_ids(chunk, &mut named, &mut ContainerCopies::default())?;
            for row in source.rows_of(chunk).locations() {
                named.visit_row(source, source.archetype_of_chunk(chunk).types(), row)?;
            }
        }
        let archetypes = &self.import_archetypes(source, &named.found)?;

        let (positions, new_ids) = (Positions::of(&old_ids), self.raw.preview_ids(old_ids.len()));
        let entity = |old| positions.find(old).map_or(Entity::NULL, |position| new_ids[position]);
        let mut remap = Remap { entity, archetypes };
        let imported = &mut Default::default();
        let destination = |&chunk: &ChunkId| {
            let types = self.import_types(source, source.archetype_of_chunk(chunk).types())?;
            self.import_destination(source, chunk, types, &mut remap, imported)
        };
        let destinations = chunks.iter().map(destination).collect::<Result<Vec<_>>>()?;

        let mut adopted = Vec::new();
        for ((&theirs, destination), kept) in chunks.iter().zip(&destinations).zip(kept) {
            source.log_departure(theirs, kept);
            let chunk = self.add_chunk(destination);
            let (created, left) = self.raw.adopt_rows(&mut source.raw, theirs, chunk);
            self.note_creation(created);
            source.note_departures(left, created.rows.len);
            self.rows_of(chunk).locations().for_each(|row| self.map_row_ids(row, &mut remap));
            self.map_ids_of(Location::new(chunk, 0), |shape| shape == Shape::PerChunk, &mut remap);
            adopted.push(chunk);
        }
        // This runs a user's code, so it waits until every chunk has arrived.
        let copies = &mut ContainerCopies::default();
        adopted.iter().try_for_each(|&chunk| self.map_managed_ids(chunk, &mut remap, copies))?;
        Ok(old_ids.iter().copied().zip(new_ids.iter().copied()).collect())
    }

    fn map_managed_ids(
        &mut self,
        chunk: ChunkId,
        mapping: &mut dyn IdMapping,
        copies: &mut ContainerCopies,
    ) -> Result<()> {
        let members = self.members(self.chunk(chunk).archetype).iter();
        let managed = members.filter(|member| member.shape == Shape::Managed);
        for index in Vec::from_iter(managed.map(|member| member.index)) {
            for location in self.rows_of(chunk).locations() {
                let mut row = self.row_mut(index, location);
                row.descriptor().map_managed_ids(row.managed_mut(), mapping, copies)?;
            }
        }
        Ok(())
    }

    /// Clones entities of `source`, which no job is writing.
    #[inline]
    pub(crate) fn copy_entities_from(
        &mut self,
        source: &Store,
        entities: &[Entity],
    ) -> Result<Vec<Entity>> {
        self.check_room_for_ids(entities.len())?;
        let mut managed = source.clone_managed_values(entities, 1)?;
        let mut map_managed = |mapping: &mut dyn IdMapping, mut copies| {
            managed.iter_mut().try_for_each(|clone| {
                source.types()[clone.index].map_managed_ids(&mut *clone.value, mapping, &mut copies)
            })
        };
        let (mut named, mut originals) = (NamedArchetypes::in_store(source), Vec::new());
        map_managed(&mut named, ContainerCopies::default())?;
        for &entity in entities {
            let original = source.locate(entity)?;
            let types = || source.cloned_types(original.chunk(), PrefabTag::Keep);
            named.visit_row(source, types(), original)?;
            originals.push((original, self.import_types(source, types())?));
        }
        let archetypes = &self.import_archetypes(source, &named.found)?;
        let (positions, new_ids) = (Positions::of(entities), self.raw.preview_ids(entities.len()));
        let entity = |old| positions.find(old).map_or(Entity::NULL, |position| new_ids[position]);
        let mut remap = Remap { entity, archetypes };
        map_managed(&mut remap, ContainerCopies::for_another_world())?;
        let imported = &mut Default::default();
        let destination = |(original, types): &(Location, TypeList)| {
            self.import_destination(source, original.chunk(), types.clone(), &mut remap, imported)
        };
        let destinations = originals.iter().map(destination).collect::<Result<Vec<_>>>()?;

        let mut managed = managed.into_iter().map(|clone| clone.value);
        for ((original, types), destination) in originals.iter().zip(&destinations) {
            let chunk = self.chunk_with_room(destination);
            let created = self.raw.create_zeroed(chunk, 1, &mut managed);
            let clone = self.note_creation(created).rows.first();
            let their_types = source.cloned_types(original.chunk(), PrefabTag::Keep);
            for (theirs, &own) in their_types.zip(types) {
                if matches!(self.types()[own].shape, Shape::Value | Shape::Buffer { .. }) {
                    self.row_mut(own, clone).write(source.row(theirs, *original).values());
                }
                let masks =
                    source.table(theirs).mask(original.chunk()).zip(self.table(own).mask(chunk));
                masks.inspect(|(theirs, own)| own.set_bit(clone.row(), theirs.bit(original.row())));
            }
            self.map_row_ids(clone, &mut remap);
        }
        Ok(new_ids)
    }
}
