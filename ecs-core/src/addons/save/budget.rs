//! A bound on the memory that a save can have a program allocate.

use std::cell::Cell;

use crate::error::{Error, Result};
use crate::map::Map;
use crate::raw::{FieldType, TypeIndex};
use crate::schema::state::metered;
use crate::schema::value::Value;
use crate::storage::{Archetype, Store};

/// The default limit is this, plus `BYTES_PER_BYTE` for each byte of the save.
const FREE_BYTES: u64 = 1 << 30;
const BYTES_PER_BYTE: u64 = 128;

/// About what a store keeps for an archetype, beside its types.
pub(super) const ARCHETYPE_BYTES: u64 = 2048;
/// About what a store and its image keep for one type under one chunk number.
const TABLE_ENTRY_BYTES: u64 = 64;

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
    table_lens: Map<TypeIndex, usize>,
}

impl ChunkCosts {
    pub(super) fn of_next(&mut self, store: &Store, archetype: &Archetype, rows: usize) -> u64 {
        self.chunks += 1;
        let growth = |index| self.chunks - self.table_lens.insert(index, self.chunks).unwrap_or(0);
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
        let usual = (save_len as u64).saturating_mul(BYTES_PER_BYTE).saturating_add(FREE_BYTES);
        Self { limit: limit.unwrap_or(usual), spent: Cell::new(0) }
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

/// At most how many bytes a [`Value`] of this table takes. It also bounds the time to make one.
pub(super) fn value_bytes(table: &FieldType) -> u64 {
    let contents = match *table {
        FieldType::Enum { ref variants, .. } => {
            let longest = variants.iter().map(|variant| variant.name.len()).max();
            (variants.len() + longest.unwrap_or(0)) as u64
        }
        FieldType::Pod { size } => size as u64,
        FieldType::Array { ref element, len, .. } => {
            value_bytes(element).saturating_mul(len as u64)
        }
        FieldType::Struct(ref fields) => fields.iter().fold(0, |sum, field| {
            let name = (size_of::<Value>() + field.name.len()) as u64;
            value_bytes(&field.field_type).saturating_add(name).saturating_add(sum)
        }),
        FieldType::Optional { ref inner, .. } => value_bytes(inner),
        FieldType::DataEnum { ref variants, .. } => {
            let bytes =
                |(name, own): &(String, _)| value_bytes(own).saturating_add(name.len() as u64);
            variants.iter().map(bytes).max().unwrap_or(0)
        }
        _ => 0,
    };
    contents.saturating_add(size_of::<Value>() as u64)
}
