//! The world: entities, and the systems that update them.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};

use ashlar_jobs::Scheduler;
use ashlar_jobs::host::{Span, Traced};

use super::config::{Home, IntoSystem, WithoutGroup};
use super::default_groups::{
    InitializationSystemGroup, PresentationSystemGroup, SimulationSystemGroup,
};
use super::driver::Driver;
use super::game_state::{GameState, StateValue, Transitions};
use super::group::SystemGroup;
use super::handle::SystemHandle;
use super::on_demand::SystemsOnDemand;
use super::order::OrderWarning;
use super::registry::Systems;
use super::system::System;
use super::system_like::SystemLike;
use super::time::{Time, is_valid_time};
use crate::error::{Error, Result};
use crate::manager::EntityManager;

/// Entities, and the systems that update them. It dereferences to its [`EntityManager`].
///
/// The same calls on two worlds give the same ids, order and values, whatever their schedulers.
/// A world can move to another thread; other threads reach its data through jobs.
pub struct World {
    pub(crate) systems: SystemsOnDemand,
    pub(crate) manager: EntityManager,
}

impl World {
    /// A world with just the default groups, and no worker threads: its jobs run on the thread that waits for them.
    pub fn new() -> Self {
        Self::with_scheduler(Scheduler::default())
    }

    /// Like [`new`](Self::new), for a world whose jobs run on `scheduler`, which other worlds may share.
    pub fn with_scheduler(scheduler: Scheduler) -> Self {
        let manager = EntityManager::new(scheduler);
        Self { systems: SystemsOnDemand::new(&manager), manager }
    }

    pub(crate) fn driver(&mut self) -> Driver<'_> {
        Driver { manager: &mut self.manager, systems: &mut self.systems, context: None }
    }

    /// Creates a system from a [`System`] or a [function](IntoSystem). Unless it
    /// [names a group](IntoSystem::in_group), the [`SimulationSystemGroup`] updates it, until it is
    /// [added](Self::add_to_group) to another.
    ///
    /// A tuple adds its systems in order, or none if one is refused, and gives the first one's handle.
    ///
    /// This always makes a new one. If another system may have created it already, use
    /// [`get_or_create_system`](Self::get_or_create_system) and
    /// [`add_to_group`](Self::add_to_group).
    ///
    /// # Errors
    /// If its interval or offset is not valid, its parameters conflict, or its `on_create` fails.
    #[doc(alias = "add_systems")]
    #[allow(
        clippy::implied_bounds_in_impls,
        reason = "with it, an error names the wrong parameter"
    )]
    pub fn add_system<M>(
        &mut self,
        system: impl SystemLike<M> + IntoSystem<M>,
    ) -> Result<SystemHandle> {
        let home = WithoutGroup::Joins(Home::of::<SimulationSystemGroup>());
        self.driver().create_from(system.into_config(), home)
    }

    /// Inserts the resource [`GameState<S>`], and adds the group that makes its transitions. The next
    /// update enters `first`. A second call starts over, without leaving the present state.
    ///
    /// # Errors
    /// If the world has game states of another type with the same name, paths aside.
    pub fn add_game_state<S: StateValue>(&mut self, first: S) -> Result<()> {
        self.insert_resource(GameState::new(first))?;
        let transitions = self.get_or_create_system::<Transitions<S>>()?;
        self.add_to_group::<InitializationSystemGroup>(transitions)
    }

    /// Creates a system that no group updates yet. An [`update`](Self::update) is refused until it
    /// has been [added](Self::add_to_group) to one, updated by hand or disabled.
    ///
    /// # Errors
    /// If its `on_create` fails.
    #[doc(alias = "CreateSystem")]
    pub fn create_system<M>(&mut self, system: impl IntoSystem<M>) -> Result<SystemHandle> {
        self.driver().create_from(system.into_config(), WithoutGroup::MustJoinOne)
    }

    /// Creates a system that needs no group: it only holds data for others, or the host
    /// [updates it by hand](Self::update_system).
    ///
    /// # Errors
    /// If its `on_create` fails.
    #[doc(alias = "DisableAutoCreation")]
    pub fn create_manual_system<M>(&mut self, system: impl IntoSystem<M>) -> Result<SystemHandle> {
        self.driver().create_from(system.into_config(), WithoutGroup::NeedsNone)
    }

    /// The first system of this type, which is created from its default if there is none.
    ///
    /// # Errors
    /// If its `on_create` fails.
    #[doc(alias = "GetOrCreateSystem")]
    pub fn get_or_create_system<S: System + Default>(&mut self) -> Result<SystemHandle> {
        self.driver().get_or_create::<S>()
    }

    /// Has the group `G`, which is created if need be, update `system`.
    ///
    /// # Errors
    /// If the system's interval or offset for that group is not valid, it asks to be both first and
    /// last, or a group would come to update itself (MSC-15).
    #[doc(alias("AddSystemToUpdateList", "UpdateAt"))]
    pub fn add_to_group<G: SystemGroup>(&mut self, system: SystemHandle) -> Result<()> {
        self.driver().add_member::<G>(system, false)
    }

    /// Takes a system out of the group `G`, if it is there. It is not stopped or destroyed.
    ///
    /// # Errors
    /// If there is no such group or system.
    #[doc(alias = "RemoveSystemFromUpdateList")]
    pub fn remove_from_group<G: SystemGroup>(&mut self, system: SystemHandle) -> Result<()> {
        let (group, system) = (self.systems.require::<G>()?, self.systems.index_of(system)?);
        self.systems.remove_member(group, system);
        Ok(())
    }

    /// Sorts the group `G` if its membership has changed, and gives its members in update order.
    ///
    /// # Errors
    /// If there is no such group, or its members' constraints form a cycle (SYS-7).
    #[doc(alias("SortSystems", "GetAllSystems"))]
    pub fn members_of<G: SystemGroup>(&mut self) -> Result<Vec<SystemHandle>> {
        let group = self.systems.require::<G>()?;
        self.systems.sort_members(group)?;
        let members = self.systems.entries[group].members.systems();
        Ok(members.map(|index| self.systems.handle(index)).collect())
    }

    /// While sorting is off, the group `G` keeps its order, and appends new members (SYS-8).
    ///
    /// # Errors
    /// If there is no such group.
    #[doc(alias = "EnableSystemSorting")]
    pub fn set_sorting_enabled<G: SystemGroup>(&mut self, enabled: bool) -> Result<()> {
        let (group, has_begun) = (self.systems.require::<G>()?, self.systems.has_begun());
        let members = &mut self.systems.entries[group].members;
        members.is_sorting_changed |= has_begun && members.is_sorting_off == enabled;
        members.is_sorting_off = !enabled;
        Ok(())
    }

    /// The ordering constraints that sorting has ignored since the last call.
    pub fn take_order_warnings(&mut self) -> Vec<OrderWarning> {
        std::mem::take(&mut self.systems.warnings)
    }

    /// Stops a system, calls its `on_destroy`, and takes it out of its groups.
    ///
    /// # Errors
    /// If there is no such system. If one of its calls fails, it is destroyed all the same.
    #[doc(alias = "DestroySystem")]
    pub fn destroy_system(&mut self, system: SystemHandle) -> Result<()> {
        let index = self.systems.index_of(system)?;
        self.systems.note_destruction(index)?;
        self.driver().destroy(index)
    }

    /// A system's [`name`](System::name).
    ///
    /// # Errors
    /// If there is no such system.
    pub fn system_name(&self, system: SystemHandle) -> Result<&str> {
        self.systems.index_of(system).map(|index| &*self.systems.entries[index].name)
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

    /// Sets the [`frame`](Self::frame), as for a client that joins a running game.
    pub fn set_frame(&mut self, frame: u64) {
        self.systems.frame = frame;
    }

    /// The time that systems see. It stands still unless the host sets it.
    pub fn time(&self) -> Time {
        self.systems.time
    }

    /// Sets the time for the next update.
    ///
    /// # Errors
    /// If either part is negative, above 10^11 or not a number.
    #[doc(alias = "SetTime")]
    pub fn set_time(&mut self, time: Time) -> Result<()> {
        // Beyond this, the shortest fixed step would be lost in rounding.
        if time.elapsed > 1e11 {
            return Err(Error::BadTime { what: "the elapsed time", value: time.elapsed });
        }
        check_time("the elapsed time", time.elapsed)?;
        check_time("the delta time", time.delta.into()).map(|()| self.systems.time = time)
    }

    /// Moves the time on by `delta` seconds, but by no more than the
    /// [maximum](Self::set_maximum_delta_time), so that the game does not leap after a stall (MSC-19).
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn advance_time(&mut self, delta: f32) -> Result<()> {
        check_time("the delta time", delta.into())?;
        let maximum = self.systems.maximum_delta_time;
        let delta = if maximum > 0.0 { delta.min(maximum) } else { delta };
        self.set_time(Time { elapsed: self.time().elapsed + f64::from(delta), delta })
    }

    /// Sets the longest frame that [`advance_time`](Self::advance_time) accepts, and how far a
    /// fixed-step group may catch up in one update. The default is 1/3 s (SYS-12). With 0, frames
    /// are of any length, and such a group ticks at most once in each.
    ///
    /// # Errors
    /// If it is negative or not finite.
    #[doc(alias = "MaximumDeltaTime")]
    pub fn set_maximum_delta_time(&mut self, seconds: f32) -> Result<()> {
        check_time("the maximum delta time", seconds.into())
            .map(|()| self.systems.maximum_delta_time = seconds)
    }

    /// Runs one frame: the initialization, simulation and presentation groups, in that order.
    /// Jobs may still be running when it returns.
    ///
    /// # Errors
    /// The systems that failed or panicked, and then the jobs' panics that sync points have met.
    /// The other systems have run all the same, and the frame counts. If a system is in no group,
    /// or the groups' order contradicts a [`before`](IntoSystem::before) or an `after`, the frame is refused before any runs.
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
        self.systems.refuse_ungrouped()?;
        if self.systems.is_order_unchecked {
            self.systems.check_order_across_groups()?;
        }
        if !self.channels.0.is_empty() {
            self.trim_queues()?;
        }
        self.manager.queries.trim();
        self.systems.is_updating = true;
        self.manager.rebase_epochs_if_due();
        let _traced = Traced::frame(self.systems.frame);
        let _span = Span::frame(self.manager.scheduler(), self.systems.frame);
        let mut driver = Driver { manager: &mut self.manager, systems: &mut self.systems, context };
        for find_group in [
            Systems::find::<InitializationSystemGroup>,
            Systems::find::<SimulationSystemGroup>,
            Systems::find::<PresentationSystemGroup>,
        ] {
            find_group(driver.systems).inspect(|group| driver.update(group.index));
        }
        self.systems.is_updating = false;
        self.systems.configured = self.systems.entries.len();
        self.systems.frame = self.systems.frame.wrapping_add(1);
        self.report_failures()
    }

    /// Updates one system or group by itself, whatever its interval. The frame does not advance.
    /// It fails as [`update`](Self::update) does, or if there is no such system.
    pub fn update_system(&mut self, system: SystemHandle) -> Result<()> {
        self.manager.rebase_epochs_if_due();
        let index = self.systems.index_of(system)?;
        self.systems.ungrouped.retain(|&other| other != index);
        self.systems.is_updating = true;
        self.driver().update(index);
        self.systems.is_updating = false;
        self.report_failures()
    }

    fn report_failures(&mut self) -> Result<()> {
        let mut errors = std::mem::take(&mut self.systems.errors);
        if let Some(listener) = &mut self.systems.listener {
            errors.extend(listener.after_update(&self.manager).err());
        }
        errors.append(&mut self.manager.reactions.local_failures);
        errors.extend(self.manager.store.in_flight().report_panics().err());
        Error::gather(errors)
    }

    /// Completes the jobs, stops the running systems and destroys them all (WLD-2). Dropping a
    /// world does the same, but has nowhere to report failures.
    #[doc(alias = "Dispose")]
    pub fn dispose(mut self) -> Result<()> {
        self.driver().dispose()
    }
}

fn check_time(what: &'static str, value: f64) -> Result<()> {
    if is_valid_time(value) { Ok(()) } else { Err(Error::BadTime { what, value }) }
}

impl Drop for World {
    fn drop(&mut self) {
        let _ = match self.systems.are_made() {
            true => self.driver().dispose(),
            false => self.manager.complete_all_jobs(),
        };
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
        let (frame, entities) = (&self.frame(), &self.entity_count());
        f.debug_struct("World")
            .field("frame", frame)
            .field("entities", entities)
            .finish_non_exhaustive()
    }
}
