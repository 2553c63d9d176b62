//! Between a [`Value`] and the packed form of a field table.

use smallvec::SmallVec;

use super::layout::{Layout, NO_VARIANT, Parts};
use super::mismatch::Mismatch;
use super::packed_list::{MOST_UNPACKED_ELEMENTS, PackedList};
use super::tagged::{scalar_name, tag_of};
use super::tree::Value;
use super::wire::{Malformed, Reader};
use crate::raw::{Descriptor, ErasedSlice, FieldType, discriminant, make_valid, tag_size};

impl Value {
    /// A copy of the fields of one plain value.
    pub(crate) fn of(value: ErasedSlice, descriptor: &Descriptor) -> Self {
        let mut packed = Vec::new();
        value.pack(descriptor, &mut packed);
        Self::unpack(&descriptor.packing.table, &packed).expect("it is valid by its table")
    }

    /// Reads one packed value of `table`.
    pub(crate) fn unpack(table: &FieldType, packed: &[u8]) -> Result<Self, Malformed> {
        Self::unpack_next(table, &mut Reader::new(packed), false)
    }

    /// The same, but long arrays become packed lists.
    pub(crate) fn unpack_but_lists(table: &FieldType, packed: &[u8]) -> Result<Self, Malformed> {
        Self::unpack_next(table, &mut Reader::new(packed), true)
    }

    fn unpack_next(
        table: &FieldType,
        reader: &mut Reader,
        may_pack: bool,
    ) -> Result<Self, Malformed> {
        match *table {
            FieldType::Enum { size, ref variants } => {
                let value = discriminant(reader.take(size)?);
                let variant = variants.iter().find(|variant| variant.value == value);
                Ok(Self::Variant(variant.ok_or(NO_VARIANT)?.name.clone()))
            }
            FieldType::Pod { size } => Ok(Self::Bytes(reader.take(size)?.to_vec())),
            FieldType::Array { ref element, len, stride }
                if may_pack
                    && len > MOST_UNPACKED_ELEMENTS
                    && let Some(layout) =
                        Layout::new(Parts::table(((**element).clone(), stride))) =>
            {
                let bytes = reader.take(len * stride)?.to_vec().into();
                Ok(Self::Packed(PackedList { element: layout.into(), len, bytes }))
            }
            FieldType::Array { ref element, len, .. } => {
                let mut elements = Vec::with_capacity(len);
                for _ in 0..len {
                    elements.push(Self::unpack_next(element, reader, may_pack)?);
                }
                Ok(Self::List(elements))
            }
            FieldType::Struct(ref fields) => {
                let mut values = Vec::with_capacity(fields.len());
                for field in fields {
                    values.push((
                        field.name.clone(),
                        Self::unpack_next(&field.field_type, reader, may_pack)?,
                    ));
                }
                Ok(Self::Struct(values))
            }
            FieldType::NonZero(ref integer) => Self::unpack_next(integer, reader, may_pack),
            FieldType::Optional { ref inner, size } => {
                let reader = &mut Reader::new(reader.take(size)?);
                let inner = reader.flag()?.then(|| Self::unpack_next(inner, reader, may_pack));
                Ok(Self::Optional(inner.transpose()?.map(Box::new)))
            }
            FieldType::DataEnum { ref variants, size } => {
                let reader = &mut Reader::new(reader.take(size)?);
                let place = discriminant(reader.take(tag_size(variants.len()))?);
                let (name, fields) = variants.get(place as usize).ok_or(NO_VARIANT)?;
                Ok(Self::of_variant(name, Self::unpack_next(fields, reader, may_pack)?))
            }
            _ => Self::read_scalar(tag_of(table), reader),
        }
    }

    /// Appends the packed form of this as a value of `table`, which is `size` bytes long. Fields
    /// and variants go by their names. A field that this lacks gets its zero value, and one that
    /// the table lacks is an error.
    pub(crate) fn pack(
        &self,
        table: &FieldType,
        size: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Mismatch> {
        let start = out.len();
        out.resize(start + size, 0);
        self.pack_into(table, &mut out[start..])
    }

    fn pack_into(&self, table: &FieldType, packed: &mut [u8]) -> Result<(), Mismatch> {
        let mut write = |bytes: &[u8]| packed[..bytes.len()].copy_from_slice(bytes);
        match (table, self) {
            (FieldType::Enum { size, variants }, _) => {
                let names = variants.iter().map(|variant| &*variant.name);
                let (place, fields) = self.variant_among(names)?;
                let variant = &variants[place];
                fields.refuse_other_fields(&[]).map_err(|own| own.within(&variant.name))?;
                write(&variant.value.to_le_bytes()[..*size]);
            }
            (FieldType::DataEnum { variants, .. }, _) => {
                let (place, fields) = self.variant_among(variants.iter().map(|own| &*own.0))?;
                let ((name, table), tag) = (&variants[place], tag_size(variants.len()));
                write(&(place as u32).to_le_bytes()[..tag]);
                fields.pack_into(table, &mut packed[tag..]).map_err(|own| own.within(name))?;
            }
            (FieldType::Optional { .. }, Self::Optional(None)) => {}
            (FieldType::Optional { inner, .. }, Self::Optional(Some(value))) => {
                write(&[1]);
                value.pack_into(inner, &mut packed[1..])?;
            }
            (FieldType::NonZero(integer), _) => {
                self.pack_into(integer, packed)?;
                if self.as_scalar().is_some_and(|(_, bytes)| bytes.iter().all(|&byte| byte == 0)) {
                    return Err(Mismatch::out_of_range(self));
                }
            }
            // A tuple, as `State` gives it.
            (FieldType::Struct(fields), Self::List(members))
                if members.len() == fields.len()
                    && fields.first().is_some_and(|own| own.name == "0") =>
            {
                for (field, member) in fields.iter().zip(members) {
                    let outcome = member.pack_into(&field.field_type, &mut packed[field.offset..]);
                    outcome.map_err(|mismatch| mismatch.within(&field.name))?;
                }
            }
            (FieldType::Array { element, len, stride }, Self::Packed(list)) if list.len == *len => {
                let is_same = matches!(&list.element.parts, Parts::Table { table, .. } if table == &**element);
                match is_same && list.bytes.len() == len * stride {
                    // Whoever unpacks them checks them.
                    true => write(&list.bytes),
                    false => list.unpacked()?.pack_into(table, packed)?,
                }
            }
            (FieldType::Pod { size }, Self::Bytes(bytes)) if bytes.len() == *size => write(bytes),
            (FieldType::Array { element, len, stride }, Self::List(elements))
                if elements.len() == *len =>
            {
                for (index, value) in elements.iter().enumerate() {
                    let outcome = value.pack_into(element, &mut packed[index * stride..]);
                    outcome.map_err(|mismatch| mismatch.within(&index.to_string()))?;
                }
            }
            (FieldType::Struct(fields), Self::Struct(_)) => {
                let names: SmallVec<[_; 16]> = fields.iter().map(|field| &*field.name).collect();
                self.refuse_other_fields(&names)?;
                for field in fields {
                    let (name, packed) = (&field.name, &mut packed[field.offset..]);
                    match self.field(name) {
                        Some(value) => (value.pack_into(&field.field_type, packed))
                            .map_err(|mismatch| mismatch.within(name))?,
                        None if make_valid(&field.field_type, packed) => {}
                        None => return Err(Mismatch::missing_field(name)),
                    }
                }
            }
            _ => match self.as_scalar() {
                Some((tag, bytes)) if tag == tag_of(table) => write(&bytes),
                _ => return Err(Mismatch::new(&describe(table), self)),
            },
        }
        Ok(())
    }

    /// The place of its variant among an enum's, and its fields.
    #[doc(hidden)]
    pub fn variant_among<'a>(
        &self,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<(usize, &Self), Mismatch> {
        let find = |(name, fields)| Some((names.clone().position(|own| own == name)?, fields));
        self.as_variant().and_then(find).ok_or_else(|| Mismatch::of_variants(names, self))
    }
}

fn describe(table: &FieldType) -> String {
    match table {
        FieldType::Optional { .. } => "an option".to_owned(),
        FieldType::Pod { size } => format!("{size} bytes"),
        FieldType::Array { len, .. } => format!("a list of {len}"),
        FieldType::Struct(_) => "a struct".to_owned(),
        _ => scalar_name(tag_of(table)).to_owned(),
    }
}
