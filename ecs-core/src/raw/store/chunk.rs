//! A chunk, which holds up to 128 entities of one archetype, and the names of its rows.

use super::layout::ArchetypeId;
use super::stamp::Stamp;
use crate::id::Entity;
use crate::raw::memory::{Address, Window};

/// A chunk's number. Numbers are reused, and nothing observable is ordered by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ChunkId(pub(in crate::raw) u32);

impl ChunkId {
    /// Numbers have 25 bits, and the highest marks dead entities.
    pub(crate) const LIMIT: usize = (1 << 25) - 1;

    #[inline]
    pub(crate) fn as_usize(self) -> usize {
        self.0 as usize
    }
}

/// A chunk's header. Its columns are in the types' tables.
#[derive(Debug)]
pub(crate) struct Chunk {
    pub(in crate::raw) entities: Address<Entity>,
    pub(in crate::raw) len: u8,
    /// 0 while the chunk is free.
    pub(super) capacity: u8,
    pub(crate) archetype: ArchetypeId,
    /// When an entity last entered or left (CHK-13).
    pub(crate) order: Stamp,
    /// Whether no column has an older dirty epoch than `order`. It spares marking each again.
    pub(super) order_covers_columns: bool,
    pub(super) window: Window,
}

impl Chunk {
    /// For a change that leaves the columns as they are.
    pub(super) fn set_order(&mut self, order: Stamp) {
        (self.order, self.order_covers_columns) = (order, false);
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len.into()
    }

    /// How many more entities fit.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        usize::from(self.capacity) - self.len()
    }

    #[inline]
    pub(crate) fn is_in_use(&self) -> bool {
        self.capacity > 0
    }

    #[inline(always)]
    pub(crate) fn occupancy(&self, id: ChunkId) -> Occupancy {
        Occupancy { chunk: id, archetype: self.archetype, len: self.len(), room: self.room() }
    }

    /// Panics unless there are some rows, and all are live.
    #[inline(always)]
    pub(super) fn assert_live(&self, rows: RowRange) {
        assert!(rows.start < self.len() && rows.len.wrapping_sub(1) < self.len() - rows.start);
    }

    /// For each column of values, the addresses of two rows and the size of one. They come from the
    /// slab, which takes fewer steps than the types' tables. Panics unless the chunk is in use.
    #[inline(always)]
    pub(super) fn addresses_of(
        &self,
        rows: [usize; 2],
    ) -> impl Iterator<Item = ([*mut u8; 2], usize)> {
        assert!(self.is_in_use());
        let first = self.window.index() * usize::from(self.capacity);
        let [one, other] = [first + rows[0], first + rows[1]];
        // SAFETY: a chunk that is in use holds its window, so the slab is alive (M2).
        let columns = unsafe { self.window.later_columns() };
        columns.iter().map(move |column| ([column.row(one), column.row(other)], column.row_size))
    }

    #[inline]
    pub(crate) fn entities(&self) -> &[Entity] {
        // SAFETY: each live row holds its entity (S1), and only a structural change writes those
        // (S4). A free chunk has length 0, for which any aligned address will do.
        unsafe { std::slice::from_raw_parts(self.entities.0.as_ptr(), self.len()) }
    }
}

/// How full a chunk is after a change.
#[derive(Clone, Copy)]
pub(crate) struct Occupancy {
    pub(crate) chunk: ChunkId,
    pub(crate) archetype: ArchetypeId,
    pub(crate) len: usize,
    pub(crate) room: usize,
}

/// New entities at the end of a chunk.
#[derive(Clone, Copy)]
pub(crate) struct Created {
    pub(crate) first: Entity,
    pub(crate) rows: RowRange,
    pub(crate) occupancy: Occupancy,
}

/// A chunk's number (25 bits) and a row in it (7 bits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location(pub(super) u32);

impl Location {
    /// Where the dead are: in a chunk that no table has, so a lookup needs no test for it.
    pub(super) const NOWHERE: Self = Self(u32::MAX);

    #[inline]
    pub(crate) fn new(chunk: ChunkId, row: usize) -> Self {
        debug_assert!(row < 128);
        Self(chunk.0 << 7 | row as u32)
    }

    #[inline]
    pub(crate) fn chunk(self) -> ChunkId {
        ChunkId(self.0 >> 7)
    }

    #[inline]
    pub(crate) fn row(self) -> usize {
        (self.0 & 127) as usize
    }
}

/// Adjacent rows of one chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowRange {
    pub(crate) chunk: ChunkId,
    pub(crate) start: usize,
    pub(crate) len: usize,
}

impl RowRange {
    #[inline]
    pub(crate) fn one(location: Location) -> Self {
        Self { chunk: location.chunk(), start: location.row(), len: 1 }
    }

    #[inline]
    pub(crate) fn first(self) -> Location {
        Location::new(self.chunk, self.start)
    }

    #[inline]
    pub(crate) fn end(self) -> usize {
        self.start + self.len
    }

    #[inline]
    pub(crate) fn locations(self) -> impl Iterator<Item = Location> {
        (self.start..self.end()).map(move |row| Location::new(self.chunk, row))
    }
}
