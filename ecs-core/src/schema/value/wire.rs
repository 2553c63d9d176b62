//! Numbers, counts and strings as bytes.

/// Why bytes cannot be read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Malformed(pub(crate) &'static str);

impl From<crate::raw::InvalidBytes> for Malformed {
    fn from(_: crate::raw::InvalidBytes) -> Self {
        Self("a value is not valid for its type")
    }
}

const ENDS_EARLY: Malformed = Malformed("a section ends early");

pub(crate) trait Write {
    /// Seven bits to a byte, lowest first. The top bit says that more follow.
    fn number(&mut self, number: u64);

    fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    /// Their count, and then the bytes.
    fn bytes(&mut self, bytes: &[u8]);
}

impl Write for Vec<u8> {
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.extend_from_slice(bytes);
    }
}

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    pub(crate) fn remaining(&self) -> usize {
        self.rest.len()
    }

    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.rest.split_off(..len).ok_or(ENDS_EARLY)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N).map(|bytes| bytes.try_into().expect("`take` gave N bytes"))
    }

    pub(crate) fn byte(&mut self) -> Result<u8, Malformed> {
        self.array().map(|[byte]| byte)
    }

    pub(crate) fn flag(&mut self) -> Result<bool, Malformed> {
        self.byte()?.try_into().map_err(|_| Malformed("a flag is neither 0 nor 1"))
    }
}
