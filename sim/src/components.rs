//! The city's components, under the game's names.

use ashlar_ecs::{BufferElement, Component, Entity, EntityArchetype, Field};

/// What a world must know to load a city.
pub(crate) type EveryComponent = (
    (PrefabRef, Temp, Deleted, Population, DemandParameterData),
    (ArchetypeData, HouseholdData, DynamicHousehold, Household, CurrentBuilding),
    (
        OutsideConnection,
        ElectricityOutsideConnection,
        WaterPipeOutsideConnection,
        OutsideConnectionData,
    ),
    (EventData, WeatherPhenomenonData, Locked, WeatherPhenomenon),
    (SpawnableBuildingData, Renter, HouseholdCitizen, Employee, Citizen),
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

/// On the city entity: how many people live there.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Population")]
pub struct Population(pub i32);

/// The singleton that tunes how households arrive.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "city::DemandParameterData")]
pub struct DemandParameterData {
    /// Scales how fast arrivals grow with the population.
    pub spawn_speed_factor: f32,
    /// The share of arrivals by each of [`TransferType::ALL`]. They need not sum to 1.
    pub arrival_shares: [f32; 4],
}

/// On a household prefab: what its instances are made of.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::ArchetypeData")]
pub struct ArchetypeData(pub EntityArchetype);

/// On a household prefab: how likely it is, and who belongs to it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "city::HouseholdData")]
pub struct HouseholdData {
    /// Its chance, against the other prefabs' weights.
    pub weight: i32,
    /// How many adults it has.
    pub adults: i32,
    /// How many children it has.
    pub children: i32,
    /// How many students it has.
    pub students: i32,
    /// How many elders it has.
    pub elders: i32,
}

/// Marks a household prefab that is never spawned by demand.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::DynamicHousehold")]
pub struct DynamicHousehold;

/// Marks a household.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Household")]
pub struct Household;

/// Where a household is. For one that has just arrived, that is its outside connection.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::CurrentBuilding")]
pub struct CurrentBuilding(pub Entity);

/// Marks a place where the city meets the world outside.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::OutsideConnection")]
pub struct OutsideConnection;

/// Marks an outside connection that carries electricity, not people.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::ElectricityOutsideConnection")]
pub struct ElectricityOutsideConnection;

/// Marks an outside connection that carries water, not people.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::WaterPipeOutsideConnection")]
pub struct WaterPipeOutsideConnection;

/// A way to travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferType {
    /// By car or bus.
    Road,
    /// By rail.
    Train,
    /// By plane.
    Air,
    /// By boat.
    Ship,
}

impl TransferType {
    /// In the order of [`DemandParameterData::arrival_shares`].
    pub const ALL: [Self; 4] = [Self::Road, Self::Train, Self::Air, Self::Ship];
}

/// On an outside connection's prefab: the ways to travel through it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "city::OutsideConnectionData")]
pub struct OutsideConnectionData {
    transfer_flags: u8,
}

impl OutsideConnectionData {
    /// Whether people can come through it that way.
    pub fn allows(self, transfer: TransferType) -> bool {
        self.transfer_flags & 1 << transfer as u8 != 0
    }
}

impl FromIterator<TransferType> for OutsideConnectionData {
    fn from_iter<I: IntoIterator<Item = TransferType>>(transfers: I) -> Self {
        let add = |flags, transfer| flags | 1 << transfer as u8;
        Self { transfer_flags: transfers.into_iter().fold(0, add) }
    }
}

/// On an event's prefab: what its instances are made of.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::EventData")]
pub struct EventData(pub EntityArchetype);

/// A closed range.
#[derive(Field, Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// Its lower end.
    pub min: f32,
    /// Its upper end.
    pub max: f32,
}

/// On a weather phenomenon's prefab: when it occurs, and how bad it is.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "city::WeatherPhenomenonData")]
pub struct WeatherPhenomenonData {
    /// Its chance in percent for each second of ideal weather.
    pub probability: f32,
    /// The temperatures at which it occurs.
    pub temperature: Bounds,
    /// The precipitation at which it occurs.
    pub rain: Bounds,
    /// 0 for a harmless one.
    pub damage_severity: f32,
}

/// On every phenomenon's prefab. While it is enabled, the phenomenon does not occur.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Locked", enableable)]
pub struct Locked;

/// Marks a weather event.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::WeatherPhenomenon")]
pub struct WeatherPhenomenon;

/// On a building's prefab: its level.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::SpawnableBuildingData")]
pub struct SpawnableBuildingData {
    /// From 1 to 5 in the game.
    pub level: u8,
}

/// A household or company in a building.
#[derive(BufferElement, Clone, Copy, Debug)]
#[component(name = "city::Renter", internal_capacity = 4)]
pub struct Renter(pub Entity);

/// A member of a household.
#[derive(BufferElement, Clone, Copy, Debug)]
#[component(name = "city::HouseholdCitizen", internal_capacity = 5)]
pub struct HouseholdCitizen(pub Entity);

/// A worker at a company.
#[derive(BufferElement, Clone, Copy, Debug)]
#[component(name = "city::Employee", internal_capacity = 0)]
pub struct Employee(pub Entity);

/// A person.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Citizen")]
pub struct Citizen {
    /// From 0 to 4.
    pub education: u8,
}
