//! A field that was found by its name, and whose type has been checked.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::component_type::ComponentType;
use super::off::Off;
use crate::raw::{Field, FieldType, Packing};

/// A field of one component type that is known to hold a `T` (M8).
pub struct TypedField<T> {
    component: ComponentType,
    path: Arc<str>,
    /// In each value of the component, the `size_of::<T>()` bytes from here are a valid `T`, and any
    /// `T` is valid there. The unsafe code in `data` relies on that.
    offset: usize,
    _type: PhantomData<fn(T) -> T>,
}

impl ComponentType {
    /// The field at `path`, such as `level`, `range.min` or `position.0`. The fields of a tuple
    /// struct and the elements of an array go by their places, and the empty path is the whole value.
    /// For a buffer it is a field of each element.
    ///
    /// `T` must have the field's table. So for an enum, declare one with the same variants. A `Pod`
    /// is an array of its bytes, and a struct with padding is reached field by field.
    ///
    /// # Errors
    /// If there is no such field, or it is no `T`.
    pub fn field<T: Field>(&self, path: &str) -> Result<TypedField<T>, Off> {
        let (offset, found) = self.find_field(path)?;
        let (wanted, name) = (T::field_type(), self.name());
        let byte = Box::new(u8::field_type());
        let is_its_bytes = matches!(*found, FieldType::Pod { size } if wanted == FieldType::Array { element: byte, len: size, stride: 1 });
        if wanted != *found && !is_its_bytes {
            return Err(Off::new(format_args!(
                "`{path}` of `{name}` is `{found}`, and not `{wanted}`"
            )));
        }
        // Where `T` has padding, the component may keep another field.
        if Packing::new(&wanted, size_of::<T>()).size != size_of::<T>() {
            return Err(Off::new(format_args!(
                "`{path}` of `{name}` has padding; name the fields inside it"
            )));
        }
        Ok(TypedField { component: self.clone(), path: path.into(), offset, _type: PhantomData })
    }

    /// The offset and the type of the field at a [`path`](Self::field).
    ///
    /// # Errors
    /// If there is no such field.
    pub fn find_field(&self, path: &str) -> Result<(usize, &FieldType), Off> {
        let mut steps = path.split('.').filter(|_| !path.is_empty());
        let found = steps.try_fold((0, self.field_type()), |(offset, outer), step| {
            part_of(outer, step).map(|(distance, inner)| (offset + distance, inner))
        });
        let what = || format!("field in `{}` named", self.name());
        found.ok_or_else(|| Off::unknown(&what(), path, paths(self.field_type())))
    }
}

/// A struct's field or an array's element, and its offset.
fn part_of<'t>(table: &'t FieldType, name: &str) -> Option<(usize, &'t FieldType)> {
    match table {
        FieldType::Struct(fields) => fields
            .iter()
            .find(|field| field.name == name)
            .map(|field| (field.offset, &field.field_type)),
        FieldType::Array { element, len, stride } => name
            .parse()
            .ok()
            .filter(|index| index < len)
            .map(|index: usize| (index * stride, &**element)),
        _ => None,
    }
}

/// Every path but those into an array, where the first element stands for all.
fn paths(table: &FieldType) -> Vec<String> {
    let parts = match table {
        FieldType::Struct(fields) => {
            fields.iter().map(|field| (&*field.name, &field.field_type)).collect()
        }
        FieldType::Array { element, len: 1.., .. } => vec![("0", &**element)],
        _ => Vec::new(),
    };
    let with_inner = |(name, table): (&str, _)| {
        let inner = paths(table).into_iter().map(|inner| format!("{name}.{inner}"));
        Vec::from_iter(inner.chain([name.to_owned()]))
    };
    parts.into_iter().flat_map(with_inner).collect()
}

impl<T> TypedField<T> {
    /// The type that it is a field of.
    pub fn component(&self) -> &ComponentType {
        &self.component
    }

    pub(crate) fn offset(&self) -> usize {
        self.offset
    }
}

impl<T> Clone for TypedField<T> {
    fn clone(&self) -> Self {
        Self { component: self.component.clone(), path: Arc::clone(&self.path), ..*self }
    }
}

impl<T> fmt::Debug for TypedField<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.component.name(), self.path)
    }
}
