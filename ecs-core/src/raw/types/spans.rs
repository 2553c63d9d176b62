//! Packing and unpacking many values of a type whose fields only have to be copied.
//!
//! It copies one span of fields at a time, for a whole block of values, so the inner loop has a
//! fixed size and no branch.

use super::Bytes;

/// The values of a block stay in the first-level cache until all their spans are copied.
const BLOCK_BYTES: usize = 8 << 10;

/// Fields that lie side by side both in memory and in the packed form.
#[derive(Clone, Copy, Debug)]
struct Span {
    in_memory: usize,
    packed: usize,
    len: usize,
}

/// In the order of the packed form, which they cover.
#[derive(Debug)]
pub(super) struct Spans {
    spans: Vec<Span>,
    /// Of one value in memory.
    stride: usize,
    /// Of one packed value.
    size: usize,
}

impl Spans {
    /// `fields` are the offset in memory and the length of each field, in the packed order.
    pub(super) fn new(fields: impl Iterator<Item = (usize, usize)>, stride: usize) -> Self {
        let (mut spans, mut size) = (Vec::<Span>::new(), 0);
        for (in_memory, len) in fields {
            match spans.last_mut().filter(|last| last.in_memory + last.len == in_memory) {
                Some(last) => last.len += len,
                None => spans.push(Span { in_memory, packed: size, len }),
            }
            size += len;
        }
        Self { spans, stride, size }
    }

    /// Whether the packed form is the one in memory.
    #[inline]
    pub(super) fn is_identity(&self) -> bool {
        self.spans.len() <= 1 && self.size == self.stride
    }

    /// Writes every byte of `packed`, and only with the bytes of fields. Panics unless both hold
    /// equally many values, which have a size.
    pub(super) fn pack(&self, values: &Bytes, packed: &mut Bytes) {
        self.copy((values, self.stride), (packed, self.size), |span| (span.in_memory, span.packed));
    }

    /// Writes every field of `values`. It panics as [`pack`](Self::pack) does.
    pub(super) fn unpack(&self, packed: &Bytes, values: &mut Bytes) {
        self.copy((packed, self.size), (values, self.stride), |span| (span.packed, span.in_memory));
    }

    fn copy(
        &self,
        (from, from_step): (&Bytes, usize),
        (to, to_step): (&mut Bytes, usize),
        offsets: fn(&Span) -> (usize, usize),
    ) {
        let count = from.len() / from_step;
        assert!(from.len() == count * from_step && to.len() == count * to_step);
        let in_block = BLOCK_BYTES.div_ceil(self.stride);
        for (from, to) in from.chunks(in_block * from_step).zip(to.chunks_mut(in_block * to_step)) {
            for span in &self.spans {
                let (source, target) = offsets(span);
                let pairs = from.chunks_exact(from_step).zip(to.chunks_exact_mut(to_step));
                macro_rules! copy_each {
                    ($len:expr) => {
                        for (from, to) in pairs {
                            to[target..][..$len].copy_from_slice(&from[source..][..$len]);
                        }
                    };
                }
                match span.len {
                    1 => copy_each!(1),
                    2 => copy_each!(2),
                    4 => copy_each!(4),
                    8 => copy_each!(8),
                    12 => copy_each!(12),
                    16 => copy_each!(16),
                    len => copy_each!(len),
                }
            }
        }
    }
}
