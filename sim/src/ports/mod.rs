//! Ports of systems and functions from Cities: Skylines II, faithful to the bit.
//!
//! Arithmetic is `f32`, with one rounding for each operation, in the order written. Integers are
//! `i32` and wrap. Oddities of the game that are kept are marked **Quirk**, and deliberate
//! differences **Ours**. `docs/ports.md` describes each port step by step.

mod building_utils;
mod flow_utils;
mod household_spawn;
mod math;
mod random;
mod seed_streams;
mod weather_hazard;

pub use building_utils::random_outside_connection;
pub(crate) use flow_utils::People;
pub use flow_utils::{consume_from_total, renter_consumption_multiplier};
pub use household_spawn::HouseholdSpawnSystem;
pub use random::{Random, RandomSeed};
pub use seed_streams::SeedStreams;
pub use weather_hazard::WeatherHazardSystem;
