//! A value that describes itself.

use super::packed_list::PackedList;
use crate::id::{Entity, EntityArchetype};
use crate::remapping::IdMapping;

/// A component, a resource or one of their fields, without its Rust type. Migrations edit these,
/// and a [`Save`](crate::Save) shows its contents as these.
///
/// Two values are equal if they have the same bits, so NaN equals itself and 0.0 differs from -0.0.
///
/// ```
/// use ashlar_ecs::{Component, State, Value};
///
/// #[derive(Component, Clone, Copy)]
/// struct Health { now: u32, most: u32 }
///
/// let mut value = Health { now: 3, most: 10 }.to_state();
/// assert_eq!(value.to_string(), "{ now: 3, most: 10 }");
/// value.set_field("now", Value::U32(7));
/// assert_eq!(Health::from_state(&value)?.now, 7);
/// # Ok::<(), ashlar_ecs::Mismatch>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the others are the Rust types of their names")]
pub enum Value {
    Bool(bool),
    U8(u8),
    U16(u16),
    U32(u32),
    /// Also a `usize`.
    U64(u64),
    U128(u128),
    I8(i8),
    I16(i16),
    I32(i32),
    /// Also an `isize`.
    I64(i64),
    I128(i128),
    F32(f32),
    F64(f64),
    Char(char),
    Entity(Entity),
    Archetype(EntityArchetype),
    /// A variant of an enum, by its name.
    Variant(String),
    /// A variant that has fields: its name, and the [`Struct`](Self::Struct) of those.
    DataVariant(String, Box<Value>),
    /// A `Pod`, or what a managed component's codec wrote.
    Bytes(Vec<u8>),
    /// A `String`.
    Text(String),
    /// An `Option`.
    Optional(Option<Box<Value>>),
    /// An array, a buffer, a tuple of state or a collection. A map is a list of pairs.
    List(Vec<Value>),
    /// Fields by name. Those of a tuple struct, or of a tuple in a component, are named `0`, `1` and so on.
    Struct(Vec<(String, Value)>),
    /// In a save: a query, a system, or a container that has several holders, by its number there.
    Reference(u32),
    /// A long list within a save. It is a [`List`](Self::List) by the time that your code sees it.
    #[doc(hidden)]
    Packed(PackedList),
}

impl Value {
    /// What a value that holds nothing is saved as.
    pub(crate) const UNIT: Self = Self::Struct(Vec::new());

    /// An enum's variant with these fields, which may be none.
    #[doc(hidden)]
    pub fn of_variant(name: &str, fields: Self) -> Self {
        match fields == Self::UNIT {
            true => Self::Variant(name.to_owned()),
            false => Self::DataVariant(name.to_owned(), Box::new(fields)),
        }
    }

    /// A variant's name, and the struct of its fields.
    pub(crate) fn as_variant(&self) -> Option<(&str, &Self)> {
        static NO_FIELDS: Value = Value::UNIT;
        match self {
            Self::Variant(name) => Some((name, &NO_FIELDS)),
            Self::DataVariant(name, fields) => Some((name, fields)),
            _ => None,
        }
    }

    /// The number of elements in a list of either kind.
    pub(crate) fn list_len(&self) -> Option<usize> {
        match self {
            Self::List(elements) => Some(elements.len()),
            Self::Packed(list) => Some(list.len),
            _ => None,
        }
    }

    /// A struct's field.
    pub fn field(&self, name: &str) -> Option<&Self> {
        let Self::Struct(fields) = self else { return None };
        fields.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// A struct's field, for writing.
    pub fn field_mut(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Struct(fields) = self else { return None };
        fields.iter_mut().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// Takes a field out of a struct.
    pub fn remove_field(&mut self, name: &str) -> Option<Self> {
        let Self::Struct(fields) = self else { return None };
        fields.iter().position(|(own, _)| own == name).map(|place| fields.remove(place).1)
    }

    /// Replaces or adds a struct's field. Any other value becomes a struct of this one field.
    pub fn set_field(&mut self, name: &str, value: Self) {
        self.remove_field(name);
        match self {
            Self::Struct(fields) => fields.push((name.to_owned(), value)),
            _ => *self = Self::Struct(vec![(name.to_owned(), value)]),
        }
    }

    /// Shows `visit` each part that has no parts of its own.
    pub(crate) fn each_leaf_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::Optional(Some(inner)) | Self::DataVariant(_, inner) => inner.each_leaf_mut(visit),
            Self::List(elements) => elements.iter_mut().for_each(|each| each.each_leaf_mut(visit)),
            Self::Struct(fields) => {
                fields.iter_mut().for_each(|(_, each)| each.each_leaf_mut(visit))
            }
            leaf => visit(leaf),
        }
    }

    /// Makes all NaNs alike, since their sign and payload differ between processors (F18).
    pub(crate) fn unify_nans(&mut self) {
        self.each_leaf_mut(&mut |leaf| match leaf {
            Self::F32(number) if number.is_nan() => *number = f32::from_bits(u32::MAX),
            Self::F64(number) if number.is_nan() => *number = f64::from_bits(u64::MAX),
            _ => {}
        });
    }

    pub(crate) fn map_ids(&mut self, mapping: &mut (impl IdMapping + ?Sized)) {
        self.each_leaf_mut(&mut |leaf| match leaf {
            Self::Entity(entity) => *entity = mapping.entity(*entity),
            Self::Archetype(archetype) => *archetype = mapping.archetype(*archetype),
            Self::Packed(list) => list.map_ids(mapping),
            _ => {}
        });
    }
}
