//! Hashes that agree with a type's `==`, by which a shared value is found among those in use (SHR-1).
//!
//! A derived `==` compares every field, so a hash of some of the fields agrees with it. A derive thus
//! hashes those whose types have an [`EqHash`], and leaves out the others. The hash only narrows the
//! search: `==` decides.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::{BuildHasher, Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use smallvec::{Array, SmallVec};

use crate::id::Entity;
use crate::map::FixedKeys;

/// Its result differs between targets, and orders nothing.
pub struct EqHasher(ahash::AHasher);

impl EqHasher {
    /// The result is never 0.
    #[inline]
    pub(crate) fn run(feed: impl FnOnce(&mut Self)) -> u64 {
        let mut hasher = Self(FixedKeys.build_hasher());
        feed(&mut hasher);
        hasher.0.finish() | 1
    }

    /// Feeds it a value by its `Hash`.
    #[inline]
    pub fn add<T: Hash + ?Sized>(&mut self, value: &T) {
        value.hash(&mut self.0);
    }
}

/// Like `Hash`, but floats have it too. And no user implements it, so it cannot disagree with `==`.
pub trait EqHash {
    /// Values that are `==` feed it the same.
    fn eq_hash(&self, hasher: &mut EqHasher);
}

/// Chooses how a `T` is hashed. On `&HashProbe`, a call of `feed` finds the first of [`hash_probes`]
/// that applies.
pub struct HashProbe<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> HashProbe<T> {
    /// The one value.
    pub const NEW: Self = Self(PhantomData);
}

/// The traits that a [`HashProbe`]'s method comes from.
#[allow(missing_docs, reason = "their names say which types they apply to")]
pub mod hash_probes {
    use super::*;

    pub trait HasEqHash<T: ?Sized> {
        fn feed(&self, value: &T, hasher: &mut EqHasher);
    }

    impl<T: EqHash + ?Sized> HasEqHash<T> for HashProbe<T> {
        fn feed(&self, value: &T, hasher: &mut EqHasher) {
            value.eq_hash(hasher);
        }
    }

    pub trait LacksEqHash<T: ?Sized> {
        fn feed(&self, _: &T, _: &mut EqHasher) {}
    }

    impl<T: ?Sized> LacksEqHash<T> for &HashProbe<T> {}
}

macro_rules! eq_hash {
    (|$value:ident, $hasher:ident| $feed:expr; $([$($generics:tt)*] $type:ty),+) => {$(
        impl<$($generics)*> EqHash for $type {
            #[inline]
            fn eq_hash(&self, $hasher: &mut EqHasher) {
                let $value = self;
                $feed
            }
        }
    )+};
}

macro_rules! integer_eq_hash {
    ($($integer:ty),+) => {
        eq_hash!(|value, hasher| hasher.add(value); $([] $integer, [] NonZero<$integer>),+);
    };
}

integer_eq_hash!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

eq_hash!(|value, hasher| hasher.add(value);
    [] bool, [] char, [] str, [] String, [] Duration, [] Entity);

// 0.0 and -0.0 are equal, and adding 0.0 makes both 0.0.
eq_hash!(|value, hasher| hasher.add(&(value + 0.0).to_bits()); [] f32, [] f64);

eq_hash!(|items, hasher| items.iter().for_each(|item| item.eq_hash(hasher));
    [T: EqHash] [T], [T: EqHash, const N: usize] [T; N], [T: EqHash] Vec<T>, [T: EqHash] VecDeque<T>,
    [A: Array<Item: EqHash>] SmallVec<A>, [T: EqHash] BTreeSet<T>, [K: EqHash, V: EqHash] BTreeMap<K, V>);

eq_hash!(|option, hasher| {
    hasher.add(&option.is_some());
    option.iter().for_each(|value| value.eq_hash(hasher));
}; [T: EqHash] Option<T>);

eq_hash!(|pointer, hasher| T::eq_hash(pointer, hasher);
    [T: EqHash + ?Sized] &T, [T: EqHash + ?Sized] Box<T>, [T: EqHash + ?Sized] Arc<T>);

macro_rules! tuple_eq_hash {
    ($($member:ident $place:tt),*) => {
        eq_hash!(|tuple, hasher| { $(tuple.$place.eq_hash(hasher);)* };
            [$($member: EqHash),*] ($($member,)*));
    };
}

ashlar_jobs::for_each_tuple!(tuple_eq_hash);
