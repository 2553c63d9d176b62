//! A copy of something, kept in pieces, with a log by which it can return to its earlier steps.
//!
//! Each step replaces only the pieces that have changed, and logs the old ones. Seeking swaps logged
//! pieces with present ones, so one log serves both to undo and to redo.

use std::collections::VecDeque;

use ashlar_jobs::host::RecycledVec;

/// Counts the updates of a copy.
pub(crate) type Step = u64;

/// What to do with the past. A copy that is made of several [`UndoLog`] passes it to each.
#[derive(Clone, Copy)]
pub(crate) enum HistoryEdit {
    /// Makes the pieces what they were after this step.
    Seek(Step),
    /// Drops the steps that have been undone.
    DiscardLater,
    /// Drops the way back to any step before this one.
    DiscardBefore(Step),
}

pub(crate) trait Piece: Default {
    /// Drops the contents. It may keep memory for the next ones.
    fn clear(&mut self) {
        *self = Self::default();
    }
}

impl<T> Piece for Option<T> {}

impl<T> Piece for Vec<T> {
    fn clear(&mut self) {
        self.clear();
    }
}

#[derive(Default)]
pub(crate) struct UndoLog<P> {
    present: Vec<P>,
    /// Oldest first.
    log: VecDeque<Replaced<P>>,
    /// How many of the last in the log have been undone, and so hold the newer piece.
    undone: usize,
    /// The indices whose pieces a seek has swapped since the copy last equalled its original.
    swapped: Vec<usize>,
    /// Reused in the order they were freed, which keeps neighbours together in memory.
    spares: VecDeque<P>,
}

struct Replaced<P> {
    step: Step,
    index: usize,
    piece: P,
}

impl<P: Piece> UndoLog<P> {
    pub(crate) fn len(&self) -> usize {
        self.present.len()
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<&P> {
        self.present.get(index)
    }

    /// A cleared piece to fill in. If that is cut short, seeking back one step repairs the copy.
    /// Nothing comes before step 0, so that is not logged.
    #[inline]
    pub(crate) fn replace(&mut self, index: usize, step: Step) -> &mut P {
        assert_eq!(self.undone, 0, "the later steps are discarded first");
        if self.present.len() <= index {
            self.present.resize_with(index + 1, P::default);
        }
        let spare = self.spares.pop_front().unwrap_or_default();
        let piece = std::mem::replace(&mut self.present[index], spare);
        if step > 0 {
            self.log.push_back(Replaced { step, index, piece });
        }
        &mut self.present[index]
    }

    /// The indices at which the copy may differ from its original, in order. `written` are those at
    /// which the original has changed, in order too.
    pub(crate) fn differing(&self, written: impl IntoIterator<Item = usize>) -> RecycledVec<usize> {
        let mut indices: RecycledVec<_> = written.into_iter().collect();
        if !self.swapped.is_empty() {
            indices.extend_from_slice(&self.swapped);
            indices.sort_unstable();
            let mut last = None;
            indices.retain(|&index| last.replace(index) != Some(index));
        }
        indices
    }

    /// The copy equals its original.
    pub(crate) fn mark_in_sync(&mut self) {
        self.swapped.clear();
    }

    pub(crate) fn apply(&mut self, edit: HistoryEdit) {
        match edit {
            HistoryEdit::Seek(step) => {
                let undone = self.log.len() - self.log.partition_point(|entry| entry.step <= step);
                while self.undone != undone {
                    let is_backwards = self.undone < undone;
                    let next = self.log.len() - self.undone - usize::from(is_backwards);
                    let Replaced { index, piece, .. } = &mut self.log[next];
                    std::mem::swap(piece, &mut self.present[*index]);
                    self.swapped.push(*index);
                    self.undone = if is_backwards { self.undone + 1 } else { self.undone - 1 };
                }
            }
            HistoryEdit::DiscardLater => {
                while self.undone > 0 {
                    self.undone -= 1;
                    let later = self.log.pop_back();
                    self.recycle(later);
                }
            }
            HistoryEdit::DiscardBefore(step) => {
                while let earlier @ Some(_) = self.log.pop_front_if(|entry| entry.step <= step) {
                    self.recycle(earlier);
                }
            }
        }
    }

    /// Clearing may run a user's destructor, so the log is whole by then.
    fn recycle(&mut self, entry: Option<Replaced<P>>) {
        if let Some(Replaced { mut piece, .. }) = entry {
            piece.clear();
            self.spares.push_back(piece);
        }
    }
}
