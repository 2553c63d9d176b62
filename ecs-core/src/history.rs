//! A copy of something, kept in pieces, that can be wound back and forth through its past.
//!
//! Each step replaces only the pieces that have changed, and logs the old ones. Winding swaps
//! logged pieces with present ones, so the same log serves both directions.

use std::collections::VecDeque;

use ashlar_jobs::host::RecycledVec;

/// Counts the updates of a copy.
pub(crate) type Step = u64;

/// What to do with the past. A copy that is made of several [`Pieces`] passes it to each.
#[derive(Clone, Copy)]
pub(crate) enum Winding {
    /// Makes the pieces what they were after this step.
    To(Step),
    /// Drops the steps that have been wound back.
    ForgetLater,
    /// Drops the way back to any step before this one.
    ForgetBefore(Step),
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
pub(crate) struct Pieces<P> {
    present: Vec<P>,
    /// Oldest first.
    log: VecDeque<Replaced<P>>,
    /// How many of the last in the log have been wound back, and so hold the newer piece.
    undone: usize,
    /// The places whose pieces have been wound since the copy last equalled its original.
    wound: Vec<usize>,
    /// Reused in the order they were freed, which keeps neighbours together in memory.
    spares: VecDeque<P>,
}

struct Replaced<P> {
    step: Step,
    place: usize,
    piece: P,
}

impl<P: Piece> Pieces<P> {
    pub(crate) fn len(&self) -> usize {
        self.present.len()
    }

    #[inline]
    pub(crate) fn get(&self, place: usize) -> Option<&P> {
        self.present.get(place)
    }

    /// A cleared piece to fill in. If that is cut short, winding back one step mends the copy.
    /// Nothing comes before step 0, so that is not logged.
    #[inline]
    pub(crate) fn replace(&mut self, place: usize, step: Step) -> &mut P {
        assert_eq!(self.undone, 0, "the later steps are forgotten first");
        if self.present.len() <= place {
            self.present.resize_with(place + 1, P::default);
        }
        let piece = std::mem::replace(
            &mut self.present[place],
            self.spares.pop_front().unwrap_or_default(),
        );
        if step > 0 {
            self.log.push_back(Replaced { step, place, piece });
        }
        &mut self.present[place]
    }

    /// The places at which the copy may differ from its original, in order. `written` are those at
    /// which the original has changed, in order too.
    pub(crate) fn differing(&self, written: impl IntoIterator<Item = usize>) -> RecycledVec<usize> {
        let mut places: RecycledVec<_> = written.into_iter().collect();
        if !self.wound.is_empty() {
            places.extend_from_slice(&self.wound);
            places.sort_unstable();
            let mut last = None;
            places.retain(|&place| last.replace(place) != Some(place));
        }
        places
    }

    /// The copy equals its original.
    pub(crate) fn note_in_step(&mut self) {
        self.wound.clear();
    }

    pub(crate) fn wind(&mut self, winding: Winding) {
        match winding {
            Winding::To(step) => {
                let undone = self.log.len() - self.log.partition_point(|entry| entry.step <= step);
                while self.undone != undone {
                    let is_backwards = self.undone < undone;
                    let next = self.log.len() - self.undone - usize::from(is_backwards);
                    let Replaced { place, piece, .. } = &mut self.log[next];
                    std::mem::swap(piece, &mut self.present[*place]);
                    self.wound.push(*place);
                    self.undone = if is_backwards { self.undone + 1 } else { self.undone - 1 };
                }
            }
            Winding::ForgetLater => {
                while self.undone > 0 {
                    self.undone -= 1;
                    let later = self.log.pop_back();
                    self.recycle(later);
                }
            }
            Winding::ForgetBefore(step) => {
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
