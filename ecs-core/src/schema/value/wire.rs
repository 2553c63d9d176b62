//! Numbers, counts and strings as bytes, for saves and deltas. Reading trusts nothing.

/// Why bytes cannot be read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Malformed(pub(crate) &'static str);

const ENDS_EARLY: Malformed = Malformed("a part of it ends early");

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

    pub(crate) fn finish(&self) -> Result<(), Malformed> {
        if self.rest.is_empty() { Ok(()) } else { Err(Malformed("a part of it is too long")) }
    }

    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.rest.split_off(..len).ok_or(ENDS_EARLY)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N).map(|bytes| bytes.try_into().expect("it is as long"))
    }

    pub(crate) fn byte(&mut self) -> Result<u8, Malformed> {
        self.array().map(|[byte]| byte)
    }

    pub(crate) fn flag(&mut self) -> Result<bool, Malformed> {
        self.byte()?.try_into().map_err(|_| Malformed("a flag is neither 0 nor 1"))
    }

    pub(crate) fn number<N: TryFrom<u64>>(&mut self) -> Result<N, Malformed> {
        const TOO_LARGE: Malformed = Malformed("a number is too large");
        let mut number = 0_u128;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return u64::try_from(number).ok().and_then(|n| n.try_into().ok()).ok_or(TOO_LARGE);
            }
        }
        Err(TOO_LARGE)
    }

    /// A place in a list of `len`.
    pub(crate) fn place(&mut self, len: usize) -> Result<usize, Malformed> {
        Some(self.number()?).filter(|&place| place < len).ok_or(Malformed("it names what it lacks"))
    }

    pub(crate) fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        self.number().and_then(|len| self.take(len))
    }

    pub(crate) fn text(&mut self) -> Result<String, Malformed> {
        let text = str::from_utf8(self.bytes()?);
        text.map(str::to_owned).map_err(|_| Malformed("a text is not UTF-8"))
    }

    /// A count, and then so many elements, each of at least a byte. Memory is taken as they
    /// arrive, so a false count costs none.
    pub(crate) fn list<T, E: From<Malformed>>(
        &mut self,
        mut element: impl FnMut(&mut Self) -> Result<T, E>,
    ) -> Result<Vec<T>, E> {
        let count: usize = self.number()?;
        let mut list = Vec::with_capacity(count.min(16));
        for _ in 0..count {
            list.push(element(self)?);
        }
        Ok(list)
    }
}
