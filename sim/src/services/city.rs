//! The city as a whole.

use ashlar_ecs::{Entity, System, SystemResult, SystemState, state_fields};

use super::updates_with_households;
use crate::components::Population;
use crate::scenario::{CitySettings, Pinned};

/// Owns the city entity, and keeps its [`Population`].
#[derive(Debug, Default)]
pub struct CitySystem {
    city: Entity,
}

impl CitySystem {
    /// The entity that has the [`Population`].
    pub fn city(&self) -> Entity {
        self.city
    }
}

impl System for CitySystem {
    state_fields!(city);
    updates_with_households!();

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.city = state.create_singleton(Population(0))?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let population = Population(state.resource::<Pinned>()?.population);
        Ok(state.set_component(self.city, population)?)
    }
}

/// Serves the options that the city was founded with.
#[derive(Debug, Default)]
pub struct CityConfigurationSystem {
    natural_disasters: bool,
}

impl CityConfigurationSystem {
    /// Whether weather that does damage can occur.
    pub fn natural_disasters(&self) -> bool {
        self.natural_disasters
    }
}

impl System for CityConfigurationSystem {
    state_fields!(natural_disasters);
    updates_with_households!();

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.natural_disasters = state.resource::<CitySettings>()?.natural_disasters;
        Ok(())
    }
}
