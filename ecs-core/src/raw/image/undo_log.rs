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

/// Where a copy keeps its present pieces. A key has at most one.
pub(crate) trait Pieces: Default {
    type Key: Copy + Ord + Send + Sync;
    type Piece;

    fn get(&self, key: Self::Key) -> Option<&Self::Piece>;

    /// Gives the piece that was there.
    fn replace(&mut self, key: Self::Key, piece: Option<Self::Piece>) -> Option<Self::Piece>;

    fn iter_mut(&mut self) -> impl Iterator<Item = &mut Self::Piece>;
}

/// Pieces whose keys are small numbers.
pub(crate) type Numbered<P> = Vec<Option<P>>;

impl<P> Pieces for Numbered<P> {
    type Key = usize;
    type Piece = P;

    #[inline]
    fn get(&self, number: usize) -> Option<&P> {
        self.as_slice().get(number)?.as_ref()
    }

    #[inline]
    fn replace(&mut self, number: usize, piece: Option<P>) -> Option<P> {
        if self.len() <= number {
            self.resize_with(number + 1, || None);
        }
        std::mem::replace(&mut self[number], piece)
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = &mut P> {
        self.as_mut_slice().iter_mut().flatten()
    }
}

pub(crate) struct UndoLog<S: Pieces> {
    present: S,
    /// Oldest first.
    log: VecDeque<Replaced<S>>,
    /// How many of the last in the log have been undone, and so hold the newer piece.
    undone: usize,
    /// The keys whose pieces a seek has swapped since the copy last equalled its original.
    swapped: Vec<S::Key>,
}

struct Replaced<S: Pieces> {
    step: Step,
    key: S::Key,
    piece: Option<S::Piece>,
}

impl<S: Pieces> Default for UndoLog<S> {
    fn default() -> Self {
        Self { present: S::default(), log: VecDeque::new(), undone: 0, swapped: Vec::new() }
    }
}

impl<S: Pieces> UndoLog<S> {
    pub(crate) fn present(&self) -> &S {
        &self.present
    }

    #[inline]
    pub(crate) fn get(&self, key: S::Key) -> Option<&S::Piece> {
        self.present.get(key)
    }

    /// If a step is cut short, seeking back one step repairs the copy. Nothing comes before step 0,
    /// so that is not logged.
    #[inline]
    pub(crate) fn set(&mut self, key: S::Key, piece: Option<S::Piece>, step: Step) {
        assert_eq!(self.undone, 0, "the later steps are discarded first");
        let piece = self.present.replace(key, piece);
        if step > 0 {
            self.log.push_back(Replaced { step, key, piece });
        }
    }

    /// The keys at which the copy may differ from its original, in order. `written` are those at
    /// which the original has changed, in order too.
    pub(crate) fn differing(
        &self,
        written: impl IntoIterator<Item = S::Key>,
    ) -> RecycledVec<S::Key> {
        let mut keys = RecycledVec::new();
        written.into_iter().for_each(|key| keys.push(key));
        if !self.swapped.is_empty() {
            keys.extend_from_slice(&self.swapped);
            keys.sort_unstable();
            let mut last = None;
            keys.retain(|&key| last.replace(key) != Some(key));
        }
        keys
    }

    /// The copy equals its original.
    pub(crate) fn mark_in_sync(&mut self) {
        self.swapped.clear();
    }

    /// The present pieces, and those in the log.
    pub(super) fn all_pieces(&mut self) -> impl Iterator<Item = &mut S::Piece> {
        self.present.iter_mut().chain(self.log.iter_mut().filter_map(|entry| entry.piece.as_mut()))
    }

    /// `discard` gets the pieces that leave the log. It may run a user's destructor, so the log is
    /// whole by then.
    pub(crate) fn apply(&mut self, edit: HistoryEdit, mut discard: impl FnMut(S::Piece)) {
        match edit {
            HistoryEdit::Seek(step) => {
                let undone = self.log.len() - self.log.partition_point(|entry| entry.step <= step);
                while self.undone != undone {
                    let is_backwards = self.undone < undone;
                    let next = self.log.len() - self.undone - usize::from(is_backwards);
                    let Replaced { key, piece, .. } = &mut self.log[next];
                    *piece = self.present.replace(*key, piece.take());
                    self.swapped.push(*key);
                    self.undone = if is_backwards { self.undone + 1 } else { self.undone - 1 };
                }
            }
            HistoryEdit::DiscardLater => {
                while self.undone > 0 {
                    self.undone -= 1;
                    self.log.pop_back().and_then(|later| later.piece).map(&mut discard);
                }
            }
            HistoryEdit::DiscardBefore(step) => {
                while let Some(earlier) = self.log.pop_front_if(|entry| entry.step <= step) {
                    earlier.piece.map(&mut discard);
                }
            }
        }
        // A log that one large step has filled does not keep that size.
        if self.log.capacity() > 4096.max(16 * self.log.len()) {
            self.log.shrink_to(self.log.capacity() / 2);
        }
    }
}
