//! Reading [`Value`]s, numbers, strings and lists, none of which is trusted.

use crate::schema::value::{Malformed, Reader, Value, tag};

/// Deeper values are refused, when written too, so that reading never overflows the stack.
pub(super) const MAX_DEPTH: usize = 256;
/// How many levels a save's own records may put above a resource or a system's field.
const RECORD_DEPTH: usize = 16;
pub(super) const TOO_DEEP: Malformed = Malformed("a value is nested too deep");

/// Refuses bytes of which a condition does not hold. `otherwise` says what is wrong with them.
pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<(), Malformed> {
    if holds { Ok(()) } else { Err(Malformed(otherwise)) }
}

impl Value {
    pub(crate) fn write(&self, out: &mut Vec<u8>) -> Result<(), Malformed> {
        self.check_levels(MAX_DEPTH).map(|()| self.write_tagged(out))
    }

    /// Refuses a value that is too deep to be written inside a save's records.
    pub(crate) fn check_depth(&self) -> Result<(), Malformed> {
        self.check_levels(MAX_DEPTH - RECORD_DEPTH)
    }

    /// `levels` is how many more may lie below this one.
    fn check_levels(&self, levels: usize) -> Result<(), Malformed> {
        let check = |part: &Self| part.check_levels(levels.checked_sub(1).ok_or(TOO_DEEP)?);
        match self {
            Self::Optional(Some(inner)) | Self::DataVariant(_, inner) => check(inner),
            Self::List(elements) => elements.iter().try_for_each(check),
            Self::Struct(fields) => fields.iter().try_for_each(|(_, field)| check(field)),
            _ => Ok(()),
        }
    }

    /// Reads one value, which must fill `bytes`.
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut reader = Reader::new(bytes);
        Self::read_at(0, &mut reader).and_then(|value| reader.finish().map(|()| value))
    }

    fn read_at(depth: usize, reader: &mut Reader) -> Result<Self, Malformed> {
        let inner = |reader: &mut Reader| Self::read_at(depth + 1, reader);
        let field = |reader: &mut Reader| Ok::<_, Malformed>((reader.text()?, inner(reader)?));
        match reader.byte()? {
            _ if depth > MAX_DEPTH => Err(TOO_DEEP),
            tag::VARIANT => reader.text().map(Self::Variant),
            tag::DATA_VARIANT => {
                field(reader).map(|(name, own)| Self::DataVariant(name, own.into()))
            }
            tag::BYTES => reader.bytes().map(|bytes| Self::Bytes(bytes.to_vec())),
            tag::TEXT => reader.text().map(Self::Text),
            tag::NONE => Ok(Self::Optional(None)),
            tag::SOME => inner(reader).map(|inner| Self::Optional(Some(Box::new(inner)))),
            tag::LIST => reader.list(inner).map(Self::List),
            tag::STRUCT => reader.list(field).map(Self::Struct),
            scalar => Self::read_scalar(scalar, reader),
        }
    }
}

impl<'a> Reader<'a> {
    pub(crate) fn finish(&self) -> Result<(), Malformed> {
        require(self.remaining() == 0, "a section has bytes left over at its end")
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
