//! What the running system, and the main thread, must wait for.
//!
//! The store knows the jobs that really hold a ticket for each type, and those alone decide what is
//! refused. A type's *fences* are the dependencies that systems left for it, whatever their jobs
//! touched (DEP-3). Whoever waits, waits for both, so a job that was left out of its system's
//! dependency is still waited for.

use std::cell::RefCell;

use ashlar_jobs::host::{Chaining, HandleList, Launched, PanicSink, WhySync};
use ashlar_jobs::recording::SyncReason;
use ashlar_jobs::{Access, JobHandle};

use super::local::LocalGuard;
use super::system_jobs::SystemJobs;
use crate::error::Result;
use crate::id::WorldId;
use crate::matching::{Matcher, QueryIndex};
use crate::raw::{ChunkFilter, JobPolicy, RawStore, TermPlanId, TypeIndex, TypeKey};

#[derive(Default)]
pub(crate) struct JobTracker {
    /// Indexed by type. A type that no job or system has used may lie past the end.
    fences: RefCell<Vec<Fences>>,
    running_system: RefCell<Option<Box<SystemJobs>>>,
    pub(crate) local: LocalGuard,
}

#[derive(Default)]
struct Fences {
    write: JobHandle,
    reads: HandleList,
    /// The strongest access that has been waited for since the type last gained a fence or a job.
    waited_for: Option<Access>,
}

/// Waiting.
impl JobTracker {
    /// An implicit sync point for the jobs that `access` to a type would race with (DEP-6).
    #[inline]
    pub(crate) fn wait(&self, store: &RawStore, index: TypeIndex, access: Access) -> Result<()> {
        let is_idle = store.in_flight().is_empty();
        if is_idle { Ok(()) } else { self.wait_while_busy(store, index, access) }
    }

    #[inline(never)]
    fn wait_while_busy(&self, store: &RawStore, index: TypeIndex, access: Access) -> Result<()> {
        self.wait_because(store, index, access, &|| match access {
            Access::Read => SyncReason::Read(store.types()[index].name.clone()),
            Access::Write => SyncReason::Write(store.types()[index].name.clone()),
        })
    }

    #[inline]
    pub(crate) fn wait_because(
        &self,
        store: &RawStore,
        index: TypeIndex,
        access: Access,
        why: WhySync<'_>,
    ) -> Result<()> {
        if self.may_conflict(index, access) {
            store.in_flight().complete(&self.conflicting(store, &[(index, access)]), why)?;
            self.fences.borrow_mut()[index.as_usize()].waited_for = Some(access);
        }
        Ok(())
    }

    #[inline]
    fn may_conflict(&self, index: TypeIndex, access: Access) -> bool {
        self.fences.borrow().get(index.as_usize()).is_some_and(|own| own.waited_for < Some(access))
    }

    /// What a job with these accesses has to follow: each type's writer, and for a write its readers
    /// too (DEP-2).
    pub(crate) fn conflicting(
        &self,
        store: &RawStore,
        accesses: &[(TypeIndex, Access)],
    ) -> JobHandle {
        let mut handles = HandleList::default();
        self.add_conflicting(store, accesses, &mut handles);
        handles.take_combined().0
    }

    fn add_conflicting(
        &self,
        store: &RawStore,
        accesses: &[(TypeIndex, Access)],
        handles: &mut HandleList,
    ) {
        let fences = self.fences.borrow();
        for &(index, access) in accesses {
            let own = fences.get(index.as_usize()).filter(|own| own.waited_for < Some(access));
            let Some(Fences { write, reads, .. }) = own else { continue };
            handles.push(write);
            if access == Access::Write {
                reads.iter().for_each(|fence| handles.push(fence));
            }
            store.in_flight().add_conflicting(index, access, handles);
        }
    }

    /// Before the manager's own calls reach a type by entity.
    #[inline]
    pub(crate) fn before_access(
        &self,
        store: &RawStore,
        index: Option<TypeIndex>,
        access: Access,
    ) -> Result<()> {
        let Some(index) = index else { return Ok(()) };
        self.local.refuse_write(index, access, store.types())?;
        self.wait(store, index, access)
    }

    /// Before a lookup is made. Inside a system this adds the type to its sets, and waits. Elsewhere
    /// it refuses instead of waiting (LKP-7, DEP-11).
    #[inline]
    pub(crate) fn before_lookup(
        &self,
        store: &RawStore,
        (key, index): (&'static TypeKey, Option<TypeIndex>),
        access: Access,
    ) -> Result<()> {
        let Some(index) = index else {
            self.with_running_system(|system| system.declare_unmet(key, access));
            return Ok(());
        };
        self.local.refuse_write(index, access, store.types())?;
        if self.with_running_system(|system| system.widen(index, access)).is_some() {
            self.wait(store, index, access)
        } else if !store.in_flight().is_empty() && self.may_conflict(index, access) {
            store.in_flight().refuse_conflict(index, access)
        } else {
            Ok(())
        }
    }

    /// Before a loop that cannot register its types reads one. It joins the running system's sets.
    #[inline]
    pub(crate) fn before_read(&self, store: &RawStore, key: &'static TypeKey) -> Result<()> {
        match store.types().find(key) {
            Some(index) => self.declare_and_wait(store, index, Access::Read),
            None => {
                self.with_running_system(|system| system.declare_unmet(key, Access::Read));
                Ok(())
            }
        }
    }

    /// Adds a loop's types to the running system's sets, and completes the jobs that conflict. The
    /// query that the loop implies, if it names none, becomes the system's own.
    #[inline(always)]
    pub(crate) fn before_loop(
        &mut self,
        store: &RawStore,
        plan: TermPlanId,
        implied: Option<QueryIndex>,
    ) -> Result<()> {
        let is_declared = |system: &SystemJobs| system.has_declared_loop(plan, implied.is_some());
        let system = self.running_system.get_mut().as_deref();
        // A local observer is no system, and its writes have to be checked too.
        if store.in_flight().is_empty() && system.map_or(!self.local.is_active(), is_declared) {
            return Ok(());
        }
        self.declare_loop(store, plan, implied)
    }

    #[inline(never)]
    fn declare_loop(
        &mut self,
        store: &RawStore,
        plan: TermPlanId,
        implied: Option<QueryIndex>,
    ) -> Result<()> {
        implied.inspect(|&query| self.adopt_query(store.id(), query));
        for &(index, access) in &store.term_plan(plan).accesses {
            self.declare_and_wait(store, index, access)?;
        }
        self.with_running_system(|system| system.note_loop(store.id(), plan, implied.is_some()));
        Ok(())
    }

    /// Adds to the running system's sets, and completes what it would now wait for (DEP-1, DEP-4).
    #[inline]
    pub(crate) fn declare(&self, store: &RawStore, index: TypeIndex, access: Access) -> Result<()> {
        self.local.refuse_write(index, access, store.types())?;
        let is_new = self.with_running_system(|system| system.widen(index, access)) == Some(true);
        if is_new { self.wait(store, index, access) } else { Ok(()) }
    }

    pub(crate) fn declare_and_wait(
        &self,
        store: &RawStore,
        index: TypeIndex,
        access: Access,
    ) -> Result<()> {
        self.declare(store, index, access)?;
        self.wait(store, index, access)
    }

    /// The same for the types that decide which rows match.
    pub(crate) fn declare_and_wait_for_filter(
        &self,
        store: &RawStore,
        matcher: &Matcher,
    ) -> Result<()> {
        matcher
            .deciding_types()
            .try_for_each(|index| self.declare_and_wait(store, index, Access::Read))
    }
}

/// The running system.
impl JobTracker {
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
    #[inline]
    pub(crate) fn with_running_system<R>(
        &self,
        visit: impl FnOnce(&mut SystemJobs) -> R,
    ) -> Option<R> {
        self.running_system.borrow_mut().as_deref_mut().map(visit)
    }

    /// Sets the running system aside, or puts it back, and leaves no fence.
    #[inline]
    pub(crate) fn swap_running_system(
        &mut self,
        system: Option<Box<SystemJobs>>,
    ) -> Option<Box<SystemJobs>> {
        std::mem::replace(self.running_system.get_mut(), system)
    }

    pub(crate) fn is_in_hook(&self) -> bool {
        self.with_running_system(|system| system.hook.is_some()) == Some(true)
    }

    /// The running system's dependency. Outside a system it is already complete.
    #[inline]
    pub(crate) fn dependency(&self, store: &RawStore) -> JobHandle {
        self.with_running_system(|system| system.combined_dependency(store).clone())
            .unwrap_or_default()
    }

    pub(crate) fn set_dependency(&self, store: &RawStore, handle: &JobHandle) {
        self.with_running_system(|system| {
            system.dependency = Some(handle.clone());
            store.in_flight().add(handle);
        });
    }

    /// Makes the running system's jobs follow the users of a type that is new to it. Unity's
    /// generated code declares a job's types in advance; we follow their users instead of blocking.
    #[cold]
    fn follow_users(&mut self, store: &RawStore, index: TypeIndex, access: Access) {
        let users = self.conflicting(store, &[(index, access)]);
        self.set_dependency(store, &JobHandle::combine([&self.dependency(store), &users]));
        if let Some(system) = self.running_system.get_mut() {
            system.earlier_jobs.push(&users);
        }
    }

    /// Starts the system's dependency (DEP-2). Gives back the system that this one runs inside.
    #[inline(always)]
    pub(crate) fn enter_system(
        &mut self,
        mut system: Box<SystemJobs>,
        store: &RawStore,
    ) -> Option<Box<SystemJobs>> {
        system.resolve_unmet_types(store.types());
        (system.dependency, system.first_job) = (None, u64::MAX);
        if !store.in_flight().is_empty() {
            let SystemJobs { types, earlier_jobs, .. } = &mut *system;
            self.add_conflicting(store, types, earlier_jobs);
        }
        self.running_system.get_mut().replace(system)
    }

    /// Records the system's dependency for every type in its sets (DEP-3).
    /// `None` if the system swapped its manager for another world's.
    #[inline(always)]
    pub(crate) fn leave_system(
        &mut self,
        outer: Option<Box<SystemJobs>>,
        store: &RawStore,
    ) -> Option<Box<SystemJobs>> {
        let mut system = std::mem::replace(self.running_system.get_mut(), outer)?;
        system.resolve_unmet_types(store.types());
        if !store.in_flight().is_empty() {
            self.leave_fences(&mut system, store);
        }
        system.earlier_jobs.clear();
        Some(system)
    }

    fn leave_fences(&mut self, system: &mut SystemJobs, store: &RawStore) {
        system.combined_dependency(store);
        let Some(dependency) = &system.dependency else { return };
        for &(index, access) in &system.types {
            let fences = self.fences_of_new_user(index);
            // A job that has claimed the type is found in its record, and needs no fence as well.
            let is_claimed = store.in_flight().is_last_user(index, access, dependency);
            match access {
                Access::Read if is_claimed => {}
                Access::Read => fences.reads.push(dependency),
                Access::Write => {
                    fences.write =
                        if is_claimed { JobHandle::default() } else { dependency.clone() };
                    fences.reads.clear();
                }
            }
        }
    }

    #[inline]
    fn fences_of_new_user(&mut self, index: TypeIndex) -> &mut Fences {
        let all = self.fences.get_mut();
        if all.len() <= index.as_usize() {
            all.resize_with(index.as_usize() + 1, Fences::default);
        }
        all[index.as_usize()].waited_for = None;
        &mut all[index.as_usize()]
    }
}

impl JobPolicy for JobTracker {
    fn claiming(&mut self, store: &RawStore, index: TypeIndex, access: Access) {
        if self.local.is_active() {
            // Binding goes on, and `dependencies` then refuses the job.
            self.local.allows(self.local.refuse_write(index, access, store.types()));
        }
        let system = self.running_system.get_mut().as_mut();
        if system.is_some_and(|system| system.widen(index, access)) {
            self.follow_users(store, index, access);
        }
        self.fences_of_new_user(index);
    }

    fn dependencies(&mut self, chaining: Chaining, uses_components: bool) -> Result<&[JobHandle]> {
        if self.local.is_active() {
            self.local.take_refusal()?;
        }
        let Some(system) = self.running_system.get_mut() else { return Ok(&[]) };
        Ok(match (chaining, &system.dependency) {
            (Chaining::Chained, Some(dependency)) => std::slice::from_ref(dependency),
            (Chaining::Independent, _) if !uses_components => &[],
            _ => system.earlier_jobs.as_slice(),
        })
    }

    fn follows_containers_before(&mut self) -> u64 {
        self.running_system.get_mut().as_ref().map_or(0, |system| system.first_job)
    }

    fn panic_sink(&mut self) -> Option<&PanicSink> {
        Some(&self.running_system.get_mut().as_ref()?.hook.as_ref()?.panics)
    }

    fn keeps_handle(&mut self, chaining: Chaining) -> bool {
        chaining == Chaining::Chained && self.running_system.get_mut().is_some()
    }

    /// A chained job becomes the system's dependency.
    fn scheduled(&mut self, job: &mut Launched, chaining: Chaining) {
        let Some(system) = self.running_system.get_mut() else { return };
        system.first_job = system.first_job.min(job.id());
        if chaining == Chaining::Chained {
            system.dependency = Some(job.copy());
        }
        if let Some(hook) = &mut system.hook {
            hook.jobs.push_new(job.copy());
        }
    }
}
