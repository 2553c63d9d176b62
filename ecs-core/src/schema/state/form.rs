//! What a text that is written by hand needs to know of a type: its form, and its `Default`.

use std::marker::PhantomData;

use crate::raw::{Boxed, FieldType};
use crate::schema::value::Value;

/// A function, so that a type may hold itself.
pub type FormOf = fn() -> Form;

/// Which [`Value`]s a type's `from_state` takes.
#[allow(missing_docs, reason = "they are named after the variants of `Value`")]
pub enum Form {
    /// Those of a field table.
    Table(FieldType),
    /// Those like this one, which is all that is known of an implementation by hand.
    Like(Value),
    /// Any.
    Dynamic,
    Option(FormOf),
    /// With its length, if that is fixed.
    List(FormOf, Option<usize>),
    Tuple(Vec<FormOf>),
    Struct(Vec<(&'static str, FormOf)>),
    /// Each variant is a struct.
    Enum(Vec<(&'static str, Form)>),
}

/// A derive names `DefaultState::<Self>::FUNCTION`. Where the type has no `Default`, or there are no
/// scenes to use it, that leads to [`NoDefault::FUNCTION`].
pub struct DefaultState<T>(PhantomData<T>);

#[cfg(feature = "scene")]
impl<T: super::State + Default> DefaultState<T> {
    /// Gives the default's [`Value`], boxed since the layer that keeps this cannot name that type.
    pub const FUNCTION: Option<fn() -> Boxed> = Some(|| Box::new(T::default().to_state()));
}

/// What a derive finds for a type without a `Default`.
pub trait NoDefault {
    /// There is none.
    const FUNCTION: Option<fn() -> Boxed> = None;
}

impl<T> NoDefault for DefaultState<T> {}
