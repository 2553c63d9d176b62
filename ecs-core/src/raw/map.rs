//! Hash maps, for finding things only. No result may depend on the order of one, which differs
//! between targets.

use std::collections::HashMap;
use std::hash::BuildHasher;

use ahash::{AHasher, RandomState};

pub(crate) type Map<K, V> = HashMap<K, V, FixedKeys>;

/// Unlike the default keys of `ahash`, these stay fixed whichever of its features a program enables.
#[derive(Clone, Copy, Default)]
pub(crate) struct FixedKeys;

impl BuildHasher for FixedKeys {
    type Hasher = AHasher;

    #[inline(always)]
    fn build_hasher(&self) -> AHasher {
        const { RandomState::with_seeds(1, 2, 3, 4) }.build_hasher()
    }
}
