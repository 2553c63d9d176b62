//! The groups and barriers that every world starts with (SYS-10).
//!
//! ```text
//! InitializationSystemGroup     Begin barrier, members, End barrier
//! SimulationSystemGroup         Begin barrier
//!   FixedStepSimulation…        Begin barrier, members, End barrier
//!   VariableRateSimulation…     Begin barrier, members, End barrier
//!   members
//!   LateSimulationSystemGroup   members
//!                               End barrier
//! PresentationSystemGroup       Begin barrier, members
//! ```

use super::barrier::EntityCommandBufferSystem;
use super::group::SystemGroup;
use super::order::UpdateOrder;
use super::rate::{FixedStep, MAX_BACKLOG};
use super::state::SystemState;
use super::system::{System, SystemResult};
use super::time::Time;
use crate::error::Result;

/// The tags of the barriers that every world has, for
/// [`create_command_buffer`](crate::SystemState::create_command_buffer).
pub mod barriers {
    macro_rules! tags {
        ($($tag:ident: $docs:literal,)+) => {$(
            #[doc = $docs]
            pub enum $tag {}
        )+};
    }

    tags! {
        BeginInitialization: "Plays first in the initialization group, and so first in a frame.",
        EndInitialization: "Plays last in the initialization group.",
        BeginSimulation: "Plays first in the simulation group.",
        BeginFixedStepSimulation: "Plays first in each tick of the fixed-step group.",
        EndFixedStepSimulation: "Plays last in each tick of the fixed-step group.",
        BeginVariableRateSimulation: "Plays first in each update of the variable-rate group.",
        EndVariableRateSimulation: "Plays last in each update of the variable-rate group.",
        EndSimulation: "Plays last in the simulation group.",
        BeginPresentation: "Plays first in the presentation group.",
    }
}

fn add<G: SystemGroup>(state: &mut SystemState<'_>, system: impl System) -> Result<()> {
    let system = state.create_system(system)?;
    state.add_to_group::<G>(system)
}

fn begin<Tag: 'static>() -> EntityCommandBufferSystem<Tag> {
    EntityCommandBufferSystem::ordered(UpdateOrder::new().first())
}

fn end<Tag: 'static>() -> EntityCommandBufferSystem<Tag> {
    EntityCommandBufferSystem::ordered(UpdateOrder::new().last())
}

/// The first group that a world updates.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct InitializationSystemGroup;

/// The second group that a world updates, and the default home of systems. It runs its Begin
/// barrier, the fixed-step and variable-rate groups, its ordinary members, the late group, and its
/// End barrier (SYS-10).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SimulationSystemGroup;

/// The part of the simulation that comes after its ordinary members.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LateSimulationSystemGroup;

/// The last group that a world updates.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct PresentationSystemGroup;

/// The part of the simulation that runs in fixed steps of the world's time.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct FixedStepSimulationSystemGroup {
    /// Its step and its backlog.
    pub rate: FixedStep,
}

/// The part of the simulation that runs at most once a frame, and less often if frames are short.
/// Its members' delta is the time since it last ran.
#[derive(Debug)]
#[non_exhaustive]
pub struct VariableRateSimulationSystemGroup {
    /// The least world time between its updates, in seconds. The default is 0.066.
    pub period: f32,
    last_update: Option<f64>,
}

impl SystemGroup for InitializationSystemGroup {}
impl SystemGroup for SimulationSystemGroup {}
impl SystemGroup for LateSimulationSystemGroup {}
impl SystemGroup for PresentationSystemGroup {}
impl SystemGroup for FixedStepSimulationSystemGroup {}
impl SystemGroup for VariableRateSimulationSystemGroup {}

macro_rules! updates_every_frame {
    () => {
        fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
            state.update_members();
            Ok(())
        }
    };
}

impl System for InitializationSystemGroup {
    updates_every_frame!();

    fn on_create(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        add::<Self>(state, begin::<barriers::BeginInitialization>())?;
        Ok(add::<Self>(state, end::<barriers::EndInitialization>())?)
    }
}

impl System for SimulationSystemGroup {
    updates_every_frame!();

    fn on_create(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        add::<Self>(state, begin::<barriers::BeginSimulation>())?;
        add::<Self>(state, FixedStepSimulationSystemGroup::default())?;
        add::<Self>(state, VariableRateSimulationSystemGroup::default())?;
        add::<Self>(state, LateSimulationSystemGroup)?;
        Ok(add::<Self>(state, end::<barriers::EndSimulation>())?)
    }
}

impl System for LateSimulationSystemGroup {
    updates_every_frame!();

    fn update_order(&self) -> UpdateOrder {
        UpdateOrder::new().last()
    }
}

impl System for PresentationSystemGroup {
    updates_every_frame!();

    fn on_create(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        Ok(add::<Self>(state, begin::<barriers::BeginPresentation>())?)
    }
}

impl System for FixedStepSimulationSystemGroup {
    fn on_create(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        add::<Self>(state, begin::<barriers::BeginFixedStepSimulation>())?;
        Ok(add::<Self>(state, end::<barriers::EndFixedStepSimulation>())?)
    }

    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        self.rate.update_members(state);
        Ok(())
    }

    fn update_order(&self) -> UpdateOrder {
        UpdateOrder::new().first()
    }

    crate::state_fields!(rate);
}

impl Default for VariableRateSimulationSystemGroup {
    fn default() -> Self {
        Self { period: 0.066, last_update: None }
    }
}

impl System for VariableRateSimulationSystemGroup {
    fn on_create(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        add::<Self>(state, begin::<barriers::BeginVariableRateSimulation>())?;
        Ok(add::<Self>(state, end::<barriers::EndVariableRateSimulation>())?)
    }

    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        let Time { elapsed, delta } = state.time();
        // If the clock has jumped either way, it starts anew.
        let longest_frame = state.maximum_delta_time().max(delta);
        let jump = f64::from(self.period + longest_frame) * MAX_BACKLOG;
        let last_update = self.last_update.filter(|&last| (elapsed - last).abs() <= jump);
        let since_last = last_update.map(|last| (elapsed - last) as f32);
        if since_last.is_none_or(|since_last| since_last >= self.period) {
            self.last_update = Some(elapsed);
            state.update_members_at(Time { elapsed, delta: since_last.unwrap_or(delta) });
        }
        Ok(())
    }

    fn update_order(&self) -> UpdateOrder {
        UpdateOrder::new().first()
    }

    crate::state_fields!(period, last_update);
}
