//! The entities that a structural change is for, and the ranges of rows that they make.

use ashlar_jobs::host::RecycledVec;

use super::store::Store;
use crate::id::Entity;
use crate::raw::{ChunkId, ChunkMask, Location, RowRange};

pub(crate) enum Selection<'a> {
    /// They may be dead or repeated.
    Entities(&'a [Entity]),
    /// A query's matches at this moment, in its order. No mask is empty.
    Chunks(RecycledVec<(ChunkId, ChunkMask)>),
}

impl RowRange {
    /// The ranges in `rows`, last first, so that taking one out moves none of those to come (CHK-9).
    pub(super) fn last_to_first(
        chunk: ChunkId,
        ChunkMask(mut rows): ChunkMask,
    ) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let end = rows.checked_ilog2()? as usize + 1;
            let len = (rows << (128 - end)).leading_ones() as usize;
            rows &= ChunkMask::first(end - len).0;
            Some(Self { chunk, start: end - len, len })
        })
    }
}

impl Store {
    /// The selection's entities, in its order.
    pub(super) fn entities_of(&self, selection: &Selection) -> RecycledVec<Entity> {
        match selection {
            Selection::Entities(entities) => entities.iter().copied().collect(),
            Selection::Chunks(chunks) => {
                let of_chunk = |&(id, rows): &(ChunkId, ChunkMask)| {
                    rows.into_iter().map(move |row| self.chunk(id).entities()[row])
                };
                chunks.iter().flat_map(of_chunk).collect()
            }
        }
    }

    /// The chunks and rows of those of `entities` that are alive, from the last chunk of the last
    /// archetype to the first of the first (CHK-8).
    pub(super) fn group_by_chunk_backwards(
        &self,
        entities: &[Entity],
    ) -> RecycledVec<(ChunkId, ChunkMask)> {
        let mut locations: RecycledVec<_> =
            entities.iter().filter_map(|&entity| self.location_of(entity)).collect();
        locations.sort_unstable_by_key(|location| location.chunk());
        let rows =
            |group: &[Location]| group.iter().fold(0, |rows, location| rows | 1 << location.row());
        let groups = locations.chunk_by(|a, b| a.chunk() == b.chunk());
        let mut chunks: RecycledVec<_> =
            groups.map(|group| (group[0].chunk(), ChunkMask(rows(group)))).collect();
        chunks.sort_unstable_by_key(|&(chunk, _)| {
            let in_archetype = self.positions[chunk.as_usize()].in_archetype;
            std::cmp::Reverse((self.archetype_of_chunk(chunk).position, in_archetype))
        });
        chunks
    }

    /// The longest range with which `entities` begin, as they now lie. `None` if the first is dead.
    #[inline]
    pub(super) fn leading_range(&self, entities: &[Entity]) -> Option<RowRange> {
        let first = self.location_of(*entities.first()?)?;
        let rows = &self.chunk(first.chunk()).entities()[first.row()..];
        let len = rows.iter().zip(entities).take_while(|(in_row, listed)| in_row == listed).count();
        Some(RowRange { len, ..RowRange::one(first) })
    }
}
