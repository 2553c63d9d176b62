//! One entity's component, or one element of its buffer, seen through the field table.

use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;

use super::field::TypedField;
use crate::error::{Error, Result};
use crate::raw::{Descriptor, ErasedMut, ErasedRef, ErasedSlice, Field, MaskCell, Shape, Values};
use crate::schema::state::StateCodec;
use crate::schema::value::Value;

/// A component of any kind, or an element of a buffer, for reading.
pub struct Data<'a> {
    row: Row<'a>,
    /// Which of a buffer's elements it is, unless it is the whole row.
    element: Option<usize>,
    bit: Bit<'a>,
}

/// The same for writing. It dereferences to [`Data`].
pub struct DataMut<'a>(Data<'a>);

enum Row<'a> {
    Read(ErasedRef<'a>),
    Write(ErasedMut<'a>),
}

/// A chunk's enable bits, and a row of it.
type Bit<'a> = Option<(&'a MaskCell, usize)>;

impl<'a> Data<'a> {
    #[inline]
    pub(super) fn new(row: ErasedRef<'a>, bit: Bit<'a>) -> Self {
        Self { row: Row::Read(row), element: None, bit }
    }

    #[inline]
    fn row(&self) -> ErasedRef<'_> {
        match &self.row {
            Row::Read(row) => *row,
            Row::Write(row) => row.as_ref(),
        }
    }

    #[inline]
    fn descriptor(&self) -> &Descriptor {
        self.row().descriptor()
    }

    /// A field's value.
    ///
    /// # Errors
    /// If the field is another type's, or this is a whole buffer.
    #[inline]
    pub fn get<T: Field>(&self, field: &TypedField<T>) -> Result<T> {
        let index = self.index_for(field)?;
        Ok(field.offset.read(self.row().values(), index))
    }

    /// Which of the row's values this is, if it has that field.
    #[inline]
    fn index_for<T>(&self, field: &TypedField<T>) -> Result<usize> {
        let own = self.descriptor();
        if !field.component().0.key.is(own.key) {
            let (field, component) = (format!("{field:?}"), own.name.clone());
            return Err(Error::ForeignField { field, component });
        }
        match (own.shape, self.element) {
            (_, Some(index)) => Ok(index),
            (Shape::Buffer { .. }, _) => {
                Err(own.wrong_kind("is a buffer; its fields are those of its elements"))
            }
            _ if own.key.is_managed => Err(own.wrong_kind("is managed, so it has no fields")),
            _ => Ok(0),
        }
    }

    /// Its enable bit. What has none counts as enabled.
    pub fn is_enabled(&self) -> bool {
        self.bit.is_none_or(|(mask, row)| mask.bit(row))
    }

    /// A buffer's elements. Whatever is no buffer has none.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = Data<'_>> + DoubleEndedIterator {
        let len = self.buffer_len().unwrap_or(0);
        (0..len).map(|index| self.element(index).expect("it is below the length"))
    }

    /// One of its [`elements`](Self::elements).
    pub fn element(&self, index: usize) -> Option<Data<'_>> {
        let element = || Data { element: Some(index), ..Data::new(self.row(), None) };
        (index < self.buffer_len()?).then(element)
    }

    /// `None` unless this is a whole buffer.
    #[inline]
    fn buffer_len(&self) -> Option<usize> {
        let is_buffer = matches!(self.descriptor().shape, Shape::Buffer { .. });
        (is_buffer && self.element.is_none()).then(|| self.row().values().iter().len())
    }

    /// The aligned address of its value, or of a buffer's first element, for foreign code to read
    /// while this lives. It must not read a [managed](super::ComponentType::is_managed) value, which a job
    /// may be changing through `&T`.
    pub fn as_ptr(&self) -> NonNull<u8> {
        let offset = self.element.unwrap_or(0) * self.descriptor().key.size;
        self.row().address().map_addr(|first| first.saturating_add(offset))
    }

    /// A copy of all its fields, or for a buffer the list of its elements. A managed value that is
    /// no [state](crate::State) shows no fields.
    pub fn to_value(&self) -> Value {
        let (descriptor, row) = (self.descriptor(), self.row());
        if let Some(ops) = descriptor.managed {
            let codec = StateCodec::in_info(ops.info);
            return codec.map_or(Value::UNIT, |codec| (codec.to_state)(row.managed()));
        }
        match self.buffer_len() {
            Some(_) => Value::List(self.elements().map(|element| element.to_value()).collect()),
            None => Value::of(row.values().value_at(self.element.unwrap_or(0)), descriptor),
        }
    }
}

impl<'a> DataMut<'a> {
    #[inline]
    pub(super) fn new(row: ErasedMut<'a>, bit: Bit<'a>) -> Self {
        Self(Data { row: Row::Write(row), element: None, bit })
    }

    #[inline]
    fn row_mut(&mut self) -> ErasedMut<'_> {
        let Row::Write(row) = &mut self.0.row else { unreachable!("it was made for writing") };
        row.reborrow()
    }

    /// Overwrites a field.
    ///
    /// # Errors
    /// As for [`get`](Data::get), or if this is a shared component.
    #[inline]
    pub fn set<T: Field>(&mut self, field: &TypedField<T>, value: T) -> Result<()> {
        let index = self.index_for(field)?;
        if self.descriptor().shape == Shape::Shared {
            let problem = "is shared, so it cannot be written in place";
            return Err(self.descriptor().wrong_kind(problem));
        }
        self.row_mut().set_field(index, field.offset, value);
        Ok(())
    }

    /// Overwrites a component or an element, or replaces all of a buffer's elements.
    ///
    /// # Errors
    /// If the values are another type's, or this is an element and there is not exactly one.
    pub fn assign(&mut self, values: &Values<'_>) -> Result<()> {
        let values = self.own(values)?;
        match self.element {
            None => self.row_mut().write(values),
            Some(index) if values.iter().len() == 1 => self.row_mut().set_value(index, values),
            Some(_) => return Err(self.descriptor().wrong_kind("has one element here")),
        }
        Ok(())
    }

    /// Appends to a buffer.
    ///
    /// # Errors
    /// If the values are another type's, or this is no buffer.
    pub fn append(&mut self, values: &Values<'_>) -> Result<()> {
        self.require_buffer()?;
        self.own(values).map(|values| self.row_mut().extend(values))
    }

    fn own<'v>(&self, values: &'v Values<'_>) -> Result<ErasedSlice<'v>> {
        if !values.as_slice().key().is(self.descriptor().key) {
            let (field, component) = (format!("{values:?}"), self.descriptor().name.clone());
            return Err(Error::ForeignField { field, component });
        }
        Ok(values.as_slice())
    }

    /// Sets its enable bit.
    ///
    /// # Errors
    /// If it has none.
    pub fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        let lacks_it = || Error::NotEnableable { component: self.descriptor().name.clone() };
        self.bit.map(|(mask, row)| mask.set_bit(row, enabled)).ok_or_else(lacks_it)
    }

    /// One of a buffer's elements.
    pub fn element_mut(&mut self, index: usize) -> Option<DataMut<'_>> {
        self.element(index)?;
        Some(DataMut(Data { row: Row::Write(self.row_mut()), element: Some(index), bit: None }))
    }

    /// Appends a zeroed element to a buffer, and gives it.
    ///
    /// # Errors
    /// If this is no buffer, or its element has no zero value.
    pub fn push(&mut self) -> Result<DataMut<'_>> {
        let len = self.require_buffer()?;
        if !self.descriptor().packing.has_zero {
            return Err(self.descriptor().no_zero_value());
        }
        self.row_mut().resize(len + 1);
        Ok(self.element_mut(len).expect("it was just added"))
    }

    /// Removes one of a buffer's elements, and keeps the order of the others.
    ///
    /// # Errors
    /// If this is no buffer, or it has no such element.
    pub fn remove_at(&mut self, index: usize) -> Result<()> {
        let len = self.require_buffer()?;
        if index >= len {
            return Err(Error::OutOfRange { element: self.descriptor().name.clone(), index, len });
        }
        self.row_mut().remove(index);
        Ok(())
    }

    /// Gives its length.
    fn require_buffer(&self) -> Result<usize> {
        let problem = "has no elements here; only a whole buffer has";
        self.buffer_len().ok_or_else(|| self.descriptor().wrong_kind(problem))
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
        write!(f, "{} {}", self.descriptor().name, self.to_value())
    }
}

impl fmt::Debug for DataMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
