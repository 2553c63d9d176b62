//! The simulation's clock.

use ashlar_ecs::{System, SystemResult, SystemState, state_fields};

/// Counts frames. A second is 60 of them, and a day 262,144.
#[derive(Debug, Default)]
pub struct SimulationSystem {
    frame_index: u32,
}

impl SimulationSystem {
    /// The current frame. It counts from 0 and wraps, as the game's does.
    pub fn frame_index(&self) -> u32 {
        self.frame_index
    }
}

impl System for SimulationSystem {
    state_fields!(frame_index);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.frame_index = state.frame() as u32;
        Ok(())
    }
}
