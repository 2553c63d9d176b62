//! Values as bytes.

use std::mem::MaybeUninit;

/// A value's bytes. Its padding is not initialised, and it need not be aligned.
pub(crate) type Bytes = [MaybeUninit<u8>];

#[inline(always)]
pub(crate) fn bytes_of<T: Copy>(value: &T) -> &Bytes {
    bytes_of_slice(std::slice::from_ref(value))
}

#[inline(always)]
pub(crate) fn bytes_of_slice<T: Copy>(values: &[T]) -> &Bytes {
    // SAFETY: any memory can be seen as `MaybeUninit`, and a `Copy` type has no cells.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// The bytes of a component that is plain data, or `None` for a managed one.
#[inline(always)]
pub(crate) fn plain_bytes_of<T: super::ComponentData>(value: &T) -> Option<&Bytes> {
    use super::kind::InRow;
    // SAFETY: as in `bytes_of_slice`: a type that is not managed is a `Field`, and so `Copy`.
    (!T::Kind::IS_MANAGED).then(|| unsafe {
        std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>())
    })
}
