//! The typed views of one entity's buffer. What can be built on them is in `storage`.

use std::alloc::Layout;
use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::buffer::RawBuffer;
use crate::error::Error;
use crate::raw::memory::Address;
use crate::raw::types::{
    AnyComponent, BUFFER_HEADER_SIZE, BufferElement, Bytes, FieldPacking, buffer_row_size,
    bytes_of, bytes_of_slice,
};

/// The address of a row that holds a buffer of `T`.
pub(in crate::raw) struct BufferRow<T>(Address, PhantomData<fn(T) -> T>);

impl<T: AnyComponent> BufferRow<T> {
    /// # Safety
    /// `column` is the address of a column of buffers of `T`, and `row` is a live row of it. Nobody else
    /// writes that row while the result, or a slice from it, is in use.
    #[inline(always)]
    pub(in crate::raw) unsafe fn at(column: NonNull<u8>, row: usize) -> Self {
        let row_size = const { buffer_row_size(Layout::new::<T>(), T::INTERNAL_CAPACITY) };
        // SAFETY: the caller gives a row that lies within the column.
        Self(Address(unsafe { column.add(row * row_size) }), PhantomData)
    }

    /// The row's elements, or none if there is no column. It does not branch on that.
    ///
    /// # Safety
    /// If there is a column, it and the row are as for [`at`](Self::at).
    #[inline(always)]
    pub(in crate::raw) unsafe fn slice_or_empty<'a>(
        column: Option<NonNull<u8>>,
        row: usize,
    ) -> &'a [T] {
        /// A zeroed header, which is an empty buffer, up to where its elements would begin.
        #[repr(C)]
        struct Empty<T>([usize; BUFFER_HEADER_SIZE / size_of::<usize>()], [T; 0]);

        let empty = NonNull::from(const { &Empty::<T>([0; _], []) }).cast();
        let (column, row) = select_unpredictable(column.is_some(), (column, row), (Some(empty), 0));
        // SAFETY: either pair has a column. It is the caller's, or one empty buffer that is only read.
        unsafe { Self::at(column.unwrap_unchecked(), row) }.as_slice()
    }

    /// Only a [`DynamicBuffer`] writes through it.
    #[inline(always)]
    fn raw(&self) -> RawBuffer {
        // SAFETY: `at` was given such a row, and the layout is that of `T`'s descriptor (T2).
        unsafe { RawBuffer::new(self.0.0, Layout::new::<T>(), T::INTERNAL_CAPACITY) }
    }

    #[inline(always)]
    pub(in crate::raw) fn elements(&self) -> NonNull<[T]> {
        let first = NonNull::new(self.raw().elements()).expect("a buffer has an address");
        NonNull::slice_from_raw_parts(first.cast(), self.raw().len())
    }

    #[inline(always)]
    pub(in crate::raw) fn as_slice<'a>(&self) -> &'a [T] {
        let raw = self.raw();
        // SAFETY: so many elements are valid (V3), and `at` was promised that nobody writes them.
        unsafe { std::slice::from_raw_parts(raw.elements().cast(), raw.len()) }
    }
}

/// One entity's list of `T`, borrowed for writing. It dereferences to a slice, and a read-only
/// buffer simply is one.
///
/// The elements stay in the entity's chunk until they outgrow the type's internal capacity, and
/// then move to the heap (BUF-3). Like a `Vec`, it panics if its size would overflow; it holds at
/// most 2³² − 1 elements.
///
/// ```
/// use ashlar_ecs::{BufferElement, World};
///
/// #[derive(BufferElement, Clone, Copy)]
/// #[component(internal_capacity = 2)]
/// struct Waypoint(i32);
///
/// let mut world = World::new();
/// let route = world.create_entity(())?;
/// let mut waypoints = world.add_buffer::<Waypoint>(route)?;
/// waypoints.extend([Waypoint(3), Waypoint(1), Waypoint(4)]);
/// assert_eq!(waypoints.capacity(), 8);
/// assert_eq!(world.get_buffer::<Waypoint>(route)?[2].0, 4);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub struct DynamicBuffer<'a, T: BufferElement> {
    row: BufferRow<T>,
    _borrow: PhantomData<&'a mut [T]>,
}

impl<T: BufferElement> DynamicBuffer<'_, T> {
    /// # Safety
    /// Nobody else reads the row either, while the result lives.
    #[inline]
    pub(in crate::raw) unsafe fn new(row: BufferRow<T>) -> Self {
        Self { row, _borrow: PhantomData }
    }

    /// How many elements fit without growing.
    pub fn capacity(&self) -> usize {
        self.row.raw().capacity()
    }

    /// Grows, if `needed` elements do not fit, to the largest of `needed`, twice the capacity and 8.
    pub fn ensure_capacity(&mut self, needed: usize) {
        self.row.raw().ensure_capacity(needed);
    }

    /// Panics if `capacity` is below the length.
    pub(crate) fn reallocate(&mut self, capacity: usize) {
        self.row.raw().reallocate(capacity);
    }

    /// Appends an element.
    #[doc(alias = "Add")]
    #[inline]
    pub fn push(&mut self, element: T) {
        // SAFETY: the bytes are one `T`, on this call's stack.
        unsafe { self.row.raw().extend(bytes_of(&element), 1) }
    }

    /// Appends several elements, growing at most once.
    #[doc(alias = "AddRange")]
    pub fn extend_from_slice(&mut self, elements: &[T]) {
        // SAFETY: they are valid, and lie outside the buffer, which this view borrows mutably (V2).
        unsafe { self.row.raw().extend(bytes_of_slice(elements), elements.len()) }
    }

    /// Sets the length. New elements have their zero value, where Unity may leave them undefined (BUF-6).
    ///
    /// # Panics
    /// If it would grow, and `T` has no zero value (G1).
    #[doc(alias = "ResizeUninitialized")]
    #[track_caller]
    pub fn resize(&mut self, len: usize) {
        if T::IS_ZEROED || len <= self.len() {
            let zero = |new: &mut Bytes| new.fill(MaybeUninit::new(0));
            // SAFETY: there are no new elements, or `IS_ZEROED` promises that zeroed ones are valid.
            return unsafe { self.row.raw().resize(len, zero) };
        }
        let packing = FieldPacking::<T>::get();
        assert!(packing.has_zero, "{}", Error::NoZeroValue { component: T::stable_name() });
        // SAFETY: the packing is that of `T`, and blank values are valid (T1).
        unsafe { self.row.raw().resize(len, |new| packing.write_blank(new)) }
    }
}

impl<T: BufferElement> Deref for DynamicBuffer<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.row.as_slice()
    }
}

impl<T: BufferElement> DerefMut for DynamicBuffer<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let raw = self.row.raw();
        // SAFETY: the row is this view's alone (V2), and the slice borrows the view mutably.
        unsafe { std::slice::from_raw_parts_mut(raw.elements().cast(), raw.len()) }
    }
}
