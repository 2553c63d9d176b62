//! A field table, flattened into the offsets that the engine's loops need.
//!
//! It converts values to and from their *packed* form, in which they leave the process: the fields
//! in the order of declaration, little-endian, and with no padding.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::Bytes;
use super::field::{EnumVariant, FieldInfo, FieldType};
use crate::id::{Entity, EntityArchetype};
use crate::remapping::IdMapping;

/// Converts one type between memory and its packed form.
#[derive(Debug)]
pub(crate) struct Packing {
    /// The type's table, with the offsets of the packed form.
    pub(crate) table: FieldType,
    /// Of one packed value.
    pub(crate) size: usize,
    /// Of one value in memory.
    stride: usize,
    leaves: Vec<Leaf>,
    /// The bytes of a value in memory that are in no field.
    padding: Vec<Range<usize>>,
    pub(in crate::raw) entities: Vec<Offset>,
    pub(in crate::raw) archetypes: Vec<Offset>,
    /// The bytes of each `f32` and `f64` in the packed form.
    floats: Vec<Range<usize>>,
}

/// Where a field starts within its value.
#[derive(Clone, Copy, Debug)]
pub(in crate::raw) struct Offset {
    pub(in crate::raw) in_memory: usize,
    packed: usize,
}

/// Bytes that are copied together.
#[derive(Debug)]
struct Leaf {
    offset: usize,
    len: usize,
    is_reversed: bool,
    /// `None` if every value is valid.
    valid: Option<Box<[i128]>>,
}

/// Packed bytes are no value of their type.
#[derive(Debug)]
pub(crate) struct InvalidBytes;

impl Packing {
    /// `stride` is the size of the type whose table this is. Panics if a field overlaps another,
    /// lies outside the type, or cannot be zero (T1).
    pub(crate) fn new(field_type: &FieldType, stride: usize) -> Self {
        let (table, (leaves, padding, entities, archetypes, floats)) =
            (packed_table(field_type).0, Default::default());
        let mut packing =
            Self { table, size: 0, stride, leaves, padding, entities, archetypes, floats };
        packing.add_leaves(field_type, 0);
        packing.find_padding();
        packing
    }

    fn add_leaves(&mut self, field_type: &FieldType, offset: usize) {
        let here = Offset { in_memory: offset, packed: self.size };
        match *field_type {
            FieldType::Float { size } => self.floats.push(self.size..self.size + size),
            FieldType::Entity => self.entities.push(here),
            FieldType::Archetype => self.archetypes.push(here),
            _ => {}
        }
        match *field_type {
            FieldType::Bool => self.add_leaf(offset, 1, true, Some([0, 1].into())),
            FieldType::Unsigned { size }
            | FieldType::Signed { size }
            | FieldType::Float { size } => self.add_leaf(offset, size, true, None),
            FieldType::Enum { size, ref variants } => {
                let valid = variants.iter().map(|variant| truncate(variant.value, size));
                self.add_leaf(offset, size, true, Some(valid.collect()));
            }
            FieldType::Pod { size } => self.add_leaf(offset, size, false, None),
            FieldType::Entity | FieldType::Archetype => {
                [0, 4].into_iter().for_each(|half| self.add_leaf(offset + half, 4, true, None))
            }
            FieldType::Array { ref element, len, stride } => {
                // Elements of no size may be countless. Two are enough to show an overlap.
                let len = if stride == 0 { len.min(2) } else { len };
                (0..len).for_each(|index| self.add_leaves(element, offset + index * stride));
            }
            FieldType::Struct(ref fields) => {
                for field in fields {
                    self.add_leaves(&field.field_type, offset + field.offset);
                }
            }
        }
    }

    fn add_leaf(&mut self, offset: usize, len: usize, is_number: bool, valid: Option<Box<[i128]>>) {
        assert!(offset.strict_add(len) <= self.stride, "a field lies outside its type");
        assert!(valid.as_ref().is_none_or(|valid| valid.contains(&0)), "a field cannot be zero");
        if len == 0 {
            return;
        }
        self.size += len;
        let is_reversed = is_number && cfg!(target_endian = "big");
        let leaf = Leaf { offset, len, is_reversed, valid };
        match self.leaves.last_mut().filter(|last| last.offset + last.len == offset) {
            Some(last) if last.is_plain() && leaf.is_plain() => last.len += len,
            _ => self.leaves.push(leaf),
        }
    }

    fn find_padding(&mut self) {
        let mut spans = Vec::from_iter(self.leaves.iter().map(|leaf| (leaf.offset, leaf.len)));
        spans.sort_unstable();
        let mut end = 0;
        for (start, len) in spans.into_iter().chain([(self.stride, 0)]) {
            assert!(end <= start, "two fields overlap");
            self.padding.extend((end < start).then_some(end..start));
            end = start + len;
        }
    }

    /// Zeroes the padding of whole values, which foreign code can read.
    #[inline]
    pub(crate) fn zero_padding(&self, values: &mut Bytes) {
        for gap in &self.padding {
            for value in values.chunks_exact_mut(self.stride) {
                value[gap.clone()].fill(MaybeUninit::new(0));
            }
        }
    }

    /// Whether the packed form is the one in memory, and any bytes are valid.
    fn is_identity(&self) -> bool {
        matches!(&*self.leaves, [only] if only.is_plain() && only.len == self.stride)
    }

    /// Appends the values' packed form to `packed`.
    ///
    /// # Safety
    /// `values` are whole values of the type, whose fields are initialised.
    pub(in crate::raw) unsafe fn pack(&self, values: &Bytes, packed: &mut Vec<u8>) {
        // SAFETY: it is given only bytes that the table puts in a field, and those are initialised.
        let field_bytes = |range: Range<usize>| unsafe { values[range].assume_init_ref() };
        if self.is_identity() || self.stride == 0 {
            return packed.extend_from_slice(field_bytes(0..values.len()));
        }
        for start in (0..values.len()).step_by(self.stride) {
            for leaf in &self.leaves {
                let field = field_bytes(start + leaf.offset..start + leaf.offset + leaf.len);
                match leaf.is_reversed {
                    true => packed.extend(field.iter().rev()),
                    false => packed.extend_from_slice(field),
                }
            }
        }
    }

    /// The bytes of `count` valid values, whose padding is zero. They are not aligned.
    pub(in crate::raw) fn unpack(
        &self,
        mut packed: &[u8],
        count: usize,
    ) -> Result<Vec<MaybeUninit<u8>>, InvalidBytes> {
        if self.size.checked_mul(count) != Some(packed.len()) {
            return Err(InvalidBytes);
        }
        if self.is_identity() || self.stride == 0 {
            return Ok(packed.iter().copied().map(MaybeUninit::new).collect());
        }
        let mut values =
            vec![MaybeUninit::new(0); count.checked_mul(self.stride).ok_or(InvalidBytes)?];
        for value in values.chunks_exact_mut(self.stride) {
            for leaf in &self.leaves {
                let field = packed.split_off(..leaf.len).ok_or(InvalidBytes)?;
                if leaf.valid.as_ref().is_some_and(|valid| !valid.contains(&discriminant(field))) {
                    return Err(InvalidBytes);
                }
                let written = value[leaf.offset..][..leaf.len].write_copy_of_slice(field);
                if leaf.is_reversed {
                    written.reverse();
                }
            }
        }
        Ok(values)
    }

    /// Zeroes each `bool` and enum that is invalid, and gives an error if there was any.
    ///
    /// # Safety
    /// `values` are whole values of the type, whose fields are initialised.
    #[inline]
    pub(in crate::raw) unsafe fn zero_invalid_fields(
        &self,
        values: &mut Bytes,
    ) -> Result<(), InvalidBytes> {
        let mut outcome = Ok(());
        for leaf in &self.leaves {
            let Some(valid) = &leaf.valid else { continue };
            for value in values.chunks_exact_mut(self.stride) {
                // SAFETY: the table puts a field there, which the caller has initialised.
                let field = unsafe { value[leaf.offset..][..leaf.len].assume_init_mut() };
                let number = discriminant(field);
                let swapped = || (number.swap_bytes() as u128 >> (128 - 8 * leaf.len)) as i128;
                if !valid.contains(&if leaf.is_reversed { swapped() } else { number }) {
                    field.fill(0);
                    outcome = Err(InvalidBytes);
                }
            }
        }
        outcome
    }

    pub(crate) fn has_entities(&self) -> bool {
        !self.entities.is_empty()
    }

    pub(crate) fn has_archetypes(&self) -> bool {
        !self.archetypes.is_empty()
    }

    pub(crate) fn has_ids(&self) -> bool {
        self.has_entities() || self.has_archetypes()
    }

    /// Makes all NaNs in packed values alike. Their sign and payload differ between processors, so
    /// they must reach neither a hash nor the choice of a chunk (F18).
    pub(crate) fn unify_nans(&self, packed: &mut [u8]) {
        for float in &self.floats {
            for bytes in packed.chunks_exact_mut(self.size).map(|value| &mut value[float.clone()]) {
                if bytes.as_array().is_some_and(|&bits| f32::from_le_bytes(bits).is_nan())
                    || bytes.as_array().is_some_and(|&bits| f64::from_le_bytes(bits).is_nan())
                {
                    bytes.fill(u8::MAX);
                }
            }
        }
    }

    /// Replaces the ids in packed values.
    pub(crate) fn map_ids(&self, packed: &mut [u8], mapping: &mut (impl IdMapping + ?Sized)) {
        fn id_at(value: &mut [u8], offset: usize) -> &mut [u8; 8] {
            value[offset..].first_chunk_mut().expect("the table puts an id there")
        }
        if !self.has_ids() {
            return;
        }
        for value in packed.chunks_exact_mut(self.size) {
            for &offset in &self.entities {
                let id = id_at(value, offset.packed);
                *id = mapping.entity(Entity::from_packed(*id)).to_packed();
            }
            for &offset in &self.archetypes {
                let id = id_at(value, offset.packed);
                *id = mapping.archetype(EntityArchetype::from_packed(*id)).to_packed();
            }
        }
    }
}

impl Leaf {
    fn is_plain(&self) -> bool {
        !self.is_reversed && self.valid.is_none()
    }
}

/// At most 16 little-endian bytes, as the value of a packed table's [`EnumVariant`].
pub(crate) fn discriminant(bytes: &[u8]) -> i128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | i128::from(byte))
}

fn truncate(value: i128, size: usize) -> i128 {
    discriminant(&value.to_le_bytes()[..size])
}

/// The table of the packed form, and its size.
fn packed_table(field_type: &FieldType) -> (FieldType, usize) {
    match *field_type {
        FieldType::Bool => (FieldType::Bool, 1),
        FieldType::Entity | FieldType::Archetype => (field_type.clone(), 8),
        FieldType::Unsigned { size }
        | FieldType::Signed { size }
        | FieldType::Float { size }
        | FieldType::Pod { size } => (field_type.clone(), size),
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

#[cfg(test)]
mod tests {
    use super::*;

    /// A path leads to each element, so any byte could otherwise be written over the `bool`.
    #[test]
    #[should_panic = "two fields overlap"]
    fn t1_an_array_with_no_stride_hides_no_field() {
        let element = Box::new(FieldType::Unsigned { size: 1 });
        let hidden = FieldInfo::new("bytes", 0, FieldType::Array { element, len: 1, stride: 0 });
        Packing::new(&FieldType::Struct(vec![FieldInfo::new("on", 0, FieldType::Bool), hidden]), 1);
    }
}
