//! The city as a whole.

use ashlar_ecs::{Entity, System, SystemResult, SystemState, state_fields};

use super::HOUSEHOLD_INTERVAL;
use crate::calendar::updates_every;
use crate::components::{Census, Chronicle, Grid, Population};
use crate::scenario::{CitySettings, Pinned};

/// Owns the city entity, and keeps its [`Population`].
#[derive(Debug, Default)]
pub struct CitySystem {
    city: Entity,
}

impl CitySystem {
    /// The entity that has the [`Population`], the [`Census`], the [`Chronicle`] and the [`Grid`].
    pub fn city(&self) -> Entity {
        self.city
    }
}

impl System for CitySystem {
    state_fields!(city);
    updates_every!(HOUSEHOLD_INTERVAL);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        let records = (Census::default(), Chronicle::default(), Grid::default());
        self.city = state.create_entity((Population(0), records))?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        // A sync point, on the frames when jobs are taking the census.
        let counted = state.get_component::<Census>(self.city)?.population() as i32;
        let population = state.resource::<Pinned>()?.population.unwrap_or(counted);
        Ok(state.set_component(self.city, Population(population))?)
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
    updates_every!(HOUSEHOLD_INTERVAL);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.natural_disasters = state.resource::<CitySettings>()?.natural_disasters;
        Ok(())
    }
}
