//! Between a [`Value`] and the packed form of a field table.

use smallvec::SmallVec;

use super::mismatch::Mismatch;
use super::tagged::{scalar_name, tag_of};
use super::tree::Value;
use super::wire::{Malformed, Reader};
use crate::raw::{Descriptor, ErasedSlice, FieldType, discriminant};

impl Value {
    /// A copy of the fields of one plain value.
    pub(crate) fn of(value: ErasedSlice, descriptor: &Descriptor) -> Self {
        let mut packed = Vec::new();
        value.pack(descriptor, &mut packed);
        Self::unpack(&descriptor.packing.table, &packed).expect("it is valid by its table")
    }

    /// Reads one packed value of `table`.
    pub(crate) fn unpack(table: &FieldType, packed: &[u8]) -> Result<Self, Malformed> {
        Self::unpack_next(table, &mut Reader::new(packed))
    }

    fn unpack_next(table: &FieldType, reader: &mut Reader) -> Result<Self, Malformed> {
        match *table {
            FieldType::Enum { size, ref variants } => {
                let value = discriminant(reader.take(size)?);
                let variant = variants.iter().find(|variant| variant.value == value);
                let variant = variant
                    .ok_or(Malformed("an enum has a value that is not one of its variants"))?;
                Ok(Self::Variant(variant.name.clone()))
            }
            FieldType::Pod { size } => Ok(Self::Bytes(reader.take(size)?.to_vec())),
            FieldType::Array { ref element, len, .. } => {
                let mut elements = Vec::with_capacity(len);
                for _ in 0..len {
                    elements.push(Self::unpack_next(element, reader)?);
                }
                Ok(Self::List(elements))
            }
            FieldType::Struct(ref fields) => {
                let mut values = Vec::with_capacity(fields.len());
                for field in fields {
                    values
                        .push((field.name.clone(), Self::unpack_next(&field.field_type, reader)?));
                }
                Ok(Self::Struct(values))
            }
            _ => Self::read_scalar(tag_of(table), reader),
        }
    }

    /// Appends the packed form of this as a value of `table`, which is `size` bytes long. Fields
    /// and variants go by their names. A field that this lacks is zeroed, and one that the table
    /// lacks is an error.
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
            (FieldType::Enum { size, variants }, Self::Variant(name))
                if let Some(variant) = variants.iter().find(|variant| variant.name == *name) =>
            {
                write(&variant.value.to_le_bytes()[..*size]);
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
                    let Some(value) = self.field(&field.name) else { continue };
                    let outcome = value.pack_into(&field.field_type, &mut packed[field.offset..]);
                    outcome.map_err(|mismatch| mismatch.within(&field.name))?;
                }
            }
            _ => match self.as_scalar() {
                Some((tag, bytes)) if tag == tag_of(table) => write(&bytes),
                _ => return Err(Mismatch::new(&describe(table), self)),
            },
        }
        Ok(())
    }
}

fn describe(table: &FieldType) -> String {
    match table {
        FieldType::Enum { variants, .. } => {
            let names: Vec<_> =
                variants.iter().map(|variant| format!("`{}`", variant.name)).collect();
            format!("one of {}", names.join(", "))
        }
        FieldType::Pod { size } => format!("{size} bytes"),
        FieldType::Array { len, .. } => format!("a list of {len}"),
        FieldType::Struct(_) => "a struct".to_owned(),
        _ => scalar_name(tag_of(table)).to_owned(),
    }
}
