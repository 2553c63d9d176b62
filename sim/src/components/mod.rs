//! The city's components. Those that the ports use have the game's names.

mod buildings;
mod city;
mod connections;
mod people;
mod position;
mod utilities;
mod weather;

use ashlar_ecs::{Component, Entity};

pub use buildings::*;
pub use city::*;
pub use connections::*;
pub use people::*;
pub use position::*;
pub use utilities::*;
pub use weather::*;

/// What a world must know to load a city.
pub(crate) type EveryComponent = (
    (PrefabRef, Temp, Deleted, CurrentTransform),
    (Population, DemandParameterData, Census, Chronicle),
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
    (Company, Employee, StudyLevel, School, College, Pupil),
    (UtilityPlant, Consumption, District, Meter, MeterRef, Grid),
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
