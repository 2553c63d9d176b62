//! The lifecycle of systems: creating, starting, updating, stopping and destroying them.

use std::any::Any;

use ashlar_jobs::host::{LocalScope, RecycledVec, Span};

use super::handle::SystemHandle;
use super::registry::{Body, Systems};
use super::state::SystemState;
use super::system::{Callback, System, SystemResult, catch_panic};
use crate::error::{Error, Result};
use crate::manager::{EntityManager, SystemJobs};
use crate::raw::Version;

/// What every call into a system needs.
pub(crate) struct Driver<'w> {
    pub(super) manager: &'w mut EntityManager,
    pub(super) systems: &'w mut Systems,
    pub(super) context: Option<&'w mut dyn Any>,
}

/// Boxed, so that a call which succeeds returns one word.
type Outcome = Result<(), Box<Error>>;

/// What a stop does with the changes that a system's filters have yet to see.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unseen {
    /// As in Unity (VER-3).
    Forgotten,
    /// A condition only puts an update off (G10).
    Kept,
}

impl Driver<'_> {
    #[inline]
    fn reborrow(&mut self) -> Driver<'_> {
        let context = self.context.as_deref_mut();
        Driver { manager: self.manager, systems: self.systems, context }
    }

    pub(super) fn get_or_create<S: System + Default>(&mut self) -> Result<SystemHandle> {
        self.systems.find::<S>().map_or_else(|| self.create(Box::new(S::default()), false), Ok)
    }

    /// Refuses if the running system is local and the one at `index` is not. `action` is a verb for
    /// the message.
    pub(super) fn refuse_if_local(&self, index: usize, action: &str) -> Result<()> {
        match &self.systems.entries[index] {
            entry if entry.is_local => Ok(()),
            entry => self.manager.jobs.local.refuse(|| format!("{action} system `{}`", entry.name)),
        }
    }

    /// A manual system needs no group. The system can be found during its `on_create`, so systems
    /// that need each other do not recurse.
    pub(super) fn create(
        &mut self,
        system: Box<dyn System>,
        is_manual: bool,
    ) -> Result<SystemHandle> {
        if !system.is_local() {
            self.manager.jobs.local.refuse(|| format!("create system `{}`", system.name()))?;
        }
        let index = self.systems.insert(system);
        self.systems.ungrouped.extend((!is_manual).then_some(index));
        self.call_on_create(index)
    }

    /// If it fails, the system is removed.
    pub(crate) fn call_on_create(&mut self, index: usize) -> Result<SystemHandle> {
        self.manager.keep_comparable(&self.systems.entries[index].last_version);
        let Systems { listener, entries, .. } = self.systems;
        listener.iter_mut().for_each(|listener| listener.after_creation(index, entries));
        let on_create = |driver: &mut Self| driver.call_cold(index, System::on_create);
        let created = match self.systems.entries[index].is_local {
            true => on_create(self),
            false => self.between_versions(on_create),
        };
        self.systems.entries[index].note_created();
        created.map(|()| self.systems.handle(index)).inspect_err(|_| self.remove(index))
    }

    /// Updates a system, or stops it if it should not run (SYS-1, SYS-2). A failure is kept for
    /// the end of the world's update (SYS-9).
    #[inline(never)]
    pub(super) fn update(&mut self, index: usize) {
        self.update_as(index, self.manager.scheduler().is_recording());
    }

    /// Like `update`, for a group, which asks only once whether the scheduler is recording.
    #[inline(always)]
    pub(super) fn update_as(&mut self, index: usize, is_recorded: bool) {
        let entry = &self.systems.entries[index];
        let outcome = if !is_recorded && entry.takes_fast_path() {
            self.run(index, System::on_update)
        } else {
            self.start_run_or_stop(index)
        };
        if let Err(error) = outcome {
            self.systems.errors.push(*error);
        }
    }

    #[inline(never)]
    fn start_run_or_stop(&mut self, index: usize) -> Outcome {
        if !self.should_run(index)? {
            return Ok(self.stop(index, Unseen::Forgotten)?);
        }
        if !self.conditions_hold(index)? {
            return Ok(self.stop(index, Unseen::Kept)?);
        }
        let _span = Span::system(self.manager.scheduler(), &self.systems.entries[index].name);
        let entry = &mut self.systems.entries[index];
        entry.interceptor.iter_mut().for_each(|interceptor| interceptor.before_update());
        let was_running = std::mem::replace(&mut entry.status.running, true);
        let callback = if was_running { entry.update_callback() } else { start_and_update };
        if entry.is_local {
            #[cfg(feature = "tracing")]
            let _traced = ashlar_jobs::host::Traced::system(&self.systems.entries[index].name);
            let updated = self.call_cold(index, callback);
            self.note_last_update(index);
            return Ok(updated?);
        }
        self.run(index, callback)
    }

    #[inline(always)]
    fn run(&mut self, index: usize, callback: Callback) -> Outcome {
        #[cfg(feature = "tracing")]
        let _traced = ashlar_jobs::host::Traced::system(&self.systems.entries[index].name);
        self.between_versions(
            #[inline(always)]
            |driver| {
                let updated = driver.call(index, callback);
                driver.note_last_version(index);
                updated
            },
        )
    }

    fn should_run(&self, index: usize) -> Result<bool> {
        let (entry, EntityManager { queries, store, .. }) =
            (&self.systems.entries[index], &*self.manager);
        if !entry.exists || !entry.status.enabled {
            return Ok(false);
        }
        if entry.requirements.lists.is_empty() && entry.requirements.has_matching_queries {
            let SystemJobs { world, queries: own, .. } = &*self.systems.body(index)?.jobs;
            if *world != store.id() {
                return Err(Error::WrongWorld { what: "entity manager" });
            }
            return Ok(own.is_empty()
                || own.iter().any(|&query| queries.get_unlisted(query, store).has_chunks(store)));
        }
        entry.requirements.are_met(self.manager)
    }

    #[inline]
    fn conditions_hold(&mut self, index: usize) -> Result<bool> {
        if !self.systems.entries[index].has_conditions {
            return Ok(true);
        }
        self.guarded(index, |driver| driver.ask_conditions(index))
    }

    /// The conditions run as the system, so their filters go by its last update. They only read, so
    /// they need no version, and neither take nor leave a dependency.
    fn ask_conditions(&mut self, index: usize) -> Result<bool> {
        let entry = &mut self.systems.entries[index];
        let Body { mut system, jobs } = entry.body.take().ok_or_else(|| entry.busy())?;
        let outer = self.manager.jobs.swap_running_system(Some(jobs));
        let mut state = SystemState { driver: self.reborrow(), index };
        let outcome = catch_panic(|| system.conditions_hold(&mut state));
        let jobs = self.manager.jobs.swap_running_system(outer).expect("a condition only reads");
        let entry = &mut self.systems.entries[index];
        entry.body = Some(Body { system, jobs });
        outcome.flatten().map_err(|cause| entry.failure(cause))
    }

    /// Stops a running system, and then its members (SYS-9).
    pub(super) fn stop(&mut self, index: usize, unseen: Unseen) -> Result<()> {
        if !self.systems.entries[index].status.running {
            return Ok(());
        }
        let members: RecycledVec<_> = self.systems.entries[index].members.systems().collect();
        let mut errors = Vec::from_iter(self.stop_without_members(index, unseen).err());
        errors.extend(members.iter().filter_map(|&member| self.stop(member, unseen).err()));
        Error::gather(errors)
    }

    fn stop_without_members(&mut self, index: usize, unseen: Unseen) -> Result<()> {
        if !std::mem::take(&mut self.systems.entries[index].status.running) {
            return Ok(());
        }
        let stopped = self.call_cold(index, System::on_stop_running);
        if unseen == Unseen::Forgotten {
            self.note_last_update(index);
        }
        stopped
    }

    /// Stops a system and destroys it, whatever either call returns.
    pub(crate) fn destroy(&mut self, index: usize) -> Result<()> {
        let outcomes =
            [self.stop(index, Unseen::Forgotten), self.call_cold(index, System::on_destroy)];
        self.remove(index);
        Error::gather(outcomes.into_iter().filter_map(Result::err).collect())
    }

    /// The observers that it has registered go with it.
    fn remove(&mut self, index: usize) {
        self.systems.remove(index);
        if self.systems.world == self.manager.store.id()
            && let Some(observers) = &mut self.manager.reactions.observers
        {
            observers.remove_those_of(index);
        }
    }

    /// Stops every system and then destroys each, both in reverse order of creation (WLD-2).
    pub(super) fn dispose(&mut self) -> Result<()> {
        let mut errors = Vec::from_iter(self.manager.complete_all_jobs().err());
        let newest_first = (0..self.systems.entries.len()).rev();
        let stopped =
            newest_first.clone().map(|index| self.stop_without_members(index, Unseen::Forgotten));
        errors.extend(stopped.filter_map(Result::err));
        for index in newest_first {
            if self.systems.entries[index].exists {
                errors.extend(self.call_cold(index, System::on_destroy).err());
            }
        }
        self.systems.entries.iter_mut().for_each(|entry| entry.exists = false);
        errors.extend(self.manager.complete_all_jobs().err());
        Error::gather(errors)
    }

    /// Advances the global version before and after `call` (VER-2).
    #[inline(always)]
    fn between_versions<R>(&mut self, call: impl FnOnce(&mut Self) -> R) -> R {
        self.manager.advance_version();
        let outcome = call(self);
        self.manager.advance_version();
        outcome
    }

    /// Records when a system last ran (VER-3).
    #[inline]
    fn note_last_version(&mut self, index: usize) {
        self.systems.entries[index].last_version.set(self.manager.global_system_version());
    }

    /// Like `note_last_version`, for a system that may be local. A local system does not advance
    /// the version, so writes at the current version may still come after its update.
    fn note_last_update(&mut self, index: usize) {
        let entry = &self.systems.entries[index];
        if !entry.is_local {
            return self.note_last_version(index);
        }
        let present = self.manager.global_system_version().get();
        entry.last_version.set(Version::new(present.saturating_sub(1)));
        entry.last_version.set_epoch(self.manager.store.begin_dirty_epoch());
    }

    /// Runs one of a system's methods, with the system's dependency in force. A panic in it
    /// becomes an error, so that the other systems still run (SYS-9).
    #[inline(always)]
    fn call(&mut self, index: usize, callback: Callback) -> Outcome {
        let entry = &mut self.systems.entries[index];
        let Some(body) = &entry.body else { return Err(entry.busy().into()) };
        body.jobs.complete_previous_update(&self.manager.store)?;
        let Body { mut system, jobs } = entry.body.take().expect("it is not busy");
        let outer = self.manager.jobs.enter_system(jobs, &self.manager.store);

        let mut state = SystemState { driver: self.reborrow(), index };
        let outcome = catch_panic(|| callback(&mut *system, &mut state));

        let entry = &mut self.systems.entries[index];
        let jobs = self.manager.jobs.leave_system(outer, &self.manager.store);
        let jobs = jobs.unwrap_or_else(|| {
            SystemJobs::new(self.systems.world, index, entry.last_version.clone())
        });
        // The old body is `None`. Assigning would cost each update a call to its destructor.
        std::mem::forget(entry.body.replace(Body { system, jobs }));
        outcome.flatten().map_err(|cause| entry.failure(cause).into())
    }

    /// `call` for everything but the update of an ordinary system, out of line so that it is compiled
    /// once.
    #[cold]
    fn call_cold(&mut self, index: usize, callback: Callback) -> Result<()> {
        self.guarded(index, |driver| driver.call(index, callback).map_err(|error| *error))
    }

    /// If the system is local, keeps `call` from changing state (F4).
    fn guarded<R>(&mut self, index: usize, call: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let is_local = self.systems.entries[index].is_local;
        let _scope = is_local.then(|| LocalScope::begin(self.systems.world.to_bits()));
        let outer = self.manager.jobs.local.set_active(is_local);
        let outcome = call(self);
        self.manager.jobs.local.set_active(outer);
        let refused = self.manager.jobs.local.take_refusal();
        let refused = refused.map_err(|cause| self.systems.entries[index].failure(cause.into()));
        outcome.and_then(|value| refused.map(|()| value))
    }
}

fn start_and_update(system: &mut (dyn System + 'static), state: &mut SystemState) -> SystemResult {
    system.on_start_running(state)?;
    state.entry().update_callback()(system, state)
}
