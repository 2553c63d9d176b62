//! Scenarios, and reading them from files. `docs/scenarios.md` describes the format.

mod decode;
mod error;
mod keys;
mod read;
mod source;
mod syntax;

use std::path::Path;

use ashlar_ecs::Resource;

use crate::components::{
    DemandParameterData, HouseholdData, OutsideConnectionData, WeatherPhenomenonData,
};
pub use error::{ScenarioError, printable, steers_output};
pub(crate) use read::MAX_HOUSEHOLD_DEMAND;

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
    pub(crate) demand: DemandParameterData,
    pub(crate) pinned: Pinned,
    pub(crate) households: Vec<HouseholdPrefab>,
    pub(crate) connections: Vec<Connection>,
    pub(crate) phenomena: Vec<Phenomenon>,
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
}

/// The `[city]` table.
#[derive(Resource, Clone, Debug, PartialEq)]
#[resource(name = "city::Settings")]
pub(crate) struct CitySettings {
    pub(crate) natural_disasters: bool,
}

/// The `[pinned]` table: outputs of systems, fixed for the whole run.
#[derive(Resource, Clone, Debug, PartialEq)]
#[resource(name = "city::Pinned")]
pub(crate) struct Pinned {
    pub(crate) population: i32,
    pub(crate) household_demand: i32,
    /// For low, medium and high density.
    pub(crate) density_factors: [[i32; DEMAND_FACTORS.len()]; 3],
    pub(crate) study_positions: [i32; 5],
    pub(crate) temperature: f32,
    pub(crate) precipitation: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HouseholdPrefab {
    pub(crate) name: String,
    pub(crate) data: HouseholdData,
    pub(crate) dynamic: bool,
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
    pub(crate) locked: bool,
}
