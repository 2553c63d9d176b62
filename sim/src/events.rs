//! What happened in a frame, read from the entities that it created.

use ashlar_ecs::{Entity, EntityManager, Result};
use serde::Serialize;

use crate::components::{CurrentBuilding, Deleted, Household, WeatherPhenomenon};
use crate::prefab_names::PrefabNames;

/// One line of the event log. It serialises to that line's JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Event<'city> {
    /// When it happened.
    pub frame: u64,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind<'city>,
}

/// What happened. The names are those in the scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind<'city> {
    /// A household was created.
    #[non_exhaustive]
    Household {
        /// Its kind.
        prefab: &'city str,
        /// Where it came in. `None` if it found no way, and was given `Deleted`.
        connection: Option<&'city str>,
    },
    /// A weather event began.
    #[non_exhaustive]
    Weather {
        /// Its phenomenon.
        prefab: &'city str,
    },
}

impl<'city> EventKind<'city> {
    /// What the creation of `entity` means, if anything.
    pub(crate) fn of_created(world: &'city EntityManager, entity: Entity) -> Result<Option<Self>> {
        let name_of = |instance| PrefabNames::of_instance(world, instance);
        if world.has_component::<WeatherPhenomenon>(entity) {
            return Ok(Some(Self::Weather { prefab: name_of(entity)? }));
        }
        if !world.has_component::<Household>(entity) {
            return Ok(None);
        }
        let connection = match world.has_component::<Deleted>(entity) {
            true => None,
            false => Some(name_of(world.get_component::<CurrentBuilding>(entity)?.0)?),
        };
        Ok(Some(Self::Household { prefab: name_of(entity)?, connection }))
    }
}
