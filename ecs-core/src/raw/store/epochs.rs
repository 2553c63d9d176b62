//! Dirty epochs: finding what was written since some moment.
//!
//! An [`Epoch`] has 64 bits and so lasts for ever. A column's stamp has room for 32, and holds the
//! distance from a base. Before that distance can overflow, the base is moved forward and every
//! stamp is rewritten. What was written before the new base then counts as written at it, so
//! whoever holds an epoch that old finds too much once, and never too little.

use super::RawStore;
use super::chunk::ChunkId;
use super::stamp::{Stamp, Version};
use crate::id::Entity;
use crate::raw::types::TypeIndex;

/// The base is moved once the present is this far from it. The other half of a stamp's range is
/// for the epochs that begin before the next chance to move it.
const REBASE_AT: u32 = 1 << 31;
/// So many of the latest epochs can still be told apart after the base has moved.
const KEPT_APART: u32 = 1 << 30;

/// A period of a store's life. Epochs never go back, not even in a restore, and are not state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Epoch(u64);

impl Epoch {
    /// Before the store was made. Even what was never written counts as written since then.
    pub(crate) const NEVER: Self = Self(0);
    /// The epoch that a store starts in.
    pub(in crate::raw) const FIRST: Self = Self(1);

    pub(crate) fn to_bits(self) -> u64 {
        self.0
    }

    pub(crate) fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

impl RawStore {
    /// The present epoch.
    #[inline]
    pub(crate) fn dirty_epoch(&self) -> Epoch {
        self.entities.dirty_epoch.get()
    }

    /// From now on, whatever is written has at least the epoch that this gives. It rewrites no
    /// stamp, so jobs may be running. They go on stamping with the epoch they were scheduled in.
    #[inline]
    pub(crate) fn begin_dirty_epoch(&self) -> Epoch {
        self.skip_dirty_epochs(1);
        self.dirty_epoch()
    }

    /// If the base is not moved in time, the epoch stands still, which only finds too much.
    #[inline]
    pub(crate) fn skip_dirty_epochs(&self, count: u32) {
        let dirty_epoch = self.now().dirty_epoch.saturating_add(count);
        self.now.set(Stamp { dirty_epoch, ..self.now() });
        self.entities.dirty_epoch.set(Epoch(self.epoch_base.0 + u64::from(dirty_epoch)));
    }

    /// The lowest [`Stamp::dirty_epoch`] of what was written in `since` or later. It holds until
    /// the base moves, which takes a sync point.
    #[inline]
    pub(crate) fn lowest_stamp(&self, since: Epoch) -> u32 {
        since.0.saturating_sub(self.epoch_base.0) as u32
    }

    #[inline]
    pub(crate) fn should_rebase_epochs(&self) -> bool {
        self.now().dirty_epoch >= REBASE_AT
    }

    /// Moves the base. No job may be running, since each has a copy of `now`.
    #[cold]
    pub(crate) fn rebase_epochs(&mut self) {
        self.in_flight.assert_empty();
        let shift = self.now().dirty_epoch.saturating_sub(KEPT_APART);
        self.epoch_base.0 += u64::from(shift);
        self.now.get_mut().dirty_epoch -= shift;
        self.rewrite_stamps(|stamp| Stamp {
            dirty_epoch: stamp.dirty_epoch.saturating_sub(shift),
            ..stamp
        });
    }

    /// Replaces the version of every column and of every chunk's order. Snapshots keep versions, so
    /// what gets a new one is dirty.
    pub(crate) fn rewrite_versions(&mut self, rewrite: impl Fn(Version) -> Version) {
        self.in_flight.assert_empty();
        let now = self.now();
        self.rewrite_stamps(|stamp| match rewrite(stamp.change_version) {
            same if same == stamp.change_version => stamp,
            change_version => Stamp { change_version, ..now },
        });
    }

    pub(crate) fn set_order_version(&mut self, id: ChunkId, change_version: Version) {
        self.in_flight.assert_empty();
        self.chunks[id.as_usize()].set_order(Stamp { change_version, ..self.now.get() });
    }

    fn rewrite_stamps(&mut self, rewrite: impl Fn(Stamp) -> Stamp) {
        self.chunks.iter_mut().for_each(|chunk| chunk.set_order(rewrite(chunk.order)));
        self.tables.iter_mut().for_each(|table| table.rewrite_stamps(&rewrite));
    }

    /// The number of pages of records. The dead slots of a page share a dirty epoch.
    pub(crate) fn slot_pages(&self) -> usize {
        self.entities.counts().pages()
    }

    /// The pages whose dead slots may have changed. One that is never listed has none.
    pub(crate) fn slot_pages_written(&self, since: Epoch) -> impl Iterator<Item = usize> {
        let pages = self.slot_pages();
        self.entities.pages_written(since, 0).take_while(move |&page| page < pages)
    }

    /// The index and the version of each slot of a page that has no living entity.
    pub(crate) fn dead_slots(&self, page: usize) -> impl Iterator<Item = Entity> {
        self.entities
            .dead_slots(page)
            .map(|dead| Entity { index: dead.index, version: dead.version })
    }

    /// The chunks that entities have entered or left, or that were re-labelled or freed.
    pub(crate) fn chunks_reordered(&self, since: Epoch) -> impl Iterator<Item = ChunkId> {
        let (chunks, lowest) = ((0..).map(ChunkId).zip(&self.chunks), self.lowest_stamp(since));
        chunks.filter(move |(_, chunk)| chunk.order.dirty_epoch >= lowest).map(|(id, _)| id)
    }

    /// The chunks in which a type was handed out for writing, or its rows were moved.
    pub(crate) fn chunks_written(
        &self,
        index: TypeIndex,
        since: Epoch,
    ) -> impl Iterator<Item = ChunkId> {
        let (table, lowest) = (self.tables.get(index.as_usize()), self.lowest_stamp(since));
        let numbers = table.into_iter().flat_map(move |table| table.written(lowest));
        numbers.map(|number| ChunkId(number as u32))
    }
}
