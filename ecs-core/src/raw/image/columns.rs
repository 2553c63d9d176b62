//! The copies of columns, by chunk.

use std::cmp::Ordering;
use std::sync::Arc;

use super::arena::Stored;
use super::undo_log::Pieces;
use crate::raw::memory::prefetch;
use crate::raw::store::{ChunkId, ChunkMask, Version};
use crate::raw::types::{ManagedVec, TypeIndex};
use crate::raw::values::ChunkValue;

pub(super) struct ColumnImage {
    pub(super) change_version: Version,
    /// In bytes, since a `u128` would make this larger by its alignment.
    mask: [u8; 16],
    /// The rows of a plain component, or the value of a chunk component. For a buffer type, each
    /// row's [`BufferSize`] and then its elements.
    pub(super) bytes: Stored,
    pub(super) extra: Extra,
}

/// What a column has beside its bytes.
pub(super) enum Extra {
    Nothing,
    Shared(Arc<ChunkValue>),
    /// The number of buffers.
    Buffers(usize),
    Managed(Box<dyn ManagedVec>),
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct BufferSize {
    pub(super) len: u32,
    /// 0 while the elements are in the row.
    pub(super) heap_capacity: u32,
}

impl ColumnImage {
    #[inline]
    pub(super) fn new(
        change_version: Version,
        mask: ChunkMask,
        bytes: Stored,
        extra: Extra,
    ) -> Self {
        Self { change_version, mask: mask.0.to_ne_bytes(), bytes, extra }
    }

    #[inline]
    pub(super) fn mask(&self) -> ChunkMask {
        ChunkMask(u128::from_ne_bytes(self.mask))
    }

    #[inline]
    pub(super) fn managed(&self) -> Option<&dyn ManagedVec> {
        if let Extra::Managed(values) = &self.extra { Some(&**values) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ColumnKey(pub(super) TypeIndex, pub(super) ChunkId);

/// By type and then by chunk, which is mostly the order of their memory.
impl Ord for ColumnKey {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0.as_usize(), self.1).cmp(&(other.0.as_usize(), other.1))
    }
}

impl PartialOrd for ColumnKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// For each chunk number, the columns that it has. So memory follows the columns that exist, however
/// many types and chunks there are.
#[derive(Default)]
pub(super) struct ColumnsByChunk(Vec<Vec<(TypeIndex, ColumnImage)>>);

impl ColumnsByChunk {
    /// Starts to load a chunk's first few columns.
    #[inline]
    pub(super) fn prefetch(&self, chunk: ChunkId) {
        let columns = self.0.as_slice().get(chunk.as_usize()).map_or(&[][..], |columns| columns);
        columns.iter().take(8).for_each(|column| prefetch(column));
    }

    /// They are sorted by type.
    #[inline]
    fn find(columns: &[(TypeIndex, ColumnImage)], index: TypeIndex) -> Result<usize, usize> {
        columns.binary_search_by_key(&index.as_usize(), |(own, _)| own.as_usize())
    }
}

impl Pieces for ColumnsByChunk {
    type Key = ColumnKey;
    type Piece = ColumnImage;

    #[inline]
    fn get(&self, ColumnKey(index, chunk): ColumnKey) -> Option<&ColumnImage> {
        let columns = self.0.as_slice().get(chunk.as_usize())?;
        Some(&columns[Self::find(columns, index).ok()?].1)
    }

    #[inline]
    fn replace(
        &mut self,
        ColumnKey(index, chunk): ColumnKey,
        new: Option<ColumnImage>,
    ) -> Option<ColumnImage> {
        if self.0.len() <= chunk.as_usize() {
            self.0.resize_with(chunk.as_usize() + 1, Vec::new);
        }
        let columns = &mut self.0[chunk.as_usize()];
        match (Self::find(columns, index), new) {
            (Ok(position), Some(new)) => {
                return Some(std::mem::replace(&mut columns[position].1, new));
            }
            (Ok(position), None) => return Some(columns.remove(position).1),
            (Err(position), Some(new)) => columns.insert(position, (index, new)),
            (Err(_), None) => {}
        }
        None
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = &mut ColumnImage> {
        self.0.as_mut_slice().iter_mut().flatten().map(|(_, column)| column)
    }
}
