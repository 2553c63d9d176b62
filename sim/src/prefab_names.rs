//! What the scenario calls each prefab.

use std::collections::BTreeMap;

use ashlar_ecs::{Entity, EntityManager, Resource, Result};

use crate::components::PrefabRef;

#[derive(Resource, Clone, Default)]
#[resource(name = "city::PrefabNames")]
pub(crate) struct PrefabNames(BTreeMap<Entity, String>);

impl PrefabNames {
    pub(crate) fn give(world: &mut EntityManager, prefab: Entity, name: &str) -> Result<()> {
        world.resource_mut::<Self>()?.0.insert(prefab, name.to_owned());
        Ok(())
    }

    /// The name of the prefab that `instance` was made from.
    pub(crate) fn of_instance(world: &EntityManager, instance: Entity) -> Result<&str> {
        let PrefabRef(prefab) = world.get_component(instance)?;
        Ok(world.resource::<Self>()?.0.get(&prefab).map_or("", String::as_str))
    }
}
