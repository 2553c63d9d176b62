//! A field that was found by its name, and whose type has been checked.

use std::fmt;
use std::sync::Arc;

use super::off::Off;
use crate::raw::{ComponentType, Field, FieldMismatch, FieldOffset, FieldType, find_field};

/// A field of one component type that is known to hold a `T` (M8).
pub struct TypedField<T> {
    component: ComponentType,
    path: Arc<str>,
    pub(super) offset: FieldOffset<T>,
}

impl ComponentType {
    /// The field at `path`, such as `level`, `range.min` or `position.0`. The fields of a tuple
    /// struct and the elements of an array go by their indices, and the empty path is the whole value.
    /// For a buffer it is a field of each element.
    ///
    /// `T` must have the field's table. So for an enum, declare one with the same variants. A `Pod`
    /// is an array of its bytes, and a struct with padding is reached field by field. A
    /// [converted](FieldType::Converted) field, such as an `Option`, is reached whole, as its own Rust type.
    ///
    /// # Errors
    /// If there is no such field, or it is no `T`.
    pub fn field<T: Field>(&self, path: &str) -> Result<TypedField<T>, Off> {
        let (found, name) = (self.find_field(path)?.1, self.name());
        let offset = FieldOffset::new(&self.0, path).map_err(|mismatch| match mismatch {
            FieldMismatch::HasPadding => {
                Off::new(format!("`{path}` of `{name}` has padding; name the fields inside it"))
            }
            FieldMismatch::Missing | FieldMismatch::OtherType => Off::new(format!(
                "`{path}` of `{name}` is `{found}`, and not `{}`",
                T::field_type()
            )),
        })?;
        Ok(TypedField { component: self.clone(), path: path.into(), offset })
    }

    /// The offset and the type of the field at a [`path`](Self::field).
    ///
    /// # Errors
    /// If there is no such field.
    pub fn find_field(&self, path: &str) -> Result<(usize, &FieldType), Off> {
        let found = find_field(self.field_type(), path);
        let what = || format!("field in `{}` named", self.name());
        found.ok_or_else(|| Off::unknown(&what(), path, paths(self.field_type())))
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
