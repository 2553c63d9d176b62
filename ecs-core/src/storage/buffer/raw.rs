//! A buffer's header and memory, whatever its element.
//!
//! A row is a header followed by room for the internal capacity (BUF-1). The header never points
//! into its own row, so a row can be moved by copying it, and a zeroed row is an empty buffer.

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::raw::{BufferElement, Bytes, buffer_inline_offset, buffer_row_size};

#[repr(C)]
#[derive(Clone, Copy)]
struct Header {
    /// `None` while the elements are in the row.
    heap: Option<NonNull<u8>>,
    len: u32,
    heap_capacity: u32,
}

pub(crate) struct RawBuffer {
    row: NonNull<Header>,
    element: Layout,
    internal_capacity: usize,
}

impl RawBuffer {
    /// # Safety
    /// `row` is a live or zeroed row of a buffer with this internal capacity and element, which has
    /// a size. While the result lives nobody else writes the row, nor reads it if a `&mut self`
    /// method is called.
    #[inline(always)]
    pub(crate) unsafe fn new(row: NonNull<u8>, element: Layout, internal_capacity: usize) -> Self {
        Self { row: row.cast(), element, internal_capacity }
    }

    #[inline(always)]
    fn header(&self) -> Header {
        // SAFETY: the promise made to `new`.
        unsafe { self.row.read() }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.header().len as usize
    }

    #[inline(always)]
    pub(crate) fn capacity(&self) -> usize {
        let header = self.header();
        if header.heap.is_some() { header.heap_capacity as usize } else { self.internal_capacity }
    }

    /// 0 while the elements are in the row.
    #[inline]
    pub(crate) fn heap_capacity(&self) -> u32 {
        self.header().heap_capacity
    }

    #[inline(always)]
    pub(crate) fn elements(&self) -> NonNull<u8> {
        self.header().heap.unwrap_or_else(|| self.inline_elements())
    }

    #[inline(always)]
    fn inline_elements(&self) -> NonNull<u8> {
        // SAFETY: the offset lies within the row, or at its end.
        unsafe { self.row.cast().add(buffer_inline_offset(self.element)) }
    }

    /// # Safety
    /// `len` is at most the capacity, and so many elements are valid.
    #[inline(always)]
    pub(super) unsafe fn set_len(&mut self, len: usize) {
        // SAFETY: the promise made to `new`.
        unsafe { (*self.row.as_ptr()).len = len as u32 };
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
            let layout = self.heap_layout(capacity);
            // SAFETY: elements have a size, and `capacity` is above 0.
            let heap = NonNull::new(unsafe { alloc::alloc(layout) });
            new.heap = Some(heap.unwrap_or_else(|| alloc::handle_alloc_error(layout)));
            new.heap_capacity = capacity as u32;
        }
        let destination = new.heap.unwrap_or_else(|| self.inline_elements());
        // SAFETY: the destination holds `capacity` elements, and the new header replaces the old.
        unsafe {
            self.elements().copy_to(destination, old.len as usize * self.element.size());
            self.free();
            self.row.write(new);
        }
    }

    /// # Safety
    /// `element` is a valid element, and lies outside this buffer, which may move.
    #[inline(always)]
    pub(crate) unsafe fn push(&mut self, element: &Bytes) {
        let len = self.len();
        self.ensure_capacity(len + 1);
        // SAFETY: there is room now, and the caller vouches for the bytes.
        unsafe {
            let place = self.elements().add(len * self.element.size());
            place.as_ptr().copy_from_nonoverlapping(element.as_ptr().cast(), self.element.size());
            self.set_len(len + 1);
        }
    }

    /// Replaces the elements, and grows as BUF-3 says.
    ///
    /// # Safety
    /// `elements` are valid elements, and lie outside this buffer.
    pub(crate) unsafe fn assign(&mut self, elements: &Bytes) {
        let len = elements.len() / self.element.size();
        // SAFETY: the length is set to what has been copied, once there is room for it.
        unsafe {
            self.set_len(0);
            self.ensure_capacity(len);
            self.elements()
                .as_ptr()
                .copy_from_nonoverlapping(elements.as_ptr().cast(), elements.len());
            self.set_len(len);
        }
    }

    /// Replaces the elements, and gives the buffer this capacity outside the row if they fit that.
    ///
    /// # Safety
    /// As for `assign`.
    #[inline]
    pub(crate) unsafe fn assign_exactly(&mut self, elements: &Bytes, heap_capacity: u32) {
        // SAFETY: no element has to be valid for a length of 0, and the caller's promise.
        unsafe {
            if self.heap_capacity() != heap_capacity {
                self.set_len(0);
                self.reallocate(heap_capacity as usize);
            }
            self.assign(elements);
        }
    }

    pub(crate) fn bytes(&self) -> &Bytes {
        // SAFETY: the promise made to `new`; so many elements are in use.
        unsafe {
            std::slice::from_raw_parts(
                self.elements().as_ptr().cast(),
                self.len() * self.element.size(),
            )
        }
    }

    /// # Safety
    /// The header is overwritten before it is used again.
    pub(crate) unsafe fn free(&mut self) {
        let header = self.header();
        if let Some(heap) = header.heap {
            // SAFETY: `reallocate` allocated it with this layout, and this row owns it.
            unsafe {
                alloc::dealloc(heap.as_ptr(), self.heap_layout(header.heap_capacity as usize))
            };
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

/// The address of a row that holds a buffer of `T`.
pub(crate) struct BufferRow<T>(NonNull<u8>, PhantomData<fn(T) -> T>);

impl<T: BufferElement> BufferRow<T> {
    /// # Safety
    /// `column` is the address of a column of `T`, and `row` is below its chunk's capacity.
    #[inline(always)]
    pub(crate) unsafe fn at(column: NonNull<u8>, row: usize) -> Self {
        let row_size = const { buffer_row_size(Layout::new::<T>(), T::INTERNAL_CAPACITY) };
        // SAFETY: the caller's promise.
        Self(unsafe { column.add(row * row_size) }, PhantomData)
    }

    /// # Safety
    /// As for [`RawBuffer::new`].
    #[inline(always)]
    pub(super) unsafe fn raw(&self) -> RawBuffer {
        // SAFETY: the caller's promise, and the layout is that of `T`'s descriptor.
        unsafe { RawBuffer::new(self.0, Layout::new::<T>(), T::INTERNAL_CAPACITY) }
    }

    /// # Safety
    /// The row is live, and nobody writes it during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn as_slice<'a>(&self) -> &'a [T] {
        // SAFETY: the caller's promise; the first `len` elements are valid.
        unsafe {
            let raw = self.raw();
            std::slice::from_raw_parts(raw.elements().cast().as_ptr(), raw.len())
        }
    }
}
