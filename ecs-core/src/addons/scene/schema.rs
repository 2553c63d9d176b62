//! The types of a scene's values: field tables and the forms of state, in one graph.

use crate::id::{Entity, EntityArchetype};
use crate::map::Map;
use crate::raw::FieldType;
use crate::schema::state::{Form, FormOf};
use crate::schema::value::Value;

/// A place in a [`Schema`].
#[derive(Clone, Copy)]
pub(super) struct TypeRef(usize);

pub(super) type Members = Vec<(String, TypeRef)>;

pub(super) enum Type {
    /// A flag, a number, a character, a text or an id of the same variant as this value.
    Scalar(Value),
    NonZero(TypeRef),
    /// With their number, if it is fixed.
    Bytes(Option<usize>),
    Option(TypeRef),
    List(TypeRef, Option<usize>),
    Tuple(Vec<TypeRef>),
    Struct(Members),
    /// Each variant is a struct.
    Enum(Members),
    /// Any [`Value`], written with the name of its variant. Each member is what one variant holds.
    Dynamic(Members),
}

impl Type {
    /// As `()` and `PhantomData` have, so that there is nothing to write.
    pub(super) fn has_one_value(&self) -> bool {
        match self {
            Self::Struct(fields) => fields.is_empty(),
            Self::Tuple(members) => members.is_empty(),
            Self::Bytes(len) | Self::List(_, len) => *len == Some(0),
            _ => false,
        }
    }
}

#[derive(Default)]
pub(super) struct Schema {
    types: Vec<Type>,
    /// By the address of its function, so that a type which holds itself is added once.
    forms: Map<usize, TypeRef>,
    dynamic: Option<TypeRef>,
}

/// By the logarithm of their size.
const UNSIGNED: [Value; 5] =
    [Value::U8(0), Value::U16(0), Value::U32(0), Value::U64(0), Value::U128(0)];
const SIGNED: [Value; 5] =
    [Value::I8(0), Value::I16(0), Value::I32(0), Value::I64(0), Value::I128(0)];

/// The name of the value's variant.
pub(super) fn variant_name(value: &Value) -> &'static str {
    macro_rules! names {
        ($($name:ident)+) => { match value { $(Value::$name(..) => stringify!($name),)+ } };
    }
    names!(Bool U8 U16 U32 U64 U128 I8 I16 I32 I64 I128 F32 F64 Char Entity Archetype Variant
        DataVariant Bytes Text Optional List Struct Reference Packed)
}

/// The one field of a struct like `Health(u32)`, which is written as that field.
pub(super) fn newtype(fields: &Members) -> Option<TypeRef> {
    if let [(name, only)] = &**fields { (name == "0").then_some(*only) } else { None }
}

impl Schema {
    pub(super) fn get(&self, of: TypeRef) -> &Type {
        &self.types[of.0]
    }

    pub(super) fn add(&mut self, new: Type) -> TypeRef {
        self.types.push(new);
        TypeRef(self.types.len() - 1)
    }

    pub(super) fn add_table(&mut self, table: &FieldType) -> TypeRef {
        let new = self.of_table(table);
        self.add(new)
    }

    pub(super) fn add_form(&mut self, form: FormOf) -> TypeRef {
        if let Some(&known) = self.forms.get(&(form as usize)) {
            return known;
        }
        let place = self.add(Type::Tuple(Vec::new()));
        self.forms.insert(form as usize, place);
        self.types[place.0] = self.of_form(form());
        place
    }

    fn of_table(&mut self, table: &FieldType) -> Type {
        match table {
            FieldType::Bool => Type::Scalar(Value::Bool(false)),
            FieldType::Unsigned { size } => Type::Scalar(UNSIGNED[size.ilog2() as usize].clone()),
            FieldType::Signed { size } => Type::Scalar(SIGNED[size.ilog2() as usize].clone()),
            FieldType::Float { size: 4 } => Type::Scalar(Value::F32(0.0)),
            FieldType::Float { .. } => Type::Scalar(Value::F64(0.0)),
            FieldType::Char => Type::Scalar(Value::Char('\0')),
            FieldType::Entity => Type::Scalar(Value::Entity(Entity::NULL)),
            FieldType::Archetype => Type::Scalar(Value::Archetype(EntityArchetype::default())),
            FieldType::Pod { size } => Type::Bytes(Some(*size)),
            FieldType::NonZero(integer) => Type::NonZero(self.add_table(integer)),
            FieldType::Optional { inner, .. } => Type::Option(self.add_table(inner)),
            FieldType::Array { element, len, .. } => {
                Type::List(self.add_table(element), Some(*len))
            }
            FieldType::Converted(conversion) => self.of_table(conversion.table()),
            FieldType::Struct(fields) => Type::Struct(Vec::from_iter(
                fields.iter().map(|own| (own.name.clone(), self.add_table(&own.field_type))),
            )),
            FieldType::Enum { variants, .. } => {
                let no_fields = self.add(Type::Struct(Vec::new()));
                Type::Enum(variants.iter().map(|own| (own.name.clone(), no_fields)).collect())
            }
            FieldType::DataEnum { variants, .. } => Type::Enum(Vec::from_iter(
                variants.iter().map(|(name, fields)| (name.clone(), self.add_table(fields))),
            )),
        }
    }

    fn of_form(&mut self, form: Form) -> Type {
        match form {
            Form::Table(table) => self.of_table(&table),
            Form::Like(example) => self.like(example),
            Form::Dynamic => self.any_value(),
            Form::Option(inner) => Type::Option(self.add_form(inner)),
            Form::List(element, len) => Type::List(self.add_form(element), len),
            Form::Tuple(all) => {
                Type::Tuple(all.into_iter().map(|own| self.add_form(own)).collect())
            }
            Form::Struct(fields) => Type::Struct(Vec::from_iter(
                fields.into_iter().map(|(name, own)| (name.to_owned(), self.add_form(own))),
            )),
            Form::Enum(variants) => {
                let variant = |(name, fields): (&str, Form)| {
                    let fields = self.of_form(fields);
                    (name.to_owned(), self.add(fields))
                };
                Type::Enum(variants.into_iter().map(variant).collect())
            }
        }
    }

    /// As much as one value tells of its type. An empty list says nothing of its elements.
    fn like(&mut self, example: Value) -> Type {
        match example {
            Value::Struct(fields) => {
                let field = |(name, example)| {
                    let field = self.like(example);
                    (name, self.add(field))
                };
                Type::Struct(fields.into_iter().map(field).collect())
            }
            Value::Bytes(_) => Type::Bytes(None),
            Value::List(_) => Type::List(self.dynamic(), None),
            Value::Optional(_) => Type::Option(self.dynamic()),
            Value::Variant(_) | Value::DataVariant(..) | Value::Reference(_) => self.any_value(),
            scalar => Type::Scalar(scalar),
        }
    }

    fn dynamic(&mut self) -> TypeRef {
        if let Some(known) = self.dynamic {
            return known;
        }
        let place = self.add(Type::Tuple(Vec::new()));
        self.dynamic = Some(place);
        self.types[place.0] = self.any_value();
        place
    }

    fn any_value(&mut self) -> Type {
        let (any, text) = (self.dynamic(), self.add(Type::Scalar(Value::Text(String::new()))));
        let named = self.add(Type::Tuple(vec![text, any]));
        let others = [
            Value::Bool(false),
            Value::F32(0.0),
            Value::F64(0.0),
            Value::Char('\0'),
            Value::Text(String::new()),
            Value::Entity(Entity::NULL),
            Value::Archetype(EntityArchetype::default()),
        ];
        let scalars = UNSIGNED.into_iter().chain(SIGNED).chain(others);
        let compounds = [
            ("Bytes", Type::Bytes(None)),
            ("Optional", Type::Option(any)),
            ("List", Type::List(any, None)),
            ("Struct", Type::List(named, None)),
        ];
        let all = scalars.map(|own| (variant_name(&own), Type::Scalar(own))).chain(compounds);
        let mut members = Vec::from_iter(all.map(|(name, own)| (name.to_owned(), self.add(own))));
        members.extend([("Variant".to_owned(), text), ("DataVariant".to_owned(), named)]);
        Type::Dynamic(members)
    }
}
