//! Turns state into the bytes that stand for it, and hashes those.
//!
//! The bytes of a value have no names and no tags, so they are also how the elements of a
//! [packed list](crate::schema::value::PackedList) are saved.

use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::id::{Entity, EntityArchetype};
use crate::raw::{Descriptor, ErasedSlice, Field, FieldPacking, Packing};
use crate::remapping::IdMapping;
use crate::schema::memory_limit;
use crate::schema::value::{Value, Write};
use crate::storage::Store;

/// Bytes are gathered up to about so many, since hashing a few at a time is slow.
const BLOCK_BYTES: usize = 8 << 10;

/// Collects a [`StateHash`](crate::StateHash). Feed it through [`State::hash_state`](crate::State::hash_state).
pub struct StateHasher<'a> {
    /// The bytes that have not been hashed yet.
    pending: Vec<u8>,
    /// The hash of those before, if there were any.
    stream: Option<Box<Xxh3Default>>,
    /// `None` if ids and NaNs stay as they are.
    ids: Option<StableIds<'a>>,
    /// Whether it keeps all the bytes, and hashes none.
    is_gathering: bool,
}

/// Maps ids to what is the same on every run.
struct StableIds<'a>(&'a Store);

impl IdMapping for StableIds<'_> {
    fn entity(&mut self, entity: Entity) -> Entity {
        entity.or_stray()
    }

    /// The hash of its types' names stands for it.
    fn archetype(&mut self, handle: EntityArchetype) -> EntityArchetype {
        let id = self.0.archetype_id(handle);
        let name_hash = id.map_or(0, |id| self.0.archetypes()[id.as_usize()].name_hash);
        EntityArchetype::from_packed(name_hash.to_le_bytes())
    }
}

impl<'a> StateHasher<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { pending: Vec::new(), stream: None, ids: Some(StableIds(store)), is_gathering: false }
    }

    /// One that tells all ids and NaNs apart, and so differs between runs.
    pub(super) fn exact() -> Self {
        Self { pending: Vec::new(), stream: None, ids: None, is_gathering: false }
    }

    /// Appends to `bytes` what `write` gives a hasher.
    #[inline]
    pub(crate) fn gather<R>(
        bytes: &mut Vec<u8>,
        write: impl FnOnce(&mut StateHasher<'_>) -> R,
    ) -> R {
        let mut hasher = StateHasher {
            pending: std::mem::take(bytes),
            stream: None,
            ids: None,
            is_gathering: true,
        };
        let outcome = write(&mut hasher);
        *bytes = hasher.pending;
        outcome
    }

    /// Whether it makes ids and NaNs the same on every run.
    #[inline]
    pub(super) fn is_portable(&self) -> bool {
        self.ids.is_some()
    }

    /// The hash of all the bytes since the last call, however they were split.
    pub(crate) fn finish(&mut self) -> u128 {
        let digest = match self.stream.take() {
            Some(mut stream) => {
                stream.update(&self.pending);
                stream.digest128()
            }
            None => xxh3_128(&self.pending),
        };
        self.pending.clear();
        digest
    }

    #[inline]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        match bytes.len() <= self.pending.capacity() - self.pending.len() {
            true => self.pending.extend_from_slice(bytes),
            false => self.overflow(bytes),
        }
    }

    #[inline(never)]
    fn overflow(&mut self, bytes: &[u8]) {
        if !self.is_gathering && self.pending.len() + bytes.len() > BLOCK_BYTES {
            let stream = self.stream.get_or_insert_default();
            stream.update(&self.pending);
            stream.update(bytes);
            self.pending.clear();
        } else {
            self.pending.extend_from_slice(bytes);
        }
    }

    /// Call it after appending to `pending` directly.
    #[inline]
    fn hash_if_full(&mut self) {
        if self.pending.len() > BLOCK_BYTES {
            self.overflow(&[]);
        }
    }

    /// A count, or the place of an enum's variant.
    #[doc(hidden)]
    #[inline]
    pub fn number(&mut self, number: u64) {
        if number < 0x80 {
            return self.bytes(&[number as u8]);
        }
        self.pending.number(number);
        self.hash_if_full();
    }

    #[inline]
    pub(crate) fn digest(&mut self, digest: u128) {
        self.bytes(&digest.to_le_bytes());
    }

    #[inline]
    pub(crate) fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.bytes(text.as_bytes());
    }

    /// Notes memory that loading will take, so that a save can always be loaded (F10).
    #[inline]
    pub(super) fn will_allocate(&self, bytes: usize) {
        if self.is_gathering {
            memory_limit::charge(bytes);
        }
    }

    /// Adds the packed form of the values.
    #[inline]
    pub(crate) fn fields<T: Field>(&mut self, values: &[T]) {
        let packing = FieldPacking::<T>::get();
        for block in values.chunks(self.values_in_a_block(size_of::<T>())) {
            self.packed(&packing, packing.as_packed(block), |packed| packing.pack(block, packed));
        }
    }

    /// The same for the values of a component type.
    #[inline]
    pub(crate) fn values(&mut self, values: ErasedSlice, descriptor: &Descriptor) {
        for block in values.blocks(self.values_in_a_block(descriptor.key.size)) {
            let pack = |packed: &mut _| block.pack(descriptor, packed);
            self.packed(&descriptor.packing, block.as_packed(descriptor), pack);
        }
    }

    #[inline]
    fn values_in_a_block(&self, size: usize) -> usize {
        // A power of two takes no division.
        let block = (4 * BLOCK_BYTES) >> size.max(1).ilog2();
        if self.is_gathering { usize::MAX } else { block.max(1) }
    }

    /// `in_place` is what `pack` would append, if the values lie in memory in that form.
    #[inline]
    fn packed(
        &mut self,
        packing: &Packing,
        in_place: Option<&[u8]>,
        pack: impl FnOnce(&mut Vec<u8>),
    ) {
        if let Some(packed) = in_place.filter(|own| !self.is_portable() || packing.is_portable(own))
        {
            return self.bytes(packed);
        }
        let start = self.pending.len();
        pack(&mut self.pending);
        if let Some(ids) = &mut self.ids {
            let packed = &mut self.pending[start..];
            packing.unify_nans(packed);
            if packing.may_have_transient_ids(packed) {
                packing.map_ids(packed, ids);
            }
        }
        self.hash_if_full();
    }

    /// What [`finish`](Self::finish) gives after [`values`](Self::values), mostly without a copy.
    #[inline]
    pub(crate) fn digest_of(&mut self, values: ErasedSlice, descriptor: &Descriptor) -> u128 {
        debug_assert!(self.pending.is_empty() && self.stream.is_none());
        match values.as_packed(descriptor).filter(|own| descriptor.packing.is_portable(own)) {
            Some(packed) => xxh3_128(packed),
            None => {
                self.values(values, descriptor);
                self.finish()
            }
        }
    }

    pub(super) fn value(&mut self, value: &Value) {
        let mut value = value.clone();
        self.ids.iter_mut().for_each(|ids| value.map_ids(ids));
        self.mapped_value(value);
    }

    /// For a value whose ids are already the same on every run.
    pub(crate) fn mapped_value(&mut self, mut value: Value) {
        if self.is_portable() {
            value.unify_nans();
        }
        value.write_tagged(&mut self.pending);
        self.hash_if_full();
    }
}
