//! The size that a type counts as, which is the same on every target.
//!
//! A capacity decides the order of entities, so it must not follow `size_of`: a `u64` is aligned to
//! 4 bytes on i686, and glam's features change the alignment of its types.

use super::packed_form::tag_size;

/// The size and the alignment that a type has on x86-64. No memory is laid out by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NominalLayout {
    pub(crate) size: usize,
    pub(crate) align: usize,
}

impl NominalLayout {
    /// Of a number, a `bool` or an enum, which is aligned to its size.
    pub const fn scalar(size: usize) -> Self {
        Self { size, align: if size == 0 { 1 } else { size } }
    }

    /// Of a type whose fields are unknown. Targets agree on an alignment only up to 4 bytes.
    pub const fn opaque<T>() -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>() }.packed(4)
    }

    /// Of a struct with Rust's layout, which orders its fields so that no gap lies between them.
    pub const fn rust_struct(mut fields: &[Self]) -> Self {
        let mut whole = Self::scalar(0);
        while let [field, rest @ ..] = fields {
            whole.size += field.size;
            whole.raise_align(field.align);
            fields = rest;
        }
        whole.aligned(1)
    }

    /// Of a struct with C's layout, which keeps its fields in order.
    pub const fn c_struct(mut fields: &[Self]) -> Self {
        let mut whole = Self::scalar(0);
        while let [field, rest @ ..] = fields {
            whole.size = whole.size.next_multiple_of(field.align) + field.size;
            whole.raise_align(field.align);
            fields = rest;
        }
        whole.aligned(1)
    }

    /// Of an enum whose variants have these fields: the largest, with a tag. Rust may make it smaller,
    /// but does not promise to.
    pub const fn data_enum(mut variants: &[&[Self]]) -> Self {
        let tag = Self::scalar(tag_size(variants.len()));
        let mut whole = tag;
        while let [fields, rest @ ..] = variants {
            let mut fields = *fields;
            let mut size = tag.size;
            while let [field, rest @ ..] = fields {
                size += field.size;
                whole.raise_align(field.align);
                fields = rest;
            }
            whole.size = if size > whole.size { size } else { whole.size };
            variants = rest;
        }
        whole.aligned(1)
    }

    /// Of `len` values side by side.
    pub const fn array(self, len: usize) -> Self {
        Self { size: self.size * len, ..self }
    }

    /// As a field of a struct with `repr(packed(most))`.
    pub const fn packed(self, most: usize) -> Self {
        if self.align > most { Self { align: most, ..self } } else { self }
    }

    /// With `repr(align(least))`, and padded at its end.
    pub const fn aligned(mut self, least: usize) -> Self {
        self.raise_align(least);
        Self { size: self.size.next_multiple_of(self.align), ..self }
    }

    const fn raise_align(&mut self, least: usize) {
        if self.align < least {
            self.align = least;
        }
    }
}
