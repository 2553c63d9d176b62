//! Reading [`Value`]s, numbers, strings and lists, none of which is trusted.

use std::sync::Arc;

use super::types::read_layout;
use crate::schema::value::{Malformed, PackedList, Reader, Value, tag};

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
            tag::PACKED => {
                let (element, len) = (Arc::new(read_layout(reader)?), reader.number()?);
                let bytes = reader.bytes()?;
                require(
                    (1..=bytes.len()).contains(&len),
                    "a list's length does not match its bytes",
                )?;
                Ok(Self::Packed(PackedList { element, len, bytes: Arc::new(bytes.to_vec()) }))
            }
            tag::STRUCT => reader.list(field).map(Self::Struct),
            scalar => Self::read_scalar(scalar, reader),
        }
    }
}

impl Reader<'_> {
    /// An index into a list of `len`.
    pub(crate) fn index(&mut self, len: usize) -> Result<usize, Malformed> {
        Some(self.number()?)
            .filter(|&index| index < len)
            .ok_or(Malformed("an index is out of range"))
    }

    /// A list of numbers.
    #[inline]
    pub(crate) fn numbers(&mut self) -> Result<Vec<u32>, Malformed> {
        // A copy stays in registers.
        let mut reader = self.clone();
        let count = reader.number()?;
        let shortest = reader.clone().take(count)?;
        let list = if shortest.is_ascii() {
            reader.take(count)?.iter().map(|&byte| byte.into()).collect()
        } else {
            let mut list = vec![0; count];
            for element in &mut list {
                *element = reader.number()?;
            }
            list
        };
        *self = reader;
        Ok(list)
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
