//! Values as bytes.

use std::mem::MaybeUninit;

/// A value's bytes. Its padding is not initialised, and it need not be aligned.
pub(crate) type Bytes = [MaybeUninit<u8>];

#[inline(always)]
pub(crate) fn bytes_of<T: Copy>(value: &T) -> &Bytes {
    // SAFETY: any memory can be seen as `MaybeUninit`, and a `Copy` type has no cells.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }
}
