//! The world's two clocks, the global system version and the dirty epoch, and the sync points at
//! which their old readings are renumbered.

use std::sync::{Arc, OnceLock};

use super::{EntityManager, LastVersion};
use crate::raw::{Epoch, Version};

/// The last versions of the default systems, once those have been made.
pub(crate) type DefaultVersions = Arc<OnceLock<Vec<LastVersion>>>;

impl EntityManager {
    /// What writes are stamped with now. It rises before and after each system's update (VER-2).
    #[doc(alias = "GlobalSystemVersion")]
    pub fn global_system_version(&self) -> Version {
        self.store.now().change_version
    }

    /// Sets the global system version, so that a test can start near its wrap-around, or let days
    /// pass at once. Up to 2²⁹ steps back only sets it. Any other version is reached by counting
    /// forwards, with old versions renumbered on the way (VER-4). [`Version::NEVER`] is stepped over.
    #[doc(alias = "SetGlobalSystemVersion")]
    pub fn set_global_system_version(&mut self, version: Version) {
        if !self.jobs.local.allows(self.jobs.local.refuse(|| "set the global version".into())) {
            return;
        }
        let target = Version::new(version.get().max(1));
        loop {
            let now = self.global_system_version();
            if now.next_period().steps_since(now) > target.steps_since(now) {
                break;
            }
            self.store.set_version(now.next_period());
            self.renumber_old_versions();
        }
        self.store.set_version(target);
    }

    /// One step of VER-2.
    #[inline(always)]
    pub(crate) fn advance_version(&mut self) {
        let next = self.global_system_version().next();
        self.store.set_version(next);
        if next.begins_period() {
            self.renumber_old_versions();
        }
    }

    /// Has this version renumbered with the chunks', for as long as anything holds it.
    pub(crate) fn keep_comparable(&mut self, version: &LastVersion) {
        if self.last_versions.len() == self.last_versions.capacity() {
            self.last_versions.retain(LastVersion::has_other_owners);
            self.last_versions.reserve(self.last_versions.len());
        }
        self.last_versions.push(version.clone());
    }

    /// Begins a dirty epoch, for a caller that is at a sync point anyway.
    pub(crate) fn next_dirty_epoch(&mut self) -> Epoch {
        self.rebase_epochs_if_due();
        self.store.begin_dirty_epoch()
    }

    /// Once in a billion epochs, this completes every job and rewrites every stamp. Inside a job it
    /// cannot wait, and leaves that to a later call.
    #[inline]
    pub(crate) fn rebase_epochs_if_due(&mut self) {
        if self.store.should_rebase_epochs() && self.store.in_flight().complete_all().is_ok() {
            self.store.rebase_epochs();
        }
    }

    #[cold]
    fn renumber_old_versions(&mut self) {
        // Inside a job nothing may wait. The next period then makes up for this one.
        if self.store.in_flight().complete_all().is_err() {
            return;
        }
        let renumbering = self.store.renumber_old_versions();
        for version in
            self.last_versions.iter().chain(self.default_versions.get().into_iter().flatten())
        {
            version.set(renumbering.apply(version.get()));
        }
    }
}
