//! From a node to a [`Value`] of the type that is wanted there.

use super::catalogue::without_modules;
use super::limits::{BYTES_PER_VALUE, Budget, MOST_DEPTH, too_deep};
use super::node::{Fault, Node, SOME, is_near};
use super::schema::{Members, Schema, Type, TypeRef, newtype, variant_name};
use crate::id::{Entity, EntityArchetype};
use crate::schema::value::Value;

/// Newtypes and options take a step in the type and none in the text, and a type may hold itself.
const MOST_STEPS: usize = 4 * MOST_DEPTH;

/// Above this a float may not be the whole number that was written.
const MOST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// What the names in values stand for.
pub(super) trait Scope {
    fn entity(&mut self, name: &Node) -> Result<Entity, Fault>;
    fn archetype(&mut self, types: &Node) -> Result<EntityArchetype, Fault>;
}

pub(super) struct ValueReader<'a> {
    pub(super) schema: &'a Schema,
    pub(super) scope: &'a mut dyn Scope,
    pub(super) budget: &'a mut Budget,
    pub(super) steps: usize,
}

/// How many values it counts as.
pub(super) fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Text(text) => text.len() / BYTES_PER_VALUE,
        Value::Bytes(bytes) => bytes.len() / BYTES_PER_VALUE,
        Value::Optional(Some(inner)) | Value::DataVariant(_, inner) => weight(inner),
        Value::List(elements) => elements.iter().map(weight).sum(),
        Value::Struct(fields) => fields.iter().map(|(_, field)| weight(field)).sum(),
        _ => 0,
    }
}

impl ValueReader<'_> {
    /// A whole component or resource, which may be inside its type's name, as in RON's `Title("x")`.
    pub(super) fn whole(
        &mut self,
        node: &Node,
        (name, of): (&str, TypeRef),
        base: Option<&Value>,
    ) -> Result<Value, Fault> {
        // A variant or a key may be named like its type, so the name is passed over only if need be.
        self.unnamed(node, of, base).or_else(|fault| {
            let is_name = |word: &str| word == without_modules(name);
            match (node.inside_name(is_name), self.schema.get(of)) {
                (Some(inner), Type::Struct(_)) => self.unnamed(inner, of, base),
                (None, Type::Struct(fields))
                    if fields.is_empty() && node.as_name().is_ok_and(is_name) =>
                {
                    Ok(Value::UNIT)
                }
                _ => Err(fault),
            }
        })
    }

    /// Here `{}` leaves everything out, whatever the type.
    fn unnamed(&mut self, node: &Node, of: TypeRef, base: Option<&Value>) -> Result<Value, Fault> {
        match (self.schema.get(of), base) {
            _ if !node.is_empty_map() => self.read(node, of, base),
            (Type::Struct(fields), _) if base.is_some() || !self.holds_collection(fields) => {
                self.fill_in(node, fields, &vec![None; fields.len()], base)
            }
            (_, Some(base)) => self.copy(node, base),
            (_, None) => self.read(node, of, None),
        }
    }

    /// For such a newtype, `{}` may be an empty map.
    fn holds_collection(&self, fields: &Members) -> bool {
        newtype(fields)
            .is_some_and(|only| matches!(self.schema.get(only), Type::List(..) | Type::Struct(_)))
    }

    /// A field that the node leaves out is taken from `base`.
    fn read(&mut self, node: &Node, of: TypeRef, base: Option<&Value>) -> Result<Value, Fault> {
        self.budget.spend(1).map_err(|problem| node.fault(problem))?;
        if self.steps == MOST_STEPS {
            return Err(node.fault(too_deep()));
        }
        self.steps += 1;
        let value = self.read_step(node, self.schema.get(of), base);
        self.steps -= 1;
        value
    }

    fn read_step(&mut self, node: &Node, of: &Type, base: Option<&Value>) -> Result<Value, Fault> {
        let element_of_base = |place: usize| match base {
            Some(Value::List(elements)) => elements.get(place),
            _ => None,
        };
        Ok(match *of {
            Type::Scalar(ref example) => self.scalar(node, example)?,
            Type::NonZero(_) if matches!(whole_number(node), Some(0)) => {
                return Err(node.expected("a number other than 0"));
            }
            Type::NonZero(integer) => self.read(node, integer, None)?,
            Type::Bytes(len) => Value::Bytes(bytes(node, len)?),
            Type::Option(_) if node.is_none() => Value::Optional(None),
            Type::Option(inner) => {
                let node = node.as_tagged().filter(|own| own.1 == SOME).map_or(node, |own| own.2);
                let base =
                    if let Some(Value::Optional(base)) = base { base.as_deref() } else { None };
                Value::Optional(Some(Box::new(self.read(node, inner, base)?)))
            }
            Type::List(element, None)
                if let (Node::Map(entries), Type::Tuple(pair)) =
                    (node, self.schema.get(element))
                    && let [key, value] = **pair =>
            {
                // Some formats keep the order of a map's keys and some do not, so none is relied on.
                let mut entries = Vec::from_iter(entries);
                entries.sort_by_key(|(key, _)| key.as_name().ok());
                let pair = |(own_key, own_value): &(Node, Node)| {
                    Ok(Value::List(vec![
                        self.read(own_key, key, None)?,
                        self.read(own_value, value, None)?,
                    ]))
                };
                Value::List(entries.into_iter().map(pair).collect::<Result<_, _>>()?)
            }
            Type::List(element, len) => {
                let read = |(place, own)| self.read(own, element, len.and(element_of_base(place)));
                Value::List(
                    list(node, len)?.iter().enumerate().map(read).collect::<Result<_, _>>()?,
                )
            }
            Type::Tuple(ref members) => {
                let all = list(node, Some(members.len()))?.iter().zip(members).enumerate();
                let all = all.map(|(place, (own, &of))| self.read(own, of, element_of_base(place)));
                Value::List(all.collect::<Result<_, _>>()?)
            }
            Type::Struct(ref fields) => self.fields(node, fields, base)?,
            Type::Enum(ref variants) => {
                let (tag, fields) =
                    node.as_tagged().map_or((node, None), |own| (own.0, Some(own.2)));
                tag.as_name().map_err(|_| node.expected("a variant"))?;
                let (name, of) = member(tag, variants, "variant")?;
                let base =
                    base.and_then(Value::as_variant).filter(|own| own.0 == name).map(|own| own.1);
                let fields = match (fields, self.schema.get(*of)) {
                    (Some(fields), _) => self.read(fields, *of, base)?,
                    (None, Type::Struct(data)) if !data.is_empty() => {
                        return Err(node.fault(lacks_its_data(name, data)));
                    }
                    (None, _) => Value::UNIT,
                };
                Value::of_variant(name, fields)
            }
            Type::Dynamic(ref variants) => {
                let example = "a variant of `Value` with its content, such as `{ U32 = 5 }`";
                let (tag, name, content) =
                    node.as_tagged().ok_or_else(|| node.expected(example))?;
                let (_, of) = member(tag, variants, "variant of `Value` named")?;
                dynamic(name, self.read(content, *of, None)?)
            }
        })
    }

    fn fields(
        &mut self,
        node: &Node,
        fields: &Members,
        base: Option<&Value>,
    ) -> Result<Value, Fault> {
        let mut given = vec![None; fields.len()];
        // The names of types within a component are not known, so any that is like no field will do.
        let is_type_name = |word: &str| {
            self.steps > 1
                && word.starts_with(char::is_uppercase)
                && !fields.iter().any(|(field, _)| is_near(word, field))
        };
        let is_scalar = |of| matches!(self.schema.get(of), Type::Scalar(_) | Type::NonZero(_));
        let is_plain = newtype(fields).is_none_or(is_scalar);
        let node = node.inside_name(is_type_name).filter(|_| is_plain).unwrap_or(node);
        match node {
            Node::List(all) if is_plain && all.len() == fields.len() => {
                given = all.iter().map(Some).collect()
            }
            _ if newtype(fields).is_some() => given[0] = Some(node),
            Node::Unit => {}
            Node::Map(entries) => {
                for (key, value) in entries {
                    given[position(key, fields, "field")?] = Some(value);
                }
            }
            _ if fields.is_empty() => return Err(node.expected("`{}`")),
            _ => {
                return Err(
                    node.expected(&format!("a map of fields, or a list of all {}", fields.len()))
                );
            }
        }
        self.fill_in(node, fields, &given, base)
    }

    fn fill_in(
        &mut self,
        node: &Node,
        fields: &Members,
        given: &[Option<&Node>],
        base: Option<&Value>,
    ) -> Result<Value, Fault> {
        let (mut values, mut missing) = (Vec::with_capacity(fields.len()), Vec::new());
        for ((name, of), given) in fields.iter().zip(given) {
            let value = match (given, base.and_then(|base| base.field(name)), self.schema.get(*of))
            {
                (Some(given), base, _) => self.read(given, *of, base)?,
                (None, Some(base), _) => self.copy(node, base)?,
                (None, None, Type::Option(_)) => Value::Optional(None),
                (None, None, of) => {
                    missing.extend((!of.has_one_value()).then_some(&**name));
                    continue;
                }
            };
            values.push((name.clone(), value));
        }
        let what = match &*missing {
            [] => return Ok(Value::Struct(values)),
            _ if newtype(fields).is_some() => "the value is left out; write it".to_owned(),
            [only] => format!("the field `{only}` is left out; write it"),
            _ => format!("the fields `{}` are left out; write them", missing.join("`, `")),
        };
        Err(node
            .fault(format!("{what} here, in a prefab, or in a `Default` of the whole component")))
    }

    fn copy(&mut self, node: &Node, value: &Value) -> Result<Value, Fault> {
        self.budget.spend(weight(value)).map_err(|problem| node.fault(problem))?;
        Ok(value.clone())
    }

    fn scalar(&mut self, node: &Node, example: &Value) -> Result<Value, Fault> {
        Ok(match (example, node) {
            (Value::Bool(_), &Node::Bool(flag)) => Value::Bool(flag),
            (Value::Bool(_), _) => return Err(node.expected("`true` or `false`")),
            (Value::Text(_), Node::Text(text)) => Value::Text(text.clone()),
            (Value::Text(_), _) => return Err(node.expected("a text")),
            (Value::Char(_), Node::Text(text)) if let Ok(only) = text.parse() => Value::Char(only),
            (Value::Char(_), _) => return Err(node.expected("one character")),
            (Value::Entity(_), _) if node.is_none() => Value::Entity(Entity::NULL),
            (Value::Entity(_), _) => Value::Entity(self.scope.entity(node)?),
            (Value::Archetype(_), _) if node.is_none() => Value::Archetype(Default::default()),
            (Value::Archetype(_), _) => Value::Archetype(self.scope.archetype(node)?),
            (Value::F64(_), _) => Value::F64(float(node)?),
            (Value::F32(_), _) => match float(node)? {
                wide if wide.is_finite() && (wide as f32).is_infinite() => {
                    return Err(node.fault(format!("{wide:e} is out of range for `f32`")));
                }
                wide => Value::F32(wide as f32),
            },
            _ => integer(node, example)?,
        })
    }
}

fn lacks_its_data(variant: &str, fields: &Members) -> String {
    let content = match fields.first() {
        _ if newtype(fields).is_some() => "..".to_owned(),
        Some((first, _)) if first != "0" => format!("{{ {first} = .. }}"),
        _ => "[..]".to_owned(),
    };
    format!("the variant `{variant}` has data; write it too, as in `{{ {variant} = {content} }}`")
}

fn position(name: &Node, members: &Members, sort: &str) -> Result<usize, Fault> {
    let (wanted, names) = (name.as_name()?, members.iter().map(|(own, _)| own.as_str()));
    names.clone().position(|own| own == wanted).ok_or_else(|| name.unknown(sort, names))
}

fn member<'a>(
    name: &Node,
    members: &'a Members,
    sort: &str,
) -> Result<&'a (String, TypeRef), Fault> {
    position(name, members, sort).map(|place| &members[place])
}

fn list(node: &Node, len: Option<usize>) -> Result<&[Node], Fault> {
    match (node, len) {
        (Node::List(elements), _) if len.is_none_or(|len| len == elements.len()) => Ok(elements),
        (_, Some(len)) => Err(node.expected(&format!("a list of {len}"))),
        (_, None) => Err(node.expected("a list")),
    }
}

fn bytes(node: &Node, len: Option<usize>) -> Result<Vec<u8>, Fault> {
    let byte = |own: &Node| {
        whole_number(own).and_then(|own| own.try_into().ok()).ok_or_else(|| own.expected("a byte"))
    };
    match node {
        Node::Text(text) if len.is_none() => Ok(text.clone().into_bytes()),
        _ => list(node, len)?.iter().map(byte).collect(),
    }
}

/// A text serves for what a format has no number for, and for the keys of maps.
fn whole_number(node: &Node) -> Option<i128> {
    match *node {
        Node::Integer(number) => Some(number),
        Node::Float(number) if number.fract() == 0.0 && number.abs() < MOST_EXACT => {
            Some(number as i128)
        }
        Node::Text(ref digits) => digits.parse().ok(),
        _ => None,
    }
}

fn integer(node: &Node, example: &Value) -> Result<Value, Fault> {
    if let (Value::U128(_), Node::Text(digits)) = (example, node)
        && let Ok(number) = digits.parse()
    {
        return Ok(Value::U128(number));
    }
    let name = || variant_name(example).to_lowercase();
    let number = whole_number(node)
        .ok_or_else(|| node.expected(&format!("a whole number that fits `{}`", name())))?;
    macro_rules! narrowed {
        ($($variant:ident)+) => {
            match example {
                $(Value::$variant(_) => number.try_into().ok().map(Value::$variant),)+
                _ => Some(Value::I128(number)),
            }
        };
    }
    let value = narrowed!(U8 U16 U32 U64 U128 I8 I16 I32 I64);
    value.ok_or_else(|| node.fault(format!("{number} is out of range for `{}`", name())))
}

fn float(node: &Node) -> Result<f64, Fault> {
    match *node {
        Node::Float(number) => Ok(number),
        Node::Integer(number) => Ok(number as f64),
        // Digits that are too large for any float would parse as infinity.
        Node::Text(ref text)
            if let Ok(number) = text.parse::<f64>()
                && (number.is_finite() || ["NaN", "inf", "-inf"].contains(&&**text)) =>
        {
            Ok(number)
        }
        _ => Err(node.expected("a number")),
    }
}

/// The variant of [`Value`] with this name and content.
fn dynamic(variant: &str, content: Value) -> Value {
    let named = |pair| {
        if let Value::List(pair) = pair
            && let Ok([Value::Text(name), value]) = <[Value; 2]>::try_from(pair)
        {
            return (name, value);
        }
        unreachable!("it was read as a name and a value")
    };
    match (variant, content) {
        ("Variant", Value::Text(name)) => Value::Variant(name),
        ("Struct", Value::List(fields)) => Value::Struct(fields.into_iter().map(named).collect()),
        ("DataVariant", pair) => {
            let (name, fields) = named(pair);
            Value::DataVariant(name, Box::new(fields))
        }
        (_, content) => content,
    }
}
