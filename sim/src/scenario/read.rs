//! The values of a scenario, their defaults and their limits.

use std::collections::HashMap;

use super::source::{Result, Source, Table, Value};
use super::{
    Cargo, CitySettings, Connection, DEMAND_FACTORS, HouseholdPrefab, Phenomenon, Pinned, Scenario,
    keys,
};
use crate::components::{
    Bounds, DemandParameterData, HouseholdData, OutsideConnectionData, TransferType,
    WeatherPhenomenonData,
};

const FRAMES_PER_DAY: u32 = 262_144;
pub(crate) const MAX_HOUSEHOLD_DEMAND: i32 = 100_000;
const MAX_PROBABILITY: f32 = 1000.0;

/// In the order of [`TransferType::ALL`].
const TRANSFER_WORDS: [&str; 4] = ["road", "train", "air", "ship"];

const DEFAULT_DEMAND: DemandParameterData =
    DemandParameterData { spawn_speed_factor: 0.5, arrival_shares: [1.0, 0.0, 0.0, 0.0] };

pub(super) fn scenario(file: &str, text: &str) -> Result<Scenario> {
    let source = Source { file, text };
    let document = source.parse()?;
    let top = Value::root(source, &document).table(&keys::TOP)?;
    Ok(Scenario {
        seed: top.optional("seed", 0, |seed| seed.integer(0..=u64::MAX))?,
        frames: top.optional("frames", FRAMES_PER_DAY, |frames| frames.integer(0..=u32::MAX))?,
        settings: settings(&top)?,
        demand: top.optional("demand", DEFAULT_DEMAND, demand)?,
        households: households(&top)?,
        connections: connections(&top)?,
        phenomena: phenomena(&top)?,
        // Last, so that a value which is wrong is reported before one that is only left out.
        pinned: pinned(&top)?,
    })
}

fn settings(top: &Table) -> Result<CitySettings> {
    let switch =
        |city: &Value| city.table(&keys::CITY)?.optional("natural_disasters", true, Value::boolean);
    Ok(CitySettings { natural_disasters: top.optional("city", true, switch)? })
}

fn demand(demand: &Value) -> Result<DemandParameterData> {
    let demand = demand.table(&keys::DEMAND)?;
    let share = |share: &Value| match share.float()? {
        negative if negative < 0.0 => Err(share.refuse("a share cannot be negative")),
        share => Ok(share),
    };
    let shares = |shares: &Value| {
        let shares = shares.table_of_words(&TRANSFER_WORDS)?;
        try_map(TRANSFER_WORDS, |word| shares.optional(word, 0.0, share))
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

fn pinned(top: &Table) -> Result<Pinned> {
    let why = format!(
        "this version simulates no pinned value, so give all of: {}",
        keys::PINNED.join(", ")
    );
    let table =
        top.get("pinned").ok_or_else(|| top.missing("pinned", &why))?.table(&keys::PINNED)?;
    let factors = |factors: &Value| {
        let factors = factors.table(&DEMAND_FACTORS)?;
        try_map(DEMAND_FACTORS, |name| factors.optional(name, 0, any_integer))
    };
    let densities = ["low_density_factors", "medium_density_factors", "high_density_factors"];
    let positions = |positions: &Value| {
        try_map(positions.list_of("five integers")?, |position| any_integer(&position))
    };
    let pinned = Pinned {
        population: table.optional("population", 0, count)?,
        household_demand: table.optional("household_demand", 0, |demand| {
            demand.integer(i32::MIN..=MAX_HOUSEHOLD_DEMAND)
        })?,
        density_factors: try_map(densities, |key| {
            table.optional(key, Default::default(), factors)
        })?,
        study_positions: table.optional("study_positions", Default::default(), positions)?,
        temperature: table.optional("temperature", 0.0, Value::float)?,
        precipitation: table.optional("precipitation", 0.0, Value::float)?,
    };
    match keys::PINNED.iter().find(|key| table.get(key).is_none()) {
        Some(key) => Err(table.missing(key, &why)),
        None => Ok(pinned),
    }
}

fn households(top: &Table) -> Result<Vec<HouseholdPrefab>> {
    let mut total_weight = 0_i32;
    named_tables(top, "household", &keys::HOUSEHOLD, |name, household| {
        let written_weight = household.required("weight")?;
        let weight = count(written_weight)?;
        let too_heavy = || written_weight.refuse(format_args!("the weights sum past {}", i32::MAX));
        total_weight = total_weight.checked_add(weight).ok_or_else(too_heavy)?;
        let [adults, children, students, elders] =
            try_map(["adults", "children", "students", "elders"], |key| {
                household.optional(key, 0, count)
            })?;
        let data = HouseholdData { weight, adults, children, students, elders };
        Ok(HouseholdPrefab {
            name,
            data,
            dynamic: household.optional("dynamic", false, Value::boolean)?,
        })
    })
}

fn connections(top: &Table) -> Result<Vec<Connection>> {
    let transfers = |transfers: &Value| {
        let words = transfers.list("words, such as [\"road\"]")?;
        words.iter().map(|word| Ok(TransferType::ALL[word.word(&TRANSFER_WORDS)?])).collect()
    };
    let cargo = |cargo: &Value| {
        Ok([Cargo::People, Cargo::Electricity, Cargo::Water]
            [cargo.word(&["people", "electricity", "water"])?])
    };
    named_tables(top, "connection", &keys::CONNECTION, |name, connection| {
        let by_road = OutsideConnectionData::from_iter([TransferType::Road]);
        Ok(Connection {
            name,
            data: connection.optional("transfer", by_road, transfers)?,
            carries: connection.optional("carries", Cargo::People, cargo)?,
            temp: connection.optional("temp", false, Value::boolean)?,
            deleted: connection.optional("deleted", false, Value::boolean)?,
        })
    })
}

fn phenomena(top: &Table) -> Result<Vec<Phenomenon>> {
    named_tables(top, "phenomenon", &keys::PHENOMENON, |name, phenomenon| {
        let data = WeatherPhenomenonData {
            probability: probability(phenomenon.required("probability")?)?,
            temperature: bounds(phenomenon.required("temperature")?)?,
            rain: bounds(phenomenon.required("rain")?)?,
            damage_severity: phenomenon.optional("damage_severity", 0.0, Value::float)?,
        };
        Ok(Phenomenon { name, data, locked: phenomenon.optional("locked", false, Value::boolean)? })
    })
}

/// Reads each `[[kind]]` table, and refuses a name that an earlier one has.
fn named_tables<'a, T>(
    top: &Table<'a>,
    kind: &str,
    keys: &[&'static str],
    mut read: impl FnMut(String, &Table) -> Result<T>,
) -> Result<Vec<T>> {
    let tables = top.optional(kind, Vec::new(), |list| {
        list.list(format_args!("tables, each headed [[{kind}]]"))
    })?;
    let mut names = HashMap::new();
    let read_one = |table: &Value<'a>| {
        let table = table.table(keys)?;
        let name = table.required("name")?;
        if let Some(earlier) = names.insert(name.text()?, name.clone()) {
            let line = earlier.line();
            return Err(
                name.refuse(format_args!("repeated name; the {kind} on line {line} has it too"))
            );
        }
        read(name.text()?.to_owned(), &table)
    };
    tables.iter().map(read_one).collect()
}

fn any_integer(value: &Value) -> Result<i32> {
    value.integer(i32::MIN..=i32::MAX)
}

fn count(value: &Value) -> Result<i32> {
    value.integer(0..=i32::MAX)
}

fn probability(value: &Value) -> Result<f32> {
    match value.float()? {
        probability @ 0.0..=MAX_PROBABILITY => Ok(probability),
        _ => {
            Err(value
                .refuse(format_args!("is out of range; it must be from 0 to {MAX_PROBABILITY}")))
        }
    }
}

fn bounds(value: &Value) -> Result<Bounds> {
    let [min, max] = try_map(value.list_of("two numbers, [min, max]")?, |end| end.float())?;
    if min > max {
        return Err(value.refuse("min is above max"));
    }
    Ok(Bounds { min, max })
}

fn try_map<T, U: Copy + Default, const N: usize>(
    inputs: [T; N],
    mut read: impl FnMut(T) -> Result<U>,
) -> Result<[U; N]> {
    let mut outputs = [U::default(); N];
    for (output, input) in outputs.iter_mut().zip(inputs) {
        *output = read(input)?;
    }
    Ok(outputs)
}
