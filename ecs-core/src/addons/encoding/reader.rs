//! Reading numbers, strings and lists. Nothing that is read is trusted.

use crate::schema::value::{Malformed, Reader};

impl<'a> Reader<'a> {
    pub(crate) fn finish(&self) -> Result<(), Malformed> {
        if self.remaining() == 0 {
            Ok(())
        } else {
            Err(Malformed("a section has bytes left over at its end"))
        }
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

    /// An index into a list of `len`.
    pub(crate) fn index(&mut self, len: usize) -> Result<usize, Malformed> {
        Some(self.number()?)
            .filter(|&index| index < len)
            .ok_or(Malformed("an index is out of range"))
    }

    pub(crate) fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        self.number().and_then(|len| self.take(len))
    }

    pub(crate) fn text(&mut self) -> Result<String, Malformed> {
        let text = str::from_utf8(self.bytes()?);
        text.map(str::to_owned).map_err(|_| Malformed("a string is not UTF-8"))
    }

    /// A count, and then so many elements, each of at least a byte. The list grows as they
    /// are read, so a false count allocates nothing.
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
