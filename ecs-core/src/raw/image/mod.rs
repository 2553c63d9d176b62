//! A copy of a store's entities and values, which is brought up to date, or copied back, by what
//! differs.
//!
//! An image keeps chunks under their numbers, and an entity's record follows from its row, so of the
//! records only the dead slots are copied. It trusts none of its callers:
//!
//! - **I1.** At each of its `steps`, its headers and dead slots are those of one moment of its store.
//!   It refuses another store, a seek to any other step, and a restore after a capture that failed.
//! - **I2.** A header or a page of dead slots differs from the store's only if the store's has a dirty
//!   epoch of `since` or later (S6), or a seek has swapped the image's. Only a capture or a restore
//!   moves `since`. Anyone can stamp a column, so a column's piece may be stale: it still holds valid
//!   values of its type, and a restore checks that it fits before anything changes.
//! - **I3.** Each `Stored` has a block of the image's arena to itself, which is written at most once in
//!   a series of `Copies`, and neither read nor released in it. So are the rows that a restore copies to.

mod arena;
mod capture;
mod columns;
mod restore;
mod streaming;
mod undo_log;

use std::ops::Range;

use ashlar_jobs::host::RecycledVec;

use self::arena::{Arena, Stored};
use self::columns::{ColumnKey, ColumnsByChunk};
pub(crate) use self::undo_log::{HistoryEdit, Numbered, Step, UndoLog};
use super::store::{ArchetypeId, DeadSlot, Epoch, RawStore, SlotCounts, Version};
use crate::id::{Entity, WorldId};

#[derive(Default)]
pub(crate) struct RawImage {
    world: WorldId,
    /// The first dirty epoch whose writes it may lack.
    since: Epoch,
    /// Those that it can seek to.
    steps: Range<Step>,
    /// `None` until a capture has succeeded, and from one that has failed until the next seek.
    present: Option<Step>,
    /// It has a single piece.
    slots: UndoLog<Numbered<SlotCounts>>,
    /// By chunk number. One that no chunk has, has none.
    headers: UndoLog<Numbered<HeaderImage>>,
    columns: UndoLog<ColumnsByChunk>,
    /// By page of records.
    dead_slots: UndoLog<Numbered<Box<[DeadSlot]>>>,
    arena: Arena,
}

struct HeaderImage {
    archetype: ArchetypeId,
    order_version: Version,
    entities: Stored,
}

impl RawImage {
    pub(crate) fn new(store: &RawStore) -> Self {
        Self { world: store.id(), ..Self::default() }
    }

    /// Discarding runs destructors, which may panic, so the steps are narrowed first (I1).
    pub(crate) fn apply(&mut self, edit: HistoryEdit) {
        match edit {
            HistoryEdit::Seek(step) => {
                assert!(self.steps.contains(&step));
                self.present = Some(step);
            }
            HistoryEdit::DiscardLater => self.steps.end = self.present() + 1,
            HistoryEdit::DiscardBefore(step) => {
                assert!(step <= self.present());
                self.steps.start = step.max(self.steps.start);
            }
        }
        self.slots.apply(edit, drop);
        self.headers.apply(edit, |header| self.arena.release(header.entities));
        self.dead_slots.apply(edit, drop);
        self.columns.apply(edit, |column| self.arena.release(column.bytes));
    }

    fn present(&self) -> Step {
        self.present.expect("the image's last capture has succeeded, or has been undone")
    }

    /// The image equals the store (I2).
    fn mark_in_sync(&mut self, store: &mut RawStore) {
        self.since = store.begin_dirty_epoch();
        self.slots.mark_in_sync();
        self.headers.mark_in_sync();
        self.dead_slots.mark_in_sync();
        self.columns.mark_in_sync();
    }

    /// The columns that may differ from the store's.
    fn differing_columns(&self, store: &RawStore) -> RecycledVec<ColumnKey> {
        let written =
            |index| store.chunks_written(index, self.since).map(move |id| ColumnKey(index, id));
        self.columns.differing(store.types().indices().flat_map(written))
    }

    fn archetype_of(&self, chunk: usize) -> Option<ArchetypeId> {
        Some(self.headers.get(chunk)?.archetype)
    }
}

impl HeaderImage {
    #[inline]
    fn entities(&self) -> &[Entity] {
        let bytes = self.entities.bytes();
        // SAFETY: a capture stores only entities there, and a block is aligned for them.
        unsafe {
            std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / size_of::<Entity>())
        }
    }
}
