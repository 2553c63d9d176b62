//! Ordered collections of state.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use smallvec::{Array, SmallVec};

use super::form::Form;
use super::handles::{HandleCollector, Holds};
use super::hasher::StateHasher;
use super::lists::{list_to_state, load_list};
use super::unpacker::Unpacker;
use super::values::State;
use crate::id::Entity;
use crate::remapping::Remapping;
use crate::schema::value::{Mismatch, Value};

/// All of [`State`] for a collection. `build` makes one from its elements, and `hash` gives a hasher
/// those. `parts` are the values in each `item` that iterating over it gives. A map has two.
macro_rules! collection_methods {
    ($element:ty, build: $build:expr, item: $item:pat, parts: $($part:ident),+) => {
        collection_methods!(
            $element, build: $build,
            hash: |own: &Self, hasher: &mut StateHasher<'_>| {
                own.iter().for_each(|$item| { $($part.hash_state(hasher);)+ })
            },
            item: $item, parts: $($part),+
        );
    };
    (@elements $own:ident, $item:pat, $element:ident) => {
        $own.iter().map(|$item| $element.to_part()).collect()
    };
    (@elements $own:ident, $item:pat, $key:ident, $value:ident) => {
        $own.iter()
            .map(|$item| Value::List(vec![$key.to_part(), $value.to_part()]))
            .chain($crate::schema::state::replacing::map_mark())
            .collect()
    };
    ($element:ty, build: $build:expr, hash: $hash:expr, item: $item:pat, parts: $($part:ident),+) => {
        const IS_BY_HAND: bool = false;

        fn to_state(&self) -> Value {
            let elements = || collection_methods!(@elements self, $item, $($part),+);
            list_to_state::<$element>(self.len(), |hasher| $hash(self, hasher), elements)
        }

        fn from_state(value: &Value) -> Result<Self, Mismatch> {
            let collection: Self = $build(load_list::<$element>(value)?);
            match Some(collection.len()) == value.list_len() {
                true => Ok(collection),
                false => Err(Mismatch::new("keys that all differ", value)),
            }
        }

        fn blank_state() -> Self {
            Self::default()
        }

        fn hash_state(&self, hasher: &mut StateHasher<'_>) {
            hasher.number(self.len() as u64);
            hasher.will_allocate(self.len().saturating_mul(size_of::<$element>()));
            $hash(self, hasher);
        }

        fn unpack_state(bytes: &mut Unpacker<'_>) -> Option<Self> {
            let len = bytes.len_of::<$element>()?;
            let collection: Self = $build(<$element>::unpack_vec(len, bytes)?);
            (collection.len() == len).then_some(collection)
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
    collection_methods!((K, V), build: map_of, item: (key, value), parts: key, value);
}

impl<K: State + Ord> State for BTreeSet<K> {
    collection_methods!(K, build: set_of, item: key, parts: key);
}

impl<T: State> State for Vec<T> {
    collection_methods!(T, build: Vec::from, hash: T::hash_slice, item: element, parts: element);
}

impl<T: State> State for VecDeque<T> {
    collection_methods!(T, build: VecDeque::from, hash: hash_both_halves, item: element, parts: element);
}

impl<A: Array<Item: State>> State for SmallVec<A> {
    collection_methods!(A::Item, build: Self::from_iter, hash: A::Item::hash_slice, item: element, parts: element);
}

fn hash_both_halves<T: State>(deque: &VecDeque<T>, hasher: &mut StateHasher<'_>) {
    let (front, back) = deque.as_slices();
    T::hash_slice(front, hasher);
    T::hash_slice(back, hasher);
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
