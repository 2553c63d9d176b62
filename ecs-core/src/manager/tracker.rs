//! Which jobs use which component types, and what the running system must therefore wait for.
//!
//! Each type has two accounts of its users. Its *safety record* names the jobs that really hold a
//! ticket for it, and alone decides what is refused. Its *fences* name the dependencies that
//! systems left for it, whatever their jobs touched (DEP-3). Whoever waits, waits for both, so a
//! job that was left out of its system's dependency is still waited for.

use std::cell::{Cell, RefCell};

use ashlar_jobs::host::{Chaining, HandleList, KeptPanics, PanicSink, SafetyRecord, WhySync};
use ashlar_jobs::recording::SyncReason;
use ashlar_jobs::{Access, JobError, JobHandle};

use super::local::LocalGuard;
use super::system_jobs::{LastVersion, SystemJobs};
use crate::error::Result;
use crate::id::WorldId;
use crate::matching::QueryIndex;
use crate::raw::{TypeIndex, TypeKey, TypeRegistry};

#[derive(Default)]
pub(crate) struct JobTracker {
    /// False when every job is known to be completed. It is all that most calls look at.
    busy: Cell<bool>,
    accounts: RefCell<Accounts>,
    running_system: RefCell<Option<Box<SystemJobs>>>,
    pub(crate) local: LocalGuard,
}

#[derive(Default)]
struct Accounts {
    /// Indexed by type. A type that no job or system has used may lie past the end.
    types: Vec<TypeUsers>,
    /// Every job and fence that may not be completed yet.
    in_flight: HandleList,
    panics: KeptPanics,
}

#[derive(Default)]
struct TypeUsers {
    record: Option<SafetyRecord>,
    write_fence: JobHandle,
    read_fences: HandleList,
    /// The strongest access that has been waited for since the type last gained a user.
    settled: Option<Access>,
}

impl Accounts {
    #[inline]
    fn users_mut(&mut self, index: TypeIndex) -> &mut TypeUsers {
        if self.types.len() <= index.as_usize() {
            self.types.resize_with(index.as_usize() + 1, TypeUsers::default);
        }
        &mut self.types[index.as_usize()]
    }

    /// The type's users, unless `access` is known not to conflict with them.
    fn unsettled(&self, index: TypeIndex, access: Access) -> Option<&TypeUsers> {
        self.types.get(index.as_usize()).filter(|users| users.settled < Some(access))
    }

    /// DEP-2: the type's writer, and for a write its readers too.
    fn add_conflicting(&self, index: TypeIndex, access: Access, handles: &mut HandleList) {
        let Some(users) = self.unsettled(index, access) else { return };
        handles.push(&users.write_fence);
        if access == Access::Write {
            users.read_fences.iter().for_each(|fence| handles.push(fence));
        }
        if let Some(record) = &users.record {
            record.conflicting_jobs(access, handles);
        }
    }

    /// DEP-2.
    fn first_dependency(&mut self, system: &SystemJobs) -> JobHandle {
        let mut handles = HandleList::default();
        for &(index, access) in &system.types {
            self.add_conflicting(index, access, &mut handles);
        }
        let (dependency, is_new) = handles.take_combined();
        if is_new {
            self.in_flight.push(&dependency);
        }
        dependency
    }

    /// DEP-4.
    #[inline(never)]
    fn complete_previous_update(&mut self, system: &SystemJobs) -> Result<(), JobError> {
        self.panics.complete(&system.dependency, &|| SyncReason::PreviousUpdate)
    }

    /// DEP-3.
    fn leave_fences(&mut self, system: &SystemJobs) {
        for &(index, access) in &system.types {
            let users = self.users_mut(index);
            users.settled = None;
            match access {
                Access::Read => users.read_fences.push(&system.dependency),
                Access::Write => {
                    users.write_fence = system.dependency.clone();
                    users.read_fences.clear();
                }
            }
        }
    }
}

impl JobTracker {
    /// Whether there is no job to wait for, and nothing of this prepared walk to declare.
    #[inline(always)]
    #[allow(
        clippy::manual_contains,
        reason = "that is tuned for long lists, and this one is short"
    )]
    pub(crate) fn is_ready_for_walk(&mut self, walk: usize) -> bool {
        let has_declared = |system: &SystemJobs| system.walks.iter().any(|&known| known == walk);
        !self.busy.get()
            && self.running_system.get_mut().as_ref().is_none_or(|system| has_declared(system))
    }

    /// The running system has declared the types of this prepared walk.
    pub(crate) fn note_walk(&mut self, world: WorldId, walk: usize) {
        if let Some(system) = self.running_system.get_mut()
            && system.world == world
            && !system.walks.contains(&walk)
        {
            system.walks.push(walk);
        }
    }

    /// An implicit sync point for every job, before a use of the whole world.
    #[inline]
    pub(crate) fn complete_all(&self) -> Result<()> {
        self.complete_all_for(&|| SyncReason::WholeWorld)
    }

    /// An implicit sync point for every job (DEP-7).
    #[inline]
    pub(crate) fn complete_all_for(&self, why: WhySync<'_>) -> Result<()> {
        if self.busy.get() { self.complete_in_flight(why) } else { Ok(()) }
    }

    #[inline(never)]
    fn complete_in_flight(&self, why: WhySync<'_>) -> Result<()> {
        let Accounts { in_flight, panics, .. } = &mut *self.accounts.borrow_mut();
        panics.complete_all(in_flight, why)?;
        in_flight.clear();
        self.busy.set(false);
        Ok(())
    }

    /// An implicit sync point for the jobs that `access` to a type would race with (DEP-6).
    #[inline]
    pub(crate) fn complete_conflicting(
        &self,
        index: TypeIndex,
        access: Access,
        types: &TypeRegistry,
    ) -> Result<()> {
        if self.busy.get() { self.settle_for_access(index, access, types) } else { Ok(()) }
    }

    #[inline(never)]
    fn settle_for_access(
        &self,
        index: TypeIndex,
        access: Access,
        types: &TypeRegistry,
    ) -> Result<()> {
        self.settle(index, access, &|| match access {
            Access::Read => SyncReason::Read(types[index].name.clone()),
            Access::Write => SyncReason::Write(types[index].name.clone()),
        })
    }

    /// Like `complete_conflicting`, for any reason.
    #[inline]
    pub(crate) fn settle(&self, index: TypeIndex, access: Access, why: WhySync<'_>) -> Result<()> {
        if self.accounts.borrow().unsettled(index, access).is_some() {
            self.complete(&self.conflicting([(index, access)]), why)?;
            self.accounts.borrow_mut().users_mut(index).settled = Some(access);
        }
        Ok(())
    }

    /// An implicit sync point for one handle.
    pub(crate) fn complete(&self, handle: &JobHandle, why: WhySync<'_>) -> Result<()> {
        Ok(self.accounts.borrow_mut().panics.complete(handle, why)?)
    }

    #[inline]
    pub(crate) fn report_panics(&self) -> Result<()> {
        Ok(self.accounts.borrow_mut().panics.report()?)
    }

    /// For lookups and singletons. Inside a system this waits, on every update as on the first, when
    /// DEP-4 makes it wait. Elsewhere it refuses (LKP-7, DEP-11).
    #[inline]
    pub(crate) fn admit_lookup(
        &self,
        index: TypeIndex,
        access: Access,
        types: &TypeRegistry,
    ) -> Result<()> {
        self.local.refuse_write(index, access, types)?;
        self.widen_system(index, access);
        if !self.busy.get() {
            return Ok(());
        }
        if self.running_system.borrow().is_some() {
            return self.settle_for_access(index, access, types);
        }
        if let Some(users) = self.accounts.borrow().unsettled(index, access)
            && let Some(record) = &users.record
        {
            record.lease(access)?;
        }
        Ok(())
    }

    /// What a job with these accesses has to follow.
    pub(crate) fn conflicting(
        &self,
        accesses: impl IntoIterator<Item = (TypeIndex, Access)>,
    ) -> JobHandle {
        let (accounts, mut handles) = (self.accounts.borrow(), HandleList::default());
        for (index, access) in accesses {
            accounts.add_conflicting(index, access, &mut handles);
        }
        handles.take_combined().0
    }

    /// The safety record of a type that a job is about to claim.
    #[inline]
    pub(super) fn record_to_claim(
        &mut self,
        index: TypeIndex,
        types: &TypeRegistry,
    ) -> &SafetyRecord {
        let users = self.accounts.get_mut().users_mut(index);
        users.settled = None;
        users.record.get_or_insert_with(|| SafetyRecord::new(types[index].name.clone()))
    }

    /// Makes structural changes wait for `handle`.
    #[inline]
    fn track(&self, handle: &JobHandle) {
        let in_flight = &mut self.accounts.borrow_mut().in_flight;
        in_flight.push(handle);
        self.busy.set(!in_flight.is_clear());
    }

    /// Adds to the running system's sets, and completes what it would now wait for (DEP-1, DEP-4).
    #[inline]
    pub(crate) fn declare(
        &self,
        index: TypeIndex,
        access: Access,
        types: &TypeRegistry,
    ) -> Result<()> {
        self.local.refuse_write(index, access, types)?;
        if self.widen_system(index, access) {
            self.complete_conflicting(index, access, types)
        } else {
            Ok(())
        }
    }

    /// Adds to the running system's sets. True if that changed them.
    #[inline]
    pub(super) fn widen_system(&self, index: TypeIndex, access: Access) -> bool {
        self.running_system.borrow_mut().as_mut().is_some_and(|system| system.widen(index, access))
    }

    /// Like `declare`, for a type that the world has not met, and so no job uses yet.
    #[cold]
    pub(super) fn declare_unmet(&self, key: &'static TypeKey, access: Access) {
        if let Some(system) = &mut *self.running_system.borrow_mut()
            && !system
                .unmet_types
                .iter()
                .any(|(unmet, declared)| unmet.identity() == key.identity() && *declared >= access)
        {
            system.unmet_types.push((key, access));
        }
    }

    /// Makes a query the running system's own (SYS-4).
    #[inline]
    pub(crate) fn adopt_query(&self, world: WorldId, query: QueryIndex) {
        if let Some(system) = &mut *self.running_system.borrow_mut()
            && !system.queries.contains(&query)
            && system.hook.is_none()
            && system.world == world
        {
            system.queries.push(query);
        }
    }

    /// `visit` must not come back to the tracker.
    pub(crate) fn with_running_system<R>(
        &self,
        visit: impl FnOnce(&mut SystemJobs) -> R,
    ) -> Option<R> {
        self.running_system.borrow_mut().as_deref_mut().map(visit)
    }

    #[inline]
    pub(super) fn panic_sink(&mut self) -> Option<&PanicSink> {
        Some(&self.running_system.get_mut().as_ref()?.hook.as_ref()?.panics)
    }

    pub(crate) fn running_systems_last_version(&self) -> Option<LastVersion> {
        self.running_system.borrow().as_ref().map(|system| system.last_version.clone())
    }

    /// The running system's dependency. Outside a system it is already complete.
    #[inline]
    pub(crate) fn dependency(&self) -> JobHandle {
        let system = self.running_system.borrow();
        system.as_ref().map(|system| system.dependency.clone()).unwrap_or_default()
    }

    /// What the running system's jobs must follow, apart from one another.
    pub(super) fn earlier_jobs(&self) -> JobHandle {
        let system = self.running_system.borrow();
        system.as_ref().map(|system| system.earlier_jobs.clone()).unwrap_or_default()
    }

    /// Makes the running system's jobs follow the users of a type that is new to it. Unity's
    /// generated code declares a job's types in advance; we follow their users instead of blocking.
    #[cold]
    pub(super) fn follow_users(&mut self, index: TypeIndex, access: Access) {
        let users = self.conflicting([(index, access)]);
        self.set_dependency(&JobHandle::combine([&self.dependency(), &users]));
        if let Some(system) = self.running_system.get_mut() {
            system.earlier_jobs = JobHandle::combine([&system.earlier_jobs, &users]);
        }
    }

    pub(crate) fn set_dependency(&self, handle: &JobHandle) {
        if let Some(system) = &mut *self.running_system.borrow_mut() {
            system.dependency = handle.clone();
            self.track(handle);
        }
    }

    /// Records a job that was just scheduled. A chained one becomes the system's dependency.
    pub(super) fn scheduled(&mut self, handle: &JobHandle, chaining: Chaining) {
        self.track(handle);
        let Some(system) = self.running_system.get_mut() else { return };
        if chaining == Chaining::Chained {
            system.dependency = handle.clone();
        }
        if let Some(hook) = &mut system.hook {
            hook.jobs.push(handle);
        }
    }

    /// Completes the dependency that a system left last time (DEP-4).
    #[inline(always)]
    pub(crate) fn complete_system(&mut self, system: &SystemJobs) -> Result<()> {
        if self.busy.get() {
            self.accounts.get_mut().complete_previous_update(system)?;
        }
        Ok(())
    }

    /// Starts the system's dependency (DEP-2). Gives back the system that this one runs inside.
    #[inline(always)]
    pub(crate) fn enter_system(
        &mut self,
        mut system: Box<SystemJobs>,
        types: &TypeRegistry,
    ) -> Option<Box<SystemJobs>> {
        system.resolve_unmet_types(types);
        (system.dependency, system.earlier_jobs) = Default::default();
        if self.busy.get() && !system.types.is_empty() {
            system.dependency = self.accounts.get_mut().first_dependency(&system);
            system.earlier_jobs = system.dependency.clone();
        }
        self.running_system.get_mut().replace(system)
    }

    /// Records the system's dependency for every type in its sets (DEP-3).
    /// `None` if the system swapped its manager for another world's.
    #[inline(always)]
    pub(crate) fn leave_system(
        &mut self,
        outer: Option<Box<SystemJobs>>,
        types: &TypeRegistry,
    ) -> Option<Box<SystemJobs>> {
        let mut system = std::mem::replace(self.running_system.get_mut(), outer)?;
        system.resolve_unmet_types(types);
        if self.busy.get() {
            self.accounts.get_mut().leave_fences(&system);
        }
        Some(system)
    }
}
