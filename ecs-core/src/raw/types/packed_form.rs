//! The *packed* form, in which values leave the process: the fields in the order of declaration,
//! little-endian, and with no padding. An option or an enum with data is the place of its variant,
//! that variant's fields, and zeros up to the size of the largest variant.

use super::field::{EnumVariant, FieldInfo, FieldType};
use crate::id::{Entity, EntityArchetype};
use crate::remapping::IdMapping;

/// The bytes that say which of `count` variants with data a value is.
#[inline]
pub(crate) const fn tag_size(count: usize) -> usize {
    if count <= 256 { 1 } else { 4 }
}

/// At most 16 little-endian bytes, as the value of a packed table's [`EnumVariant`].
pub(crate) fn discriminant(bytes: &[u8]) -> i128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | i128::from(byte))
}

pub(super) fn truncate(value: i128, size: usize) -> i128 {
    discriminant(&value.to_le_bytes()[..size])
}

/// The table of the packed form, and its size.
pub(crate) fn packed_table(field_type: &FieldType) -> (FieldType, usize) {
    match *field_type {
        FieldType::Bool => (FieldType::Bool, 1),
        FieldType::Char => (FieldType::Char, 4),
        FieldType::Entity | FieldType::Archetype => (field_type.clone(), 8),
        FieldType::Unsigned { size }
        | FieldType::Signed { size }
        | FieldType::Float { size }
        | FieldType::Pod { size }
        | FieldType::Optional { size, .. }
        | FieldType::DataEnum { size, .. } => (field_type.clone(), size),
        FieldType::Converted(ref conversion) => {
            (conversion.table().clone(), conversion.packed_size)
        }
        FieldType::NonZero(ref integer) => {
            let (integer, size) = packed_table(integer);
            (FieldType::NonZero(Box::new(integer)), size)
        }
        FieldType::Enum { size, ref variants } => {
            let packed = |variant: &EnumVariant| {
                EnumVariant::new(&variant.name, truncate(variant.value, size))
            };
            (FieldType::Enum { size, variants: variants.iter().map(packed).collect() }, size)
        }
        FieldType::Array { ref element, len, .. } => {
            let (element, stride) = packed_table(element);
            (FieldType::Array { element: Box::new(element), len, stride }, len * stride)
        }
        FieldType::Struct(ref fields) => {
            let mut end = 0;
            let packed = |field: &FieldInfo| {
                let (field_type, size) = packed_table(&field.field_type);
                end += size;
                FieldInfo::new(&field.name, end - size, field_type)
            };
            (FieldType::Struct(fields.iter().map(packed).collect()), end)
        }
    }
}

/// Makes zeroed bytes a valid value of a packed table. True if they stay zero, which is the type's
/// *zero value*: 0, `None`, the first variant of an enum with data, and variant 0 of one without.
pub(crate) fn make_valid(table: &FieldType, zeroed: &mut [u8]) -> bool {
    match *table {
        FieldType::NonZero(_) => {
            zeroed[0] = 1;
            false
        }
        FieldType::Enum { size, ref variants } if variants.iter().all(|own| own.value != 0) => {
            zeroed[..size].copy_from_slice(&variants[0].value.to_le_bytes()[..size]);
            false
        }
        FieldType::DataEnum { ref variants, .. } => {
            make_valid(&variants[0].1, &mut zeroed[tag_size(variants.len())..])
        }
        FieldType::Array { ref element, len, stride } if stride > 0 => {
            let elements = zeroed[..len * stride].chunks_exact_mut(stride);
            elements.fold(true, |all, own| make_valid(element, own) & all)
        }
        FieldType::Struct(ref fields) => fields.iter().fold(true, |all, field| {
            make_valid(&field.field_type, &mut zeroed[field.offset..]) & all
        }),
        _ => true,
    }
}

#[inline]
fn is_nan(float: &[u8]) -> bool {
    float.as_array().is_some_and(|&bits| f32::from_le_bytes(bits).is_nan())
        || float.as_array().is_some_and(|&bits| f64::from_le_bytes(bits).is_nan())
}

/// The offsets of the floats and ids in a packed value.
#[derive(Debug, Default)]
pub(super) struct PackedFields {
    entities: Vec<usize>,
    archetypes: Vec<usize>,
    /// Each with its size.
    floats: Vec<(usize, usize)>,
    /// The offset of each enum's tag, and what each of its variants has.
    enums: Vec<(usize, Vec<PackedFields>)>,
    /// These count all variants.
    pub(super) has_entities: bool,
    pub(super) has_archetypes: bool,
    /// The offsets at which some variant of `enums` has an entity, or a float of that size.
    entities_in_variants: Vec<usize>,
    floats_in_variants: Vec<(usize, usize)>,
    /// Whether a float does not start at a multiple of four.
    has_unaligned_floats: bool,
}

impl PackedFields {
    /// Those of a value of `table` that starts at `offset`.
    pub(super) fn of(table: &FieldType, offset: usize) -> Self {
        let mut fields = Self::default();
        fields.add(table, offset);
        fields.entities_in_variants.sort_unstable();
        fields.entities_in_variants.dedup();
        fields.floats_in_variants.sort_unstable();
        fields.floats_in_variants.dedup();
        fields.has_entities |= !fields.entities.is_empty();
        fields.has_archetypes |= !fields.archetypes.is_empty();
        let has_unaligned_floats = fields.possible_floats().any(|own| !own.0.is_multiple_of(4));
        Self { has_unaligned_floats, ..fields }
    }

    fn possible_entities(&self) -> impl Iterator<Item = usize> {
        self.entities.iter().chain(&self.entities_in_variants).copied()
    }

    fn possible_floats(&self) -> impl Iterator<Item = (usize, usize)> {
        self.floats.iter().chain(&self.floats_in_variants).copied()
    }

    fn add(&mut self, table: &FieldType, offset: usize) {
        match *table {
            FieldType::Float { size } => self.floats.push((offset, size)),
            FieldType::Entity => self.entities.push(offset),
            FieldType::Archetype => self.archetypes.push(offset),
            FieldType::Array { ref element, len, stride } if stride > 0 => {
                (0..len).for_each(|index| self.add(element, offset + index * stride));
            }
            FieldType::Struct(ref fields) => {
                fields.iter().for_each(|field| self.add(&field.field_type, offset + field.offset));
            }
            FieldType::Optional { ref inner, .. } => {
                self.add_enum(offset, vec![Self::default(), Self::of(inner, offset + 1)]);
            }
            FieldType::DataEnum { ref variants, .. } => {
                let start = offset + tag_size(variants.len());
                self.add_enum(offset, variants.iter().map(|own| Self::of(&own.1, start)).collect());
            }
            _ => {}
        }
    }

    fn add_enum(&mut self, tag: usize, variants: Vec<Self>) {
        for variant in &variants {
            self.has_entities |= variant.has_entities;
            self.has_archetypes |= variant.has_archetypes;
            self.entities_in_variants.extend(variant.possible_entities());
            self.floats_in_variants.extend(variant.possible_floats());
        }
        self.enums.push((tag, variants));
    }

    /// The fields of the variant that an enum in `value` is. An invalid one has none.
    fn variant<'a>((tag, variants): &'a (usize, Vec<Self>), value: &[u8]) -> Option<&'a Self> {
        variants.get(discriminant(&value[*tag..][..tag_size(variants.len())]) as usize)
    }

    /// False only if packed values of `size` bytes have no NaN.
    #[inline]
    pub(super) fn may_have_nans(&self, values: &[u8], size: usize) -> bool {
        self.possible_floats().next().is_some() && self.find_nan(values, size)
    }

    fn find_nan(&self, values: &[u8], size: usize) -> bool {
        if !self.has_unaligned_floats && size.is_multiple_of(4) {
            // The highest word of any NaN is one as an `f32`. This loop is vectorised, and mostly finds none.
            let words = values.as_chunks().0.iter();
            if !words.fold(false, |any, &word| any | f32::from_le_bytes(word).is_nan()) {
                return false;
            }
        }
        self.possible_floats().any(|(offset, len)| {
            values.chunks_exact(size).any(|value| is_nan(&value[offset..offset + len]))
        })
    }

    /// False only if packed values of `size` bytes name no placeholder.
    #[inline]
    pub(super) fn may_have_placeholders(&self, values: &[u8], size: usize) -> bool {
        let is_placeholder = |value: &[u8], offset: usize| {
            value[offset..]
                .first_chunk()
                .is_some_and(|&id| Entity::from_packed(id).is_placeholder())
        };
        let has_one = |offset| values.chunks_exact(size).any(|own| is_placeholder(own, offset));
        self.has_entities && self.possible_entities().any(has_one)
    }

    #[inline]
    pub(super) fn unify_nans(&self, value: &mut [u8]) {
        for &(offset, size) in &self.floats {
            let bytes = &mut value[offset..offset + size];
            if is_nan(bytes) {
                bytes.fill(u8::MAX);
            }
        }
        for own in &self.enums {
            Self::variant(own, value).inspect(|variant| variant.unify_nans(value));
        }
    }

    pub(super) fn map_ids(&self, value: &mut [u8], mapping: &mut (impl IdMapping + ?Sized)) {
        fn id_at(value: &mut [u8], offset: usize) -> &mut [u8; 8] {
            value[offset..].first_chunk_mut().expect("the table puts an id there")
        }
        for &offset in &self.entities {
            let id = id_at(value, offset);
            *id = mapping.entity(Entity::from_packed(*id)).to_packed();
        }
        for &offset in &self.archetypes {
            let id = id_at(value, offset);
            *id = mapping.archetype(EntityArchetype::from_packed(*id)).to_packed();
        }
        for own in &self.enums {
            Self::variant(own, value).inspect(|variant| variant.map_ids(value, mapping));
        }
    }
}
