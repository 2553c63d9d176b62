//! The jobs that may be using a store (S7, S8).

use std::cell::{Cell, RefCell};

use ashlar_jobs::host::{HandleList, KeptPanics, Launched, SafetyRecord, WhySync};
use ashlar_jobs::recording::SyncReason;
use ashlar_jobs::{Access, JobHandle};

use crate::error::Result;
use crate::raw::types::{TypeIndex, TypeRegistry};

/// Waiting here keeps the jobs' panics for [`report_panics`](Self::report_panics). It fails only
/// inside a job.
#[derive(Default)]
pub(crate) struct JobsInFlight {
    /// False when every job is known to be completed. It is all that most calls look at.
    busy: Cell<bool>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    handles: HandleList,
    /// How many handles were ever added.
    generation: u64,
    /// Indexed by type. A type that no job has claimed may lie past the end.
    types: Vec<Option<ClaimedType>>,
    panics: KeptPanics,
}

struct ClaimedType {
    record: SafetyRecord,
    /// The strongest access that was found to conflict with no job, and the generation then.
    last_free: Cell<Option<(u64, Access)>>,
}

impl State {
    #[inline]
    fn claimed(&self, index: TypeIndex) -> Option<&ClaimedType> {
        self.types.get(index.as_usize())?.as_ref()
    }
}

impl JobsInFlight {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        !self.busy.get()
    }

    /// Makes structural changes wait for `handle`.
    #[inline]
    pub(crate) fn add(&self, handle: &JobHandle) {
        self.add_with(|handles| handles.push(handle));
    }

    #[inline]
    pub(in crate::raw) fn add_launched(&self, job: &mut Launched) {
        self.add_with(|handles| handles.push_new(job.copy()));
    }

    #[inline(always)]
    fn add_with(&self, push: impl FnOnce(&mut HandleList)) {
        let state = &mut *self.state.borrow_mut();
        state.generation += 1;
        push(&mut state.handles);
        self.busy.set(!state.handles.is_clear());
    }

    pub(crate) fn complete(&self, handle: &JobHandle, why: WhySync<'_>) -> Result<()> {
        Ok(self.state.borrow_mut().panics.complete(handle, why)?)
    }

    /// Before a use of the whole world.
    #[inline]
    pub(crate) fn complete_all(&self) -> Result<()> {
        self.complete_all_for(&|| SyncReason::WholeWorld)
    }

    #[inline]
    pub(crate) fn complete_all_for(&self, why: WhySync<'_>) -> Result<()> {
        if self.is_empty() { Ok(()) } else { self.complete_some(why) }
    }

    #[inline(never)]
    fn complete_some(&self, why: WhySync<'_>) -> Result<()> {
        let State { handles, panics, .. } = &mut *self.state.borrow_mut();
        panics.complete_all(&*handles, why)?;
        // The waiting is safe code in the other crate, so S7 does not rest on it.
        assert!(handles.iter().next().is_none());
        handles.clear();
        self.busy.set(false);
        Ok(())
    }

    #[inline]
    pub(crate) fn report_panics(&self) -> Result<()> {
        Ok(self.state.borrow_mut().panics.report()?)
    }

    /// Adds the jobs whose claims on the type conflict with `access`.
    #[inline]
    pub(crate) fn add_conflicting(&self, index: TypeIndex, access: Access, to: &mut HandleList) {
        if let Some(claimed) = self.state.borrow().claimed(index) {
            claimed.record.conflicting_jobs(access, to);
        }
    }

    /// Whether `handle` is the last job that has claimed the type for `access`.
    #[inline]
    pub(crate) fn is_last_user(
        &self,
        index: TypeIndex,
        access: Access,
        handle: &JobHandle,
    ) -> bool {
        self.state
            .borrow()
            .claimed(index)
            .is_some_and(|own| own.record.is_last_user(access, handle))
    }

    /// Gives an error that names such a job, if there is one.
    pub(crate) fn refuse_conflict(&self, index: TypeIndex, access: Access) -> Result<()> {
        let state = self.state.borrow();
        Ok(state.claimed(index).map_or(Ok(()), |claimed| claimed.record.lease(access).map(drop))?)
    }

    /// What a job claims in order to use a type. The caller only adds it to that job's claims.
    #[inline]
    pub(in crate::raw) fn record(
        &mut self,
        index: TypeIndex,
        registry: &TypeRegistry,
    ) -> &SafetyRecord {
        let types = &mut self.state.get_mut().types;
        if types.len() <= index.as_usize() {
            types.resize_with(registry.len(), || None);
        }
        let new = || ClaimedType {
            // SAFETY: the store is not `Sync`, and keeps the record until it is dropped. Only leases
            // clone it. Claims end within the call that schedules their job, which borrows the store.
            record: unsafe { SafetyRecord::confined(registry[index].name.clone()) },
            last_free: Cell::new(None),
        };
        &types[index.as_usize()].get_or_insert_with(new).record
    }

    #[inline(always)]
    pub(in crate::raw) fn assert_empty(&self) {
        assert!(self.is_empty(), "the store is changed while a job is in flight");
    }

    #[inline(always)]
    pub(in crate::raw) fn assert_no_conflict(&self, index: TypeIndex, access: Access) {
        if !self.is_empty() {
            self.assert_not_claimed(index, access);
        }
    }

    #[inline(never)]
    fn assert_not_claimed(&self, index: TypeIndex, access: Access) {
        let state = self.state.borrow();
        let Some(claimed) = state.claimed(index) else { return };
        let wanted = Some((state.generation, access));
        if claimed.last_free.get() < wanted {
            let mut jobs = HandleList::default();
            claimed.record.conflicting_jobs(access, &mut jobs);
            assert!(jobs.is_clear(), "`{}` is borrowed while a job uses it", claimed.record);
            claimed.last_free.set(wanted);
        }
    }
}
