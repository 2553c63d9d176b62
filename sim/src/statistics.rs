//! How a city stands.

use ashlar_ecs::{Result, World};

use crate::components::{Census, Chronicle, Grid, Population};
use crate::services::{CitySystem, ClimateSystem, ResidentialDemandSystem};

/// A city's figures. Its people and utilities change once in a
/// [turn](crate::calendar::FRAMES_PER_TURN), and its weather every 16 frames.
///
/// ```
/// use ashlar_sim::components::Utility;
/// use ashlar_sim::{City, Scenario};
///
/// let town = City::new(&Scenario::built_in(), Default::default())?.statistics()?;
/// assert_eq!(town.census.population(), 12_000);
/// assert_eq!(town.grid.shortage(Utility::Water), 0.0);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// The population that the ports see: the census's, unless the scenario pins it.
    pub population: i32,
    /// Its people, homes and places.
    pub census: Census,
    /// What has happened to them.
    pub chronicle: Chronicle,
    /// How much households want to move in.
    pub household_demand: i32,
    /// Its electricity and water.
    pub grid: Grid,
    /// In degrees Celsius.
    pub temperature: f32,
    /// From 0 for dry weather to 1 for a downpour.
    pub precipitation: f32,
}

impl Statistics {
    pub(crate) fn of(world: &World) -> Result<Self> {
        let city = world.system::<CitySystem>()?.city();
        let climate = world.system::<ClimateSystem>()?;
        Ok(Self {
            population: world.get_component::<Population>(city)?.0,
            census: world.get_component(city)?,
            chronicle: world.get_component(city)?,
            household_demand: world.system::<ResidentialDemandSystem>()?.household_demand(),
            grid: world.get_component(city)?,
            temperature: climate.temperature(),
            precipitation: climate.precipitation(),
        })
    }
}
