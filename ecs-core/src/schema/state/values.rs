//! What a resource, or a system's state, may be made of.

use std::any::type_name;

use super::form::Form;
use super::handles::{HandleCollector, Holds, collecting};
use super::hasher::StateHasher;
use super::lists::{may_pack, packing_lists};
use super::references::{Referent, loading};
use super::replacing;
use super::unpacker::Unpacker;
use crate::error::Error;
use crate::remapping::Remapping;
use crate::schema::memory_limit;
use crate::schema::value::{Mismatch, Value};

/// A value that the engine can hash, roll back, save and load: a [`Field`](crate::Field), a string,
/// a query or a handle; an option, a box, a tuple, an array, an ordered collection or a container of
/// these; or a struct or an enum that derives `State` (G2).
///
/// [Resources](crate::Resource), [managed components](crate::ManagedComponent) and
/// [systems' fields](crate::state_fields) are made of these. For any other type, convert it to one
/// of them:
///
/// ```
/// use std::net::Ipv4Addr;
/// use ashlar_ecs::{Mismatch, State, Value};
///
/// struct Peer(Ipv4Addr);
///
/// impl State for Peer {
///     fn to_state(&self) -> Value {
///         self.0.to_bits().to_state()
///     }
///
///     fn from_state(value: &Value) -> Result<Self, Mismatch> {
///         u32::from_state(value).map(Ipv4Addr::from_bits).map(Self)
///     }
///
///     fn blank_state() -> Self {
///         Self(Ipv4Addr::UNSPECIFIED)
///     }
/// }
/// assert_eq!(Peer::from_state(&Value::U32(0x7f00_0001))?.0, Ipv4Addr::LOCALHOST);
/// # Ok::<(), Mismatch>(())
/// ```
///
/// A snapshot clones such a value. If the clone shares something with it, or it is written through
/// `&self`, the restore says so with [`Error::SharedWrite`]. To notice
/// that, each snapshot and each restore calls `to_state`, which a derived type does not need.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of the world's state",
    note = "derive `State` or `Field` for it, or mark the field `#[state(skip)]`",
    note = "what is no part of the game can be declared local: `#[resource(local)]`, `#[component(local)]`",
    note = "a `HashMap`'s order differs between runs; use `ashlar_ecs::IndexMap` or `IndexSet`, or a `BTreeMap`"
)]
pub trait State: Sized {
    /// All of it that shapes the future, in an order that is the same on every run.
    fn to_state(&self) -> Value;

    /// The inverse of [`to_state`](Self::to_state).
    ///
    /// # Errors
    /// If the value is of another type, as that of an older program may be.
    fn from_state(value: &Value) -> Result<Self, Mismatch>;

    /// What a field of this type is loaded as if the save lacks it: zero, empty, or an enum's first
    /// variant. A `NonZero` is 1.
    fn blank_state() -> Self;

    /// Adds it to a state hash. Override this only to avoid building the [`Value`].
    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        self.to_state().hash_state(hasher);
    }

    /// Replaces the entities and archetypes that it names, as when a prefab is instantiated (MSC-17).
    ///
    /// If any changes, the default makes the value anew from its state, as a load does. To keep what
    /// [`to_state`](Self::to_state) leaves out, override this, and call it on each field.
    fn map_ids(&mut self, remapping: &mut Remapping<'_>) {
        let ((mut value, handles), mut remapped) = (collecting(|| self.to_state()), Vec::new());
        let has_changed = remapping.changes_any(|remapping| {
            value.map_ids(remapping);
            remapped.extend(handles.iter().map(|own| Referent::Taken(own.remapped(remapping))));
        });
        if has_changed {
            match loading(remapped, || Self::from_state(&value)).0 {
                Ok(loaded) => *self = loaded,
                Err(cause) => remapping.fail(Error::conversion(type_name::<Self>(), cause)),
            }
        }
    }

    /// Which values [`from_state`](Self::from_state) takes. It is written by the derive.
    #[doc(hidden)]
    fn form() -> Form {
        Form::Like(Self::blank_state().to_state())
    }

    /// Notes what values of this type can hold. Like the next, it is written by the derive.
    #[doc(hidden)]
    fn describe(holds: &mut Holds) {
        (holds.ids, holds.may_hold_handles) = (true, true);
    }

    /// Gives the collector each handle that it holds.
    #[doc(hidden)]
    fn visit_handles(&self, collector: &mut HandleCollector) {
        collector.opaque(|| Ok(self.to_state()));
    }

    /// False if the engine or a derive has written these methods, which then know packed lists.
    #[doc(hidden)]
    const IS_BY_HAND: bool = true;

    /// [`to_state`](Self::to_state) as the engine calls it: code that is written by hand gets no
    /// packed list from its own calls.
    #[doc(hidden)]
    #[inline]
    fn to_part(&self) -> Value {
        if Self::IS_BY_HAND { packing_lists(false, || self.to_state()) } else { self.to_state() }
    }

    /// The same for [`from_state`](Self::from_state).
    #[doc(hidden)]
    #[inline]
    fn from_part(value: &Value) -> Result<Self, Mismatch> {
        match Self::IS_BY_HAND && value.has_packed_lists() {
            true => Self::from_state(&unpacked(value)?),
            false => Self::from_state(value),
        }
    }

    /// What [`hash_state`](Self::hash_state) does for each.
    #[doc(hidden)]
    fn hash_slice(values: &[Self], hasher: &mut StateHasher<'_>) {
        values.iter().for_each(|value| value.hash_state(hasher));
    }

    /// For plain data, the inverse of [`hash_state`](Self::hash_state).
    #[doc(hidden)]
    fn unpack_state(_: &mut Unpacker<'_>) -> Option<Self> {
        None
    }

    /// [`from_part`](Self::from_part) for a box. An array may be too large for the stack.
    #[doc(hidden)]
    fn box_from_part(value: &Value) -> Result<Box<Self>, Mismatch> {
        Self::from_part(value).map(Box::new)
    }

    /// The same for [`unpack_state`](Self::unpack_state).
    #[doc(hidden)]
    fn unpack_box(bytes: &mut Unpacker<'_>) -> Option<Box<Self>> {
        Self::unpack_state(bytes).map(Box::new)
    }

    /// [`unpack_state`](Self::unpack_state) for so many values.
    #[doc(hidden)]
    fn unpack_vec(count: usize, bytes: &mut Unpacker<'_>) -> Option<Vec<Self>> {
        let mut values = Vec::with_capacity(count);
        for _ in 0..count {
            values.push(Self::unpack_state(bytes)?);
        }
        Some(values)
    }
}

/// A copy with no packed lists.
fn unpacked(value: &Value) -> Result<Value, Mismatch> {
    let mut copy = value.clone();
    copy.unpack_lists(|_| true)?;
    Ok(copy)
}

/// Counts the bytes that loading `value` takes, and refuses it if they exceed the limit.
pub(super) fn check_memory(bytes: usize, value: &Value) -> Result<(), Mismatch> {
    let refusal = || Mismatch::new("what fits in the memory that is allowed", value);
    memory_limit::charge(bytes).then_some(()).ok_or_else(refusal)
}

/// Three methods of a [`State`] that is written by hand, for a type without ids or handles.
macro_rules! holds_nothing {
    () => {
        fn describe(holds: &mut $crate::schema::state::Holds) {
            holds.is_by_hand = true;
        }
        fn visit_handles(&self, _: &mut $crate::schema::state::HandleCollector) {}
        fn map_ids(&mut self, _: &mut $crate::Remapping<'_>) {}
    };
}
pub(crate) use holds_nothing;

/// One field of a struct, which is blank if `value` lacks it. It is given the functions of
/// [`State`], so that a derive reports a field that is not state only once.
pub fn state_field<T>(
    value: &Value,
    name: &str,
    from_state: fn(&Value) -> Result<T, Mismatch>,
    blank_state: fn() -> T,
) -> Result<T, Mismatch> {
    match value.field(name) {
        Some(field) => from_state(field).map_err(|mismatch| mismatch.within(name)),
        None if matches!(value, Value::Struct(_)) => {
            Ok(replacing::blank_for_missing(value, name, blank_state))
        }
        None => Err(Mismatch::new("a struct", value)),
    }
}

impl State for Value {
    const IS_BY_HAND: bool = false;

    fn to_state(&self) -> Value {
        self.clone()
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        // Only the engine's own records keep their packed lists.
        if may_pack() { Ok(value.clone()) } else { unpacked(value) }
    }

    fn blank_state() -> Self {
        Self::Struct(Vec::new())
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.value(self);
    }

    fn form() -> Form {
        Form::Dynamic
    }

    fn describe(holds: &mut Holds) {
        holds.ids = true;
    }

    fn visit_handles(&self, _: &mut HandleCollector) {}
}

impl State for String {
    const IS_BY_HAND: bool = false;

    fn to_state(&self) -> Value {
        Value::Text(self.clone())
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        let Value::Text(text) = value else { return Err(Mismatch::new("a text", value)) };
        Ok(text.clone())
    }

    fn blank_state() -> Self {
        Self::new()
    }

    #[inline]
    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.text(self);
    }

    #[inline]
    fn unpack_state(bytes: &mut Unpacker<'_>) -> Option<Self> {
        bytes.text()
    }

    fn describe(_: &mut Holds) {}

    fn visit_handles(&self, _: &mut HandleCollector) {}

    fn map_ids(&mut self, _: &mut Remapping<'_>) {}
}

impl<T: State> State for Option<T> {
    const IS_BY_HAND: bool = false;

    fn to_state(&self) -> Value {
        Value::Optional(self.as_ref().map(|inner| Box::new(inner.to_part())))
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        let Value::Optional(inner) = value else { return Err(Mismatch::new("an option", value)) };
        inner.as_deref().map(T::from_part).transpose()
    }

    fn blank_state() -> Self {
        None
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.is_some().into());
        self.iter().for_each(|inner| inner.hash_state(hasher));
    }

    fn unpack_state(bytes: &mut Unpacker<'_>) -> Option<Self> {
        if bytes.flag()? { T::unpack_state(bytes).map(Some) } else { Some(None) }
    }

    fn form() -> Form {
        Form::Option(T::form)
    }

    fn describe(holds: &mut Holds) {
        T::describe(holds);
    }

    fn visit_handles(&self, collector: &mut HandleCollector) {
        self.iter().for_each(|inner| inner.visit_handles(collector));
    }

    fn map_ids(&mut self, mapping: &mut Remapping<'_>) {
        self.iter_mut().for_each(|inner| inner.map_ids(mapping));
    }
}

pub(super) fn element<T: State>(place: usize, value: &Value) -> Result<T, Mismatch> {
    T::from_part(value).map_err(|mismatch| mismatch.within(&place.to_string()))
}
