//! A field table, flattened into the offsets that the engine's loops need.
//!
//! It converts values to and from their [packed form](super::packed_form).

use std::mem::MaybeUninit;
use std::ops::Range;

use super::conversion::Conversion;
use super::field::FieldType;
use super::packed_form::{PackedFields, discriminant, make_valid, packed_table, truncate};
use super::spans::Spans;
use super::{Bytes, bytes_of_slice};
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
    /// `None` if a field is converted or has its bytes reversed.
    spans: Option<Spans>,
    /// The bytes of a value in memory that are in no field.
    padding: Vec<Range<usize>>,
    /// The offsets in memory of the entities that are in no converted field.
    pub(in crate::raw) entities: Vec<usize>,
    archetypes: Vec<usize>,
    /// The places among the leaves of the converted fields that may hold ids.
    converted_with_ids: Vec<usize>,
    packed_fields: PackedFields,
    /// Whether the packed form may be all zeros. That is the type's zero value.
    pub(crate) has_zero: bool,
    /// The bytes of a blank value in memory. `None` if zeroed ones will do (T1).
    blank: Option<Box<Bytes>>,
}

/// Bytes that are copied or converted together.
#[derive(Debug)]
struct Leaf {
    offset: usize,
    len: usize,
    is_reversed: bool,
    /// `None` if every value is valid.
    valid: Option<Box<[i128]>>,
    conversion: Option<Conversion>,
}

/// Packed bytes are no value of their type.
#[derive(Debug)]
pub(crate) struct InvalidBytes;

impl Packing {
    /// `stride` is the size of the type whose table this is. Panics if a field overlaps another,
    /// lies outside the type, or has no valid value (T1).
    pub(crate) fn new(field_type: &FieldType, stride: usize) -> Self {
        let (table, size) = packed_table(field_type);
        let (leaves, padding, entities, archetypes, converted_with_ids) = Default::default();
        let mut packing = Self {
            packed_fields: PackedFields::of(&table, 0),
            table,
            size,
            stride,
            leaves,
            spans: None,
            padding,
            entities,
            archetypes,
            converted_with_ids,
            has_zero: true,
            blank: None,
        };
        packing.add_leaves(field_type, 0);
        packing.find_padding();
        if packing.leaves.iter().all(|leaf| leaf.conversion.is_none() && !leaf.is_reversed) {
            let fields = packing.leaves.iter().map(|leaf| (leaf.offset, leaf.len));
            packing.spans = Some(Spans::new(fields, stride));
        }
        let lacks_zero = |leaf: &Leaf| leaf.valid.as_ref().is_some_and(|valid| !valid.contains(&0));
        if packing.is_converted() || packing.leaves.iter().any(lacks_zero) {
            let packed = packing.packed_blank();
            packing.has_zero = packed.iter().all(|&byte| byte == 0);
            packing.blank =
                Some(packing.unpack(&packed, 1).expect("a blank value is valid").into());
        }
        packing
    }

    fn add_leaves(&mut self, field_type: &FieldType, offset: usize) {
        match *field_type {
            FieldType::Entity => self.entities.push(offset),
            FieldType::Archetype => self.archetypes.push(offset),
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
            FieldType::Converted(ref conversion) => self.add_conversion(offset, conversion),
            FieldType::Char
            | FieldType::NonZero(_)
            | FieldType::Optional { .. }
            | FieldType::DataEnum { .. } => panic!("`{field_type}` has no layout in memory"),
        }
    }

    fn add_leaf(&mut self, offset: usize, len: usize, is_number: bool, valid: Option<Box<[i128]>>) {
        assert!(offset.strict_add(len) <= self.stride, "a field lies outside its type");
        assert!(valid.as_ref().is_none_or(|valid| !valid.is_empty()), "an enum has no variant");
        if len == 0 {
            return;
        }
        let is_reversed = is_number && cfg!(target_endian = "big");
        let leaf = Leaf { offset, len, is_reversed, valid, conversion: None };
        match self.leaves.last_mut().filter(|last| last.offset + last.len == offset) {
            Some(last) if last.is_plain() && leaf.is_plain() => last.len += len,
            _ => self.leaves.push(leaf),
        }
    }

    fn add_conversion(&mut self, offset: usize, conversion: &Conversion) {
        let (len, fields) = (conversion.size, PackedFields::of(conversion.table(), 0));
        assert!(len > 0 && offset.strict_add(len) <= self.stride, "a field lies outside its type");
        if fields.has_entities || fields.has_archetypes {
            self.converted_with_ids.push(self.leaves.len());
        }
        let conversion = Some(conversion.clone());
        self.leaves.push(Leaf { offset, len, is_reversed: false, valid: None, conversion });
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

    pub(in crate::raw) fn has_padding(&self) -> bool {
        !self.padding.is_empty()
    }

    /// Whether it has a field whose bytes only Rust may read or write (T4).
    pub(crate) fn is_converted(&self) -> bool {
        self.leaves.iter().any(|leaf| leaf.conversion.is_some())
    }

    /// Zeroes the bytes of whole values that foreign code must not see: padding and converted fields.
    #[inline]
    pub(crate) fn zero_padding(&self, values: &mut Bytes) {
        let converted = self.leaves.iter().filter(|leaf| leaf.conversion.is_some());
        for gap in self.padding.iter().cloned().chain(converted.map(Leaf::bytes)) {
            for value in values.chunks_exact_mut(self.stride) {
                value[gap.clone()].fill(MaybeUninit::new(0));
            }
        }
    }

    /// The packed form of a blank value: the zero value, if the type has one.
    pub(crate) fn packed_blank(&self) -> Vec<u8> {
        let mut packed = vec![0; self.size];
        make_valid(&self.table, &mut packed);
        packed
    }

    /// Whether zeroed bytes are a blank value.
    pub(in crate::raw) fn is_blank_zeroed(&self) -> bool {
        self.blank.is_none()
    }

    /// Makes whole values blank, and so valid (T1).
    #[inline]
    pub(in crate::raw) fn write_blank(&self, values: &mut Bytes) {
        match &self.blank {
            None => values.fill(MaybeUninit::new(0)),
            Some(blank) => {
                values.chunks_exact_mut(self.stride).for_each(|value| value.copy_from_slice(blank))
            }
        }
    }

    /// Whether the packed form is the one in memory.
    #[inline]
    pub(in crate::raw) fn is_identity(&self) -> bool {
        self.spans.as_ref().is_some_and(Spans::is_identity)
    }

    /// The values' packed form, if that is how they lie in memory.
    ///
    /// # Safety
    /// `values` are whole, valid values of the type.
    #[inline]
    pub(in crate::raw) unsafe fn as_packed<'a>(&self, values: &'a Bytes) -> Option<&'a [u8]> {
        // SAFETY: every byte belongs to a field that is not converted, and those are initialised.
        self.is_identity().then(|| unsafe { values.assume_init_ref() })
    }

    /// Appends the values' packed form to `packed`.
    ///
    /// # Safety
    /// `values` are whole, valid values of the type.
    #[inline]
    pub(in crate::raw) unsafe fn pack(&self, values: &Bytes, packed: &mut Vec<u8>) {
        // SAFETY: both functions ask for whole, valid values, which the caller gives.
        unsafe {
            match self.as_packed(values) {
                Some(bytes) => packed.extend_from_slice(bytes),
                None => self.pack_fields(values, packed),
            }
        }
    }

    /// # Safety
    /// `values` are whole, valid values of the type, which has a size.
    unsafe fn pack_fields(&self, values: &Bytes, packed: &mut Vec<u8>) {
        if let Some(spans) = self.spans_for(values.len()) {
            let len = values.len() / self.stride * self.size;
            packed.reserve(len);
            spans.pack(values, &mut packed.spare_capacity_mut()[..len]);
            // SAFETY: so many bytes were just copied from fields, which are initialised.
            return unsafe { packed.set_len(packed.len() + len) };
        }
        // SAFETY: it is given only the bytes of fields that are not converted, and those are initialised.
        let field_bytes = |range: Range<usize>| unsafe { values[range].assume_init_ref() };
        for start in (0..values.len()).step_by(self.stride) {
            for leaf in &self.leaves {
                let field = start + leaf.offset..start + leaf.offset + leaf.len;
                match &leaf.conversion {
                    // SAFETY: the table puts a value of the conversion's type there (T4).
                    Some(conversion) => unsafe { conversion.pack(&values[field], packed) },
                    None if leaf.is_reversed => packed.extend(field_bytes(field).iter().rev()),
                    None => packed.extend_from_slice(field_bytes(field)),
                }
            }
        }
    }

    /// The spans, if values of so many bytes in memory are best copied by them.
    #[inline]
    fn spans_for(&self, bytes: usize) -> Option<&Spans> {
        self.spans.as_ref().filter(|_| self.size > 0 && bytes > self.stride)
    }

    /// Whether `packed` are `count` valid values as they lie in memory.
    #[inline]
    pub(in crate::raw) fn is_unpacked(&self, packed: &[u8], count: usize) -> bool {
        let is_whole = self.size.checked_mul(count) == Some(packed.len());
        self.is_identity() && is_whole && self.has_valid_fields(packed)
    }

    /// Checks each `bool` and enum in whole packed values of a type that has no converted field.
    fn has_valid_fields(&self, packed: &[u8]) -> bool {
        let mut end = 0;
        self.leaves.iter().all(|leaf| {
            end += leaf.len;
            let Some(valid) = &leaf.valid else { return true };
            let (start, mut values) = (end - leaf.len, packed.chunks_exact(self.size));
            if leaf.len == 1 && valid.iter().copied().eq(0..valid.len() as i128) {
                let highest = values.fold(0, |highest, value| value[start].max(highest));
                return usize::from(highest) < valid.len();
            }
            values.all(|value| valid.contains(&discriminant(&value[start..end])))
        })
    }

    /// The bytes of `count` valid values, whose padding between fields is zero. They are not aligned.
    pub(in crate::raw) fn unpack(
        &self,
        packed: &[u8],
        count: usize,
    ) -> Result<Vec<MaybeUninit<u8>>, InvalidBytes> {
        if self.size.checked_mul(count) != Some(packed.len()) {
            return Err(InvalidBytes);
        }
        let len = count.checked_mul(self.stride).ok_or(InvalidBytes)?;
        let mut values = Vec::with_capacity(len);
        values.resize(len, MaybeUninit::uninit());
        self.unpack_into(packed, &mut values).map(|()| values)
    }

    /// Writes whole values, and zeroes their padding. After an error they are not valid. `packed`
    /// must have equally many, or this may panic.
    pub(super) fn unpack_into(
        &self,
        mut packed: &[u8],
        values: &mut Bytes,
    ) -> Result<(), InvalidBytes> {
        if self.is_identity() {
            values.copy_from_slice(bytes_of_slice(packed));
            return self.has_valid_fields(packed).then_some(()).ok_or(InvalidBytes);
        }
        values.fill(MaybeUninit::new(0));
        if let Some(spans) = self.spans_for(values.len()) {
            spans.unpack(bytes_of_slice(packed), values);
            return self.has_valid_fields(packed).then_some(()).ok_or(InvalidBytes);
        }
        for value in values.chunks_exact_mut(self.stride) {
            self.unpack_one(packed.split_off(..self.size).expect("there are as many"), value)?;
        }
        Ok(())
    }

    /// Writes every field of one value. After an error the value is not valid.
    #[inline]
    pub(super) fn unpack_one(
        &self,
        mut packed: &[u8],
        value: &mut Bytes,
    ) -> Result<(), InvalidBytes> {
        for leaf in &self.leaves {
            let bytes = &mut value[leaf.bytes()];
            if let Some(conversion) = &leaf.conversion {
                let field = packed.split_off(..conversion.packed_size);
                field.and_then(|field| conversion.unpack(field, bytes)).ok_or(InvalidBytes)?;
                continue;
            }
            let field = packed.split_off(..leaf.len).ok_or(InvalidBytes)?;
            if leaf.valid.as_ref().is_some_and(|valid| !valid.contains(&discriminant(field))) {
                return Err(InvalidBytes);
            }
            let written = bytes.write_copy_of_slice(field);
            if leaf.is_reversed {
                written.reverse();
            }
        }
        Ok(())
    }

    /// Blanks each `bool` and enum without data that is invalid, and gives an error if there was any.
    ///
    /// # Safety
    /// `values` are whole values of the type, whose fields are initialised.
    #[inline]
    pub(in crate::raw) unsafe fn blank_invalid_fields(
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
                    match &self.blank {
                        Some(blank) => value[leaf.bytes()].copy_from_slice(&blank[leaf.bytes()]),
                        None => field.fill(0),
                    }
                    outcome = Err(InvalidBytes);
                }
            }
        }
        outcome
    }

    pub(crate) fn has_entities(&self) -> bool {
        self.packed_fields.has_entities
    }

    pub(crate) fn has_archetypes(&self) -> bool {
        self.packed_fields.has_archetypes
    }

    pub(crate) fn has_ids(&self) -> bool {
        self.has_entities() || self.has_archetypes()
    }

    /// Whether [`entities`](Self::entities) may leave some out.
    #[inline]
    pub(in crate::raw) fn has_converted_ids(&self) -> bool {
        !self.converted_with_ids.is_empty()
    }

    /// Replaces the ids in values in memory.
    ///
    /// # Safety
    /// `values` are whole, valid values of the type.
    #[inline]
    pub(in crate::raw) unsafe fn map_ids_in_memory(
        &self,
        values: &mut Bytes,
        mapping: &mut (impl IdMapping + ?Sized),
    ) {
        for value in values.chunks_exact_mut(self.stride.max(1)) {
            let start = value.as_mut_ptr();
            // SAFETY: the table puts an id of that kind at each offset (T1), and any id is valid there.
            unsafe {
                for &offset in &self.entities {
                    let field = start.add(offset).cast::<Entity>();
                    field.write_unaligned(mapping.entity(field.read_unaligned()));
                }
                for &offset in &self.archetypes {
                    let field = start.add(offset).cast::<EntityArchetype>();
                    field.write_unaligned(mapping.archetype(field.read_unaligned()));
                }
            }
            for leaf in self.converted_with_ids.iter().map(|&place| &self.leaves[place]) {
                let conversion = leaf.conversion.as_ref().expect("the leaf is converted");
                // SAFETY: the table puts a value of the conversion's type there (T4).
                unsafe { (conversion.map_ids)(&mut value[leaf.bytes()], &mut Borrowed(mapping)) };
            }
        }
    }

    /// Makes all NaNs in packed values alike. Their sign and payload differ between processors, so
    /// they must reach neither a hash nor the choice of a chunk (F18).
    #[inline]
    pub(crate) fn unify_nans(&self, packed: &mut [u8]) {
        if self.packed_fields.may_have_nans(packed, self.size) {
            packed.chunks_exact_mut(self.size).for_each(|own| self.packed_fields.unify_nans(own));
        }
    }

    /// False only if no id in packed values is an archetype or a placeholder, whose numbers differ
    /// between runs.
    #[inline]
    pub(crate) fn may_have_transient_ids(&self, packed: &[u8]) -> bool {
        self.has_archetypes() || self.packed_fields.may_have_placeholders(packed, self.size)
    }

    /// True only if packed values have neither such an id nor a NaN, and so are the same everywhere.
    #[inline]
    pub(crate) fn is_portable(&self, packed: &[u8]) -> bool {
        !self.may_have_transient_ids(packed) && !self.packed_fields.may_have_nans(packed, self.size)
    }

    /// Replaces the ids in packed values.
    pub(crate) fn map_ids(&self, packed: &mut [u8], mapping: &mut (impl IdMapping + ?Sized)) {
        if self.has_ids() {
            for value in packed.chunks_exact_mut(self.size) {
                self.packed_fields.map_ids(value, mapping);
            }
        }
    }
}

/// Lets a mapping that may be unsized be passed as a `dyn IdMapping`.
struct Borrowed<'a, M: ?Sized>(&'a mut M);

impl<M: IdMapping + ?Sized> IdMapping for Borrowed<'_, M> {
    fn entity(&mut self, entity: Entity) -> Entity {
        self.0.entity(entity)
    }

    fn archetype(&mut self, archetype: EntityArchetype) -> EntityArchetype {
        self.0.archetype(archetype)
    }
}

impl Leaf {
    fn is_plain(&self) -> bool {
        !self.is_reversed && self.valid.is_none() && self.conversion.is_none()
    }

    #[inline]
    fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.len
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raw::FieldInfo;

    /// A path leads to each element, so any byte could otherwise be written over the `bool`.
    #[test]
    #[should_panic = "two fields overlap"]
    fn t1_an_array_with_no_stride_hides_no_field() {
        let element = Box::new(FieldType::Unsigned { size: 1 });
        let hidden = FieldInfo::new("bytes", 0, FieldType::Array { element, len: 1, stride: 0 });
        Packing::new(&FieldType::Struct(vec![FieldInfo::new("on", 0, FieldType::Bool), hidden]), 1);
    }
}
