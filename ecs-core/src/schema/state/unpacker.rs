//! Reading plain data from the bytes that its [`hash_state`](super::State::hash_state) gave.

use crate::raw::{Field, FieldPacking};
use crate::schema::memory_limit;
use crate::schema::value::Reader;

/// What is left of the bytes. Each method gives `None` if they are not valid.
pub struct Unpacker<'a>(Reader<'a>);

impl<'a> Unpacker<'a> {
    /// What `unpack` makes of the bytes, if it reads them all.
    #[inline]
    pub(crate) fn all_of<T>(
        bytes: &'a [u8],
        unpack: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let mut unpacker = Self(Reader::new(bytes));
        unpack(&mut unpacker).filter(|_| unpacker.0.remaining() == 0)
    }

    /// A count, or the place of an enum's variant.
    #[inline]
    pub fn number(&mut self) -> Option<usize> {
        self.0.number().ok()
    }

    /// The length of a collection of `T`, which is counted against the memory limit. Each element
    /// takes at least a byte.
    #[inline]
    pub(super) fn len_of<T>(&mut self) -> Option<usize> {
        let len = self.number().filter(|&len| len <= self.0.remaining())?;
        memory_limit::charge(len.saturating_mul(size_of::<T>())).then_some(len)
    }

    #[inline]
    pub(super) fn flag(&mut self) -> Option<bool> {
        self.0.flag().ok()
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.array().ok()
    }

    #[inline]
    pub(super) fn text(&mut self) -> Option<String> {
        self.0.text().ok()
    }

    pub(super) fn field<T: Field>(&mut self) -> Option<T> {
        let packing = FieldPacking::get();
        packing.unpack(self.0.take(packing.size).ok()?).ok()
    }

    pub(super) fn fields<T: Field>(&mut self, count: usize) -> Option<Vec<T>> {
        let packing = FieldPacking::get();
        packing.unpack_many(self.0.take(packing.size.checked_mul(count)?).ok()?, count).ok()
    }
}
