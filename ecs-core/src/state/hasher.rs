//! Hashes values by their field tables, and the store chunk by chunk.

use std::any::TypeId;
use std::fmt;
use std::ptr::NonNull;

use xxhash_rust::xxh3::Xxh3Default;

use crate::id::{Entity, EntityArchetype};
use crate::storage::{Archetype, ChunkId, Location, Store};
use crate::types::{Field, FieldPlan, Map, Shape, TypeIndex};
use crate::value::Value;

/// A digest of a world. It prints as 32 hexadecimal digits.
///
/// Equal worlds have equal hashes within one version of Ashlar, on processors of one byte order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StateHash(u128);

impl StateHash {
    /// The digest as a number.
    pub fn to_bits(self) -> u128 {
        self.0
    }
}

impl fmt::Display for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::LowerHex for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.0, f)
    }
}

impl fmt::Debug for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Collects a [`StateHash`]. Feed it through [`State::hash_state`](crate::State::hash_state).
pub struct StateHasher<'a> {
    digest: Digest<'a>,
    plans: Map<TypeId, FieldPlan>,
}

struct Digest<'a> {
    store: &'a Store,
    bytes: Xxh3Default,
}

impl<'a> StateHasher<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { digest: Digest { store, bytes: Xxh3Default::new() }, plans: Map::default() }
    }

    pub(crate) fn finish(self) -> StateHash {
        StateHash(self.digest.bytes.digest128())
    }

    pub(crate) fn number(&mut self, number: u64) {
        self.digest.number(number);
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.digest.bytes.update(text.as_bytes());
    }

    pub(super) fn field<T: Field>(&mut self, value: &T) {
        let plan =
            self.plans.entry(TypeId::of::<T>()).or_insert_with(|| FieldPlan::of(&T::field_type()));
        // SAFETY: the plan is `T`'s, and the value is borrowed.
        unsafe { self.digest.values(plan, NonNull::from(value).cast(), size_of::<T>(), 1) };
    }

    pub(super) fn value(&mut self, value: &Value) {
        let (mut value, mut bytes) = (value.clone(), Vec::new());
        value.each_leaf_mut(&mut |leaf| match *leaf {
            Value::Entity(entity) if entity.is_placeholder() => {
                *leaf = Value::Entity(Entity::STRAY)
            }
            Value::Archetype(handle) => *leaf = Value::U64(self.digest.name_hash_of(handle)),
            _ => {}
        });
        // Of a value that is too deep to be saved, only the beginning counts.
        _ = value.write(&mut bytes);
        self.digest.bytes.update(&bytes);
    }

    /// Hashes ids, free slots, the order of archetypes, chunks and rows, values, bits and change
    /// versions. Dirty epochs are left out: they follow who looked, not what happened.
    ///
    /// # Safety
    /// No job is writing the store.
    pub(crate) unsafe fn store(&mut self) {
        let store = self.digest.store;
        self.number(store.now.change_version.get().into());
        self.number(store.records().len() as u64);
        for record in store.records() {
            self.digest.bytes.update(&record.version.to_le_bytes());
        }
        self.number(store.archetypes_in_order().len() as u64);
        for (_, archetype) in store.archetypes_in_order() {
            // SAFETY: the caller's promise.
            unsafe { self.digest.archetype(archetype) };
        }
    }
}

impl Digest<'_> {
    fn number(&mut self, number: u64) {
        self.bytes.update(&number.to_le_bytes());
    }

    fn name_hash_of(&self, handle: EntityArchetype) -> u64 {
        let id = self.store.archetype_id(handle);
        id.map_or(0, |id| self.store.archetypes()[id.as_usize()].name_hash)
    }

    /// # Safety
    /// No job is writing the store.
    unsafe fn archetype(&mut self, archetype: &Archetype) {
        let chunks = self.store.chunks();
        self.number(archetype.name_hash);
        self.number(archetype.order_changes);
        self.number(archetype.chunks.len() as u64);
        for &id in &archetype.chunks {
            let chunk = &chunks[id.as_usize()];
            self.number(chunk.len() as u64);
            if chunk.len() < archetype.capacity {
                // It decides where the next entities go.
                self.number(chunk.place_with_room.into());
            }
            self.number(chunk.order.change_version.get().into());
            chunk.entities().iter().for_each(|entity| self.number(entity.to_bits()));
            for index in archetype.types() {
                // SAFETY: the caller's promise.
                unsafe { self.column(index, id, chunk.len()) };
            }
        }
    }

    /// # Safety
    /// No job is writing the store, and `len` is the chunk's length.
    unsafe fn column(&mut self, index: TypeIndex, chunk: ChunkId, len: usize) {
        let (descriptor, table) = (&self.store.types[index], self.store.table(index));
        let column = table.column(chunk).expect("a chunk has its archetype's types");
        self.number(column.stamp().change_version.get().into());
        if let Some(mask) = table.mask(chunk) {
            self.bytes.update(&mask.get().to_bits().to_le_bytes());
        }
        let (plan, size) = (&descriptor.fields, descriptor.value.size());
        match descriptor.shape {
            Shape::Tag | Shape::Managed => {}
            // SAFETY: the address is of the chunk's one value.
            Shape::Shared | Shape::PerChunk => unsafe {
                self.values(plan, column.address, size, 1)
            },
            // SAFETY: the first `len` rows are valid values of the type.
            Shape::Value => unsafe { self.values(plan, column.address, size, len) },
            Shape::Buffer { .. } => {
                for row in 0..len {
                    // SAFETY: the row is live and is only read, and its elements are valid.
                    unsafe {
                        let buffer = self.store.raw_buffer(index, Location::new(chunk, row));
                        self.number(buffer.len() as u64);
                        self.number(buffer.capacity() as u64);
                        self.values(plan, buffer.elements(), size, buffer.len());
                    }
                }
            }
        }
    }

    /// # Safety
    /// `first` leads to `count` valid values of the plan's type, `size` apart, which nobody writes.
    unsafe fn values(&mut self, plan: &FieldPlan, first: NonNull<u8>, size: usize, count: usize) {
        // SAFETY: each use below stays within the values and, by the plan, clear of their padding.
        let bytes =
            |offset, len| unsafe { std::slice::from_raw_parts(first.add(offset).as_ptr(), len) };
        if plan.data.first() == Some(&(0..size)) {
            return self.bytes.update(bytes(0, size * count));
        }
        for start in (0..count).map(|index| index * size) {
            plan.data
                .iter()
                .for_each(|data| self.bytes.update(bytes(start + data.start, data.len())));
            for offset in &plan.entities {
                // SAFETY: by the plan there is an entity here, though perhaps not aligned.
                let entity = unsafe { first.add(start + offset).cast::<Entity>().read_unaligned() };
                // A stray placeholder's number differs from run to run, and means nothing.
                self.number(if entity.is_placeholder() { u64::MAX } else { entity.to_bits() });
            }
            for offset in &plan.archetypes {
                // SAFETY: by the plan there is an archetype here, though in a packed struct it
                // may not be aligned.
                let handle =
                    unsafe { first.add(start + offset).cast::<EntityArchetype>().read_unaligned() };
                self.number(self.name_hash_of(handle));
            }
        }
    }
}
