//! From a [`Value`] to the node that reads back as it.

use super::node::{NONE, Node, SOME};
use super::schema::{Members, Schema, Type, TypeRef, newtype, variant_name};
use crate::schema::value::Value;

/// Why a value cannot be written.
pub(super) type Problem = String;

pub(super) struct ValueWriter<'a> {
    pub(super) schema: &'a Schema,
    /// Writes an entity or an archetype.
    pub(super) id: &'a mut dyn FnMut(&Value) -> Result<Node, Problem>,
}

fn unwritable(value: &Value) -> Problem {
    format!("`{value}` has no form in a scene, as a handle or a disposed container has not")
}

impl ValueWriter<'_> {
    pub(super) fn write(&mut self, value: &Value, of: TypeRef) -> Result<Node, Problem> {
        Ok(match (self.schema.get(of), value) {
            (Type::Scalar(example), _) if variant_name(example) == variant_name(value) => {
                self.scalar(value)?
            }
            (&Type::NonZero(integer), _) => self.write(value, integer)?,
            (Type::Bytes(_), Value::Bytes(bytes)) => {
                Node::List(bytes.iter().map(|&byte| Node::Integer(byte.into())).collect())
            }
            (Type::Option(_), Value::Optional(None)) => Node::text(NONE),
            (&Type::Option(of), Value::Optional(Some(inner))) => {
                let inner = self.write(inner, of)?;
                let is_tagged = inner.as_tagged().is_some_and(|own| own.1 == SOME);
                let is_ambiguous = inner.is_none() || inner.is_empty_map() || is_tagged;
                if is_ambiguous { Node::tagged(SOME, inner) } else { inner }
            }
            (&Type::List(of, len), Value::List(elements)) => {
                let elements = elements.iter().map(|own| self.write(own, of));
                let elements = elements.collect::<Result<_, _>>()?;
                let has_pairs = matches!(self.schema.get(of), Type::Tuple(pair) if pair.len() == 2);
                if has_pairs && len.is_none() {
                    map_if_sorted(elements)
                } else {
                    Node::List(elements)
                }
            }
            (Type::Tuple(types), Value::List(members)) if types.len() == members.len() => {
                let members = members.iter().zip(types).map(|(own, &of)| self.write(own, of));
                Node::List(members.collect::<Result<_, _>>()?)
            }
            (Type::Struct(fields), Value::Struct(_)) => self.fields(value, fields)?,
            (Type::Enum(variants), _)
                if let Some((name, fields)) = value.as_variant()
                    && let Some(&(_, of)) = variants.iter().find(|own| own.0 == name) =>
            {
                match *fields == Value::UNIT {
                    true => Node::text(name),
                    false => Node::tagged(name, self.write(fields, of)?),
                }
            }
            (Type::Dynamic(variants), _)
                if let Some((name, of)) =
                    variants.iter().find(|own| own.0 == variant_name(value)) =>
            {
                Node::tagged(name, self.write(&content(value), *of)?)
            }
            _ => return Err(unwritable(value)),
        })
    }

    fn fields(&mut self, value: &Value, fields: &Members) -> Result<Node, Problem> {
        let names = Vec::from_iter(fields.iter().map(|(name, _)| name.as_str()));
        value.refuse_other_fields(&names).map_err(|mismatch| mismatch.to_string())?;
        let mut entries = Vec::with_capacity(fields.len());
        for (name, of) in fields {
            let field = value.field(name).ok_or_else(|| unwritable(value))?;
            entries.push((Node::text(name), self.write(field, *of)?));
        }
        Ok(match names.first() {
            _ if newtype(fields).is_some() => entries.remove(0).1,
            Some(&"0") => Node::List(entries.into_iter().map(|(_, member)| member).collect()),
            _ => Node::Map(entries),
        })
    }

    fn scalar(&mut self, value: &Value) -> Result<Node, Problem> {
        Ok(match *value {
            Value::Bool(flag) => Node::Bool(flag),
            Value::U8(number) => Node::Integer(number.into()),
            Value::U16(number) => Node::Integer(number.into()),
            Value::U32(number) => Node::Integer(number.into()),
            Value::U64(number) => Node::Integer(number.into()),
            Value::U128(number) => {
                number.try_into().map_or_else(|_| Node::text(number.to_string()), Node::Integer)
            }
            Value::I8(number) => Node::Integer(number.into()),
            Value::I16(number) => Node::Integer(number.into()),
            Value::I32(number) => Node::Integer(number.into()),
            Value::I64(number) => Node::Integer(number.into()),
            Value::I128(number) => Node::Integer(number),
            Value::F64(number) => Node::Float(number),
            Value::F32(number) => {
                // So that 0.1 is not written as 0.10000000149011612.
                let shortest =
                    number.to_string().parse().ok().filter(|&own: &f64| own as f32 == number);
                Node::Float(shortest.unwrap_or(number.into()))
            }
            Value::Char(letter) => Node::text(letter),
            Value::Text(ref text) => Node::text(text),
            _ => (self.id)(value)?,
        })
    }
}

/// Pairs as a map, if that reads back in the same order.
fn map_if_sorted(pairs: Vec<Node>) -> Node {
    fn key(pair: &Node) -> Option<&str> {
        pair.as_list().ok()?.first()?.as_name().ok()
    }
    if pairs.first().and_then(key).is_none() || !pairs.is_sorted_by(|a, b| key(a) < key(b)) {
        return Node::List(pairs);
    }
    let entry = |pair| {
        let Node::List(pair) = pair else { unreachable!("a tuple is a list") };
        <[Node; 2]>::try_from(pair).expect("it is a pair").into()
    };
    Node::Map(pairs.into_iter().map(entry).collect())
}

/// What a [`Type::Dynamic`] writes after the name of the value's variant.
fn content(value: &Value) -> Value {
    let named = |name: &str, own: &Value| Value::List(vec![Value::Text(name.into()), own.clone()]);
    match value {
        Value::Variant(name) => Value::Text(name.clone()),
        Value::DataVariant(name, fields) => named(name, fields),
        Value::Struct(fields) => {
            Value::List(fields.iter().map(|(name, own)| named(name, own)).collect())
        }
        _ => value.clone(),
    }
}
