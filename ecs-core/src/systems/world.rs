//! The world: entities, and the systems that update them.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};

use ashlar_jobs::Scheduler;

use super::group::{
    InitializationSystemGroup, PresentationSystemGroup, SimulationSystemGroup, SystemGroup, Timing,
};
use super::registry::{Driver, SystemHandle, Systems};
use super::system::System;
use crate::error::{Error, Result};
use crate::hash::StateHash;
use crate::manager::EntityManager;

/// Entities, and the systems that update them. It dereferences to its [`EntityManager`].
///
/// The same calls on two worlds give the same ids, order and values, whatever their schedulers.
/// A world can move to another thread; other threads reach its data through jobs.
pub struct World {
    systems: Systems,
    manager: EntityManager,
}

impl World {
    /// An empty world with no worker threads: its jobs run on the thread that waits for them.
    pub fn new() -> Self {
        Self::with_scheduler(Scheduler::default())
    }

    /// An empty world whose jobs run on `scheduler`, which other worlds may share.
    pub fn with_scheduler(scheduler: Scheduler) -> Self {
        let manager = EntityManager::new(scheduler);
        Self { systems: Systems::new(manager.store.id), manager }
    }

    fn driver(&mut self) -> Driver<'_> {
        Driver { manager: &mut self.manager, systems: &mut self.systems, context: None }
    }

    /// Creates a system, and has the [`SimulationSystemGroup`] update it after those added before.
    ///
    /// This always makes a new one. If another system may have created it already, use
    /// [`get_or_create_system`](Self::get_or_create_system) and
    /// [`add_to_group`](Self::add_to_group).
    ///
    /// # Errors
    /// If its interval or offset is not valid, or its `on_create` fails.
    pub fn add_system(&mut self, system: impl System) -> Result<SystemHandle> {
        Timing::of::<SimulationSystemGroup>(&system)?;
        let handle = self.create_system(system)?;
        self.add_to_group::<SimulationSystemGroup>(handle).map(|()| handle)
    }

    /// Creates a system that no group updates yet.
    ///
    /// # Errors
    /// If its `on_create` fails.
    #[doc(alias = "CreateSystem")]
    pub fn create_system(&mut self, system: impl System) -> Result<SystemHandle> {
        self.driver().create(Box::new(system))
    }

    /// The first system of this type, which is created from its default if there is none.
    ///
    /// # Errors
    /// If its `on_create` fails.
    #[doc(alias = "GetOrCreateSystem")]
    pub fn get_or_create_system<S: System + Default>(&mut self) -> Result<SystemHandle> {
        self.driver().get_or_create::<S>()
    }

    /// Has the group `G`, which is created if need be, update `system` after its other members.
    ///
    /// # Errors
    /// If the system's interval or offset for that group is not valid.
    #[doc(alias("AddSystemToUpdateList", "UpdateAt"))]
    pub fn add_to_group<G: SystemGroup>(&mut self, system: SystemHandle) -> Result<()> {
        self.driver().add_member::<G>(system)
    }

    /// Borrows the first system of this type.
    ///
    /// # Errors
    /// If there is none.
    #[doc(alias = "GetExistingSystem")]
    pub fn system<S: System>(&self) -> Result<&S> {
        self.systems.get()
    }

    /// Borrows the first system of this type for writing.
    ///
    /// # Errors
    /// If there is none.
    pub fn system_mut<S: System>(&mut self) -> Result<&mut S> {
        self.systems.get_mut()
    }

    /// Switches a system on or off, from its next update.
    ///
    /// # Errors
    /// If the system is another world's.
    pub fn set_system_enabled(&mut self, system: SystemHandle, enabled: bool) -> Result<()> {
        self.systems.set_enabled(system, enabled)
    }

    /// The frame that the next update will run. Frames count from 0.
    pub fn frame(&self) -> u64 {
        self.systems.frame
    }

    /// Runs one frame: the initialization, simulation and presentation groups, in that order.
    /// Jobs may still be running when it returns.
    ///
    /// # Errors
    /// The systems that failed or panicked, and then the jobs' panics that sync points have met.
    /// The other systems have run all the same, and the frame counts.
    #[doc(alias = "Update")]
    pub fn update(&mut self) -> Result<()> {
        self.run_frame(None)
    }

    /// Like [`update`](Self::update), and lends the systems a
    /// [`context`](crate::SystemState::context), such as a renderer. It need not be `Send`.
    pub fn update_with<C: Any>(&mut self, context: &mut C) -> Result<()> {
        self.run_frame(Some(context))
    }

    fn run_frame(&mut self, context: Option<&mut dyn Any>) -> Result<()> {
        let mut driver = Driver { manager: &mut self.manager, systems: &mut self.systems, context };
        for find_group in [
            Systems::find::<InitializationSystemGroup>,
            Systems::find::<SimulationSystemGroup>,
            Systems::find::<PresentationSystemGroup>,
        ] {
            if let Some(group) = find_group(driver.systems)
                && let Err(error) = driver.update(group.index)
            {
                driver.systems.errors.push(error);
            }
        }
        self.systems.frame += 1;
        let mut errors = std::mem::take(&mut self.systems.errors);
        errors.extend(self.manager.jobs.report_panics().err());
        Error::gather(errors)
    }

    /// Completes every job, and hashes the world: ids and free slots; the order of archetypes,
    /// chunks and rows; values, buffers, enable bits and change versions; resources; the frame; and
    /// whether and when each system last ran.
    ///
    /// It leaves out systems' own fields, and so the commands that are waiting at a barrier.
    ///
    /// # Errors
    /// Inside a job.
    pub fn state_hash(&self) -> Result<StateHash> {
        let mut hasher = self.manager.hash_state()?;
        self.systems.hash_state(&mut hasher);
        Ok(hasher.finish())
    }

    /// Completes the jobs, stops the running systems and destroys them all (WLD-2). Dropping a
    /// world does the same, but has nowhere to report failures.
    #[doc(alias = "Dispose")]
    pub fn dispose(mut self) -> Result<()> {
        self.driver().dispose()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let _ = self.driver().dispose();
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for World {
    type Target = EntityManager;

    #[inline]
    fn deref(&self) -> &EntityManager {
        &self.manager
    }
}

impl DerefMut for World {
    #[inline]
    fn deref_mut(&mut self) -> &mut EntityManager {
        &mut self.manager
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("World")
            .field("frame", &self.frame())
            .field("entities", &self.entity_count()))
        .finish_non_exhaustive()
    }
}
