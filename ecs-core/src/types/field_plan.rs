//! A field table, flattened into the offsets that the engine's loops need.

use std::ops::Range;

use super::field::FieldType;

#[derive(Debug, Default)]
pub(crate) struct FieldPlan {
    /// The bytes that mean the same on every run, in the order the fields are declared.
    pub(crate) data: Vec<Range<usize>>,
    /// Where the `Entity` fields are. They are not part of `data`.
    pub(crate) entities: Vec<usize>,
    /// Where the `EntityArchetype` fields are. They are not part of `data`.
    pub(crate) archetypes: Vec<usize>,
}

impl FieldPlan {
    pub(crate) fn of(field_type: &FieldType) -> Self {
        let mut plan = Self::default();
        plan.add(field_type, 0);
        plan
    }

    fn add(&mut self, field_type: &FieldType, offset: usize) {
        match *field_type {
            FieldType::Bool => self.add_data(offset, 1),
            FieldType::Unsigned { size }
            | FieldType::Signed { size }
            | FieldType::Float { size }
            | FieldType::Enum { size, .. }
            | FieldType::Pod { size } => self.add_data(offset, size),
            FieldType::Entity => self.entities.push(offset),
            FieldType::Archetype => self.archetypes.push(offset),
            FieldType::Array { stride: 0, .. } => {}
            FieldType::Array { ref element, len, stride } => {
                (0..len).for_each(|index| self.add(element, offset + index * stride));
            }
            FieldType::Struct(ref fields) => {
                fields.iter().for_each(|field| self.add(&field.field_type, offset + field.offset));
            }
        }
    }

    fn add_data(&mut self, offset: usize, size: usize) {
        match self.data.last_mut() {
            Some(last) if last.end == offset => last.end += size,
            _ => self.data.push(offset..offset + size),
        }
    }
}
