//! A [`Value`] on one line.

use std::fmt;

use super::tree::Value;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => write!(f, "{flag}"),
            // NaNs differ by their bits.
            Self::F32(value) if value.is_nan() => write!(f, "NaN({:#x})", value.to_bits()),
            Self::F64(value) if value.is_nan() => write!(f, "NaN({:#x})", value.to_bits()),
            Self::Entity(entity) => write!(f, "{entity}"),
            Self::Archetype(archetype) => write!(f, "{archetype:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Variant(name) => f.write_str(name),
            Self::DataVariant(name, fields) => {
                let fields = fields.to_string();
                write!(f, "{name}{}{fields}", if fields.starts_with('(') { "" } else { " " })
            }
            Self::Char(character) => write!(f, "{character:?}"),
            Self::Reference(number) => write!(f, "#{number}"),
            Self::Bytes(bytes) => {
                f.write_str("0x")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
            Self::Optional(None) => f.write_str("None"),
            Self::Optional(Some(inner)) => write!(f, "Some({inner})"),
            Self::List(elements) => write!(f, "[{}]", joined(elements, Self::to_string)),
            Self::Packed(list) => write!(f, "[{} elements]", list.len),
            Self::Struct(fields) if fields.first().is_none_or(|(name, _)| name == "0") => {
                write!(f, "({})", joined(fields, |(_, value)| value.to_string()))
            }
            Self::Struct(fields) => {
                write!(f, "{{ {} }}", joined(fields, |(name, value)| format!("{name}: {value}")))
            }
            _ => write!(f, "{:?}", self.as_number().expect("the others are numbers")),
        }
    }
}

fn joined<T>(parts: &[T], to_string: impl Fn(&T) -> String) -> String {
    Vec::from_iter(parts.iter().map(to_string)).join(", ")
}
