//! Hashing the entities, with a digest for each column that is renewed when it has been written.
//!
//! A chunk's digest is the hash of its header and of its columns' digests, and the store's is the
//! hash of its chunks'. So a hash costs a look at each column's stamp, and reads only the values
//! that were handed out for writing since the last one.

use xxhash_rust::xxh3::xxh3_128;

use crate::error::Result;
use crate::raw::{ChunkId, Epoch, Location, Shape, TypeIndex};
use crate::schema::state::{Codecs, StateHasher};
use crate::storage::{Archetype, Store};

/// The digests of one store's parts. Each is right unless its part has a dirty epoch of `since` or
/// later, which the caller keeps.
#[derive(Default)]
pub(super) struct StoreDigests {
    /// By page of records, of its dead slots. The living ones are in their chunks' rows.
    pages: Vec<u128>,
    /// By chunk number.
    chunks: Vec<ChunkDigests>,
}

#[derive(Default)]
struct ChunkDigests {
    whole: u128,
    /// Of its header and entities, and then of each column that is state.
    parts: Vec<[u8; 16]>,
}

/// One of an archetype's types that is not local.
#[derive(Clone, Copy)]
struct StateColumn {
    index: TypeIndex,
    /// Whether its values can change through a shared borrow, which stamps nothing.
    is_unstamped: bool,
}

impl StoreDigests {
    /// Hashes ids, free slots, the order of archetypes, chunks and rows, values, bits and change
    /// versions. Dirty epochs are left out: they follow who looked, not what happened.
    pub(super) fn hash(
        &mut self,
        (store, codecs): (&Store, &Codecs),
        since: Epoch,
        hasher: &mut StateHasher<'_>,
    ) -> Result<()> {
        let mut parts = PartHasher { store, codecs, hasher: StateHasher::new(store) };
        hasher.number(store.now().change_version.get().into());
        hasher.number(store.slot_versions().len() as u64);
        self.pages.resize(store.slot_pages(), 0);
        for page in store.slot_pages_written(since) {
            self.pages[page] = parts.dead_slots(page);
        }
        self.pages.iter().for_each(|&digest| hasher.digest(digest));

        self.chunks.resize_with(store.chunks().len(), ChunkDigests::default);
        let (lowest, mut columns) = (store.lowest_stamp(since), Vec::new());
        hasher.number(store.archetypes_in_order().len() as u64);
        for (_, archetype) in store.archetypes_in_order() {
            hasher.bytes(&archetype.name_hash.to_le_bytes());
            hasher.number(archetype.order_changes);
            hasher.number(archetype.chunks.len() as u64);
            if !archetype.chunks.is_empty() {
                parts.list_columns(archetype, &mut columns)?;
            }
            for &id in &archetype.chunks {
                let digests = &mut self.chunks[id.as_usize()];
                digests.renew(id, &columns, lowest, &mut parts)?;
                hasher.digest(digests.whole);
                if let Some(position) = store.position_with_room(id) {
                    // It decides where the next entities go.
                    hasher.number(position.into());
                }
            }
        }
        Ok(())
    }
}

impl ChunkDigests {
    /// `lowest` is the lowest stamp of what was written since the digests were made.
    #[inline]
    fn renew(
        &mut self,
        id: ChunkId,
        columns: &[StateColumn],
        lowest: u32,
        hasher: &mut PartHasher<'_>,
    ) -> Result<()> {
        let store = hasher.store;
        // It may have another archetype, so its columns' digests go too.
        let is_reordered = store.chunk(id).order.dirty_epoch >= lowest;
        if is_reordered {
            self.parts.resize(1 + columns.len(), [0; 16]);
            self.parts[0] = hasher.header(id).to_le_bytes();
        }
        let mut has_changed = is_reordered;
        for (&StateColumn { index, is_unstamped }, digest) in
            columns.iter().zip(&mut self.parts[1..])
        {
            let column = store.table(index).column(id).expect("a chunk has its archetype's types");
            if is_reordered || is_unstamped || column.stamp().dirty_epoch >= lowest {
                (*digest, has_changed) = (hasher.column(index, id)?.to_le_bytes(), true);
            }
        }
        if has_changed {
            self.whole = xxh3_128(self.parts.as_flattened());
        }
        Ok(())
    }
}

/// Gives the digests of single parts of a store.
struct PartHasher<'a> {
    store: &'a Store,
    codecs: &'a Codecs,
    hasher: StateHasher<'a>,
}

impl PartHasher<'_> {
    fn list_columns(&self, archetype: &Archetype, columns: &mut Vec<StateColumn>) -> Result<()> {
        columns.clear();
        for index in archetype.types() {
            let key = self.store.types()[index].key;
            if !key.is_local {
                // Handles are numbered anew in each hash, and code written by hand may read a lock or an atomic.
                let is_unstamped = key.is_managed && self.codecs.of(key)?.may_hold_handles();
                columns.push(StateColumn { index, is_unstamped });
            }
        }
        Ok(())
    }

    /// 0 if it has none, like a page that was never written.
    fn dead_slots(&mut self, page: usize) -> u128 {
        let mut dead = self.store.dead_slots(page).peekable();
        if dead.peek().is_none() {
            return 0;
        }
        dead.for_each(|slot| self.hasher.bytes(&slot.to_packed()));
        self.hasher.finish()
    }

    fn header(&mut self, id: ChunkId) -> u128 {
        let chunk = self.store.chunk(id);
        self.hasher.fields(chunk.entities());
        self.hasher.number(chunk.order.change_version.get().into());
        self.hasher.finish()
    }

    fn column(&mut self, index: TypeIndex, chunk: ChunkId) -> Result<u128> {
        let Self { store, codecs, hasher } = self;
        let (descriptor, table) = (&store.types()[index], store.table(index));
        match descriptor.shape {
            Shape::Shared if descriptor.key.is_managed => {
                let value = store.managed(index, Location::new(chunk, 0));
                codecs.of(descriptor.key)?.hash(value, hasher)?;
            }
            Shape::Tag => {}
            Shape::Value | Shape::Shared | Shape::PerChunk => {
                let digest = hasher.digest_of(store.column_values(index, chunk), descriptor);
                hasher.digest(digest);
            }
            Shape::Buffer { .. } => {
                for buffer in store.column_rows(index, chunk) {
                    hasher.number(buffer.len() as u64);
                    hasher.number(buffer.heap_capacity().into());
                    hasher.values(buffer.values(), descriptor);
                }
            }
            Shape::Managed => {
                let codec = codecs.of(descriptor.key)?;
                for row in store.column_rows(index, chunk) {
                    codec.hash(row.managed(), hasher)?;
                }
            }
        }
        let column = table.column(chunk).expect("a chunk has its archetype's types");
        hasher.number(column.stamp().change_version.get().into());
        if let Some(mask) = table.mask(chunk) {
            hasher.bytes(&mask.get().to_bits().to_le_bytes());
        }
        Ok(hasher.finish())
    }
}
