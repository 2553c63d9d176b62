//! The systems that the ports ask for their inputs. They have the game's names and hand over their
//! outputs as the game's do, but their models are ours. Each serves a value that the scenario pins
//! in place of its own.

mod city;
mod climate;
mod demand_model;
mod job_output;
mod residential_demand;
mod simulation;
mod study_positions;

use ashlar_ecs::EntityCommandBufferSystem;

pub use city::{CityConfigurationSystem, CitySystem};
pub use climate::ClimateSystem;
pub use residential_demand::ResidentialDemandSystem;
pub use simulation::SimulationSystem;
pub use study_positions::CountStudyPositionsSystem;

/// Names the [`EndFrameBarrier`].
pub enum EndFrame {}

/// Plays the frame's command buffers, after every other system.
pub type EndFrameBarrier = EntityCommandBufferSystem<EndFrame>;

/// Services update on the frames of the household system, just before it.
const HOUSEHOLD_INTERVAL: u32 = 16;
