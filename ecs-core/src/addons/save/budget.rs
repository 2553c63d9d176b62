//! A bound on the memory that a save can have a program allocate.

use std::cell::Cell;

use crate::addons::encoding::{BYTES_PER_BYTE, FREE_BYTES, usual_memory_limit};
use crate::error::{Error, Result};
use crate::raw::{MOST_ENTRIES_PER_CHUNK, TypeIndex};
use crate::schema::state::metered;
use crate::storage::{Archetype, Store};

/// About what a store keeps for an archetype, beside its types.
pub(super) const ARCHETYPE_BYTES: u64 = 2048;
/// About what a store keeps for one type under one chunk number.
const TABLE_ENTRY_BYTES: u64 = 32;

/// How many bytes a save of `len` must be padded with, so that the default limit allows what it
/// needs (F10). Values may be twice as large on the target that loads it.
pub(super) fn padding_for(needed: u64, len: usize) -> usize {
    let least = needed.saturating_mul(2).saturating_sub(FREE_BYTES).div_ceil(BYTES_PER_BYTE);
    usize::try_from(least).unwrap_or(usize::MAX).saturating_sub(len)
}

/// What each further chunk costs the store that loads it.
#[derive(Default)]
pub(super) struct ChunkCosts {
    chunks: usize,
    /// By type, the chunks that have it and the most entries that its table can have.
    tables: Vec<(usize, usize)>,
}

impl ChunkCosts {
    pub(super) fn of_next(&mut self, store: &Store, archetype: &Archetype, rows: usize) -> u64 {
        self.chunks += 1;
        self.tables.resize(store.types().len(), (0, 0));
        let growth = |index: TypeIndex| {
            let (chunks, entries) = &mut self.tables[index.as_usize()];
            *chunks += 1;
            let before = std::mem::replace(
                entries,
                self.chunks.min(chunks.saturating_mul(MOST_ENTRIES_PER_CHUNK)),
            );
            *entries - before
        };
        let entries: usize = archetype.types().map(growth).sum();
        // A column of managed values may be far larger than a page, and its spare rows are never touched.
        let descriptors = archetype.types().map(|index| &store.types()[index]);
        let managed = descriptors.filter(|own| own.managed.is_some());
        let unused = managed.map(|own| own.row_size()).sum::<usize>() * (archetype.capacity - rows);
        (archetype.row_bytes(store.types()) * archetype.capacity - unused) as u64
            + entries as u64 * TABLE_ENTRY_BYTES
    }
}

/// Counts the allocations that a few bytes of a save can make large. Freed memory is not credited
/// back, so it bounds time too.
pub(super) struct Budget {
    limit: u64,
    spent: Cell<u64>,
}

impl Budget {
    pub(super) fn new(save_len: usize, limit: Option<u64>) -> Self {
        Self { limit: limit.unwrap_or(usual_memory_limit(save_len)), spent: Cell::new(0) }
    }

    /// Runs `load`, and counts the collections that it builds.
    pub(super) fn meter<R>(&self, load: impl FnOnce() -> R) -> Result<R> {
        let (loaded, bytes) = metered(self.limit.saturating_sub(self.spent.get()), load);
        self.spend(1, bytes).map(|()| loaded)
    }

    pub(super) fn spend(&self, count: usize, each: u64) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(each.saturating_mul(count as u64)));
        if self.spent.get() > self.limit {
            Err(Error::MemoryLimit { limit: self.limit })
        } else {
            Ok(())
        }
    }
}
