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
//! - **I3.** Each `Stored` belongs to the image's arena, and is written at most once in a series of
//!   `Copies` and not read in it. So are the rows that a restore copies to.

mod arena;
mod capture;
mod restore;
mod streaming;
mod undo_log;

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use self::arena::{Arena, Stored};
pub(crate) use self::undo_log::{HistoryEdit, Piece, Step, UndoLog};
use super::store::{ArchetypeId, ChunkMask, DeadSlot, Epoch, RawStore, SlotCounts, Version};
use super::types::Boxed;
use super::values::ChunkValue;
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
    slots: UndoLog<SlotCounts>,
    /// By chunk number.
    headers: UndoLog<HeaderImage>,
    /// By type, and then by chunk number. Boxed, since most types are missing from most chunks.
    columns: Vec<UndoLog<ColumnPiece>>,
    /// By page of records.
    dead_slots: UndoLog<Vec<DeadSlot>>,
    arena: Arena,
}

#[derive(Default)]
struct HeaderImage {
    /// `None` for a number that no chunk has.
    archetype: Option<ArchetypeId>,
    order_version: Version,
    entities: Stored,
}

#[derive(Default)]
struct ColumnPiece(Option<Box<ColumnImage>>);

#[derive(Default)]
struct ColumnImage {
    change_version: Version,
    mask: ChunkMask,
    /// The rows of a plain component, or the value of a chunk component.
    values: Stored,
    shared: Option<Arc<ChunkValue>>,
    /// Those of each buffer in turn.
    elements: Vec<MaybeUninit<u8>>,
    buffers: Vec<BufferSize>,
    managed: Vec<Boxed>,
}

#[derive(Clone, Copy)]
struct BufferSize {
    len: u32,
    /// 0 while the elements are in the row.
    heap_capacity: u32,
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
        self.slots.apply(edit);
        self.headers.apply(edit);
        self.dead_slots.apply(edit);
        self.columns.iter_mut().for_each(|columns| columns.apply(edit));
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
        self.columns.iter_mut().for_each(UndoLog::mark_in_sync);
    }

    fn archetype_of(&self, chunk: usize) -> Option<ArchetypeId> {
        self.headers.get(chunk)?.archetype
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

impl Piece for SlotCounts {}

impl Piece for HeaderImage {
    fn clear(&mut self) {
        self.archetype = None;
        self.entities.clear();
    }
}

impl Piece for ColumnPiece {
    fn clear(&mut self) {
        if let Some(column) = &mut self.0 {
            column.values.clear();
            column.shared = None;
            column.elements.clear();
            column.buffers.clear();
            column.managed.clear();
        }
    }
}
