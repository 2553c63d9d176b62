//! A hash map and a hash set that are state. They keep the order of insertion, whatever their hasher.

use std::hash::{BuildHasher, Hash};

use indexmap::{IndexMap, IndexSet};

use super::collections::{collection_methods, remap, set_apart};
use super::form::Form;
use super::handles::{HandleCollector, Holds};
use super::hasher::StateHasher;
use super::lists::{list_to_state, load_list};
use super::unpacker::Unpacker;
use super::values::State;
use crate::remapping::Remapping;
use crate::schema::value::{Mismatch, Value};

impl<K: State + Hash + Eq, V: State, S: BuildHasher + Default> State for IndexMap<K, V, S> {
    collection_methods!((K, V), build: map_of, item: (key, value), parts: key, value);
}

impl<K: State + Hash + Eq, S: BuildHasher + Default> State for IndexSet<K, S> {
    collection_methods!(K, build: set_of, item: key, parts: key);
}

fn map_of<K: State + Hash + Eq, V, S: BuildHasher + Default>(
    entries: Vec<(K, V)>,
) -> IndexMap<K, V, S> {
    let mut map = IndexMap::with_capacity_and_hasher(entries.len(), S::default());
    for (place, (mut key, value)) in entries.into_iter().enumerate() {
        if map.contains_key(&key) {
            set_apart(&mut key, place);
        }
        map.insert(key, value);
    }
    map
}

fn set_of<K: State + Hash + Eq, S: BuildHasher + Default>(keys: Vec<K>) -> IndexSet<K, S> {
    map_of::<K, (), S>(keys.into_iter().map(|key| (key, ())).collect()).into_keys().collect()
}
