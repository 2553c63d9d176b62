//! Values as they leave the process: their fields in the order of declaration, little-endian, and
//! with no padding.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::NonNull;

use super::field::{EnumVariant, FieldInfo, FieldType};
use super::field_plan::FieldPlan;
use crate::id::{Entity, EntityArchetype};
use crate::remapping::IdMapping;

/// Converts one type between memory and its packed form.
#[derive(Debug)]
pub(crate) struct Packing {
    /// The type's table, with the offsets of the packed form.
    pub(crate) table: FieldType,
    /// Of one packed value.
    pub(crate) size: usize,
    /// Where the ids and the floats are in the packed form.
    plan: FieldPlan,
    /// Of one value in memory.
    stride: usize,
    leaves: Vec<Leaf>,
    /// The bytes of a value in memory that are in no field.
    padding: Vec<Range<usize>>,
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
    /// `stride` is the size of the type whose table this is.
    pub(crate) fn new(field_type: &FieldType, stride: usize) -> Self {
        let (table, size) = packed_table(field_type);
        let (plan, leaves, padding) = (FieldPlan::of(&table), Vec::new(), Vec::new());
        let mut packing = Self { plan, table, size, stride, leaves, padding };
        packing.add_leaves(field_type, 0);
        packing.find_padding();
        packing
    }

    fn add_leaves(&mut self, field_type: &FieldType, offset: usize) {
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
            FieldType::Array { stride: 0, .. } => {}
            FieldType::Array { ref element, len, stride } => {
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
        let leaf =
            Leaf { offset, len, is_reversed: is_number && cfg!(target_endian = "big"), valid };
        match self.leaves.last_mut() {
            Some(last)
                if last.is_plain() && leaf.is_plain() && last.offset + last.len == offset =>
            {
                last.len += len
            }
            _ => self.leaves.push(leaf),
        }
    }

    fn find_padding(&mut self) {
        if self.size == self.stride {
            return;
        }
        let mut spans = Vec::from_iter(self.leaves.iter().map(|leaf| (leaf.offset, leaf.len)));
        spans.sort_unstable();
        let mut end = 0;
        for (start, len) in spans.into_iter().chain([(self.stride, 0)]) {
            self.padding.extend((end < start).then_some(end..start));
            end = end.max(start + len);
        }
    }

    /// Zeroes the padding of whole values, which foreign code can read.
    #[inline]
    pub(crate) fn zero_padding(&self, values: &mut [MaybeUninit<u8>]) {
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

    /// Appends `count` values to `packed`.
    ///
    /// # Safety
    /// `first` leads to so many valid values of the type, which nobody writes. They need not be
    /// aligned.
    pub(crate) unsafe fn pack(&self, first: NonNull<u8>, count: usize, packed: &mut Vec<u8>) {
        // SAFETY: each use below stays within the values and, by the table, clear of their padding.
        let bytes = |at, len| unsafe { std::slice::from_raw_parts(first.add(at).as_ptr(), len) };
        if self.is_identity() {
            return packed.extend_from_slice(bytes(0, self.stride * count));
        }
        for start in (0..count).map(|index| index * self.stride) {
            for leaf in &self.leaves {
                let field = bytes(start + leaf.offset, leaf.len);
                match leaf.is_reversed {
                    true => packed.extend(field.iter().rev()),
                    false => packed.extend_from_slice(field),
                }
            }
        }
    }

    /// Appends `count` valid values to `values`, though not aligned. Their padding is zero. After
    /// an error, what it has appended is of no use.
    pub(crate) fn unpack(
        &self,
        mut packed: &[u8],
        count: usize,
        values: &mut Vec<MaybeUninit<u8>>,
    ) -> Result<(), InvalidBytes> {
        if self.size.checked_mul(count) != Some(packed.len()) {
            return Err(InvalidBytes);
        }
        if self.is_identity() || self.stride == 0 {
            values.extend(packed.iter().copied().map(MaybeUninit::new));
            return Ok(());
        }
        let start = values.len();
        values.resize(start + count * self.stride, MaybeUninit::new(0));
        for value in values[start..].chunks_exact_mut(self.stride) {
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
        Ok(())
    }

    /// The `bool`s and enums that are invalid in `count` values in memory, as offsets from `first`.
    ///
    /// # Safety
    /// While the result is in use, `first` leads to so many values whose fields are initialised.
    #[inline]
    pub(crate) unsafe fn invalid_fields(
        &self,
        first: NonNull<u8>,
        count: usize,
    ) -> impl Iterator<Item = Range<usize>> {
        let restricted = self.leaves.iter().filter_map(|leaf| Some((leaf, leaf.valid.as_deref()?)));
        restricted.flat_map(move |(leaf, valid)| {
            let starts = (0..count).map(move |index| index * self.stride + leaf.offset);
            starts.map(move |start| start..start + leaf.len).filter(move |field| {
                let mut bytes = [0; 16];
                // SAFETY: the caller's promise, and such a field has at most 16 bytes.
                unsafe { first.add(field.start).as_ptr().copy_to(bytes.as_mut_ptr(), leaf.len) };
                if leaf.is_reversed {
                    bytes[..leaf.len].reverse();
                }
                !valid.contains(&i128::from_le_bytes(bytes))
            })
        })
    }

    pub(crate) fn has_ids(&self) -> bool {
        !self.plan.entities.is_empty() || !self.plan.archetypes.is_empty()
    }

    /// Makes all NaNs in packed values alike. Their sign and payload differ between processors, so
    /// they must reach neither a hash nor the choice of a chunk (F18).
    pub(crate) fn unify_nans(&self, packed: &mut [u8]) {
        for float in &self.plan.floats {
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
            for &offset in &self.plan.entities {
                let id = id_at(value, offset);
                *id = mapping.entity(Entity::from_packed(*id)).to_packed();
            }
            for &offset in &self.plan.archetypes {
                let id = id_at(value, offset);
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
