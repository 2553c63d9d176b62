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

    pub(crate) fn set(&self, filter: Option<Filter>) {
        self.0.was_ever_set.store(true, Ordering::Relaxed);
        *self.0.filter.lock() = filter.map(RecycledArc::new);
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
