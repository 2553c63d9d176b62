//! What a system is handed in each of its calls.

use std::any::{self, Any};
use std::ops::{Deref, DerefMut};

use ashlar_jobs::JobHandle;
use ashlar_jobs::recording::SyncReason;

use super::driver::Driver;
use super::handle::SystemHandle;
use super::registry::Entry;
use super::system::System;
use super::time::Time;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::query::EntityQuery;
use crate::raw::{ComponentSet, Version, keys_of};

/// A system's access to its world. It dereferences to the [`EntityManager`].
///
/// Every type that the system's queries, lookups, loops and jobs use joins its read and write sets
/// (DEP-1), and those decide which jobs its [`dependency`](Self::dependency) starts from.
pub struct SystemState<'w> {
    pub(super) driver: Driver<'w>,
    pub(super) index: usize,
}

impl SystemState<'_> {
    pub(crate) fn entry_and_manager(&mut self) -> (&mut Entry, &mut EntityManager) {
        (&mut self.driver.systems.entries[self.index], self.driver.manager)
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.driver.systems.entries[self.index]
    }

    pub(super) fn entry_mut(&mut self) -> &mut Entry {
        &mut self.driver.systems.entries[self.index]
    }

    /// This system.
    pub fn handle(&self) -> SystemHandle {
        self.driver.systems.handle(self.index)
    }

    /// This system's [`name`](System::name).
    pub fn name(&self) -> &str {
        &self.entry().name
    }

    /// The frame that is being updated. Frames count from 0.
    pub fn frame(&self) -> u64 {
        self.driver.systems.frame
    }

    /// The world's time or, inside a group with its own rate, that of the current tick (SYS-11).
    pub fn time(&self) -> Time {
        self.driver.systems.time
    }

    /// See [`World::set_maximum_delta_time`](crate::World::set_maximum_delta_time).
    pub fn maximum_delta_time(&self) -> f32 {
        self.driver.systems.maximum_delta_time
    }

    /// The global version at the end of this system's last update (VER-3). For a local system it is
    /// [`Version::NEVER`] after a restore or a load, so that everything counts as changed.
    #[doc(alias = "LastSystemVersion")]
    pub fn last_system_version(&self) -> Version {
        self.entry().last_version.get()
    }

    /// The jobs that this system's next job must follow.
    ///
    /// It starts as the last writers of the system's types and the readers of those it writes
    /// (DEP-2). Each job that the system schedules follows it and then replaces it. After the
    /// update, later systems that use those types follow it in turn (DEP-3).
    #[doc(alias = "Dependency")]
    pub fn dependency(&self) -> JobHandle {
        self.driver.manager.jobs.dependency(&self.driver.manager.store)
    }

    /// Replaces the [`dependency`](Self::dependency), and combines nothing.
    pub fn set_dependency(&mut self, handle: &JobHandle) {
        self.driver.manager.jobs.set_dependency(&self.driver.manager.store, handle);
    }

    /// Completes the [`dependency`](Self::dependency). See [`JobHandle::complete`].
    ///
    /// In a hook, the panics of the game's jobs are left for the world's update to report (M4).
    #[doc(alias = "CompleteDependency")]
    pub fn complete_dependency(&mut self) -> Result<()> {
        if self.jobs.is_in_hook() {
            return self.store.in_flight().complete(&self.dependency(), &|| SyncReason::Explicit);
        }
        Ok(self.dependency().complete()?)
    }

    /// Skips this system's updates while no entity has this type, or all of a tuple of types, enable
    /// bits aside (G10).
    ///
    /// # Errors
    /// If a type is named twice.
    pub fn require<S: ComponentSet>(&mut self) -> Result<()> {
        let query = self.query_of_all(&keys_of::<S>())?;
        self.require_for_update(&query)
    }

    /// Skips this system's updates while `query` has no entity, enable bits aside (SYS-3).
    ///
    /// # Errors
    /// If the query is another world's.
    #[doc(alias = "RequireForUpdate")]
    pub fn require_for_update(&mut self, query: &EntityQuery) -> Result<()> {
        self.require_any_for_update(&[query])
    }

    /// Skips this system's updates while none of `queries` has an entity, enable bits aside.
    ///
    /// # Errors
    /// If a query is another world's.
    #[doc(alias = "RequireAnyForUpdate")]
    pub fn require_any_for_update(&mut self, queries: &[&EntityQuery]) -> Result<()> {
        let checked = |&query: &&EntityQuery| query.index_in(self).map(|_| query.clone());
        let alternatives = queries.iter().map(checked).collect::<Result<Vec<_>>>()?;
        let meanings = || alternatives.iter().map(EntityQuery::meaning);
        let requirements = &mut self.entry_mut().requirements.lists;
        if !requirements.iter().any(|own| own.iter().map(EntityQuery::meaning).eq(meanings())) {
            requirements.push(alternatives);
        }
        self.entry_mut().refresh_fast_path();
        Ok(())
    }

    /// Skips this system's updates while every query that it has built or walked so far is empty,
    /// enable bits and filters aside. It is ignored if the system has other requirements (SYS-4).
    #[doc(alias = "RequireMatchingQueriesForUpdate")]
    pub fn require_matching_queries_for_update(&mut self) {
        self.entry_mut().requirements.has_matching_queries = true;
        self.entry_mut().refresh_fast_path();
    }

    /// Switches this system on or off, from its next update.
    #[doc(alias = "Enabled")]
    pub fn set_enabled(&mut self, enabled: bool) {
        self.entry_mut().status.enabled = enabled;
    }

    /// See [`World::set_system_enabled`](crate::World::set_system_enabled).
    pub fn set_system_enabled(&mut self, system: SystemHandle, enabled: bool) -> Result<()> {
        self.driver.refuse_if_local(self.driver.systems.index_of(system)?, "switch")?;
        self.driver.systems.set_enabled(system, enabled)
    }

    /// See [`World::get_or_create_system`](crate::World::get_or_create_system).
    #[doc(alias = "GetOrCreateSystemManaged")]
    pub fn get_or_create_system<S: System + Default>(&mut self) -> Result<SystemHandle> {
        self.driver.get_or_create::<S>()
    }

    /// Borrows another system.
    ///
    /// # Errors
    /// If there is none of this type, or it is in one of its own calls, as this system is.
    pub fn system<S: System>(&self) -> Result<&S> {
        self.driver.systems.get()
    }

    /// Borrows another system for writing. It fails as [`system`](Self::system) does, or if this
    /// one is local and that one is not.
    pub fn system_mut<S: System>(&mut self) -> Result<&mut S> {
        self.driver.refuse_if_local(self.driver.systems.require::<S>()?, "write")?;
        self.driver.systems.get_mut()
    }

    /// Borrows what the host lent to [`update_with`](crate::World::update_with), and the entities
    /// beside it.
    ///
    /// # Errors
    /// If the host lent nothing, or something of another type.
    pub fn context<C: Any>(&mut self) -> Result<(&mut C, &mut EntityManager)> {
        let context = self.driver.context.as_deref_mut().and_then(|context| context.downcast_mut());
        let missing = || Error::MissingContext { context: any::type_name::<C>() };
        Ok((context.ok_or_else(missing)?, self.driver.manager))
    }
}

impl Deref for SystemState<'_> {
    type Target = EntityManager;

    #[inline]
    fn deref(&self) -> &EntityManager {
        self.driver.manager
    }
}

impl DerefMut for SystemState<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut EntityManager {
        self.driver.manager
    }
}
