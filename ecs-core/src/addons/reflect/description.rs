//! Component types that have no Rust type, and are described at run time.

use std::alloc::Layout;
use std::collections::BTreeSet;
use std::slice;

use super::c_layout::{self, Extent, MOST_DEPTH, aligned_at};
use crate::error::{Error, Result};
use crate::raw::{Described, FieldInfo, FieldType, Marks, TypeKey};

/// Its fields are listed one by one, so a description must not stand for very many.
const MOST_BYTES: usize = 1 << 20;

/// A plain component, a tag or a buffer element, as a script or a C program declares it.
///
/// A type that is [registered](crate::EntityManager::register_described) from one is like a derived
/// type in every way: it is hashed, remapped, saved and replicated by its fields. A save does not say
/// which of the two wrote it.
///
/// ```
/// use ashlar_ecs::reflect::TypeDescription;
/// use ashlar_ecs::{Entity, Field, World};
///
/// let mut world = World::new();
/// let description = TypeDescription::new("script::Homing")
///     .field("speed", f32::field_type())
///     .field("target", Entity::field_type())
///     .enableable();
/// let homing = world.register_described(&description)?;
///
/// let missile = world.create_entity(())?;
/// world.add_type(missile, &homing)?;
/// world.set_field(missile, &homing.field::<f32>("speed")?, 2.5)?;
/// assert_eq!(world.get_field(missile, &homing.field::<f32>("speed")?)?, 2.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct TypeDescription {
    name: String,
    fields: Vec<FieldInfo>,
    given_layout: Option<(usize, usize)>,
    internal_capacity: Option<usize>,
    marks: Marks,
}

impl TypeDescription {
    /// A tag with this stable name, until it is given fields.
    pub fn new(name: &str) -> Self {
        let (fields, given_layout, internal_capacity, marks) = Default::default();
        Self { name: name.to_owned(), fields, given_layout, internal_capacity, marks }
    }

    /// Adds a field after the others, where this target's C compiler would put it.
    pub fn field(self, name: &str, field_type: FieldType) -> Self {
        let offset = c_layout::next_offset(&self.fields, &field_type);
        self.field_at(name, offset, field_type)
    }

    /// Adds a field so many bytes from the start. Bytes that are in no field are not saved, so
    /// registering refuses a gap that alignment does not explain.
    pub fn field_at(mut self, name: &str, offset: usize, field_type: FieldType) -> Self {
        self.fields.push(FieldInfo::new(name, offset, field_type));
        self
    }

    /// Sets the size and the alignment. Otherwise they are the least that the fields need.
    pub fn layout(self, size: usize, align: usize) -> Self {
        Self { given_layout: Some((size, align)), ..self }
    }

    /// Makes it a buffer's element, of which so many are kept in the chunk (BUF-1).
    pub fn buffer(self, internal_capacity: usize) -> Self {
        Self { internal_capacity: Some(internal_capacity), ..self }
    }

    /// Gives it an enable bit.
    pub fn enableable(self) -> Self {
        Self { marks: Marks { enableable: true, ..self.marks }, ..self }
    }

    /// Makes it stay when its entity is destroyed (CLN-1).
    pub fn cleanup(self) -> Self {
        Self { marks: Marks { cleanup: true, ..self.marks }, ..self }
    }

    /// Makes its values [no part of the world's state](crate::AnyComponent::LOCAL).
    pub fn local(self) -> Self {
        Self { marks: Marks { is_local: true, ..self.marks }, ..self }
    }

    /// Equal descriptions have one key, which lasts as long as the process.
    pub(crate) fn key(&self) -> Result<&'static TypeKey> {
        let unsupported = |reason| Error::UnsupportedType { component: self.name.clone(), reason };
        let layout = self.checked_layout().map_err(unsupported)?;
        let nominal_size = c_layout::nominal_size(&self.fields, layout.size(), layout.align());
        let Self { name, fields, internal_capacity, marks, .. } = self.clone();
        Ok(Described { name, fields, layout, nominal_size, internal_capacity, marks }.key())
    }

    /// Checks all that [`Field`](crate::Field) asks of a table, and says which field is at fault.
    fn checked_layout(&self) -> Result<Layout, String> {
        let least = Extent::of_fields(&self.fields, 0);
        let (size, align) = self.given_layout.unwrap_or((least.size(), least.align));
        require(!self.name.is_empty(), "it has no name")?;
        require(size <= MOST_BYTES, "it has more than 1 MiB")?;
        for field in &self.fields {
            let end = Extent::of_fields(slice::from_ref(field), 0).end;
            require(end <= size, "it reaches beyond the type's size").map_err(of(&field.name))?;
        }
        let layout = Layout::from_size_align(size, align).ok().filter(|_| size % align == 0);
        let layout = layout.ok_or("its alignment is no power of two that divides its size")?;
        check_fields(&self.fields, align, 0)?;
        // A packed buffer's length is its bytes divided by those of one element.
        let is_only_padding = size > 0 && !have_bytes(&self.fields);
        require(!is_only_padding, "it has a size, but no fields with one")?;
        c_layout::check_gaps(&self.fields, size, align).map(|()| layout)
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

fn of(field: &str) -> impl Fn(String) -> String {
    move |problem| format!("field `{field}`: {problem}")
}

/// The struct's address is a multiple of `align`, which is a power of two.
fn check_fields(fields: &[FieldInfo], align: usize, depth: usize) -> Result<(), String> {
    let (mut names, mut spans) = (BTreeSet::new(), Vec::new());
    for FieldInfo { name, offset, field_type } in fields {
        require(!name.is_empty() && !name.contains('.'), "its name is empty or has a dot")
            .and(require(names.insert(name), "another field has its name"))
            .and_then(|()| check(field_type, aligned_at(align, *offset), depth))
            .map_err(of(name))?;
        spans.push((*offset, offset.saturating_add(Extent::of(field_type, depth).end), name));
    }
    spans.sort_unstable();
    spans.array_windows().try_for_each(|&[(_, end, first), (start, _, second)]| {
        if end <= start { Ok(()) } else { Err(of(second)(format!("it overlaps `{first}`"))) }
    })
}

fn check(field_type: &FieldType, align: usize, depth: usize) -> Result<(), String> {
    let is_integer = |size: usize| size.is_power_of_two() && size <= 16;
    require(depth <= MOST_DEPTH, "its fields are nested more than 16 deep")?;
    match *field_type {
        FieldType::Bool | FieldType::Pod { .. } => Ok(()),
        FieldType::Unsigned { size } | FieldType::Signed { size } => {
            require(is_integer(size), "an integer has 1, 2, 4, 8 or 16 bytes")
        }
        FieldType::Float { size } => require(matches!(size, 4 | 8), "a float has 4 or 8 bytes"),
        FieldType::Entity | FieldType::Archetype => {
            require(align >= 4, "an entity or an archetype is not aligned to 4 bytes")
        }
        FieldType::Enum { size, ref variants } => {
            require(is_integer(size), "an enum has 1, 2, 4, 8 or 16 bytes")?;
            let unused_bits = 128 - 8 * size as u32;
            let fits = |value: i128| {
                let top = value << unused_bits;
                top >> unused_bits == value || (top as u128 >> unused_bits) as i128 == value
            };
            let (mut names, mut values) = (BTreeSet::new(), BTreeSet::new());
            for variant in variants {
                require(fits(variant.value), "a variant's value does not fit its enum")?;
                let is_new =
                    names.insert(&variant.name) && values.insert(variant.value << unused_bits);
                require(is_new, "two variants have one name or one value")?;
            }
            require(values.contains(&0), "an enum has no variant that is zero")
        }
        FieldType::Array { ref element, len, stride } => {
            let size = Extent::of(element, depth + 1).end;
            require(len > 0 && size > 0, "an array is empty")?;
            require(size <= stride, "an array's elements overlap")?;
            check(element, aligned_at(align, stride), depth + 1)
        }
        FieldType::Struct(ref fields) => check_fields(fields, align, depth + 1),
        _ => Err(format!("only a Rust type can hold a `{field_type}`")),
    }
}

/// Whether any byte belongs to one of these fields, which have passed their checks.
fn have_bytes(fields: &[FieldInfo]) -> bool {
    fn has_bytes(field_type: &FieldType) -> bool {
        match field_type {
            FieldType::Pod { size } => *size > 0,
            FieldType::Array { element, .. } => has_bytes(element),
            FieldType::Struct(fields) => have_bytes(fields),
            _ => true,
        }
    }
    fields.iter().any(|field| has_bytes(&field.field_type))
}
