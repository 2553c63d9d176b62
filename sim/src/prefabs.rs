//! A scenario's households, connections and phenomena, as entities.
//!
//! The entities of one kind that the ports' queries match all end up in one archetype, so the
//! queries see them in file order.

use std::collections::BTreeMap;

use ashlar_ecs::{Entity, EntityManager, Resource, Result};

use crate::components::{
    ArchetypeData, Deleted, DynamicHousehold, ElectricityOutsideConnection, EventData, Household,
    Locked, OutsideConnection, PrefabRef, Temp, WaterPipeOutsideConnection, WeatherPhenomenon,
};
use crate::scenario::{Cargo, Connection, Scenario};

#[derive(Resource, Clone, Default)]
#[resource(name = "city::PrefabNames")]
pub(crate) struct PrefabNames(BTreeMap<Entity, String>);

impl PrefabNames {
    /// The name of the prefab that `instance` was made from.
    pub(crate) fn of_instance(world: &EntityManager, instance: Entity) -> Result<&str> {
        let PrefabRef(prefab) = world.get_component(instance)?;
        Ok(world.resource::<Self>()?.0.get(&prefab).map_or("", String::as_str))
    }
}

pub(crate) fn create_prefabs(world: &mut EntityManager, scenario: &Scenario) -> Result<()> {
    let mut names = BTreeMap::new();

    let household = ArchetypeData(world.create_archetype::<(Household, PrefabRef)>()?);
    for prefab in &scenario.households {
        let entity = match prefab.dynamic {
            true => world.create_entity((household, prefab.data, DynamicHousehold))?,
            false => world.create_entity((household, prefab.data))?,
        };
        names.insert(entity, prefab.name.clone());
    }

    for connection in &scenario.connections {
        let prefab = world.create_entity(connection.data)?;
        create_connection(world, prefab, connection)?;
        names.insert(prefab, connection.name.clone());
    }

    let weather_event = EventData(world.create_archetype::<(WeatherPhenomenon, PrefabRef)>()?);
    for phenomenon in &scenario.phenomena {
        let prefab = world.create_entity((weather_event, phenomenon.data, Locked))?;
        world.set_component_enabled::<Locked>(prefab, phenomenon.locked)?;
        names.insert(prefab, phenomenon.name.clone());
    }

    world.insert_resource(PrefabNames(names))?;
    Ok(())
}

/// An unusable connection leaves the usable ones' archetype while it is still its last row, and so
/// disturbs nobody's place.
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
