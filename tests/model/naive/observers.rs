//! Noting structural changes, and running their observers (docs/game/observers.md).

use std::ops::Range;

use super::store::{ChunkId, Label, Model};
use crate::model::game::{Entry, Happening, Item, MOST_REACTIONS, Observer, Reaction};
use crate::model::language::{Id, Op, Outcome, Recording, Refusal};
use crate::model::types::{Type, Types};

/// One thing that has happened to one type of one entity.
#[derive(Clone)]
pub(super) struct Note {
    pub happening: Happening,
    pub ty: Type,
    pub item: Item,
}

impl Observer {
    fn watches(self, note: &Note) -> bool {
        (self.happening, self.ty) == (note.happening, note.ty)
    }
}

impl Model {
    pub(super) fn note(&mut self, id: Id, happening: Happening, types: &Types) {
        let mut types = Vec::from_iter(types.iter().copied());
        types.sort_by_cached_key(|ty| ty.stable_name());
        for ty in types {
            let is_loss = happening != Happening::Added;
            let values = if is_loss { self.shown_values(id, ty) } else { Vec::new() };
            self.notes.push(Note { happening, ty, item: (id, values) });
        }
    }

    /// For rows that are about to get another label.
    pub(super) fn note_move(&mut self, chunk: ChunkId, rows: Range<usize>, label: &Label) {
        let old = self.chunks[&chunk].label.types.clone();
        let new = if label.is_spent_residue() { Types::new() } else { label.types.clone() };
        for row in rows {
            let id = self.chunks[&chunk].rows[row].id;
            if label.types.contains(&Type::Residue) && !old.contains(&Type::Residue) {
                self.note(id, Happening::Destroyed, &old);
            }
            self.note(id, Happening::Removed, &(&old - &new));
            self.note(id, Happening::Added, &(&new - &old));
        }
    }

    /// Appends the changes of one call or round to the observers' queue, and to those of readers.
    pub(super) fn report_changes(&mut self) {
        let mut notes = std::mem::take(&mut self.notes);
        notes.sort_by_key(|note| note.item.0);
        notes.iter().for_each(|note| self.tell_readers(note));
        self.waiting.extend(notes);
    }

    /// Inside an observer it does nothing, since the outermost call empties the queue.
    pub(super) fn run_observers(&mut self) -> Outcome<()> {
        if std::mem::replace(&mut self.is_observing, true) {
            return Ok(());
        }
        let mut observers = Vec::from_iter(self.game.observers.iter().copied().enumerate());
        observers.sort_by_key(|(_, observer)| !observer.is_local());
        let mut result = Ok(());
        while let Some(note) = self.waiting.pop_front() {
            for &(place, observer) in observers.iter().filter(|(_, it)| it.watches(&note)) {
                let op = observer.op(&note.item).filter(|_| self.reactions < MOST_REACTIONS);
                let outcome = op.map(|op| self.react(op, observer.records));
                let item = note.item.clone();
                self.journal.push(Entry::Observed { observer: place, item, outcome });
                self.reactions += usize::from(!observer.is_local());
                if observer.reaction == Reaction::Fail {
                    result = Err(Refusal::Observer);
                }
            }
        }
        self.is_observing = false;
        result
    }

    fn react(&mut self, op: Op, records: bool) -> Outcome {
        if records { self.record_and_play(&Recording::of(op)).remove(0) } else { self.apply(&op) }
    }

    /// What observers and readers have entered since the last call.
    pub fn take_journal(&mut self) -> Vec<Entry> {
        self.reactions = 0;
        std::mem::take(&mut self.journal)
    }
}
