//! A buffer's header and memory, whatever its element.
//!
//! A row is a header followed by room for the internal capacity (BUF-1). The header never points
//! into its own row, so a row can be moved by copying it, and a zeroed row is an empty buffer.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::raw::memory::allocate;
use crate::raw::types::{Bytes, buffer_inline_offset};

#[repr(C)]
#[derive(Clone, Copy)]
struct Header {
    /// `None` while the elements are in the row.
    heap: Option<NonNull<u8>>,
    len: u32,
    heap_capacity: u32,
}

pub(super) struct RawBuffer {
    row: NonNull<Header>,
    element: Layout,
    internal_capacity: usize,
}

impl RawBuffer {
    /// # Safety
    /// `row` is a buffer (V3) with this internal capacity and element, which has a size. While the
    /// result is in use nobody else writes the row, nor reads it if a `&mut self` method is called.
    #[inline(always)]
    pub(super) unsafe fn new(row: NonNull<u8>, element: Layout, internal_capacity: usize) -> Self {
        Self { row: row.cast(), element, internal_capacity }
    }

    #[inline(always)]
    fn header(&self) -> Header {
        // SAFETY: `new` was given a row that nobody else writes.
        unsafe { self.row.read() }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.header().len as usize
    }

    #[inline(always)]
    pub(super) fn capacity(&self) -> usize {
        let header = self.header();
        if header.heap.is_some() { header.heap_capacity as usize } else { self.internal_capacity }
    }

    /// 0 while the elements are in the row.
    #[inline]
    pub(super) fn heap_capacity(&self) -> u32 {
        self.header().heap_capacity
    }

    #[inline(always)]
    pub(super) fn elements(&self) -> *mut u8 {
        self.header().heap.unwrap_or_else(|| self.inline_elements()).as_ptr()
    }

    #[inline(always)]
    fn inline_elements(&self) -> NonNull<u8> {
        // SAFETY: the offset lies within the row, or at its end (BUF-1).
        unsafe { self.row.cast().add(buffer_inline_offset(self.element)) }
    }

    /// Grows as BUF-3 says, if `needed` elements do not fit.
    #[inline(always)]
    pub(super) fn ensure_capacity(&mut self, needed: usize) {
        if needed > self.capacity() {
            let doubled = self.capacity().saturating_mul(2).min(u32::MAX as usize);
            self.reallocate(needed.max(doubled).max(8));
        }
    }

    /// Moves the elements to where `capacity` of them fit: the row, if they fit there.
    #[cold]
    pub(super) fn reallocate(&mut self, capacity: usize) {
        let old = self.header();
        assert!(capacity >= old.len as usize);
        let mut new = Header { heap: None, len: old.len, heap_capacity: 0 };
        if capacity > self.internal_capacity {
            new.heap = Some(allocate(self.heap_layout(capacity)));
            new.heap_capacity = capacity as u32;
        }
        let destination = new.heap.unwrap_or_else(|| self.inline_elements()).as_ptr();
        // SAFETY: the destination has room for the elements. The old memory belongs to this row
        // (V3) and was allocated above with that layout, and the new header replaces it.
        unsafe {
            self.elements().copy_to(destination, old.len as usize * self.element.size());
            if let Some(heap) = old.heap {
                alloc::dealloc(heap.as_ptr(), self.heap_layout(old.heap_capacity as usize));
            }
            self.row.write(new);
        }
    }

    /// Shortens it, if it is longer than `len`.
    #[inline]
    pub(super) fn truncate(&mut self, len: usize) {
        // SAFETY: the row is this view's to write, and the elements that stay are valid (V3).
        unsafe { (*self.row.as_ptr()).len = len.min(self.len()) as u32 };
    }

    /// Sets the length.
    ///
    /// # Safety
    /// `fill` makes the bytes of the new elements valid.
    #[inline]
    pub(super) unsafe fn resize(&mut self, len: usize, fill: impl FnOnce(&mut Bytes)) {
        let (old_len, size) = (self.len(), self.element.size());
        self.ensure_capacity(len);
        // SAFETY: `len` elements fit, and `fill` makes those that are new valid before they count.
        unsafe {
            if len > old_len {
                let first = self.elements().add(old_len * size);
                fill(std::slice::from_raw_parts_mut(first.cast(), (len - old_len) * size));
            }
            (*self.row.as_ptr()).len = len as u32;
        }
    }

    /// # Safety
    /// `elements` are `count` valid elements, and lie outside this buffer.
    #[inline(always)]
    pub(super) unsafe fn extend(&mut self, elements: &Bytes, count: usize) {
        let len = self.len();
        self.ensure_capacity(len + count);
        // SAFETY: there is room, and the caller gives valid elements that do not overlap it.
        unsafe {
            let end = self.elements().add(len * self.element.size());
            end.copy_from_nonoverlapping(elements.as_ptr().cast(), elements.len());
            (*self.row.as_ptr()).len = (len + count) as u32;
        }
    }

    /// Empties the buffer, and gives it exactly this capacity outside the row, or none for 0.
    #[inline]
    pub(super) fn reset(&mut self, heap_capacity: u32) {
        self.truncate(0);
        if self.heap_capacity() != heap_capacity {
            self.reallocate(heap_capacity as usize);
        }
    }

    /// Panics where a `Vec` would: when the size cannot be represented.
    fn heap_layout(&self, capacity: usize) -> Layout {
        let size =
            self.element.size().checked_mul(capacity).filter(|_| capacity <= u32::MAX as usize);
        let layout = size.and_then(|size| Layout::from_size_align(size, self.element.align()).ok());
        layout.expect("a buffer holds at most 2^32 - 1 elements")
    }
}
