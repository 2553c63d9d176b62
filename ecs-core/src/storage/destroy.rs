//! Destroying entities, with their linked groups and their residues.

use ashlar_jobs::host::RecycledVec;

use super::archetype::Archetype;
use super::built_in::LinkedEntityGroup;
use super::selection::Selection;
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{
    ArchetypeId, ChunkId, ChunkMask, ErasedVec, Location, Member, RowRange, Shape, TypeIndex,
};

impl Store {
    /// False if the entity was dead or a residue already (ENT-4, CLN-2).
    #[inline]
    pub(crate) fn destroy_entity(&mut self, entity: Entity) -> Result<bool> {
        if self.destroy_if_simple(entity) { Ok(true) } else { self.destroy_any_entity(entity) }
    }

    /// Destroys a living entity that has no group or watched type and leaves no residue, which cannot
    /// fail. The last entity of its chunk takes its row (CHK-5).
    #[inline(never)]
    pub(crate) fn destroy_if_simple(&mut self, entity: Entity) -> bool {
        let ends_simply = |id: ArchetypeId| self.archetypes[id.as_usize()].ends_simply;
        let Some(occupancy) = self.raw.delete_entity_if(entity, ends_simply) else { return false };
        self.note_departures(occupancy, 1);
        true
    }

    #[inline(never)]
    pub(crate) fn destroy_any_entity(&mut self, entity: Entity) -> Result<bool> {
        let Some(location) = self.location_of(entity) else {
            return if entity.is_placeholder() { Err(Error::Placeholder) } else { Ok(false) };
        };
        let &Archetype { has_linked_group, is_residue, .. } =
            self.archetype_of_chunk(location.chunk());
        match has_linked_group {
            true => self.destroy_list(&[entity])?,
            false => self.destroy_rows(RowRange::one(location))?,
        }
        Ok(!is_residue)
    }

    pub(crate) fn destroy_selection(&mut self, selection: &Selection) -> Result<()> {
        match selection {
            Selection::Entities(entities) => self.destroy_list(entities),
            Selection::Chunks(chunks) => {
                self.refuse_unmatched_links(chunks)?;
                let mut ranges =
                    chunks.iter().flat_map(|&(chunk, rows)| RowRange::last_to_first(chunk, rows));
                ranges.try_for_each(|range| self.destroy_rows(range))
            }
        }
    }

    /// The list goes first, then the members of its groups as a new list, and so on (ENT-11).
    fn destroy_list(&mut self, entities: &[Entity]) -> Result<()> {
        if entities.iter().any(|entity| entity.is_placeholder()) {
            return Err(Error::Placeholder);
        }
        let mut members = self.destroy_in_ranges(entities)?;
        while !members.is_empty() {
            members = self.destroy_in_ranges(&members)?;
        }
        Ok(())
    }

    /// CHK-7. Gives the members of the groups that it met.
    fn destroy_in_ranges(&mut self, mut entities: &[Entity]) -> Result<RecycledVec<Entity>> {
        let mut members = RecycledVec::new();
        let prefetches = self.is_worth_prefetching();
        while let Some(&first) = entities.first() {
            if prefetches {
                self.prefetch_rows(entities);
            }
            let range = self.leading_range(entities);
            entities = &entities[range.map_or(1, |range| range.len)..];
            let Some(range) = range else { continue };
            if range.len == 1 && self.destroy_if_simple(first) {
                continue;
            }
            let archetype = self.archetype_of_chunk(range.chunk);
            if archetype.has_linked_group && !archetype.is_residue {
                let groups = range.locations().filter_map(|location| self.linked_group(location));
                members
                    .extend(groups.flat_map(|group| group.iter().skip(1)).map(|member| member.0));
            }
            self.destroy_rows(range)?;
        }
        Ok(members)
    }

    /// Ends the entities, or leaves residues of them (CLN-1). Residues stay as they are (CLN-2).
    fn destroy_rows(&mut self, rows: RowRange) -> Result<()> {
        match *self.archetype_of_chunk(rows.chunk) {
            Archetype { is_residue: true, .. } => {}
            Archetype { has_cleanup: false, .. } => self.end_rows(rows),
            _ => self.leave_residues(rows)?,
        }
        Ok(())
    }

    fn leave_residues(&mut self, rows: RowRange) -> Result<()> {
        let residue = self.archetype_of_residues(rows.chunk)?;
        let destination =
            self.destination(residue, |store, index| store.shared_value_in(rows.chunk, index));
        let per_chunk =
            self.members(residue).iter().filter(|member| member.shape == Shape::PerChunk);
        let copy = |member: &Member| {
            (member.index, ErasedVec::from(self.column_values(member.index, rows.chunk)))
        };
        let chunk_values = Vec::from_iter(per_chunk.map(copy));
        if chunk_values.is_empty() {
            self.send_rows(rows, &destination, &[], |_| {});
            return Ok(());
        }
        // A cleanup chunk component must keep its value, so these residues get a chunk of their own.
        // They all fit, since a residue is no larger than its entity.
        let chunk = self.add_chunk(&destination);
        for (index, value) in &chunk_values {
            self.raw.overwrite_column(*index, chunk, value.as_slice());
        }
        self.move_last_rows(rows, chunk, &[], &mut std::iter::empty());
        Ok(())
    }

    /// This cannot fail: a residue is no larger than its entity.
    fn archetype_of_residues(&mut self, chunk: ChunkId) -> Result<ArchetypeId> {
        let archetype = self.archetype_of_chunk(chunk);
        if let Some(known) = archetype.of_residues {
            return Ok(known);
        }
        let kept = archetype.types().filter(|&index| self.types()[index].cleanup);
        let residues = self.archetype_of(kept.chain([TypeIndex::CLEANUP_ENTITY]).collect())?;
        let living = self.chunk(chunk).archetype;
        Ok(*self.archetypes[living.as_usize()].of_residues.insert(residues))
    }

    /// ENT-12.
    fn refuse_unmatched_links(&self, chunks: &[(ChunkId, ChunkMask)]) -> Result<()> {
        let has_groups = |(chunk, _): &&_| self.archetype_of_chunk(*chunk).has_linked_group;
        let linking = chunks.iter().filter(has_groups);
        if linking.clone().next().is_none() {
            return Ok(());
        }
        let mut matched: RecycledVec<_> = chunks.iter().copied().collect();
        matched.sort_unstable_by_key(|&(chunk, _)| chunk);
        let would_survive = |member: &&LinkedEntityGroup| {
            self.location_of(member.0).is_some_and(|location| {
                let found = matched.binary_search_by_key(&location.chunk(), |&(chunk, _)| chunk);
                !self.archetype_of_chunk(location.chunk()).is_residue
                    && !found.is_ok_and(|found| matched[found].1.contains(location.row()))
            })
        };
        for &(chunk, rows) in linking {
            for row in rows {
                let group = self.linked_group(Location::new(chunk, row)).unwrap_or_default();
                if let Some(member) = group.iter().find(would_survive) {
                    let root = self.chunk(chunk).entities()[row];
                    return Err(Error::UnmatchedLink { root, member: member.0 });
                }
            }
        }
        Ok(())
    }
}
