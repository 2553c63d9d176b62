//! The entity manager: the store, and the jobs that use it.
//!
//! What keeps the main thread and the jobs apart:
//!
//! 1. Jobs that hold a ticket for the store are scheduled through `&mut EntityManager`, so no
//!    main-thread view is alive then. The tracker hears of each, but for one that is `run`, which
//!    keeps that borrow to its end.
//! 2. A main-thread view of a type is made only after the tracker has completed, or found no,
//!    conflicting job. It borrows the manager, so no job can be scheduled while it lives.
//! 3. A structural change takes `&mut` and first completes every job.
//! 4. Jobs point only at heap memory, so the manager may be moved or forgotten while they run.
//!    Dropping it completes them, or else leaks that memory.

mod addon_data;
mod cloning;
mod codecs;
mod epochs;
mod host;
mod inspect;
mod local;
mod resources;
mod structure;
mod system_jobs;
mod tracker;
mod versions;

use std::fmt;

use ashlar_jobs::recording::SyncReason;
use ashlar_jobs::{Access, Scheduler};

use crate::error::Result;
use crate::matching::{PreparedCache, QueryCache};
use crate::raw::{TableView, TypeKey};
use crate::schema::state::Codecs;
use crate::storage::Store;
use addon_data::AddonData;
pub use host::WorldHost;
pub use inspect::{ArchetypeInfo, ChunkInfo};
use resources::Resources;
pub use resources::{AnyResource, Resource};
use system_jobs::WeakLastVersion;
pub(crate) use system_jobs::{HookScope, LastVersion, NamedQuery, SystemJobs};
use tracker::JobTracker;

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
    pub(crate) prepared: PreparedCache,
    pub(crate) jobs: JobTracker,
    pub(crate) resources: Resources,
    pub(crate) codecs: Codecs,
    pub(crate) addons: AddonData,
    /// Systems' last versions. A system's queries share it, and may outlive the system.
    last_versions: Vec<WeakLastVersion>,
    scheduler: Scheduler,
}

impl EntityManager {
    pub(crate) fn new(scheduler: Scheduler) -> Self {
        Self {
            store: Store::new(),
            queries: QueryCache::default(),
            prepared: PreparedCache::default(),
            jobs: JobTracker::default(),
            resources: Resources::default(),
            codecs: Codecs::default(),
            addons: AddonData::default(),
            last_versions: Vec::new(),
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
        self.jobs.complete_all_for(&|| SyncReason::Explicit)?;
        let is_in_hook = self.jobs.with_running_system(|system| system.hook.is_some());
        if is_in_hook == Some(true) { Ok(()) } else { self.jobs.report_panics() }
    }

    /// Completes every job before a copy of the world, or of a part of it, is handed out. It fails
    /// if a job's panic has not been reported, since that job's work is half done (F9).
    pub(crate) fn complete_for_copy(&self) -> Result<()> {
        self.jobs.complete_all()?;
        self.complete_all_jobs()
    }

    /// Makes a structural change, and then drops the managed values that it removed.
    #[inline]
    pub(crate) fn change_structure<R>(
        &mut self,
        change: impl FnOnce(&mut Store) -> Result<R>,
    ) -> Result<R> {
        let outcome = change(self.store_at_sync_point()?);
        self.store.drop_removed_values();
        outcome
    }

    /// The one way to change the store structurally (rule 3). A change that can remove a managed
    /// value goes through `change_structure`.
    #[inline(always)]
    pub(crate) fn store_at_sync_point(&mut self) -> Result<&mut Store> {
        self.refuse_local_structural_change()?;
        self.jobs.complete_all_for(&|| SyncReason::StructuralChange)?;
        Ok(&mut self.store)
    }

    #[inline(always)]
    pub(crate) fn refuse_local_structural_change(&self) -> Result<()> {
        self.jobs.local.refuse(|| "make a structural change".into())
    }

    /// A type's table, once no job conflicts with `access` (rule 2). This waits (DEP-6).
    #[inline]
    pub(crate) fn table_after_waiting(
        &self,
        key: &TypeKey,
        access: Access,
    ) -> Result<TableView<'_>> {
        let Some(index) = self.store.types().find(key) else { return Ok(TableView::default()) };
        self.jobs.local.refuse_write(index, access, self.store.types())?;
        self.jobs.complete_conflicting(index, access, self.store.types())?;
        Ok(self.store.table(index))
    }

    /// A type's table, once no job conflicts with `access` (rule 2). It adds the type to the running
    /// system's sets. Outside a system it refuses instead of waiting (LKP-7, DEP-11).
    #[inline]
    pub(crate) fn table_for_lookup(
        &self,
        key: &'static TypeKey,
        access: Access,
    ) -> Result<TableView<'_>> {
        let Some(index) = self.store.types().find(key) else {
            self.jobs.declare_unmet(key, access);
            return Ok(TableView::default());
        };
        self.jobs.admit_lookup(index, access, self.store.types())?;
        Ok(self.store.table(index))
    }

    /// Completes every job, and checks that the store's records, chunks, lists and tables agree.
    /// It is for tests and fuzzers, and takes time in proportion to the world.
    ///
    /// # Errors
    /// [`Error::BrokenInvariant`](crate::Error::BrokenInvariant), which is always a bug in Ashlar.
    #[doc(alias = "CheckInternalConsistency")]
    pub fn check_invariants(&self) -> Result<()> {
        self.jobs.complete_all()?;
        self.store.check_invariants()
    }

    /// Completes every job, and lends the store for reading all its values.
    pub(crate) fn settled_store(&self) -> Result<&Store> {
        self.jobs.complete_all()?;
        Ok(&self.store)
    }
}

impl Drop for EntityManager {
    fn drop(&mut self) {
        // Inside a job nothing may wait, so what this world's jobs point at has to leak.
        if self.jobs.complete_all().is_err() {
            let empty = Store::new();
            std::mem::forget(std::mem::replace(&mut self.store, empty));
            std::mem::forget(std::mem::take(&mut self.queries));
        }
    }
}

impl fmt::Debug for EntityManager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EntityManager")
            .field("entities", &self.entity_count())
            .finish_non_exhaustive()
    }
}
