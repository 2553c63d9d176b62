//! Scenarios, and reading them from files. `docs/scenarios.md` describes the format.

mod decode;
mod error;
mod keys;
pub(crate) mod limits;
mod read;
mod source;
mod syntax;

use std::path::Path;

use ashlar_ecs::Resource;

use crate::components::{
    DemandParameterData, Density, HouseholdData, OutsideConnectionData, StudyLevel, UtilityPlant,
    WeatherExtentData, WeatherPhenomenonData,
};
pub use error::{ScenarioError, printable, steers_output};

/// The names of the entries of a demand-factor array, from index 0.
pub const DEMAND_FACTORS: [&str; 18] = [
    "storage_levels",
    "uneducated_workforce",
    "educated_workforce",
    "company_wealth",
    "local_demand",
    "unemployment",
    "free_workplaces",
    "happiness",
    "homelessness",
    "tourist_demand",
    "local_inputs",
    "taxes",
    "students",
    "empty_buildings",
    "empty_zones",
    "poor_zone_location",
    "petrol_local_demand",
    "warehouses",
];

/// A city and how long to run it. It has been checked, so only its seed and length can be changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    /// Where all randomness comes from.
    pub seed: u64,
    /// A run covers frames 0 to `frames - 1`.
    pub frames: u32,
    pub(crate) settings: CitySettings,
    pub(crate) climate: Climate,
    pub(crate) demand: DemandParameterData,
    pub(crate) pinned: Pinned,
    pub(crate) households: Vec<HouseholdPrefab>,
    pub(crate) connections: Vec<Connection>,
    pub(crate) phenomena: Vec<Phenomenon>,
    pub(crate) buildings: Vec<BuildingPrefab>,
    pub(crate) starting_population: u32,
}

impl Scenario {
    /// The town that `ashlar run` runs when it is given no file.
    pub fn built_in() -> Self {
        Self::parse("town.toml", include_bytes!("../../scenarios/town.toml"))
            .expect("a test reads it")
    }

    /// Reads a scenario file.
    ///
    /// # Errors
    /// If it cannot be read or is not a valid scenario.
    pub fn load(path: &Path) -> Result<Self, ScenarioError> {
        let file = path.display().to_string();
        Self::parse(&file, &decode::read_limited(&file, path)?)
    }

    /// Reads a scenario from a file's bytes. Errors call it `file`.
    ///
    /// # Errors
    /// If it is not a valid scenario.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, ScenarioError> {
        read::scenario(file, &decode::text(file, bytes)?)
    }

    /// The citizens that its city is founded with.
    pub fn starting_population(&self) -> u32 {
        self.starting_population
    }

    /// Its city's buildings, of all kinds.
    pub fn building_count(&self) -> u32 {
        self.buildings.iter().map(|prefab| prefab.count).sum()
    }
}

/// The `[city]` table.
#[derive(Resource, Clone, Debug, PartialEq)]
#[resource(name = "city::Settings")]
pub(crate) struct CitySettings {
    pub(crate) natural_disasters: bool,
    /// The chance that a household leaves its home, in a day.
    pub(crate) move_away_chance: f32,
    /// The frames for which a household looks for a home.
    pub(crate) patience: u32,
    /// In frames.
    pub(crate) repair_time: u32,
}

/// The `[climate]` table. Its pairs are the means of midwinter and midsummer.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "city::Climate")]
pub(crate) struct Climate {
    pub(crate) temperature: [f32; 2],
    pub(crate) precipitation: [f32; 2],
    /// From 1 for January.
    pub(crate) first_month: u32,
    /// The city's seed, once it is founded.
    pub(crate) seed: u64,
}

/// The `[pinned]` table: outputs of systems, fixed for the whole run. `None` is simulated.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
#[resource(name = "city::Pinned")]
pub(crate) struct Pinned {
    pub(crate) population: Option<i32>,
    pub(crate) household_demand: Option<i32>,
    /// For low, medium and high density.
    pub(crate) density_factors: Vec<Option<DemandFactors>>,
    pub(crate) study_positions: Option<[i32; 5]>,
    pub(crate) temperature: Option<f32>,
    pub(crate) precipitation: Option<f32>,
}

pub(crate) type DemandFactors = [i32; DEMAND_FACTORS.len()];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HouseholdPrefab {
    pub(crate) name: String,
    pub(crate) data: HouseholdData,
    pub(crate) dynamic: bool,
}

impl HouseholdPrefab {
    /// Whether it can be part of the starting population.
    pub(crate) fn can_settle(&self) -> bool {
        !self.dynamic && self.data.weight > 0 && self.data.size() > 0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Connection {
    pub(crate) name: String,
    pub(crate) data: OutsideConnectionData,
    pub(crate) carries: Cargo,
    pub(crate) temp: bool,
    pub(crate) deleted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cargo {
    People,
    Electricity,
    Water,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Phenomenon {
    pub(crate) name: String,
    pub(crate) data: WeatherPhenomenonData,
    pub(crate) extent: WeatherExtentData,
    pub(crate) locked: bool,
    pub(crate) unlock_population: Option<i32>,
}

/// A `[[building]]`, `[[company]]`, `[[school]]` or `[[utility]]`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BuildingPrefab {
    pub(crate) name: String,
    pub(crate) count: u32,
    pub(crate) purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Homes { homes: u32, density: Density, level: u8 },
    Company { workplaces: u32, level: u8 },
    School { places: u32, level: StudyLevel },
    Plant(UtilityPlant),
}
