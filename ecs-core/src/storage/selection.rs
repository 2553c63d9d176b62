//! The entities that a structural change is for, and the runs of rows that they make.

use ashlar_jobs::host::RecycledVec;

use super::chunk::ChunkId;
use super::entities::{Location, locate};
use super::mask::ChunkMask;
use super::store::Store;
use crate::id::Entity;

pub(crate) enum Selection<'a> {
    /// They may be dead or repeated.
    Entities(&'a [Entity]),
    /// A query's matches at this moment, in its order. No mask is empty.
    Chunks(RecycledVec<(ChunkId, ChunkMask)>),
}

/// Adjacent rows of one chunk.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub(super) chunk: ChunkId,
    pub(super) start: usize,
    pub(super) len: usize,
}

impl Run {
    #[inline]
    pub(super) fn of_one(location: Location) -> Self {
        Self { chunk: location.chunk(), start: location.row(), len: 1 }
    }

    #[inline]
    pub(super) fn end(self) -> usize {
        self.start + self.len
    }

    #[inline]
    pub(super) fn locations(self) -> impl Iterator<Item = Location> {
        (self.start..self.end()).map(move |row| Location::new(self.chunk, row))
    }

    /// The runs of `rows`, last first, so that taking one out moves none of those to come (CHK-9).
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
    pub(super) fn whole(&self, chunk: ChunkId) -> Run {
        Run { chunk, start: 0, len: self.chunks[chunk.as_usize()].len() }
    }

    /// The selection's entities, in its order.
    pub(super) fn entities_of(&self, selection: &Selection) -> RecycledVec<Entity> {
        match selection {
            Selection::Entities(entities) => entities.iter().copied().collect(),
            Selection::Chunks(chunks) => {
                let of_chunk = |&(id, rows): &(ChunkId, ChunkMask)| {
                    rows.into_iter().map(move |row| self.chunks[id.as_usize()].entities()[row])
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
            entities.iter().filter_map(|&entity| locate(self.records(), entity)).collect();
        locations.sort_unstable_by_key(|location| {
            let chunk = &self.chunks[location.chunk().as_usize()];
            std::cmp::Reverse((self.archetypes[chunk.archetype.as_usize()].place, chunk.place))
        });
        let rows =
            |group: &[Location]| group.iter().fold(0, |rows, location| rows | 1 << location.row());
        let groups = locations.chunk_by(|a, b| a.chunk() == b.chunk());
        groups.map(|group| (group[0].chunk(), ChunkMask(rows(group)))).collect()
    }

    /// The longest run with which `entities` begin, as they now lie. `None` if the first is dead.
    pub(super) fn leading_run(&self, entities: &[Entity]) -> Option<Run> {
        let first = locate(self.records(), *entities.first()?)?;
        let rows = &self.chunks[first.chunk().as_usize()].entities()[first.row()..];
        let len = rows.iter().zip(entities).take_while(|(in_row, listed)| in_row == listed).count();
        Some(Run { len, ..Run::of_one(first) })
    }
}
