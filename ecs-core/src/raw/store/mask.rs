//! One bit for each row of a chunk.

use std::num::NonZero;
use std::ops::Range;

use ashlar_jobs::sync::{AtomicU64, Ordering};

/// A set of rows of one chunk. Iterating gives them in ascending order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias("v128", "EnabledMask"))]
pub struct ChunkMask(pub(crate) u128);

impl ChunkMask {
    /// Rows 0 to `len - 1`, for a `len` of at most 128.
    #[inline]
    pub(crate) fn first(len: usize) -> Self {
        Self(!u128::MAX.unbounded_shl(len as u32))
    }

    /// Whether `row` is in the set.
    #[inline]
    pub fn contains(self, row: usize) -> bool {
        // Shifting all 128 bits takes several times as long.
        let half = if row < 64 { self.0 as u64 } else { (self.0 >> 64) as u64 };
        row < 128 && half >> (row % 64) & 1 == 1
    }

    /// The number of rows in the set.
    #[inline]
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether the set has no rows.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The number of runs of adjacent rows.
    #[inline(always)]
    pub(crate) fn run_count(self) -> usize {
        Self(self.0 & !(self.0 << 1)).len()
    }

    /// Removes the first run of adjacent rows, and gives it. That of an empty set is empty.
    #[inline(always)]
    pub(crate) fn take_first_run(&mut self) -> Range<usize> {
        // Adding its lowest bit clears the first run, and sets the bit after it.
        let rows = self.0;
        let carried = rows.wrapping_add(rows & rows.wrapping_neg());
        self.0 = rows & carried;
        rows.trailing_zeros() as usize..carried.trailing_zeros() as usize
    }

    /// The set as bits, with row 0 lowest.
    pub fn to_bits(self) -> u128 {
        self.0
    }
}

impl IntoIterator for ChunkMask {
    type Item = usize;
    type IntoIter = Rows;

    #[inline]
    fn into_iter(self) -> Rows {
        Rows(self.0)
    }
}

/// The rows of a [`ChunkMask`].
#[derive(Clone, Debug)]
#[doc(alias = "ChunkEntityEnumerator")]
pub struct Rows(u128);

impl Iterator for Rows {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        // Both words at once: a branch between them would be one more for a processor to mispredict.
        let row = NonZero::new(self.0)?.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(row)
    }
}

/// The enable bits of one type in one chunk. Bits past the chunk's length are clear.
///
/// Atomic, so that a job can hold a row's value and its bit at once. Dependencies order the jobs
/// that use one bit, so it needs no ordering of its own.
#[derive(Debug, Default)]
pub(crate) struct MaskCell([AtomicU64; 2]);

impl MaskCell {
    #[inline]
    pub(crate) fn get(&self) -> ChunkMask {
        let [low, high] = self.0.each_ref().map(|word| u128::from(word.load(Ordering::Relaxed)));
        ChunkMask(high << 64 | low)
    }

    #[inline]
    pub(crate) fn bit(&self, row: usize) -> bool {
        self.0[row / 64].load(Ordering::Relaxed) >> (row % 64) & 1 == 1
    }

    /// Threads may set different bits of one word at once, through unrestricted lookups (LKP-6).
    #[inline]
    pub(crate) fn set_bit(&self, row: usize, enabled: bool) {
        let (word, bit) = (&self.0[row / 64], 1 << (row % 64));
        if enabled != self.bit(row) {
            word.fetch_xor(bit, Ordering::Relaxed);
        }
    }

    /// For a caller that has the whole chunk to itself.
    #[inline]
    pub(crate) fn set(&self, rows: ChunkMask) {
        self.0[0].store(rows.0 as u64, Ordering::Relaxed);
        self.0[1].store((rows.0 >> 64) as u64, Ordering::Relaxed);
    }

    /// Gives `len` rows from `start` the lowest of `bits`. As for `set`.
    #[inline]
    pub(super) fn set_range(&self, start: usize, len: usize, bits: u128) {
        let range = ChunkMask::first(len).0 << start;
        self.set(ChunkMask(self.get().0 & !range | bits << start & range));
    }
}
