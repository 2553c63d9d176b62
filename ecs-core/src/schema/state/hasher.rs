//! Hashes values by their field tables, and the store chunk by chunk.

use std::fmt;

use xxhash_rust::xxh3::Xxh3Default;

use super::codecs::Codecs;
use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::raw::{Packing, Shape, TypeIndex};
use crate::remapping::IdMapping;
use crate::schema::value::Value;
use crate::storage::{Archetype, ChunkId, Location, SettledStore, Store};

/// A digest of a world. It prints as 32 hexadecimal digits.
///
/// Equal worlds have equal hashes within one version of Ashlar, on every little-endian target.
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
    digest: Xxh3Default,
    ids: StableIds<'a>,
    scratch: Vec<u8>,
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
        Self { digest: Xxh3Default::new(), ids: StableIds(store), scratch: Vec::new() }
    }

    pub(crate) fn finish(self) -> StateHash {
        StateHash(self.digest.digest128())
    }

    pub(crate) fn number(&mut self, number: u64) {
        self.digest.update(&number.to_le_bytes());
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.digest.update(text.as_bytes());
    }

    /// Hashes the packed values that `pack` appends, and gives its result and their length in bytes.
    pub(super) fn packed<R>(
        &mut self,
        packing: &Packing,
        pack: impl FnOnce(&mut Vec<u8>) -> R,
    ) -> (R, usize) {
        self.scratch.clear();
        let outcome = pack(&mut self.scratch);
        packing.unify_nans(&mut self.scratch);
        packing.map_ids(&mut self.scratch, &mut self.ids);
        self.digest.update(&self.scratch);
        (outcome, self.scratch.len())
    }

    pub(super) fn value(&mut self, value: &Value) {
        let mut value = value.clone();
        value.map_ids(&mut self.ids);
        self.mapped_value(value);
    }

    /// For a value whose ids are already the same on every run.
    pub(crate) fn mapped_value(&mut self, mut value: Value) {
        value.unify_nans();
        self.scratch.clear();
        value.write_at_any_depth(&mut self.scratch);
        self.digest.update(&self.scratch);
    }

    /// Hashes ids, free slots, the order of archetypes, chunks and rows, values, bits and change
    /// versions. Dirty epochs are left out: they follow who looked, not what happened.
    pub(crate) fn store(&mut self, store: SettledStore<'_>, codecs: &Codecs) -> Result<()> {
        self.number(store.now().change_version.get().into());
        self.number(store.records().len() as u64);
        for record in store.records() {
            self.digest.update(&record.version.to_le_bytes());
        }
        self.number(store.archetypes_in_order().len() as u64);
        let mut archetypes = store.archetypes_in_order();
        archetypes.try_for_each(|(_, archetype)| self.archetype(store, codecs, archetype))
    }

    fn archetype(
        &mut self,
        store: SettledStore<'_>,
        codecs: &Codecs,
        archetype: &Archetype,
    ) -> Result<()> {
        self.number(archetype.name_hash);
        self.number(archetype.order_changes);
        self.number(archetype.chunks.len() as u64);
        for &id in &archetype.chunks {
            let chunk = &store.chunks()[id.as_usize()];
            self.number(chunk.len() as u64);
            if chunk.len() < archetype.capacity {
                // It decides where the next entities go.
                self.number(chunk.place_with_room.into());
            }
            self.number(chunk.order.change_version.get().into());
            chunk.entities().iter().for_each(|entity| self.number(entity.to_bits()));
            for index in archetype.types().filter(|&index| !store.types()[index].key.is_local) {
                self.column(store, codecs, index, id)?;
            }
        }
        Ok(())
    }

    fn column(
        &mut self,
        store: SettledStore<'_>,
        codecs: &Codecs,
        index: TypeIndex,
        chunk: ChunkId,
    ) -> Result<()> {
        let (descriptor, table) = (&store.types()[index], store.table(index));
        let column = table.column(chunk).expect("a chunk has its archetype's types");
        self.number(column.stamp().change_version.get().into());
        if let Some(mask) = table.mask(chunk) {
            self.digest.update(&mask.get().to_bits().to_le_bytes());
        }
        let rows = (0..store.chunks()[chunk.as_usize()].len()).map(|row| Location::new(chunk, row));
        match descriptor.shape {
            Shape::Tag | Shape::Value | Shape::Shared | Shape::PerChunk => {
                self.packed(&descriptor.packing, |packed| store.pack_column(index, chunk, packed));
            }
            Shape::Buffer { .. } => {
                for row in rows {
                    let (heap_capacity, len) = self.packed(&descriptor.packing, |packed| {
                        store.pack_buffer(index, row, packed)
                    });
                    self.number(len as u64);
                    self.number(heap_capacity.into());
                }
            }
            Shape::Managed => {
                let codec = codecs.of(descriptor.key)?;
                for row in rows {
                    codec.hash(store.managed(index, row), self)?;
                }
            }
        }
        Ok(())
    }
}
