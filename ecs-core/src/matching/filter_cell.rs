//! The filter that a query's clones share.

use std::fmt;

use ashlar_jobs::host::RecycledArc;
use ashlar_jobs::sync::{AtomicBool, Mutex, Ordering};

use super::filter::Filter;

/// Only the thread that has the query's world uses it, so the flag needs no ordering.
#[derive(Clone, Default)]
pub(crate) struct FilterCell(RecycledArc<Shared>);

#[derive(Default)]
struct Shared {
    /// Spares the lock for a query that never had a filter.
    was_ever_set: AtomicBool,
    filter: Mutex<Option<RecycledArc<Filter>>>,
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

    pub(crate) fn exchange(&self, other: &Self) {
        let [own, theirs] = [self, other].map(|cell| cell.get().as_deref().cloned());
        if own.is_some() || theirs.is_some() {
            self.set(theirs);
            other.set(own);
        }
    }

    /// Another cell with the same filter.
    pub(crate) fn copy(&self) -> Self {
        let copy = Self::default();
        self.get().inspect(|filter| copy.set(Some(Filter::clone(filter))));
        copy
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut Filter)) {
        let mut filter = self.get().as_deref().cloned().unwrap_or_default();
        change(&mut filter);
        self.set(Some(filter));
    }
}

impl fmt::Debug for FilterCell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().as_deref().fmt(f)
    }
}
