//! Destroying entities, with their linked groups and their residues.

use ashlar_jobs::host::RecycledVec;

use super::archetype::{Archetype, ArchetypeId};
use super::chunk::ChunkId;
use super::chunk_lists::Destination;
use super::entities::{Location, locate};
use super::mask::ChunkMask;
use super::selection::{Run, Selection};
use super::store::Store;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{LinkedEntityGroup, Shape, TypeIndex};

impl Store {
    /// False if the entity was dead or a residue already (ENT-4, CLN-2).
    #[inline]
    pub(crate) fn destroy_entity(&mut self, entity: Entity) -> Result<bool> {
        if self.destroy_if_simple(entity) { Ok(true) } else { self.destroy_any_entity(entity) }
    }

    /// Destroys a living entity that owns no memory and leaves no residue. That cannot fail, and
    /// retires no value.
    #[inline(always)]
    pub(crate) fn destroy_if_simple(&mut self, entity: Entity) -> bool {
        let Some(location) = locate(self.records(), entity) else { return false };
        // SAFETY: the entity is alive there.
        unsafe {
            let ends_simply = self.open(location.chunk()).1.ends_simply;
            if ends_simply {
                self.forget_one(entity.index, location);
            }
            ends_simply
        }
    }

    #[inline(never)]
    fn destroy_any_entity(&mut self, entity: Entity) -> Result<bool> {
        let Some(location) = locate(self.records(), entity) else {
            return if entity.is_placeholder() { Err(Error::Placeholder) } else { Ok(false) };
        };
        let &Archetype { has_linked_group, is_residue, .. } =
            self.archetype_of_chunk(location.chunk());
        match has_linked_group {
            true => self.destroy_list(&[entity])?,
            false => self.destroy_run(Run::of_one(location))?,
        }
        Ok(!is_residue)
    }

    pub(crate) fn destroy_selection(&mut self, selection: &Selection) -> Result<()> {
        match selection {
            Selection::Entities(entities) => self.destroy_list(entities),
            Selection::Chunks(chunks) => {
                self.refuse_unmatched_links(chunks)?;
                let mut runs =
                    chunks.iter().flat_map(|&(chunk, rows)| Run::last_to_first(chunk, rows));
                runs.try_for_each(|run| self.destroy_run(run))
            }
        }
    }

    /// The list goes first, then the members of its groups as a new list, and so on (ENT-11).
    fn destroy_list(&mut self, entities: &[Entity]) -> Result<()> {
        if entities.iter().any(|entity| entity.is_placeholder()) {
            return Err(Error::Placeholder);
        }
        let mut members = self.destroy_in_runs(entities)?;
        while !members.is_empty() {
            members = self.destroy_in_runs(&members)?;
        }
        Ok(())
    }

    /// CHK-7. Gives the members of the groups that it met.
    fn destroy_in_runs(&mut self, mut entities: &[Entity]) -> Result<RecycledVec<Entity>> {
        let mut members = RecycledVec::new();
        while !entities.is_empty() {
            let run = self.leading_run(entities);
            entities = &entities[run.map_or(1, |run| run.len)..];
            let Some(run) = run else { continue };
            let archetype = self.archetype_of_chunk(run.chunk);
            if archetype.has_linked_group && !archetype.is_residue {
                let groups = run.locations().filter_map(|location| self.linked_group(location));
                members
                    .extend(groups.flat_map(|group| group.iter().skip(1)).map(|member| member.0));
            }
            self.destroy_run(run)?;
        }
        Ok(members)
    }

    /// Ends the entities, or leaves residues of them (CLN-1). Residues stay as they are (CLN-2).
    fn destroy_run(&mut self, run: Run) -> Result<()> {
        let archetype = self.archetype_of_chunk(run.chunk);
        assert!(run.end() <= self.chunks[run.chunk.as_usize()].len());
        if archetype.is_residue {
            return Ok(());
        }
        if !archetype.has_cleanup {
            // SAFETY: the run is live.
            unsafe { self.delete_run(run) };
            return Ok(());
        }
        // SAFETY: the run is live, and no residue.
        unsafe { self.leave_residues(run) }
    }

    /// # Safety
    /// The run is live, and no residue.
    unsafe fn leave_residues(&mut self, run: Run) -> Result<()> {
        let residue = self.archetype_of_residues(run.chunk)?;
        let destination =
            self.destination(residue, |store, index| store.shared_value_in(run.chunk, index));
        let members = &self.archetypes[residue.as_usize()].members;
        // SAFETY: the caller's promise, and only a tag is added.
        unsafe {
            match members.iter().any(|member| member.shape == Shape::PerChunk) {
                true => self.move_with_chunk_values(run, &destination),
                false => self.move_run(run, &destination, |_| {}),
            }
        }
        Ok(())
    }

    /// This cannot fail: a residue is no larger than its entity.
    fn archetype_of_residues(&mut self, chunk: ChunkId) -> Result<ArchetypeId> {
        let archetype = self.archetype_of_chunk(chunk);
        if let Some(known) = archetype.of_residues {
            return Ok(known);
        }
        let kept = archetype.types().filter(|&index| self.types[index].cleanup);
        let residues = self.archetype_of(kept.chain([TypeIndex::CLEANUP_ENTITY]).collect())?;
        let living = self.chunks[chunk.as_usize()].archetype;
        Ok(*self.archetypes[living.as_usize()].of_residues.insert(residues))
    }

    /// A cleanup chunk component must keep its value, so such residues get a chunk of their own.
    ///
    /// # Safety
    /// As for `move_run`. The destination's types are the run's or tags, so the whole run fits.
    unsafe fn move_with_chunk_values(&mut self, run: Run, destination: &Destination) {
        let chunk = self.create_chunk(destination);
        let members = &self.archetype_of_chunk(chunk).members;
        for member in members.iter().filter(|member| member.shape == Shape::PerChunk) {
            let [from, to] =
                [run.chunk, chunk].map(|chunk| self.column(member.index, chunk).address);
            // SAFETY: each address leads to its own chunk's value of this plain type.
            unsafe { from.copy_to_nonoverlapping(to, self.types[member.index].value.size()) };
        }
        // SAFETY: the caller's promise.
        unsafe { self.move_tail(run, chunk) };
    }

    /// ENT-12.
    fn refuse_unmatched_links(&self, chunks: &[(ChunkId, ChunkMask)]) -> Result<()> {
        let mut linking = chunks
            .iter()
            .filter(|(chunk, _)| self.archetype_of_chunk(*chunk).has_linked_group)
            .peekable();
        if linking.peek().is_none() {
            return Ok(());
        }
        let mut matched: RecycledVec<_> = chunks.iter().copied().collect();
        matched.sort_unstable_by_key(|(chunk, _)| chunk.0);
        let would_survive = |member: &&LinkedEntityGroup| {
            locate(self.records(), member.0).is_some_and(|location| {
                let place = matched.binary_search_by_key(&location.chunk().0, |(chunk, _)| chunk.0);
                !self.archetype_of_chunk(location.chunk()).is_residue
                    && !place.is_ok_and(|place| matched[place].1.contains(location.row()))
            })
        };
        for &(chunk, rows) in linking {
            for row in rows {
                let group = self.linked_group(Location::new(chunk, row)).unwrap_or_default();
                if let Some(member) = group.iter().find(would_survive) {
                    let root = self.chunks[chunk.as_usize()].entities()[row];
                    return Err(Error::UnmatchedLink { root, member: member.0 });
                }
            }
        }
        Ok(())
    }
}
