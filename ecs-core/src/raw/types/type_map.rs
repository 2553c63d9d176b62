//! A map from Rust types. Most calls on a world begin by looking one up.

use std::any::TypeId;
use std::hash::BuildHasher;

use crate::map::FixedKeys;

/// Open addressing, at most a quarter full. The hash of a type that is known when compiling costs
/// nothing, so a hit is one load and one comparison.
pub(crate) struct TypeMap<V> {
    /// Their number is a power of two.
    slots: Box<[Option<(TypeId, V)>]>,
    len: usize,
}

impl<V: Copy> TypeMap<V> {
    #[inline(always)]
    pub(crate) fn get(&self, key: TypeId) -> Option<V> {
        match self.slots.get(self.first_place(key)) {
            Some(&Some((found, value))) if found == key => Some(value),
            _ => self.slots[self.place(key)].map(|(_, value)| value),
        }
    }

    pub(crate) fn insert(&mut self, key: TypeId, value: V) {
        if self.slots[self.place(key)].replace((key, value)).is_none() {
            self.len += 1;
        }
        if self.len * 4 > self.slots.len() {
            let old = std::mem::replace(self, Self::with_slots(2 * self.slots.len()));
            old.slots.into_iter().flatten().for_each(|(key, value)| self.insert(key, value));
        }
    }

    fn with_slots(count: usize) -> Self {
        Self { slots: vec![None; count].into(), len: 0 }
    }

    #[inline(always)]
    fn first_place(&self, key: TypeId) -> usize {
        FixedKeys.hash_one(key) as usize & (self.slots.len() - 1)
    }

    /// The key's slot, or the free one that it would get.
    #[inline(never)]
    fn place(&self, key: TypeId) -> usize {
        let mut place = self.first_place(key);
        while self.slots[place].is_some_and(|(found, _)| found != key) {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }
}

impl<V: Copy> Default for TypeMap<V> {
    fn default() -> Self {
        Self::with_slots(64)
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
        let keys = [nested::<u8>(), nested::<u16>(), nested::<u32>(), nested::<u64>()].concat();
        let mut map = TypeMap::with_slots(2);
        for (number, &key) in keys.iter().enumerate() {
            assert_eq!(map.get(key), None);
            map.insert(key, 0);
            map.insert(key, number);
        }
        assert!(keys.iter().enumerate().all(|(number, &key)| map.get(key) == Some(number)));
    }
}
