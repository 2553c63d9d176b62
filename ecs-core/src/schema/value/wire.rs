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
const TOO_LARGE: Malformed = Malformed("a number is too large");

pub(crate) trait Write {
    /// Seven bits to a byte, lowest first. The top bit says that more follow.
    fn number(&mut self, number: u64);

    #[inline]
    fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    /// Their count, and then the bytes.
    fn bytes(&mut self, bytes: &[u8]);
}

impl Write for Vec<u8> {
    #[inline]
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    #[inline]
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
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline]
    pub(crate) fn remaining(&self) -> usize {
        self.rest.len()
    }

    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.rest.split_off(..len).ok_or(ENDS_EARLY)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N).map(|bytes| bytes.try_into().expect("`take` gave N bytes"))
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8, Malformed> {
        self.array().map(|[byte]| byte)
    }

    #[inline]
    pub(crate) fn flag(&mut self) -> Result<bool, Malformed> {
        self.byte()?.try_into().map_err(|_| Malformed("a flag is neither 0 nor 1"))
    }

    #[inline]
    pub(crate) fn number<N: TryFrom<u64>>(&mut self) -> Result<N, Malformed> {
        let low = |byte: u8| u64::from(byte & 0x7f);
        // Nearly all are below 2^21.
        let (number, rest) = match *self.rest {
            [a @ ..0x80, ref rest @ ..] => (a.into(), rest),
            [a, b @ ..0x80, ref rest @ ..] => (low(a) | low(b) << 7, rest),
            [a, b, c @ ..0x80, ref rest @ ..] => (low(a) | low(b) << 7 | low(c) << 14, rest),
            _ => long_number(self.rest)?,
        };
        self.rest = rest;
        number.try_into().map_err(|_| TOO_LARGE)
    }

    #[inline]
    pub(crate) fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        self.number().and_then(|len| self.take(len))
    }

    #[inline]
    pub(crate) fn text(&mut self) -> Result<String, Malformed> {
        let text = str::from_utf8(self.bytes()?);
        text.map(str::to_owned).map_err(|_| Malformed("a string is not UTF-8"))
    }

    #[inline]
    pub(crate) fn finish(&self) -> Result<(), Malformed> {
        self.rest
            .is_empty()
            .then_some(())
            .ok_or(Malformed("a section has bytes left over at its end"))
    }
}

/// A number of any length, and the bytes after it.
fn long_number(mut bytes: &[u8]) -> Result<(u64, &[u8]), Malformed> {
    let mut number = 0_u128;
    for shift in (0..64).step_by(7) {
        let &byte = bytes.split_off_first().ok_or(ENDS_EARLY)?;
        number |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok((number.try_into().map_err(|_| TOO_LARGE)?, bytes));
        }
    }
    Err(TOO_LARGE)
}
