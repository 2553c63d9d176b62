//! One entity's component, or one element of its buffer, seen through the field table.
//!
//! 1. A `Data`'s address leads to a valid value of its type: a row of its column, or an element.
//! 2. While it lives, nobody else writes that. While a `DataMut` lives, nobody else reads it either.
//! 3. Only whole fields and whole values are written, which `TypedField` and `Values` know to be valid.

use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;

use super::component_type::ComponentType;
use super::field::TypedField;
use super::values::Values;
use crate::error::{Error, Result};
use crate::raw::ErasedSlice;
use crate::raw::{Column, Field, Location, MaskCell, RawBuffer, Shape, TableView};
use crate::schema::state::StateCodec;
use crate::schema::value::Value;

/// A component of any kind, or an element of a buffer, for reading.
pub struct Data<'a> {
    component: &'a ComponentType,
    address: NonNull<u8>,
    is_element: bool,
    /// Its chunk's enable bits, and its row.
    bit: Option<(&'a MaskCell, usize)>,
}

/// The same for writing. It dereferences to [`Data`].
pub struct DataMut<'a>(Data<'a>);

impl<'a> Data<'a> {
    /// Also gives the column, for stamping. `None` if the row's chunk lacks the type.
    ///
    /// # Safety
    /// `table` is the type's, the row is live, and nobody else writes it during `'a`.
    #[inline]
    pub(super) unsafe fn at(
        component: &'a ComponentType,
        table: TableView<'a>,
        row: Location,
    ) -> Option<(Self, Column<'a>)> {
        let column = table.column(row.chunk())?;
        // SAFETY: the row is live, and the size is the type's own.
        let address =
            unsafe { NonNull::new_unchecked(column.row(row.row(), component.0.row_size())) };
        let bit = table.mask(row.chunk()).map(|mask| (mask, row.row()));
        Some((Self { component, address, is_element: false, bit }, column))
    }

    /// # Safety
    /// Nobody else reads the row during `'a`. A shared value needs no such promise: it is never written.
    #[inline]
    pub(super) unsafe fn into_mut(self) -> DataMut<'a> {
        DataMut(self)
    }

    /// A field's value.
    ///
    /// # Errors
    /// If the field is another type's, or this is a whole buffer.
    #[inline]
    pub fn get<T: Field>(&self, field: &TypedField<T>) -> Result<T> {
        // SAFETY: rules 1 and 2, and the field is a `T`.
        Ok(unsafe { self.address_of(field)?.read_unaligned() })
    }

    #[inline]
    fn address_of<T>(&self, field: &TypedField<T>) -> Result<NonNull<T>> {
        if field.component() != self.component {
            let component = self.component.name().to_owned();
            return Err(Error::ForeignField { field: format!("{field:?}"), component });
        }
        if self.buffer().is_some() {
            return Err(self
                .component
                .wrong_kind("is a buffer; its fields are those of its elements"));
        }
        // SAFETY: the field lies within a value of its component.
        Ok(unsafe { self.address.add(field.offset()).cast() })
    }

    /// Its enable bit. What has none counts as enabled.
    pub fn is_enabled(&self) -> bool {
        self.bit.is_none_or(|(mask, row)| mask.bit(row))
    }

    /// A buffer's elements. Whatever is no buffer has none.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = Data<'_>> + DoubleEndedIterator {
        let len = self.buffer().map_or(0, |buffer| buffer.len());
        (0..len).map(|index| self.element(index).expect("it is below the length"))
    }

    /// One of its [`elements`](Self::elements).
    pub fn element(&self, index: usize) -> Option<Data<'_>> {
        let buffer = self.buffer().filter(|buffer| index < buffer.len())?;
        // SAFETY: so many elements are there.
        let address = unsafe {
            NonNull::new_unchecked(buffer.elements().add(index * self.component.0.value.size()))
        };
        Some(Data { component: self.component, address, is_element: true, bit: None })
    }

    #[inline]
    fn buffer(&self) -> Option<RawBuffer> {
        let descriptor = &self.component.0;
        let Shape::Buffer { internal_capacity } = descriptor.shape else { return None };
        // SAFETY: rules 1 and 2. Only `DataMut` changes what this gives.
        (!self.is_element)
            .then(|| unsafe { RawBuffer::new(self.address, descriptor.value, internal_capacity) })
    }

    /// The aligned address of its value, or of a buffer's first element, for foreign code to read
    /// while this lives. It must not read a [managed](ComponentType::is_managed) value, which a job
    /// may be changing through `&T`.
    pub fn as_ptr(&self) -> NonNull<u8> {
        self.buffer().and_then(|buffer| NonNull::new(buffer.elements())).unwrap_or(self.address)
    }

    /// A copy of all its fields, or for a buffer the list of its elements. A managed value that is
    /// no [state](crate::State) shows no fields.
    pub fn to_value(&self) -> Value {
        if let Some(managed) = self.component.0.managed
            && let Some(codec) = StateCodec::in_info(managed.info)
        {
            // SAFETY: rules 1 and 2.
            return codec.to_value(unsafe {
                crate::raw::ErasedRef::new(&self.component.0, self.address.as_ptr()).managed()
            });
        }
        if self.component.0.managed.is_some() {
            return Value::unpack(&self.component.0.packing.table, &[]).expect("it has no fields");
        }
        if self.buffer().is_some() {
            return Value::List(self.elements().map(|element| element.to_value()).collect());
        }
        let (packing, mut packed) = (&self.component.0.packing, Vec::new());
        // SAFETY: rules 1 and 2.
        unsafe {
            ErasedSlice::at(self.component.0.key, self.address.as_ptr(), self.component.size())
        }
        .pack(&self.component.0, &mut packed);
        Value::unpack(&packing.table, &packed).expect("it is valid by its table")
    }
}

impl DataMut<'_> {
    /// Overwrites a field.
    ///
    /// # Errors
    /// As for [`get`](Data::get), or if this is a shared component.
    #[inline]
    pub fn set<T: Field>(&mut self, field: &TypedField<T>, value: T) -> Result<()> {
        let address = self.address_of(field)?;
        if self.component.0.shape == Shape::Shared {
            return Err(self.component.wrong_kind("is shared, so it cannot be written in place"));
        }
        // SAFETY: rules 1 to 3.
        unsafe { address.write_unaligned(value) };
        Ok(())
    }

    /// Overwrites a component or an element, or replaces all of a buffer's elements.
    ///
    /// # Errors
    /// If the values are another type's, or this is an element and there is not exactly one.
    pub fn assign(&mut self, values: &Values<'_>) -> Result<()> {
        let bytes = self.own(values)?.bytes();
        match self.buffer() {
            // SAFETY: rules 2 and 3, and `values` has its own copy.
            Some(mut buffer) => unsafe {
                buffer.resize(0);
                buffer.extend(bytes, bytes.len() / self.component.size())
            },
            // SAFETY: as above.
            None if bytes.len() == self.component.size() => unsafe {
                self.address.as_ptr().copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len());
            },
            None => return Err(self.component.wrong_kind("has one element here")),
        }
        Ok(())
    }

    /// Appends to a buffer.
    ///
    /// # Errors
    /// If the values are another type's, or this is no buffer.
    pub fn append(&mut self, values: &Values<'_>) -> Result<()> {
        let mut buffer = self.whole_buffer()?;
        // SAFETY: rules 2 and 3.
        self.own(values)?.elements().for_each(|element| unsafe { buffer.extend(element, 1) });
        Ok(())
    }

    fn own<'v, 'a>(&self, values: &'v Values<'a>) -> Result<&'v Values<'a>> {
        if values.component != self.component {
            let (field, component) = (format!("{values:?}"), self.component.name().to_owned());
            return Err(Error::ForeignField { field, component });
        }
        Ok(values)
    }

    /// Sets its enable bit.
    ///
    /// # Errors
    /// If it has none.
    pub fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        let lacks_it = || Error::NotEnableable { component: self.component.name().to_owned() };
        self.bit.map(|(mask, row)| mask.set_bit(row, enabled)).ok_or_else(lacks_it)
    }

    /// One of a buffer's elements.
    pub fn element_mut(&mut self, index: usize) -> Option<DataMut<'_>> {
        self.0.element(index).map(DataMut)
    }

    /// Appends a zeroed element to a buffer, and gives it.
    ///
    /// # Errors
    /// If this is no buffer.
    pub fn push(&mut self) -> Result<DataMut<'_>> {
        let mut buffer = self.whole_buffer()?;
        buffer.resize(buffer.len() + 1);
        Ok(self.element_mut(buffer.len() - 1).expect("it was just added"))
    }

    /// Removes one of a buffer's elements, and keeps the order of the others.
    ///
    /// # Errors
    /// If this is no buffer, or it has no such element.
    pub fn remove_at(&mut self, index: usize) -> Result<()> {
        let (mut buffer, size) = (self.whole_buffer()?, self.component.0.value.size());
        if index >= buffer.len() {
            let element = self.component.name().to_owned();
            return Err(Error::OutOfRange { element, index, len: buffer.len() });
        }
        // SAFETY: rule 2, and these are its own elements.
        unsafe {
            let gap = buffer.elements().add(index * size);
            gap.add(size).copy_to(gap, (buffer.len() - index - 1) * size)
        };
        buffer.resize(buffer.len() - 1);
        Ok(())
    }

    fn whole_buffer(&mut self) -> Result<RawBuffer> {
        self.buffer().ok_or_else(|| {
            self.component.wrong_kind("has no elements here; only a whole buffer has")
        })
    }
}

impl<'a> Deref for DataMut<'a> {
    type Target = Data<'a>;

    fn deref(&self) -> &Data<'a> {
        &self.0
    }
}

impl fmt::Debug for Data<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.component.name(), self.to_value())
    }
}

impl fmt::Debug for DataMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
