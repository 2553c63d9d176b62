//! Between a tree of nodes and serde.

use std::any::type_name;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

use super::identifiers;
use super::limits::{BYTES_PER_VALUE, Budget, MOST_DEPTH, too_deep};
use super::node::{NONE, Node, SOME, quoted};
use crate::schema::state::with_context;

/// A problem to report once so many nodes have been read.
type Stop = (usize, String);

// `Deserialize` takes no context.
thread_local!(static STOP: RefCell<Option<Stop>> = const { RefCell::new(None) });

/// Runs a parser, and has it fail at one node. Serde tells a visitor no positions, but a format
/// adds its line and column to an error that passes through it.
pub(super) fn stopping_at<R>(stop: Stop, parse: impl FnOnce() -> R) -> R {
    with_context(&STOP, stop, parse).0
}

pub(super) fn read_tree<'de, D: Deserializer<'de>>(source: D) -> Result<Node, D::Error> {
    let stop = STOP.with_borrow(Clone::clone);
    Reader { stop, count: 0, depth: 0, budget: Budget::default() }.deserialize(source)
}

struct Reader {
    stop: Option<Stop>,
    count: usize,
    depth: usize,
    budget: Budget,
}

impl Reader {
    /// Called for each node before its parts, in the order that [`Node::place_of`] counts in.
    fn begin<E: de::Error>(&mut self, weight: usize) -> Result<(), E> {
        if let Some((_, problem)) = self.stop.as_ref().filter(|stop| stop.0 == self.count) {
            return Err(E::custom(problem));
        }
        self.count += 1;
        self.budget.spend(weight).map_err(E::custom)
    }

    fn leaf<E: de::Error>(&mut self, node: Node) -> Result<Node, E> {
        self.begin(node.weight()).map(|()| node)
    }

    fn nested<E: de::Error>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Node, E>,
    ) -> Result<Node, E> {
        self.begin(1)?;
        if self.depth == MOST_DEPTH {
            return Err(E::custom(too_deep()));
        }
        self.depth += 1;
        let node = read(self);
        self.depth -= 1;
        node
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Node, D::Error> {
        identifiers::deserialize_any(source, self)
    }
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value of a scene")
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Node, E> {
        self.leaf(Node::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Node, E> {
        self.visit_i128(number.into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Node, E> {
        self.visit_i128(number.into())
    }

    fn visit_i128<E: de::Error>(self, number: i128) -> Result<Node, E> {
        self.leaf(Node::Integer(number))
    }

    fn visit_u128<E: de::Error>(self, number: u128) -> Result<Node, E> {
        self.leaf(number.try_into().map_or_else(|_| Node::text(number.to_string()), Node::Integer))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Node, E> {
        self.leaf(Node::Float(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.begin(1 + text.len() / BYTES_PER_VALUE).map(|()| Node::text(text))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Node, E> {
        self.nested(|reader| {
            let bytes = bytes.iter().map(|&byte| reader.leaf(Node::Integer(byte.into())));
            bytes.collect::<Result<_, _>>().map(Node::List)
        })
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        self.leaf(Node::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, source: D) -> Result<Node, D::Error> {
        self.nested(|reader| {
            let tag = reader.leaf(Node::text(SOME))?;
            Ok(Node::Map(vec![(tag, reader.deserialize(source)?)]))
        })
    }

    /// JSON's `null` arrives here. So does RON's `()`, which is a struct with no fields.
    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        self.leaf(if type_name::<E>().starts_with("ron::") { Node::Unit } else { Node::Null })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Node, A::Error> {
        self.nested(|reader| {
            let elements =
                std::iter::from_fn(|| source.next_element_seed(&mut *reader).transpose());
            elements.collect::<Result<_, _>>().map(Node::List)
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Node, A::Error> {
        self.nested(|reader| {
            let (mut entries, mut keys) = (Vec::new(), BTreeSet::new());
            while let Some(key) = source.next_key_seed(&mut *reader)? {
                if let Node::Text(name) = &key
                    && !keys.insert(name.clone())
                {
                    let problem = format!("`{}` is given twice; keep one", quoted(name));
                    return Err(de::Error::custom(problem));
                }
                entries.push((key, source.next_value_seed(&mut *reader)?));
            }
            entries.shrink_to_fit();
            Ok(Node::Map(entries))
        })
    }
}

/// It uses only what JSON, TOML and RON all have.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_str(NONE),
            Self::Unit => out.collect_map([(); 0].map(|()| ("", ""))),
            Self::Bool(flag) => out.serialize_bool(*flag),
            Self::Integer(number) => match i64::try_from(*number) {
                Ok(number) => out.serialize_i64(number),
                Err(_) => out.collect_str(number),
            },
            Self::Float(number) if number.is_finite() => out.serialize_f64(*number),
            Self::Float(number) => out.collect_str(number),
            Self::Text(text) => out.serialize_str(text),
            Self::List(elements) => out.collect_seq(elements),
            Self::Map(entries) => out.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}
