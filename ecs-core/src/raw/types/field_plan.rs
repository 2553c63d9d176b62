//! A field table, flattened into the offsets that the engine's loops need.

use std::ops::Range;

use super::field::FieldType;

#[derive(Debug, Default)]
pub(crate) struct FieldPlan {
    /// The bytes of each `f32` and `f64`.
    pub(crate) floats: Vec<Range<usize>>,
    /// Where the `Entity` fields are.
    pub(crate) entities: Vec<usize>,
    /// Where the `EntityArchetype` fields are.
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
            FieldType::Bool
            | FieldType::Unsigned { .. }
            | FieldType::Signed { .. }
            | FieldType::Enum { .. }
            | FieldType::Pod { .. } => {}
            FieldType::Float { size } => self.floats.push(offset..offset + size),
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
}
