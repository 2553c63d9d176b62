//! Ordered collections of state.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use smallvec::{Array, SmallVec};

use super::form::Form;
use super::handles::{HandleCollector, Holds};
use super::hasher::StateHasher;
use super::memory_limit;
use super::replacing::map_mark;
use super::values::{State, element};
use crate::id::Entity;
use crate::remapping::Remapping;
use crate::schema::value::{Mismatch, Value};

/// The methods of [`State`] that all collections share. `build` makes one from its elements, and
/// `parts` are the values in each `item` that iterating over it gives.
macro_rules! collection_methods {
    ($element:ty, build: $build:expr, item: $item:pat, parts: $($part:ident),+) => {
        fn from_state(value: &Value) -> Result<Self, Mismatch> {
            load::<$element, _>(value, $build, |own: &Self| own.len())
        }

        fn blank_state() -> Self {
            Self::default()
        }

        fn hash_state(&self, hasher: &mut StateHasher<'_>) {
            self.len().hash_state(hasher);
            self.iter().for_each(|$item| { $($part.hash_state(hasher);)+ });
        }

        fn map_ids(&mut self, remapping: &mut Remapping<'_>) {
            remap::<$element, _>(self, $build, remapping);
        }

        fn form() -> Form {
            Form::List(<$element>::form, None)
        }

        fn describe(holds: &mut Holds) {
            <$element>::describe(holds);
        }

        fn visit_handles(&self, collector: &mut HandleCollector) {
            self.iter().for_each(|$item| { $($part.visit_handles(collector);)+ });
        }
    };
}
#[cfg(feature = "indexmap")]
pub(super) use collection_methods;

impl<K: State + Ord, V: State> State for BTreeMap<K, V> {
    fn to_state(&self) -> Value {
        map_to_state(self.iter())
    }

    collection_methods!((K, V), build: map_of, item: (key, value), parts: key, value);
}

macro_rules! sequences {
    ($($sequence:ident $(: $bound:ident)? = $build:expr),+) => {$(
        impl<T: State $(+ $bound)?> State for $sequence<T> {
            fn to_state(&self) -> Value {
                sequence_to_state(self.iter())
            }

            collection_methods!(T, build: $build, item: element, parts: element);
        }
    )+};
}

sequences!(Vec = Vec::from, VecDeque = VecDeque::from, BTreeSet: Ord = set_of);

impl<A: Array<Item: State>> State for SmallVec<A> {
    fn to_state(&self) -> Value {
        sequence_to_state(self.iter())
    }

    collection_methods!(A::Item, build: Self::from_iter, item: element, parts: element);
}

pub(super) fn map_to_state<'a, K: State + 'a, V: State + 'a>(
    entries: impl ExactSizeIterator<Item = (&'a K, &'a V)>,
) -> Value {
    let pair = |(key, value): (&K, &V)| Value::List(vec![key.to_state(), value.to_state()]);
    memory_limit::charge(entries.len().saturating_mul(size_of::<(K, V)>()));
    Value::List(entries.map(pair).chain(map_mark()).collect())
}

/// Saving counts the memory that loading will take, so that a save can always be loaded (F10).
pub(super) fn sequence_to_state<'a, T: State + 'a>(
    elements: impl ExactSizeIterator<Item = &'a T>,
) -> Value {
    memory_limit::charge(elements.len().saturating_mul(size_of::<T>()));
    Value::List(elements.map(T::to_state).collect())
}

/// Remapping can make two keys equal: in another world every dangling entity becomes null, and in a
/// save all stray placeholders are alike. So that no entry is lost, a repeated key gets other ids,
/// which name no entity either.
pub(super) fn set_apart(key: &mut impl State, place: usize) {
    let mut other_id = |entity: Entity| match entity {
        Entity::NULL => Entity { index: place as u32, version: 0 },
        Entity::STRAY => Entity { version: place as u32, ..entity },
        _ => entity,
    };
    // If this fails, the key still repeats, which a load refuses.
    _ = Remapping::run(&mut other_id, &mut Default::default(), |own| key.map_ids(own));
}

fn map_of<K: State + Ord, V>(mut entries: Vec<(K, V)>) -> BTreeMap<K, V> {
    entries.sort_by(|(a, _), (b, _)| a.cmp(b));
    for place in (1..entries.len()).rev() {
        if entries[place].0 == entries[place - 1].0 {
            set_apart(&mut entries[place].0, place);
        }
    }
    entries.into_iter().collect()
}

fn set_of<K: State + Ord>(keys: Vec<K>) -> BTreeSet<K> {
    map_of(keys.into_iter().map(|key| (key, ())).collect()).into_keys().collect()
}

/// It builds the collection anew, since new ids may have another order.
pub(super) fn remap<T: State, C: Default + IntoIterator<Item = T>>(
    collection: &mut C,
    build: fn(Vec<T>) -> C,
    remapping: &mut Remapping<'_>,
) {
    if Holds::of(T::describe).ids {
        let mut elements = Vec::from_iter(std::mem::take(collection));
        elements.iter_mut().for_each(|element| element.map_ids(remapping));
        *collection = build(elements);
    }
}

pub(super) fn load<T: State, C>(
    value: &Value,
    build: fn(Vec<T>) -> C,
    len: fn(&C) -> usize,
) -> Result<C, Mismatch> {
    let Value::List(elements) = value else { return Err(Mismatch::new("a list", value)) };
    memory_limit::check(elements.len().saturating_mul(size_of::<T>()), value)?;
    let loaded = elements.iter().enumerate().map(|(place, value)| element(place, value));
    let collection = build(loaded.collect::<Result<_, _>>()?);
    if len(&collection) < elements.len() {
        return Err(Mismatch::new("keys that all differ", value));
    }
    Ok(collection)
}
