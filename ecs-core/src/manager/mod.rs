//! The entity manager: the store, and the jobs that use it.
//!
//! The manager waits for jobs where DOTS says so: before it reads a type for that type's writer, before
//! it writes one for its readers too, and before a structural change for every job. If it forgot to,
//! the store would panic.

// From the bottom up. The files after `tracker` add methods to the manager.
mod addon_data;
mod local;
mod system_jobs;

mod tracker;

mod codecs;
mod events;
mod inspect;
mod reactions;
mod resources;
mod structure;
mod versions;

use std::fmt;

use ashlar_jobs::Scheduler;
use ashlar_jobs::recording::SyncReason;

use crate::error::Result;
use crate::events::Channels;
use crate::matching::QueryCache;
use crate::schema::state::Codecs;
use crate::storage::Store;
use addon_data::AddonData;
pub(crate) use events::{ChannelKey, QueuePlan};
pub use inspect::{ArchetypeInfo, ChunkInfo};
use reactions::Reactions;
pub(crate) use reactions::{Hold, ObserverRunner};
pub(crate) use resources::RESOURCE_PREFIX;
use resources::Resources;
pub use resources::{AnyResource, Resource};

pub(crate) use system_jobs::{HookScope, LastVersion, NamedQuery, SystemJobs};
use tracker::JobTracker;
pub(crate) use versions::DefaultVersions;

/// A world's entities, components and resources, and the jobs that use them.
///
/// A [`World`](crate::World) and a [`SystemState`](crate::SystemState) both dereference to it.
///
/// Its calls wait for the jobs that they would race with: a read for the type's writer, a write for
/// its readers too, and a structural change for every job (DEP-6, DEP-7). If one of those jobs
/// panicked, the call goes ahead, and the next update or explicit completion reports the panic.
///
/// So even its reads change it, and it cannot be shared between threads:
///
/// ```compile_fail,E0277
/// fn share(manager: &ashlar_ecs::EntityManager) {
///     std::thread::scope(|scope| drop(scope.spawn(|| manager.entity_count())));
/// }
/// ```
pub struct EntityManager {
    pub(crate) store: Store,
    pub(crate) queries: QueryCache,
    pub(crate) jobs: JobTracker,
    pub(crate) resources: Resources,
    pub(crate) channels: Channels,
    pub(crate) codecs: Codecs,
    pub(crate) addons: AddonData,
    pub(crate) reactions: Reactions,
    /// Systems' last versions. A system's queries share it, and may outlive the system.
    last_versions: Vec<LastVersion>,
    pub(crate) default_versions: DefaultVersions,
    pub(crate) scheduler: Scheduler,
}

impl EntityManager {
    pub(crate) fn new(scheduler: Scheduler) -> Self {
        let (queries, jobs, resources, codecs, addons, last_versions) = Default::default();
        Self {
            store: Store::new(),
            queries,
            jobs,
            resources,
            channels: Channels::default(),
            codecs,
            addons,
            reactions: Reactions::default(),
            last_versions,
            default_versions: DefaultVersions::default(),
            scheduler,
        }
    }

    /// Who runs this world's jobs.
    pub fn scheduler(&self) -> &Scheduler {
        &self.scheduler
    }

    /// Waits for every job of this world.
    ///
    /// # Errors
    /// Reports the panics among them, and those that earlier sync points kept. In a hook those are
    /// left for the world's update to report (M4).
    #[doc(alias = "CompleteAllTrackedJobs")]
    pub fn complete_all_jobs(&self) -> Result<()> {
        self.store.in_flight().complete_all_for(&|| SyncReason::Explicit)?;
        if self.jobs.is_in_hook() { Ok(()) } else { self.store.in_flight().report_panics() }
    }

    /// Completes every job before a copy of the world, or of a part of it, is handed out. It fails
    /// if a job's panic has not been reported, since that job's work is half done (F9).
    pub(crate) fn complete_for_copy(&self) -> Result<()> {
        self.idle_store()?;
        self.complete_all_jobs()
    }

    /// Makes a structural change, has the log read, and then drops the managed values that it removed.
    #[inline(always)]
    pub(crate) fn change_structure<R>(
        &mut self,
        change: impl FnOnce(&mut Store) -> Result<R>,
    ) -> Result<R> {
        // Copying a whole `Result` would read bytes that were just written in other pieces. A processor
        // then waits for all its earlier stores, those that miss the cache too.
        match change(self.store_at_sync_point()?) {
            Ok(value) if !self.store.log.has_unread() => {
                self.store.drop_removed_values();
                Ok(value)
            }
            outcome => self.finish_change(outcome),
        }
    }

    #[inline(never)]
    fn finish_change<R>(&mut self, outcome: Result<R>) -> Result<R> {
        let outcome = self.react_after(outcome);
        self.store.drop_removed_values();
        outcome
    }

    /// The one way to change the store structurally. A change that can remove a managed
    /// value goes through `change_structure`, and any other ends with `react`.
    #[inline(always)]
    pub(crate) fn store_at_sync_point(&mut self) -> Result<&mut Store> {
        self.refuse_local_structural_change()?;
        self.store.in_flight().complete_all_for(&|| SyncReason::StructuralChange)?;
        Ok(&mut self.store)
    }

    #[inline(always)]
    pub(crate) fn refuse_local_structural_change(&self) -> Result<()> {
        self.jobs.local.refuse(|| "make a structural change".into())
    }

    /// Completes every job, and checks that the store's records, chunks, lists and tables agree.
    /// It is for tests and fuzzers, and takes time in proportion to the world.
    ///
    /// # Errors
    /// [`Error::BrokenInvariant`](crate::Error::BrokenInvariant), which is always a bug in Ashlar.
    #[doc(alias = "CheckInternalConsistency")]
    #[inline]
    pub fn check_invariants(&self) -> Result<()> {
        self.idle_store()?.check_invariants()
    }

    /// Completes every job, and lends the store for reading all its values.
    pub(crate) fn idle_store(&self) -> Result<&Store> {
        self.store.in_flight().complete_all()?;
        Ok(&self.store)
    }
}

impl fmt::Debug for EntityManager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EntityManager")
            .field("entities", &self.entity_count())
            .finish_non_exhaustive()
    }
}
