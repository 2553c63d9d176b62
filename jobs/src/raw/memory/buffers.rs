//! Spare buffers of standard `Vec`s.
//!
//! A `Vec` grows and frees its buffer through the global allocator, so that cannot be a recycled block.
//!
//! 1. A spare owns the buffer of a `Vec` that was taken apart, and records its capacity and the layout
//!    of its elements.

use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use crate::raw::cell::SendPtr;
use crate::raw::sync::unmodelled::{Mutex, lock};

const MAX_SPARES: usize = 256;
const MAX_BYTES: usize = 16 << 20;

struct Spare {
    start: SendPtr<u8>,
    element: Layout,
    capacity: usize,
}

impl Spare {
    fn bytes(&self) -> usize {
        self.element.size() * self.capacity
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        let layout = Layout::from_size_align(self.bytes(), self.element.align());
        // SAFETY: the `Vec` allocated it with this layout (invariant 1).
        unsafe { alloc::dealloc(self.start.0.as_ptr(), layout.expect("it was allocated")) }
    }
}

/// Oldest first.
static SPARES: Mutex<Vec<Spare>> = Mutex::new(Vec::new());

/// An empty `Vec` with room for at least `capacity` elements.
///
/// It takes the smallest spare that will do. One that the list then outgrows comes back larger, so
/// the spares soon suit a frame's lists.
pub(in crate::raw) fn spare_buffer<T>(capacity: usize) -> Vec<T> {
    let mut spares = lock(&SPARES);
    let fitting = (spares.iter().enumerate())
        .filter(|(_, spare)| spare.element == Layout::new::<T>() && spare.capacity >= capacity);
    let Some((place, _)) = fitting.min_by_key(|(_, spare)| spare.capacity) else {
        drop(spares);
        return Vec::with_capacity(capacity.checked_next_power_of_two().unwrap_or(capacity));
    };
    let spare = ManuallyDrop::new(spares.remove(place));
    // SAFETY: a `Vec` allocated it, for that many elements of this layout (invariant 1).
    unsafe { Vec::from_raw_parts(spare.start.0.cast().as_ptr(), 0, spare.capacity) }
}

/// Drops the elements, and keeps the buffer. The oldest spares make room for it.
pub(in crate::raw) fn keep_buffer<T>(mut list: Vec<T>) {
    list.clear();
    let bytes = size_of::<T>() * list.capacity();
    if bytes == 0 || bytes > MAX_BYTES || cfg!(ashlar_no_recycling) {
        return;
    }
    let (start, _, capacity) = list.into_raw_parts();
    let start = SendPtr(NonNull::new(start.cast()).expect("it is allocated"));
    let mut spares = lock(&SPARES);
    let mut total = bytes + spares.iter().map(Spare::bytes).sum::<usize>();
    while total > MAX_BYTES || spares.len() == MAX_SPARES {
        total -= spares.remove(0).bytes();
    }
    let room = MAX_SPARES - spares.len();
    spares.reserve_exact(room);
    spares.push(Spare { start, element: Layout::new::<T>(), capacity });
}
