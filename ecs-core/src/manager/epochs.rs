//! Beginning dirty epochs, and moving their base while no job runs.

use super::EntityManager;
use crate::error::Result;
use crate::raw::Epoch;

impl EntityManager {
    /// Begins a dirty epoch, for a caller that is at a sync point anyway.
    pub(crate) fn next_dirty_epoch(&mut self) -> Epoch {
        self.rebase_epochs_if_due();
        self.store.begin_dirty_epoch()
    }

    /// Once in a billion epochs, this completes every job and rewrites every stamp. Inside a job it
    /// cannot wait, and leaves that to a later call.
    #[inline]
    pub(crate) fn rebase_epochs_if_due(&mut self) {
        if self.store.should_rebase_epochs() && self.jobs.complete_all().is_ok() {
            self.store.rebase_epochs();
        }
    }

    /// For the engine's own tests. Completes every job and begins a dirty epoch. From now on,
    /// whatever is written has a `Stamp::dirty_epoch` of at least the number that this gives.
    ///
    /// # Errors
    /// Inside a job.
    #[doc(hidden)]
    pub fn begin_dirty_epoch(&mut self) -> Result<u32> {
        self.jobs.complete_all()?;
        let epoch = self.next_dirty_epoch();
        Ok(self.store.lowest_stamp(epoch))
    }

    /// For the engine's own tests. Acts as if so many dirty epochs had begun.
    #[doc(hidden)]
    pub fn skip_dirty_epochs(&mut self, count: u32) {
        self.store.skip_dirty_epochs(count);
    }
}
