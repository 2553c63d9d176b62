//! Asking a format for any value, with the identifiers in it.
//!
//! RON drops the identifiers of `Idle` and `Weapon(bonus: 1)` when it is asked for any value. The
//! exception is when serde buffers one for an untagged enum, which RON tells by the visitor's result
//! type: then it gives `"Idle"` and `{ "Weapon": { "bonus": 1 } }`, as JSON would. That type has no
//! public name, so an untagged enum is asked to read the value, and its visitor only lends the type.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

/// Like `source.deserialize_any(visitor)`. Nothing is buffered, so errors keep their positions.
pub(super) fn deserialize_any<'de, D: Deserializer<'de>, V: Visitor<'de>>(
    source: D,
    visitor: V,
) -> Result<V::Value, D::Error> {
    let mut result = None;
    Untagged::deserialize(Source { source, visitor, result: &mut result })?;
    result.ok_or_else(|| de::Error::custom("the format gave no value"))
}

#[derive(serde_derive::Deserialize)]
#[serde(untagged)]
enum Untagged {
    Unit,
}

struct Source<'a, D, V, R> {
    source: D,
    visitor: V,
    result: &'a mut Option<R>,
}

impl<'de, D, Own, R> Deserializer<'de> for Source<'_, D, Own, R>
where
    D: Deserializer<'de>,
    Own: Visitor<'de, Value = R>,
{
    type Error = D::Error;

    fn deserialize_any<B: Visitor<'de>>(self, buffer: B) -> Result<B::Value, D::Error> {
        let Self { source, visitor, result } = self;
        source.deserialize_any(Diverted { visitor, result, buffer })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// Gives the value to `visitor`, and a unit to `buffer`.
struct Diverted<'a, V, R, B> {
    visitor: V,
    result: &'a mut Option<R>,
    buffer: B,
}

macro_rules! divert {
    ($($method:ident<$generic:ident: $bound:path>($($value:ident: $of:ty)?) -> $error:ty;)+) => {$(
        fn $method<$generic: $bound>(self $(, $value: $of)?) -> Result<B::Value, $error> {
            *self.result = Some(self.visitor.$method::<$generic>($($value)?)?);
            self.buffer.visit_unit()
        }
    )+};
}

impl<'de, V: Visitor<'de, Value = R>, R, B: Visitor<'de>> Visitor<'de> for Diverted<'_, V, R, B> {
    type Value = B::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.visitor.expecting(f)
    }

    divert! {
        visit_bool<E: de::Error>(flag: bool) -> E;
        visit_i64<E: de::Error>(number: i64) -> E;
        visit_u64<E: de::Error>(number: u64) -> E;
        visit_i128<E: de::Error>(number: i128) -> E;
        visit_u128<E: de::Error>(number: u128) -> E;
        visit_f64<E: de::Error>(number: f64) -> E;
        visit_str<E: de::Error>(text: &str) -> E;
        visit_bytes<E: de::Error>(bytes: &[u8]) -> E;
        visit_none<E: de::Error>() -> E;
        visit_unit<E: de::Error>() -> E;
        visit_some<D: Deserializer<'de>>(source: D) -> D::Error;
        visit_seq<A: SeqAccess<'de>>(source: A) -> A::Error;
        visit_map<A: MapAccess<'de>>(source: A) -> A::Error;
    }
}
