//! Filters, which pass or skip whole chunks (QRY-8, QRY-9, VER-9).

use std::fmt;

use ashlar_jobs::host::{RecycledArc, RecycledVec, StateMark};
use ashlar_jobs::sync::{AtomicBool, Mutex, Ordering};

use crate::raw::{SharedValue, Stamp, TypeIndex, Version};

/// A query's filter settings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    pub(crate) changed: Changes,
    pub(crate) order: bool,
    pub(crate) shared: RecycledVec<SharedValue, 1>,
}

/// The types of which a change lets a chunk pass.
pub(crate) type Changes = RecycledVec<TypeIndex, 2>;

/// The moment after which a write counts as a change.
#[derive(Clone, Copy)]
pub(crate) enum Since {
    Version(Version),
    /// The lowest dirty epoch that counts.
    Epoch(u32),
}

impl Since {
    pub(crate) const NEVER: Self = Self::Version(Version::NEVER);

    #[inline(always)]
    pub(super) fn sees(self, stamp: Stamp) -> bool {
        match self {
            Self::Version(version) => stamp.change_version.is_newer_than(version),
            Self::Epoch(lowest) => stamp.dirty_epoch >= lowest,
        }
    }
}

/// The filter that a query's clones share. Only the thread that has the query's world uses it, so
/// the flags need no ordering.
#[derive(Clone, Default)]
pub(crate) struct FilterCell(RecycledArc<Shared>);

#[derive(Default)]
struct Shared {
    /// Spares the lock for a query that never had a filter.
    was_ever_set: AtomicBool,
    /// Whether it was set anywhere but in `on_create`. Until then a load keeps the program's.
    was_set_later: AtomicBool,
    filter: Mutex<Option<RecycledArc<Filter>>>,
    mark: Mutex<StateMark>,
}

impl FilterCell {
    #[inline]
    pub(crate) fn get(&self) -> Option<RecycledArc<Filter>> {
        self.0.was_ever_set.load(Ordering::Relaxed).then(|| self.0.filter.lock().clone())?
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        RecycledArc::ptr_eq(&self.0, &other.0)
    }

    /// Equal for a cell and its clones.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref::<Shared>(&self.0).addr()
    }

    pub(crate) fn set(&self, filter: Option<Filter>) {
        self.0.was_ever_set.store(true, Ordering::Relaxed);
        *self.0.filter.lock() = filter.map(RecycledArc::new);
    }

    pub(crate) fn was_set_later(&self) -> bool {
        self.0.was_set_later.load(Ordering::Relaxed)
    }

    pub(crate) fn note_set_later(&self, was_set_later: bool) {
        self.0.was_set_later.store(was_set_later, Ordering::Relaxed);
    }

    pub(crate) fn with_mark<R>(&self, visit: impl FnOnce(&mut StateMark) -> R) -> R {
        visit(&mut self.0.mark.lock())
    }

    pub(crate) fn exchange(&self, other: &Self) {
        let [own, theirs] = [self, other].map(Self::was_set_later);
        self.note_set_later(theirs);
        other.note_set_later(own);
        let [own, theirs] = [self, other].map(|cell| cell.get().as_deref().cloned());
        if own.is_some() || theirs.is_some() {
            self.set(theirs);
            other.set(own);
        }
    }

    /// Another cell with the same filter.
    pub(crate) fn copy(&self) -> Self {
        let copy = Self::default();
        copy.note_set_later(self.was_set_later());
        self.get().inspect(|filter| copy.set(Some(Filter::clone(filter))));
        copy
    }
}

impl fmt::Debug for FilterCell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().as_deref().fmt(f)
    }
}
