//! The city's components. Those that the ports use have the game's names.

mod buildings;
mod city;
mod connections;
mod people;
mod utilities;
mod weather;

use ashlar_ecs::{Component, Entity};

pub use buildings::*;
pub use city::*;
pub use connections::*;
pub use people::*;
pub use utilities::*;
pub use weather::*;

use crate::vocabulary::{Chest, CurrentTransform, Experience, InSlot, Level, Safe, Slot};

/// The types that a world needs to load a city.
pub(crate) type EveryComponent = (Replicated, ServersOwn);

/// The components that are not replicated: a client computes them itself, or does not need them.
type ServersOwn =
    ((Population, Census, Chronicle, Earnings), (Consumption, District, Meter, MeterRef, Grid));

/// The components that are replicated to clients.
pub(crate) type Replicated = (
    (PrefabRef, Temp, Deleted, CurrentTransform, DemandParameterData),
    (Experience, Level, Slot, InSlot, Chest, Safe),
    (ArchetypeData, HouseholdData, DynamicHousehold),
    (Household, CurrentBuilding, Homeless, HouseholdCitizen),
    (Citizen, HouseholdMember, Occupation, SeeksJob, SeeksSchool, SeeksCollege),
    (
        OutsideConnection,
        ElectricityOutsideConnection,
        WaterPipeOutsideConnection,
        OutsideConnectionData,
    ),
    (EventData, WeatherPhenomenonData, WeatherExtentData, Locked, UnlockRequirement),
    (WeatherPhenomenon, Duration, Hazard),
    (Building, SpawnableBuildingData, Damaged, Capacity, Residential, Renter),
    (Company, Employee, StudyLevel, School, College, Pupil, UtilityPlant),
);

/// The prefab that an entity is an instance of.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::PrefabRef")]
pub struct PrefabRef(pub Entity);

/// Marks an entity that is only planned.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Temp")]
pub struct Temp;

/// Marks an entity that is on its way out.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Deleted")]
pub struct Deleted;
