//! A bound on the memory that a save can have a program allocate.

use std::cell::Cell;

use crate::error::{Error, Result};
use crate::state::metered;

/// It counts what a few bytes of a save can make large. What is freed again is not given back, so
/// it bounds time too.
pub(super) struct Budget {
    limit: u64,
    spent: Cell<u64>,
}

impl Budget {
    pub(super) fn new(save_len: usize, limit: Option<u64>) -> Self {
        let usual = (save_len as u64).saturating_mul(128).saturating_add(1 << 30);
        Self { limit: limit.unwrap_or(usual), spent: Cell::new(0) }
    }

    /// Spends what the collections that `load` makes take.
    pub(super) fn meter<R>(&self, load: impl FnOnce() -> R) -> Result<R> {
        let (loaded, bytes) = metered(self.limit.saturating_sub(self.spent.get()), load);
        self.spend(1, bytes).map(|()| loaded)
    }

    pub(super) fn spend(&self, count: usize, each: u64) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(each.saturating_mul(count as u64)));
        if self.spent.get() > self.limit {
            Err(Error::MemoryLimit { limit: self.limit })
        } else {
            Ok(())
        }
    }
}
