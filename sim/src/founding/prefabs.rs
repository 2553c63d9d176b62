//! A scenario's households, connections and phenomena, as entities.
//!
//! The entities of one kind that the ports' queries match all end up in one archetype, so the
//! queries see them in file order.

use ashlar_ecs::{Entity, EntityManager, Result};

use crate::components::{
    ArchetypeData, Deleted, DynamicHousehold, ElectricityOutsideConnection, EventData, Household,
    Locked, OutsideConnection, PrefabRef, Temp, UnlockRequirement, WaterPipeOutsideConnection,
    WeatherPhenomenon,
};
use crate::prefab_names::PrefabNames;
use crate::scenario::{Cargo, Connection, Scenario};

/// Gives the prefab of each of the scenario's households.
pub(super) fn create_households(
    world: &mut EntityManager,
    scenario: &Scenario,
) -> Result<Vec<Entity>> {
    let household = ArchetypeData(world.create_archetype::<(Household, PrefabRef)>()?);
    let mut prefabs = Vec::new();
    for prefab in &scenario.households {
        let entity = match prefab.dynamic {
            true => world.create_entity((household, prefab.data, DynamicHousehold))?,
            false => world.create_entity((household, prefab.data))?,
        };
        PrefabNames::give(world, entity, &prefab.name)?;
        prefabs.push(entity);
    }
    Ok(prefabs)
}

pub(super) fn create_connections(world: &mut EntityManager, scenario: &Scenario) -> Result<()> {
    for connection in &scenario.connections {
        let prefab = world.create_entity(connection.data)?;
        create_connection(world, prefab, connection)?;
        PrefabNames::give(world, prefab, &connection.name)?;
    }
    Ok(())
}

pub(super) fn create_phenomena(world: &mut EntityManager, scenario: &Scenario) -> Result<()> {
    let weather_event = EventData(world.create_archetype::<(WeatherPhenomenon, PrefabRef)>()?);
    for phenomenon in &scenario.phenomena {
        let (data, unlock_population) = (phenomenon.data, phenomenon.unlock_population);
        let lock = (Locked, UnlockRequirement { population: unlock_population.unwrap_or(0) });
        let prefab = world.create_entity((weather_event, data, phenomenon.extent, lock))?;
        world.set_component_enabled::<Locked>(prefab, phenomenon.locked)?;
        world.set_component_enabled::<UnlockRequirement>(prefab, unlock_population.is_some())?;
        PrefabNames::give(world, prefab, &phenomenon.name)?;
    }
    Ok(())
}

/// An unusable connection moves to another archetype at once, while it is the last row, so the
/// swap-remove does not reorder the usable ones.
fn create_connection(
    world: &mut EntityManager,
    prefab: Entity,
    connection: &Connection,
) -> Result<()> {
    let usable = (OutsideConnection, PrefabRef(prefab));
    let entity = match connection.carries {
        Cargo::People => world.create_entity(usable)?,
        Cargo::Electricity => world.create_entity((usable, ElectricityOutsideConnection))?,
        Cargo::Water => world.create_entity((usable, WaterPipeOutsideConnection))?,
    };
    if connection.temp {
        world.add_component(entity, Temp)?;
    }
    if connection.deleted {
        world.add_component(entity, Deleted)?;
    }
    Ok(())
}
