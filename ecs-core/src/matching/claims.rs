//! Knowing which cached queries nobody can use any more.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Keeps one query in its cache. The cache has one of the clones.
#[derive(Clone, Debug)]
pub(crate) struct Claim(Arc<Releases>);

/// Counts a cache's dropped claims. It only says when to look for unclaimed queries, and so it
/// orders nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Releases(Arc<AtomicUsize>);

impl Releases {
    pub(super) fn new_claim(&self) -> Claim {
        Claim(Arc::new(self.clone()))
    }

    #[inline]
    pub(super) fn count(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub(super) fn reset(&self) {
        self.0.store(0, Ordering::Relaxed);
    }
}

impl Claim {
    /// If not, only the cache can make another clone.
    pub(super) fn has_clones(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl Drop for Claim {
    #[inline]
    fn drop(&mut self) {
        if Arc::strong_count(&self.0) == 2 {
            self.0.0.fetch_add(1, Ordering::Relaxed);
        }
    }
}
