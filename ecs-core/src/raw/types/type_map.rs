//! A map from Rust types. Most calls on a world begin by looking one up.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

/// Open addressing, at most a quarter full. A type's id is a hash already, so
/// a hit is one load and one comparison. A `HashMap` makes creating an entity 4% dearer.
pub(crate) struct TypeMap<V> {
    /// Their number is a power of two, or 0 until the first key comes.
    slots: Box<[(TypeId, Option<V>)]>,
    len: usize,
}

/// The key of a free slot. Nobody else can name it.
enum Free {}

/// Takes the bits of a type's id as they are.
struct IdBits(u64);

impl Hasher for IdBits {
    #[inline(always)]
    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |bits, &byte| bits.rotate_left(8) ^ u64::from(byte));
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}

impl<V: Copy> TypeMap<V> {
    #[inline(always)]
    pub(crate) fn get(&self, key: TypeId) -> Option<V> {
        match self.slots.get(self.home_slot(key)) {
            Some(&(found, value)) if found == key => value,
            _ => self.search(key),
        }
    }

    #[inline(never)]
    fn search(&self, key: TypeId) -> Option<V> {
        if self.slots.is_empty() { None } else { self.slots[self.probe(key)].1 }
    }

    pub(crate) fn insert(&mut self, key: TypeId, value: V) {
        if self.slots.is_empty() {
            *self = Self::with_slots(32);
        }
        let (_, old) = std::mem::replace(&mut self.slots[self.probe(key)], (key, Some(value)));
        self.len += usize::from(old.is_none());
        // A displaced key costs every lookup a search, so a small map grows until it has none.
        let is_displaced = self.probe(key) != self.home_slot(key);
        if self.len * 4 > self.slots.len() || is_displaced && self.slots.len() < 512 {
            let old = std::mem::replace(self, Self::with_slots(2 * self.slots.len()));
            for (key, value) in old.slots {
                value.inspect(|&value| self.insert(key, value));
            }
        }
    }

    fn with_slots(count: usize) -> Self {
        Self { slots: vec![(TypeId::of::<Free>(), None); count].into(), len: 0 }
    }

    #[inline(always)]
    fn home_slot(&self, key: TypeId) -> usize {
        let mut bits = IdBits(0);
        key.hash(&mut bits);
        bits.finish() as usize & self.slots.len().wrapping_sub(1)
    }

    /// The key's slot, or the free one that it would get.
    fn probe(&self, key: TypeId) -> usize {
        let mut slot = self.home_slot(key);
        while self.slots[slot].1.is_some() && self.slots[slot].0 != key {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }
}

impl<V: Copy> Default for TypeMap<V> {
    fn default() -> Self {
        Self::with_slots(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_was_inserted_last_through_collisions_and_growth() {
        fn arrays<T: 'static>() -> [TypeId; 4] {
            [
                TypeId::of::<[T; 0]>(),
                TypeId::of::<[T; 1]>(),
                TypeId::of::<[T; 2]>(),
                TypeId::of::<[T; 3]>(),
            ]
        }
        fn nested<T: 'static>() -> Vec<TypeId> {
            [arrays::<T>(), arrays::<(T,)>(), arrays::<Box<T>>(), arrays::<Vec<T>>()].concat()
        }
        // So many that some still collide once the map has stopped growing for that.
        let unsigned = [nested::<u8>(), nested::<u16>(), nested::<u32>(), nested::<u64>()];
        let signed = [nested::<i8>(), nested::<i16>(), nested::<i32>(), nested::<i64>()];
        let keys = [unsigned, signed].concat().concat();
        let mut map = TypeMap::with_slots(2);
        for (number, &key) in keys.iter().enumerate() {
            assert_eq!(map.get(key), None);
            map.insert(key, 0);
            map.insert(key, number);
        }
        assert!(keys.iter().enumerate().all(|(number, &key)| map.get(key) == Some(number)));
    }
}
