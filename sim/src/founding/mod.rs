//! From a scenario's counts and its seed to a city's first entities.

mod allotment;
mod buildings;
mod plots;
mod prefabs;
mod settlers;

use ashlar_ecs::{EntityManager, Result};

use crate::ports::SeedStreams;
use crate::prefab_names::PrefabNames;
use crate::scenario::Scenario;

pub(crate) fn found_city(world: &mut EntityManager, scenario: &Scenario) -> Result<()> {
    world.insert_resource(PrefabNames::default())?;
    let households = prefabs::create_households(world, scenario)?;
    prefabs::create_connections(world, scenario)?;
    prefabs::create_phenomena(world, scenario)?;

    let mut random = SeedStreams::new(scenario.seed).next_seed("founding").get_random(0);
    buildings::build(world, &scenario.buildings, &mut random)?;
    settlers::settle(world, scenario, &households, &mut random)
}
