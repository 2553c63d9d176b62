//! Long lists of plain data go into a save as [packed lists](PackedList), and come out of it without
//! a [`Value`] for each element.
//!
//! *Plain data* is state with no handle in it, and no part whose `State` is written by hand. Its
//! [`hash_state`](State::hash_state) gives exactly the bytes that its [`Layout`] describes, and its
//! `unpack_state` reads them back.

use std::cell::RefCell;
use std::sync::Arc;

use super::form::{Form, FormOf};
use super::handles::Holds;
use super::hasher::StateHasher;
use super::unpacker::Unpacker;
use super::values::{State, check_memory, element};
use crate::raw::packed_table;
use crate::schema::context::with_context;
use crate::schema::memory_limit;
use crate::schema::value::{
    Layout, MAX_LAYOUT_DEPTH, MOST_UNPACKED_ELEMENTS, Mismatch, Named, PackedList, Parts, Value,
};

thread_local!(static MAY_PACK: RefCell<Option<bool>> = const { RefCell::new(None) });

/// While `code` runs, the values that are made of state may have packed lists, or may not.
pub(crate) fn packing_lists<R>(may_pack: bool, code: impl FnOnce() -> R) -> R {
    with_context(&MAY_PACK, may_pack, code).0
}

pub(super) fn may_pack() -> bool {
    MAY_PACK.with_borrow(|may_pack| *may_pack == Some(true))
}

/// `None` unless the type is plain data, each part of which takes at least a byte.
pub(super) fn layout_of(describe: fn(&mut Holds), form: FormOf) -> Option<Layout> {
    let holds = Holds::of(describe);
    if holds.may_hold_handles || holds.is_by_hand { None } else { layout_at(0, form()) }
}

fn layout_at(depth: usize, form: Form) -> Option<Layout> {
    let inner = |form: FormOf| layout_at(depth + 1, form());
    let fields = |fields: Vec<(&str, FormOf)>| -> Option<Named<Layout>> {
        fields.into_iter().map(|(name, form)| Some((name.to_owned(), inner(form)?))).collect()
    };
    Layout::new(match form {
        _ if depth > MAX_LAYOUT_DEPTH => return None,
        Form::Table(table) => Parts::table(packed_table(&table)),
        Form::Like(Value::Text(_)) => Parts::Text,
        Form::Like(_) | Form::Dynamic => return None,
        Form::Option(form) => Parts::Option(Box::new(inner(form)?)),
        Form::List(form, len) => Parts::List(Arc::new(inner(form)?), len),
        Form::Tuple(members) => {
            Parts::Tuple(members.into_iter().map(inner).collect::<Option<_>>()?)
        }
        Form::Struct(own) => Parts::Struct(fields(own)?),
        Form::Enum(variants) => {
            let variant = |(name, form): (&str, Form)| match form {
                Form::Struct(own) => Some((name.to_owned(), fields(own)?)),
                _ => None,
            };
            Parts::Enum(variants.into_iter().map(variant).collect::<Option<_>>()?)
        }
    })
}

/// `len` elements of the type `T` as a packed list, if they may and can be one. `write` gives a
/// hasher each of them.
pub(super) fn packed_list<T: State>(
    len: usize,
    write: impl FnOnce(&mut StateHasher<'_>),
) -> Option<Value> {
    if len <= MOST_UNPACKED_ELEMENTS || !may_pack() {
        return None;
    }
    let element = Arc::new(layout_of(T::describe, T::form)?);
    let mut bytes = Vec::with_capacity(element.size().unwrap_or(1) * len);
    StateHasher::gather(&mut bytes, write);
    Some(Value::Packed(PackedList { element, len, bytes: Arc::new(bytes) }))
}

/// A collection's value. Saving counts the memory that loading will take, so that a save can always
/// be loaded (F10).
pub(super) fn list_to_state<T: State>(
    len: usize,
    write: impl FnOnce(&mut StateHasher<'_>),
    elements: impl FnOnce() -> Vec<Value>,
) -> Value {
    memory_limit::charge(len.saturating_mul(size_of::<T>()));
    packed_list::<T>(len, write).unwrap_or_else(|| Value::List(elements()))
}

pub(super) fn slice_to_state<T: State>(elements: &[T]) -> Value {
    let write = |hasher: &mut StateHasher<'_>| T::hash_slice(elements, hasher);
    list_to_state::<T>(elements.len(), write, || elements.iter().map(T::to_part).collect())
}

/// The elements of a list, which are counted against the memory limit.
pub(super) fn load_list<T: State>(value: &Value) -> Result<Vec<T>, Mismatch> {
    let len = value.list_len().ok_or_else(|| Mismatch::new("a list", value))?;
    check_memory(len.saturating_mul(size_of::<T>()), value).and_then(|()| elements_of(value))
}

/// The elements of a list of either kind.
pub(super) fn elements_of<T: State>(value: &Value) -> Result<Vec<T>, Mismatch> {
    let list = match value {
        Value::List(all) => {
            return all.iter().enumerate().map(|(place, own)| element(place, own)).collect();
        }
        Value::Packed(list) => list,
        _ => return Err(Mismatch::new("a list", value)),
    };
    if layout_of(T::describe, T::form).is_some_and(|own| own == *list.element)
        && let Some(elements) =
            Unpacker::all_of(&list.bytes, |bytes| T::unpack_vec(list.len, bytes))
    {
        return Ok(elements);
    }
    // The type has changed, or the bytes are wrong, and this finds out where.
    let load = |(place, own): (usize, Result<Value, _>)| match own {
        Ok(own) => element(place, &own),
        Err(cause) => Err(Mismatch::from(cause).within(&place.to_string())),
    };
    list.elements().enumerate().map(load).collect()
}
