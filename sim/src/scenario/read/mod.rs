//! The values of a scenario, and their defaults.

mod buildings;
mod prefabs;
mod values;

use super::limits::{MAX_CITIZENS, MAX_HOUSEHOLD_DEMAND};
use super::source::{Result, Source, Value};
use super::{CitySettings, Climate, DEMAND_FACTORS, HouseholdPrefab, Pinned, Scenario, keys};
use crate::calendar::{FRAMES_PER_DAY, FRAMES_PER_YEAR};
use crate::components::DemandParameterData;
use values::{any_integer, count, float_within, try_map};

const DEFAULT_SETTINGS: CitySettings = CitySettings {
    natural_disasters: true,
    move_away_chance: 0.04,
    patience: 4096,
    repair_time: 16_384,
};

const DEFAULT_CLIMATE: Climate =
    Climate { temperature: [1.0, 22.0], precipitation: [0.55, 0.35], first_month: 4, seed: 0 };

const DEFAULT_DEMAND: DemandParameterData =
    DemandParameterData { spawn_speed_factor: 0.5, arrival_shares: [1.0, 0.0, 0.0, 0.0] };

pub(super) fn scenario(file: &str, text: &str) -> Result<Scenario> {
    let source = Source { file, text };
    let document = source.parse()?;
    let top = Value::root(source, &document).table(&keys::TOP)?;
    let mut scenario = Scenario {
        seed: top.optional("seed", 0, |seed| seed.integer(0..=u64::MAX))?,
        frames: top.optional("frames", FRAMES_PER_DAY, |frames| frames.integer(0..=u32::MAX))?,
        settings: top.optional("city", DEFAULT_SETTINGS, settings)?,
        climate: top.optional("climate", DEFAULT_CLIMATE, climate)?,
        demand: top.optional("demand", DEFAULT_DEMAND, demand)?,
        pinned: top.optional("pinned", Pinned::default(), pinned)?,
        households: prefabs::households(&top)?,
        connections: prefabs::connections(&top)?,
        phenomena: prefabs::phenomena(&top)?,
        buildings: buildings::all(&top)?,
        starting_population: 0,
    };
    scenario.starting_population =
        top.optional("city", 0, |city| starting_population(city, &scenario.households))?;
    Ok(scenario)
}

fn settings(city: &Value) -> Result<CitySettings> {
    let (city, default) = (city.table(&keys::CITY)?, DEFAULT_SETTINGS);
    let chance = |chance: &Value| float_within(chance, 0.0..=1.0);
    let frames = |frames: &Value| frames.integer(0..=FRAMES_PER_YEAR);
    Ok(CitySettings {
        natural_disasters: city.optional(
            "natural_disasters",
            default.natural_disasters,
            Value::boolean,
        )?,
        move_away_chance: city.optional("move_away_chance", default.move_away_chance, chance)?,
        patience: city.optional("patience", default.patience, frames)?,
        repair_time: city.optional("repair_time", default.repair_time, frames)?,
    })
}

fn starting_population(city: &Value, households: &[HouseholdPrefab]) -> Result<u32> {
    city.table(&keys::CITY)?.optional("starting_population", 0, |written| {
        let population = written.integer(0..=MAX_CITIZENS)?;
        if population > 0 && !households.iter().any(HouseholdPrefab::can_settle) {
            return Err(written
                .refuse("that needs a [[household]] with members and a weight, and not dynamic"));
        }
        Ok(population)
    })
}

fn climate(climate: &Value) -> Result<Climate> {
    let (climate, default) = (climate.table(&keys::CLIMATE)?, DEFAULT_CLIMATE);
    let seasons = |list: &Value, least: f32, most: f32| {
        let seasons = list.list_of("two numbers, [winter, summer]")?;
        try_map(seasons, |season| float_within(&season, least..=most))
    };
    Ok(Climate {
        temperature: climate
            .optional("temperature", default.temperature, |list| seasons(list, -100.0, 100.0))?,
        precipitation: climate
            .optional("precipitation", default.precipitation, |list| seasons(list, 0.0, 1.0))?,
        first_month: climate
            .optional("first_month", default.first_month, |month| month.integer(1..=12))?,
        ..default
    })
}

fn demand(demand: &Value) -> Result<DemandParameterData> {
    let demand = demand.table(&keys::DEMAND)?;
    let share = |share: &Value| match share.float()? {
        negative if negative < 0.0 => Err(share.refuse("a share cannot be negative")),
        share => Ok(share),
    };
    let shares = |shares: &Value| {
        let shares = shares.table_of_words(&keys::TRANSFERS)?;
        try_map(keys::TRANSFERS, |word| shares.optional(word, 0.0, share))
    };
    Ok(DemandParameterData {
        spawn_speed_factor: demand.optional(
            "spawn_speed_factor",
            DEFAULT_DEMAND.spawn_speed_factor,
            Value::float,
        )?,
        arrival_shares: demand.optional("arrival_shares", DEFAULT_DEMAND.arrival_shares, shares)?,
    })
}

fn pinned(pinned: &Value) -> Result<Pinned> {
    let pinned = pinned.table(&keys::PINNED)?;
    let demand = |demand: &Value| demand.integer(i32::MIN..=MAX_HOUSEHOLD_DEMAND);
    let factors = |factors: &Value| {
        let factors = factors.table(&DEMAND_FACTORS)?;
        try_map(DEMAND_FACTORS, |name| factors.optional(name, 0, any_integer))
    };
    let densities = ["low_density_factors", "medium_density_factors", "high_density_factors"];
    let positions = |positions: &Value| {
        try_map(positions.list_of("five integers")?, |position| any_integer(&position))
    };
    Ok(Pinned {
        population: pinned.get("population").map(count).transpose()?,
        household_demand: pinned.get("household_demand").map(demand).transpose()?,
        density_factors: try_map(densities, |key| pinned.get(key).map(factors).transpose())?.into(),
        study_positions: pinned.get("study_positions").map(positions).transpose()?,
        temperature: pinned.get("temperature").map(Value::float).transpose()?,
        precipitation: pinned.get("precipitation").map(Value::float).transpose()?,
    })
}
