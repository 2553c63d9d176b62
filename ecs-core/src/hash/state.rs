//! What a resource may be made of.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::hasher::StateHasher;
use crate::types::Field;

/// A value that can be part of a [`Resource`](crate::Resource), and so of the state hash: a
/// [`Field`], a string, an ordered collection of these, or a struct that derives `State`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of the world's state",
    note = "derive `State` or `Field` for it, or mark the field `#[resource(skip)]`",
    note = "a `HashMap`'s order differs between runs; use a `BTreeMap`"
)]
pub trait State {
    /// Hashes each part of the value, in an order that is the same on every run.
    fn hash_state(&self, hasher: &mut StateHasher<'_>);
}

impl<T: Field> State for T {
    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.field(self);
    }
}

impl State for usize {
    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(*self as u64);
    }
}

impl State for String {
    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.text(self);
    }
}

impl<A: State, B: State> State for (A, B) {
    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        self.0.hash_state(hasher);
        self.1.hash_state(hasher);
    }
}

impl<K: State, V: State> State for BTreeMap<K, V> {
    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        self.len().hash_state(hasher);
        for (key, value) in self {
            key.hash_state(hasher);
            value.hash_state(hasher);
        }
    }
}

macro_rules! sequences {
    ($($sequence:ident),+) => {$(
        impl<T: State> State for $sequence<T> {
            fn hash_state(&self, hasher: &mut StateHasher<'_>) {
                self.iter().len().hash_state(hasher);
                self.iter().for_each(|element| element.hash_state(hasher));
            }
        }
    )+};
}

sequences!(Option, Vec, VecDeque, BTreeSet);
