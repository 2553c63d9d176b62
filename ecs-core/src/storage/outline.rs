//! The orders of a store's archetypes and chunks. A snapshot or a load replaces the rows through
//! [`RawStore`](crate::raw::RawStore), and then sets these.

use ashlar_jobs::host::RecycledVec;

use super::store::Store;
use crate::raw::{ArchetypeId, ChunkId, Version};

#[derive(Default)]
pub(crate) struct Outline {
    pub(crate) change_version: Version,
    /// Those that have been used, in order, each with its count of order changes and of chunks.
    archetypes: Vec<(ArchetypeId, u64, usize)>,
    /// Each archetype's in turn.
    chunks: Vec<ChunkId>,
    /// The chunks that have room. Those that could take the same entity are filled in this order.
    pub(crate) with_room: Vec<ChunkId>,
}

impl Outline {
    pub(crate) fn add_archetype(&mut self, id: ArchetypeId, changes: u64, chunks: &[ChunkId]) {
        self.archetypes.push((id, changes, chunks.len()));
        self.chunks.extend_from_slice(chunks);
    }
}

impl Store {
    pub(crate) fn outline(&self) -> Outline {
        let mut outline =
            Outline { change_version: self.now().change_version, ..Outline::default() };
        outline.archetypes.reserve_exact(self.order.len());
        outline.chunks.reserve_exact(ChunkId::LIMIT - self.chunks_left());
        for (id, archetype) in self.archetypes_in_order() {
            outline.add_archetype(id, archetype.order_changes, &archetype.chunks);
            if !archetype.chunks.is_empty() {
                outline.with_room.extend(archetype.with_room.iter());
            }
        }
        outline
    }

    /// The outline lists exactly the chunks that have rows.
    pub(crate) fn set_outline(&mut self, outline: &Outline) {
        self.relations.forget_indices();
        self.free_empty_chunks(outline.chunks.len());
        self.raw.set_version(outline.change_version);
        self.chunks_version += 1;
        self.positions.resize(self.raw.chunks().len(), Default::default());
        if !self.order.iter().eq(outline.archetypes.iter().map(|(id, ..)| id)) {
            self.mark_all_unused();
            outline.archetypes.iter().for_each(|&(id, ..)| self.mark_used(id));
        }
        let mut rest = &*outline.chunks;
        for &(id, order_changes, chunk_count) in &outline.archetypes {
            let archetype = &mut self.archetypes[id.as_usize()];
            let chunks = rest.split_off(..chunk_count).expect("each archetype's chunks are listed");
            archetype.order_changes = order_changes;
            archetype.with_room.clear();
            if archetype.chunks != chunks {
                chunks.clone_into(&mut archetype.chunks);
                archetype.chunks_version = self.chunks_version;
                for (position, chunk) in (0..).zip(chunks) {
                    self.positions[chunk.as_usize()].in_archetype = position;
                }
                match chunks {
                    [] => self.occupied.remove(id),
                    _ => self.occupied.insert(id),
                }
            }
        }
        outline.with_room.iter().for_each(|&id| self.mark_has_room(id));
    }

    /// Those are the spare chunks of the present, or of the moment that has been restored.
    fn free_empty_chunks(&mut self, with_rows: usize) {
        self.take_spare_chunks();
        let empty = ChunkId::LIMIT - self.chunks_left() - with_rows;
        let is_empty = |&id: &ChunkId| self.chunk(id).is_in_use() && self.chunk(id).len() == 0;
        let empty: RecycledVec<_> = self.chunk_ids().filter(is_empty).take(empty).collect();
        empty.iter().for_each(|&id| self.raw.free_chunk(id));
    }

    /// The cached ways to archetypes go too, so that the next use of each is noticed.
    fn mark_all_unused(&mut self) {
        self.wide_edge_by_set.clear();
        self.wide_edges.clear();
        for id in self.order.drain(..) {
            let archetype = &mut self.archetypes[id.as_usize()];
            if !archetype.chunks.is_empty() {
                self.occupied.remove(id);
            }
            archetype.chunks.clear();
            archetype.with_room.clear();
            archetype.edges.clear();
            (archetype.position, archetype.order_changes) = (None, 0);
            (archetype.last_edge, archetype.of_clones, archetype.of_residues) = Default::default();
        }
    }
}
