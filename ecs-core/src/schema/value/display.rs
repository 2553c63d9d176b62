//! A [`Value`] on one line.

use std::fmt;

use super::tree::Value;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar: &dyn fmt::Debug = match self {
            Self::Bool(value) => value,
            Self::U8(value) => value,
            Self::U16(value) => value,
            Self::U32(value) => value,
            Self::U64(value) => value,
            Self::U128(value) => value,
            Self::I8(value) => value,
            Self::I16(value) => value,
            Self::I32(value) => value,
            Self::I64(value) => value,
            Self::I128(value) => value,
            // NaNs differ by their bits.
            Self::F32(value) if value.is_nan() => return write!(f, "NaN({:#x})", value.to_bits()),
            Self::F64(value) if value.is_nan() => return write!(f, "NaN({:#x})", value.to_bits()),
            Self::F32(value) => value,
            Self::F64(value) => value,
            Self::Entity(value) => value,
            Self::Archetype(value) => value,
            Self::Text(value) => value,
            Self::Variant(name) => return f.write_str(name),
            Self::Reference(number) => return write!(f, "#{number}"),
            Self::Bytes(bytes) => {
                f.write_str("0x")?;
                return bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"));
            }
            Self::Optional(None) => return f.write_str("None"),
            Self::Optional(Some(inner)) => return write!(f, "Some({inner})"),
            Self::List(elements) => return write_all(f, ["[", "]"], elements, Self::fmt),
            Self::Struct(fields) if fields.first().is_none_or(|(name, _)| name == "0") => {
                return write_all(f, ["(", ")"], fields, |(_, value), f| value.fmt(f));
            }
            Self::Struct(fields) => {
                return write_all(f, ["{ ", " }"], fields, |(name, value), f| {
                    write!(f, "{name}: {value}")
                });
            }
        };
        write!(f, "{scalar:?}")
    }
}

fn write_all<T>(
    f: &mut fmt::Formatter<'_>,
    [open, close]: [&str; 2],
    parts: &[T],
    write: impl Fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (place, part) in parts.iter().enumerate() {
        f.write_str(if place > 0 { ", " } else { "" })?;
        write(part, f)?;
    }
    f.write_str(close)
}
