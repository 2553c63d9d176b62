//! A copy of a store: its rows, and the orders of its archetypes and chunks.

use crate::error::Result;
use crate::raw::{HistoryEdit, Piece, RawImage, Step, UndoLog};
use crate::storage::{Outline, Store};

pub(super) struct StoreImage {
    rows: RawImage,
    /// It has a single piece. It is small enough to be copied whole at each step.
    outline: UndoLog<Outline>,
}

impl StoreImage {
    pub(super) fn new(store: &Store) -> Self {
        Self { rows: RawImage::new(store), outline: UndoLog::default() }
    }

    pub(super) fn capture(&mut self, store: &mut Store, step: Step) -> Result<()> {
        self.outline.mark_in_sync();
        store.copy_outline(self.outline.replace(0, step));
        self.rows.capture(store, step)
    }

    /// The managed values that it replaces are left for the store to drop.
    pub(super) fn restore(&mut self, store: &mut Store) -> Result<()> {
        self.rows.restore(store)?;
        self.outline.mark_in_sync();
        store.set_outline(self.outline.get(0).expect("every capture has one"));
        Ok(())
    }

    pub(super) fn apply(&mut self, edit: HistoryEdit) {
        self.outline.apply(edit);
        self.rows.apply(edit);
    }
}

impl Piece for Outline {
    fn clear(&mut self) {
        self.clear();
    }
}
