//! The part of a store that jobs see.

use super::chunk::{Chunk, ChunkId};
use super::entities::{Record, locate};
use super::stamp::Stamp;
use super::table::{Table, TableView};
use crate::id::Entity;
use crate::raw::memory::Address;
use crate::raw::types::TypeIndex;

/// A store's records, chunk headers and tables. It leads to entities, stamps and enable bits, but
/// to no component's value.
#[derive(Clone, Copy, Default)]
pub struct StoreView<'a> {
    pub(in crate::raw) records: &'a [Record],
    pub(super) tables: &'a [Table],
    pub(in crate::raw) chunks: &'a [Chunk],
    /// What writes are stamped with: the moment at which the view was taken (VER-6).
    pub(in crate::raw) now: Stamp,
}

impl<'a> StoreView<'a> {
    #[inline]
    pub(crate) fn table(self, index: TypeIndex) -> TableView<'a> {
        self.tables.get(index.as_usize()).map(Table::view).unwrap_or_default()
    }

    /// A copy for a hot loop to pass by reference to a rare call. Taking the original's address would keep
    /// it out of registers, and the compiler merges a plain copy with the original.
    #[inline(always)]
    pub(crate) fn copied(&self) -> Self {
        Self { records: self.records, tables: self.tables, chunks: self.chunks, now: self.now }
    }

    #[inline]
    pub(crate) fn chunk(self, id: ChunkId) -> &'a Chunk {
        &self.chunks[id.as_usize()]
    }

    #[inline]
    pub(crate) fn exists(self, entity: Entity) -> bool {
        locate(self.records, entity).is_some()
    }

    #[inline]
    pub(in crate::raw) fn detach(self) -> DetachedView {
        DetachedView {
            records: Address(self.records.into()),
            tables: Address(self.tables.into()),
            chunks: Address(self.chunks.into()),
            now: self.now,
        }
    }
}

/// A view without its lifetime, which a ticket can keep. It points only at heap memory, so the
/// store may be moved or forgotten meanwhile.
#[derive(Clone, Copy)]
pub(in crate::raw) struct DetachedView {
    records: Address<[Record]>,
    tables: Address<[Table]>,
    chunks: Address<[Chunk]>,
    now: Stamp,
}

impl DetachedView {
    /// # Safety
    /// From when the view was taken until the result's end, the store is neither dropped nor
    /// changed structurally.
    #[inline]
    pub(in crate::raw) unsafe fn attach(&self) -> StoreView<'_> {
        // SAFETY: the three slices change only in a structural change (S4), and the caller rules
        // that out.
        let (records, tables, chunks) =
            unsafe { (self.records.0.as_ref(), self.tables.0.as_ref(), self.chunks.0.as_ref()) };
        StoreView { records, tables, chunks, now: self.now }
    }
}

impl Default for DetachedView {
    #[inline]
    fn default() -> Self {
        StoreView::default().detach()
    }
}
