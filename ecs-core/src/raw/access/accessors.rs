//! Views of one chunk's buffers and enable bits.

use std::marker::PhantomData;
use std::ops::Index;
use std::ptr::NonNull;

use super::lookahead::prefetch_slice;
use super::loops::ROWS_AHEAD;
use super::row_type::{AsBuffer, InRows, RowType};
use crate::raw::memory::prefetch;
use crate::raw::store::{ChunkMask, MaskCell};
use crate::raw::types::BufferElement;
use crate::raw::values::DynamicBuffer;

/// The buffers of `T` in one chunk, by row.
pub struct BufferAccessor<'a, T> {
    column: NonNull<u8>,
    rows: usize,
    _borrow: PhantomData<&'a mut T>,
}

/// The buffers of `T` in one chunk, by row, for writing.
pub struct BufferAccessorMut<'a, T>(pub(super) BufferAccessor<'a, T>);

impl<T: BufferElement> BufferAccessor<'_, T> {
    /// # Safety
    /// `column` is a column of `T` with `rows` live rows, which nobody else writes while the
    /// result lives, nor reads if it is put in a `BufferAccessorMut`.
    #[inline]
    pub(super) unsafe fn new(column: NonNull<u8>, rows: usize) -> Self {
        Self { column, rows, _borrow: PhantomData }
    }

    /// The buffer in `row`, if the chunk has that row. Indexing panics instead.
    #[inline]
    pub fn try_get(&self, row: usize) -> Option<&[T]> {
        // SAFETY: the row is live (A4). Only `self` may write it, and that takes `&mut`.
        (row < self.rows).then(|| unsafe { AsBuffer::<T>::NEW.row(self.column, row) })
    }

    /// Every row's buffer. It prefetches later rows, and the elements of the next few.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        (0..self.rows).map(|row| {
            prefetch(
                self.column.as_ptr().wrapping_add((row + 4 * ROWS_AHEAD) * AsBuffer::<T>::ROW_SIZE),
            );
            self.try_get(row + ROWS_AHEAD).inspect(|later| prefetch_slice(later));
            &self[row]
        })
    }
}

impl<T: BufferElement> BufferAccessorMut<'_, T> {
    /// The buffer in `row`, if the chunk has that row.
    #[inline]
    pub fn try_get_mut(&mut self, row: usize) -> Option<DynamicBuffer<'_, T>> {
        // SAFETY: the row is live (A4), `self` has it for writing, and the result borrows `self`.
        (row < self.rows).then(|| unsafe { AsBuffer::<T>::NEW.row_mut(self.column, row) })
    }

    /// Every row's buffer.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = DynamicBuffer<'_, T>> {
        // SAFETY: each live row comes once, `self` has it for writing, and the result borrows `self`.
        (0..self.rows).map(|row| unsafe { AsBuffer::<T>::NEW.row_mut(self.column, row) })
    }
}

impl<'a, T> std::ops::Deref for BufferAccessorMut<'a, T> {
    type Target = BufferAccessor<'a, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: BufferElement> Index<usize> for BufferAccessor<'_, T> {
    type Output = [T];

    #[inline]
    #[track_caller]
    fn index(&self, row: usize) -> &[T] {
        let Some(buffer) = self.try_get(row) else {
            panic!("a chunk of {} has no row {row}", self.rows)
        };
        buffer
    }
}

/// One entity's enable bit, for writing.
#[doc(alias = "EnabledRefRW")]
#[derive(Debug)]
pub struct EnabledBit<'a> {
    mask: &'a MaskCell,
    row: usize,
    /// It is set through `&self`, so it stays on one thread.
    _not_send: PhantomData<*const ()>,
}

impl<'a> EnabledBit<'a> {
    #[inline]
    pub(super) fn new(mask: &'a MaskCell, row: usize) -> Self {
        Self { mask, row, _not_send: PhantomData }
    }

    /// Whether the component is enabled.
    #[inline]
    pub fn get(&self) -> bool {
        self.mask.bit(self.row)
    }

    /// Enables or disables the component.
    #[inline]
    pub fn set(&self, enabled: bool) {
        self.mask.set_bit(self.row, enabled);
    }
}

/// The enable bits of one type in one chunk, for writing.
#[derive(Debug)]
pub struct EnabledBits<'a> {
    pub(super) mask: &'a MaskCell,
    pub(super) rows: usize,
}

impl EnabledBits<'_> {
    /// The rows that are enabled.
    pub fn get(&self) -> ChunkMask {
        self.mask.get()
    }

    /// The bit of `row`, if the chunk has that row.
    #[inline]
    pub fn try_get_mut(&mut self, row: usize) -> Option<EnabledBit<'_>> {
        (row < self.rows).then(|| EnabledBit::new(self.mask, row))
    }
}
