//! A world's systems, and their lifecycle.

use std::any::{Any, TypeId};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::group::Member;
use super::state::SystemState;
use super::system::{System, SystemResult, short_type_name};
use crate::error::{Error, Result};
use crate::hash::{State, StateHasher};
use crate::id::WorldId;
use crate::manager::{EntityManager, SystemJobs};
use crate::query::EntityQuery;
use crate::storage::Version;
use crate::types::Map;

/// Names one system in one world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SystemHandle {
    world: WorldId,
    pub(super) index: usize,
}

pub(super) struct Entry {
    /// Taken out during the system's own calls, so that they can borrow the other systems.
    system: Option<Box<dyn System>>,
    pub(super) name: String,
    /// False if its creation failed.
    exists: bool,
    pub(super) enabled: bool,
    running: bool,
    pub(super) last_version: Version,
    /// One query of each list must be non-empty (SYS-3).
    pub(super) requirements: Vec<Vec<EntityQuery>>,
    jobs: SystemJobs,
    /// Empty unless the system is a group.
    pub(super) members: Vec<Member>,
}

pub(super) struct Systems {
    world: WorldId,
    /// In the order of their creation.
    pub(super) entries: Vec<Entry>,
    first_of_type: Map<TypeId, usize>,
    pub(super) frame: u64,
    /// The failures of this update so far.
    pub(super) errors: Vec<Error>,
}

/// What every call into a system needs.
pub(super) struct Driver<'w> {
    pub(super) manager: &'w mut EntityManager,
    pub(super) systems: &'w mut Systems,
    pub(super) context: Option<&'w mut dyn Any>,
}

type Callback = fn(&mut (dyn System + 'static), &mut SystemState<'_>) -> SystemResult;

impl Systems {
    pub(super) fn new(world: WorldId) -> Self {
        Self {
            world,
            entries: Vec::new(),
            first_of_type: Map::default(),
            frame: 0,
            errors: Vec::new(),
        }
    }

    pub(super) fn handle(&self, index: usize) -> SystemHandle {
        SystemHandle { world: self.world, index }
    }

    pub(super) fn index_of(&self, handle: SystemHandle) -> Result<usize> {
        if handle.world != self.world {
            return Err(Error::WrongWorld { what: "system" });
        }
        let entry = &self.entries[handle.index];
        if entry.exists {
            Ok(handle.index)
        } else {
            Err(Error::MissingSystem { system: entry.name.clone() })
        }
    }

    pub(super) fn find<S: System>(&self) -> Option<SystemHandle> {
        self.first_of_type.get(&TypeId::of::<S>()).map(|&index| self.handle(index))
    }

    fn require<S: System>(&self) -> Result<usize> {
        let missing = || Error::MissingSystem { system: short_type_name::<S>() };
        self.find::<S>().map(|handle| handle.index).ok_or_else(missing)
    }

    pub(super) fn at(&self, index: usize) -> Result<&dyn System> {
        let Entry { system, name, .. } = &self.entries[index];
        system.as_deref().ok_or_else(|| Error::SystemBusy { system: name.clone() })
    }

    pub(super) fn get<S: System>(&self) -> Result<&S> {
        let system: &dyn Any = self.at(self.require::<S>()?)?;
        Ok(system.downcast_ref().expect("it was found by its type"))
    }

    pub(super) fn get_mut<S: System>(&mut self) -> Result<&mut S> {
        let index = self.require::<S>()?;
        let Entry { system, name, .. } = &mut self.entries[index];
        let system: &mut dyn Any =
            system.as_deref_mut().ok_or_else(|| Error::SystemBusy { system: name.clone() })?;
        Ok(system.downcast_mut().expect("it was found by its type"))
    }

    pub(super) fn set_enabled(&mut self, handle: SystemHandle, enabled: bool) -> Result<()> {
        self.index_of(handle).map(|index| self.entries[index].enabled = enabled)
    }

    pub(super) fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        self.frame.hash_state(hasher);
        for entry in self.entries.iter().filter(|entry| entry.exists) {
            entry.name.hash_state(hasher);
            [entry.enabled, entry.running].hash_state(hasher);
            entry.last_version.get().hash_state(hasher);
        }
    }
}

impl Driver<'_> {
    pub(super) fn reborrow(&mut self) -> Driver<'_> {
        Driver {
            manager: self.manager,
            systems: self.systems,
            context: self.context.as_deref_mut(),
        }
    }

    pub(super) fn get_or_create<S: System + Default>(&mut self) -> Result<SystemHandle> {
        self.systems.find::<S>().map_or_else(|| self.create(Box::new(S::default())), Ok)
    }

    /// The system can be found from the start, so systems that need each other do not recurse.
    pub(super) fn create(&mut self, system: Box<dyn System>) -> Result<SystemHandle> {
        let (index, type_id) = (self.systems.entries.len(), (&*system as &dyn Any).type_id());
        self.systems.entries.push(Entry {
            name: system.name(),
            system: Some(system),
            exists: true,
            enabled: true,
            running: false,
            last_version: Version::NEVER,
            requirements: Vec::new(),
            jobs: SystemJobs::default(),
            members: Vec::new(),
        });
        self.systems.first_of_type.entry(type_id).or_insert(index);

        let created = self.between_versions(|driver| driver.call(index, System::on_create));
        if created.is_err() {
            self.systems.first_of_type.retain(|_, first| *first != index);
            let entry = &mut self.systems.entries[index];
            (entry.exists, entry.system) = (false, None);
        }
        created.map(|()| self.systems.handle(index))
    }

    /// Updates a system, or stops it if it should not run (SYS-1, SYS-2).
    pub(super) fn update(&mut self, index: usize) -> Result<()> {
        if !self.should_run(index)? {
            return self.stop(index);
        }
        self.between_versions(|driver| {
            let was_running = std::mem::replace(&mut driver.systems.entries[index].running, true);
            let updated =
                driver.call(index, if was_running { System::on_update } else { start_and_update });
            driver.note_last_version(index);
            updated
        })
    }

    fn should_run(&self, index: usize) -> Result<bool> {
        let entry = &self.systems.entries[index];
        let mut should_run = entry.exists && entry.enabled;
        for alternatives in &entry.requirements {
            let mut is_met = false;
            for query in alternatives {
                is_met = is_met || !query.is_empty_ignoring_filters(self.manager)?;
            }
            should_run &= is_met;
        }
        Ok(should_run)
    }

    /// Stops a running system, and then its members (SYS-9).
    fn stop(&mut self, index: usize) -> Result<()> {
        if !std::mem::take(&mut self.systems.entries[index].running) {
            return Ok(());
        }
        let mut errors = Vec::from_iter(self.call(index, System::on_stop_running).err());
        self.note_last_version(index);
        for member in self.systems.entries[index].members.clone() {
            errors.extend(self.stop(member.system).err());
        }
        Error::gather(errors)
    }

    /// Stops every system and then destroys each, both in reverse order of creation (WLD-2).
    pub(super) fn dispose(&mut self) -> Result<()> {
        let mut errors = Vec::from_iter(self.manager.complete_all_jobs().err());
        for index in (0..self.systems.entries.len()).rev() {
            errors.extend(self.stop(index).err());
        }
        for index in (0..self.systems.entries.len()).rev() {
            if self.systems.entries[index].exists {
                errors.extend(self.call(index, System::on_destroy).err());
            }
        }
        self.systems.entries.iter_mut().for_each(|entry| entry.exists = false);
        errors.extend(self.manager.complete_all_jobs().err());
        Error::gather(errors)
    }

    /// VER-2.
    fn between_versions(&mut self, call: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.manager.store.now.change_version.advance();
        let outcome = call(self);
        self.manager.store.now.change_version.advance();
        outcome
    }

    /// VER-3.
    fn note_last_version(&mut self, index: usize) {
        self.systems.entries[index].last_version = self.manager.global_system_version();
    }

    /// Runs one of a system's methods, with the system's dependency in force. A panic in it
    /// becomes an error, so that the other systems still run (SYS-9).
    fn call(&mut self, index: usize, callback: Callback) -> Result<()> {
        let entry = &mut self.systems.entries[index];
        self.manager.jobs.complete_system(&entry.jobs)?;
        let mut system =
            entry.system.take().ok_or_else(|| Error::SystemBusy { system: entry.name.clone() })?;
        let outer = self.manager.jobs.enter_system(std::mem::take(&mut entry.jobs));

        let mut state = SystemState::new(self.reborrow(), index);
        let outcome = catch_unwind(AssertUnwindSafe(|| callback(&mut *system, &mut state)));

        let entry = &mut self.systems.entries[index];
        entry.jobs = self.manager.jobs.leave_system(outer);
        entry.system = Some(system);
        (outcome.unwrap_or_else(|payload| Err(describe_panic(&*payload).into())))
            .map_err(|cause| Error::System { system: entry.name.clone(), cause })
    }
}

fn start_and_update(
    system: &mut (dyn System + 'static),
    state: &mut SystemState<'_>,
) -> SystemResult {
    system.on_start_running(state)?;
    system.on_update(state)
}

fn describe_panic(payload: &dyn Any) -> String {
    format!("it panicked: {}", ashlar_jobs::host::panic_message(payload))
}
