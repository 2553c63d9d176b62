//! The weather.

use ashlar_ecs::{System, SystemResult, SystemState, state_fields};

use super::updates_with_households;
use crate::scenario::Pinned;

/// Serves the temperature and the precipitation.
#[derive(Debug, Default)]
pub struct ClimateSystem {
    temperature: f32,
    precipitation: f32,
}

impl ClimateSystem {
    /// In degrees Celsius.
    pub fn temperature(&self) -> f32 {
        self.temperature
    }

    /// From 0 for dry weather to 1 for a downpour.
    pub fn precipitation(&self) -> f32 {
        self.precipitation
    }
}

impl System for ClimateSystem {
    state_fields!(temperature, precipitation);
    updates_with_households!();

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let pinned = state.resource::<Pinned>()?;
        (self.temperature, self.precipitation) = (pinned.temperature, pinned.precipitation);
        Ok(())
    }
}
