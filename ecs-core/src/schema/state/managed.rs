//! How a managed component's derive finds out whether its type is state (F2).
//!
//! Rust cannot ask a generic type whether it implements a trait. But in the derive's output the type
//! is concrete, and a method call picks the first of several traits that applies to a [`Probe`]:
//! the one whose receiver needs the fewest dereferences.

use std::any::Any;
use std::marker::PhantomData;

use super::form::{Form, FormOf};
use super::handles::{HandleCollector, Holds};
use super::hasher::StateHasher;
use super::unpacker::Unpacker;
use super::values::State;
use crate::raw::{AnyComponent, Boxed, ManagedInfo};
use crate::remapping::Remapping;
use crate::schema::value::{Mismatch, Value};

/// The methods of [`State`], for a managed component that does not implement it, but all of whose
/// fields do.
#[allow(missing_docs, reason = "they are those of `State`")]
pub trait StateByFields: Sized {
    const IS_BY_HAND: bool;
    fn to_state(&self) -> Value;
    fn from_state(value: &Value) -> Result<Self, Mismatch>;
    fn blank_state() -> Self;
    fn hash_state(&self, hasher: &mut StateHasher<'_>);
    fn unpack_state(bytes: &mut Unpacker<'_>) -> Option<Self>;
    fn form() -> Form;
    fn describe(holds: &mut Holds);
    fn visit_handles(&self, collector: &mut HandleCollector);
    fn map_ids(&mut self, mapping: &mut Remapping<'_>);
}

/// The codec of a type that is state.
pub struct StateCodec {
    pub(super) name: fn() -> String,
    pub(crate) to_state: fn(&dyn Any) -> Value,
    pub(super) from_state: fn(&Value) -> Result<Boxed, Mismatch>,
    pub(super) hash_state: fn(&dyn Any, &mut StateHasher<'_>),
    pub(super) unpack_state: fn(&mut Unpacker<'_>) -> Option<Boxed>,
    pub(super) form: FormOf,
    pub(super) describe: fn(&mut Holds),
    pub(super) visit_handles: fn(&dyn Any, &mut HandleCollector),
    map_ids: fn(&mut dyn Any, &mut Remapping<'_>),
}

macro_rules! state_codec {
    ($T:ident as $methods:ident, $to_state:ident, $from_state:ident) => {
        &const {
            StateCodec {
                name: $T::stable_name,
                to_state: |value| <$T as $methods>::$to_state(typed(value)),
                from_state: |value| Ok(Box::new(<$T as $methods>::$from_state(value)?)),
                hash_state: |value, hasher| <$T as $methods>::hash_state(typed(value), hasher),
                unpack_state: |bytes| Some(Box::new(<$T as $methods>::unpack_state(bytes)?)),
                form: <$T as $methods>::form,
                describe: <$T as $methods>::describe,
                visit_handles: |value, found| <$T as $methods>::visit_handles(typed(value), found),
                map_ids: |value, mapping| <$T as $methods>::map_ids(typed_mut(value), mapping),
            }
        }
    };
}

pub(crate) fn typed<T: Any>(value: &dyn Any) -> &T {
    value.downcast_ref().expect("the codec was found by its type")
}

/// Downcasts a value that the engine has passed to one of `T`'s own functions.
pub fn typed_mut<T: Any>(value: &mut dyn Any) -> &mut T {
    value.downcast_mut().expect("the function was found by its type")
}

impl StateCodec {
    pub(crate) fn of<T: AnyComponent + State>() -> &'static Self {
        state_codec!(T as State, to_part, from_part)
    }

    /// `None` if the type is not state.
    pub(crate) fn in_info(info: ManagedInfo) -> Option<&'static Self> {
        info.state?.downcast_ref()
    }

    /// What is known of the type once it has this codec.
    pub(crate) fn complete(&'static self, info: ManagedInfo) -> ManagedInfo {
        let map_ids = Holds::of(self.describe).ids.then_some(self.map_ids);
        ManagedInfo { map_ids, state: Some(self), ..info }
    }
}

/// For a type that is not state, `map_fields` still remaps those of its fields that are.
pub fn managed_info(
    codec: Option<&'static StateCodec>,
    map_fields: fn(&mut dyn Any, &mut Remapping<'_>),
    default: Option<fn() -> Boxed>,
) -> ManagedInfo {
    let info = ManagedInfo { map_ids: Some(map_fields), default, state: None };
    codec.map_or(info, |codec| codec.complete(info))
}

/// Call the methods below on `&&&Probe::<T>::NEW`.
pub struct Probe<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Probe<T> {
    /// The one value.
    pub const NEW: Self = Self(PhantomData);
}

/// The traits that a [`Probe`]'s methods come from.
#[allow(missing_docs, reason = "their names say which types they apply to")]
pub mod probes {
    use super::*;

    pub trait IsState {
        fn codec(&self) -> Option<&'static StateCodec>;
    }

    impl<T: AnyComponent + State> IsState for &&Probe<T> {
        fn codec(&self) -> Option<&'static StateCodec> {
            Some(StateCodec::of::<T>())
        }
    }

    pub trait HasFieldsOfState {
        fn codec(&self) -> Option<&'static StateCodec>;
    }

    impl<T: AnyComponent + StateByFields> HasFieldsOfState for &Probe<T> {
        fn codec(&self) -> Option<&'static StateCodec> {
            Some(state_codec!(T as StateByFields, to_state, from_state))
        }
    }

    pub trait CanBeRemapped<T> {
        fn remap(&self, value: &mut T, mapping: &mut Remapping<'_>);
    }

    impl<T: State> CanBeRemapped<T> for &Probe<T> {
        fn remap(&self, value: &mut T, mapping: &mut Remapping<'_>) {
            value.map_ids(mapping);
        }
    }

    pub trait HasDefault {
        fn default_value(&self) -> Option<fn() -> Boxed>;
    }

    impl<T: AnyComponent + Default> HasDefault for &Probe<T> {
        fn default_value(&self) -> Option<fn() -> Boxed> {
            Some(|| Box::new(T::default()))
        }
    }

    pub trait IsAnyType<T: ?Sized> {
        fn codec(&self) -> Option<&'static StateCodec> {
            None
        }

        fn remap(&self, _: &mut T, _: &mut Remapping<'_>) {}

        fn default_value(&self) -> Option<fn() -> Boxed> {
            None
        }
    }

    impl<T: ?Sized> IsAnyType<T> for Probe<T> {}
}
