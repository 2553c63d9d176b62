//! A city's figures, for summaries and reports.

use ashlar_ecs::{Has, Result, World};

use crate::components::{Census, Chronicle, Grid, Population};
use crate::services::{CitySystem, ClimateSystem, ResidentialDemandSystem};
use crate::vocabulary::{Attribute, Experience, InSlot, Item, Level, Slot};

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

/// What a city's people have earned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fortunes {
    /// Of all citizens together.
    pub experience: i64,
    /// The citizens who are past the first level.
    pub promoted: u32,
    /// In households' own slots, where a storm takes them.
    pub loose_coins: u64,
    /// In chests and safes.
    pub stored_coins: u64,
}

impl Fortunes {
    pub(crate) fn of(world: &mut World) -> Result<Self> {
        let mut sum = Self::default();
        world.for_each::<(&Experience, &Level)>(|(experience, level)| {
            sum.experience += experience.0.value(Attribute::EXPERIENCE).map_or(0, i64::from);
            sum.promoted += u32::from(level.0.value(Attribute::LEVEL) > Some(1));
        })?;
        world.for_each::<(&[Slot], Has<InSlot>)>(|(slots, is_container)| {
            let coins = slots.iter().filter(|slot| slot.item == Item::Coins);
            *(if is_container { &mut sum.stored_coins } else { &mut sum.loose_coins }) +=
                coins.map(|slot| u64::from(slot.count)).sum::<u64>();
        })?;
        Ok(sum)
    }
}
