//! The systems that the ports ask for their inputs. They have the game's names and hand over their
//! outputs as the game's do, but they are ours: each serves what the scenario pins.

mod city;
mod climate;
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
macro_rules! updates_with_households {
    () => {
        fn update_interval(&self, _: ashlar_ecs::GroupId) -> u32 {
            16
        }

        fn update_offset(&self, _: ashlar_ecs::GroupId) -> Option<u32> {
            Some(0)
        }
    };
}
use updates_with_households;
