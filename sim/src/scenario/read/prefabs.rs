//! Households, connections and phenomena.

use super::values::{count, float_within, named_tables, try_map};
use crate::calendar::FRAMES_PER_YEAR;
use crate::components::{
    Bounds, HouseholdData, OutsideConnectionData, TransferType, WeatherExtentData,
    WeatherPhenomenonData,
};
use crate::scenario::limits::{MAX_HOUSEHOLD_SIZE, MAX_PROBABILITY, MAX_RADIUS};
use crate::scenario::source::{Result, Table, Value};
use crate::scenario::{Cargo, Connection, HouseholdPrefab, Phenomenon, keys};

pub(super) fn households(top: &Table) -> Result<Vec<HouseholdPrefab>> {
    let mut total_weight = 0_i32;
    named_tables(top, "household", &keys::HOUSEHOLD, |name, household| {
        let written_weight = household.required("weight")?;
        let weight = count(written_weight)?;
        let too_heavy = || written_weight.refuse(format_args!("the weights sum past {}", i32::MAX));
        total_weight = total_weight.checked_add(weight).ok_or_else(too_heavy)?;

        let mut size = 0_i32;
        let mut members = |written: &Value| {
            let members = count(written)?;
            size = size.saturating_add(members);
            let too_many = format_args!("a household has at most {MAX_HOUSEHOLD_SIZE} members");
            if size > MAX_HOUSEHOLD_SIZE { Err(written.refuse(too_many)) } else { Ok(members) }
        };
        let [adults, children, students, elders] =
            try_map(["adults", "children", "students", "elders"], |key| {
                household.optional(key, 0, &mut members)
            })?;
        let data = HouseholdData { weight, adults, children, students, elders };
        Ok(HouseholdPrefab {
            name,
            data,
            dynamic: household.optional("dynamic", false, Value::boolean)?,
        })
    })
}

pub(super) fn connections(top: &Table) -> Result<Vec<Connection>> {
    let transfers = |transfers: &Value| {
        let words = transfers.list("words, such as [\"road\"]")?;
        words.iter().map(|word| Ok(TransferType::ALL[word.word(&keys::TRANSFERS)?])).collect()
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

pub(super) fn phenomena(top: &Table) -> Result<Vec<Phenomenon>> {
    named_tables(top, "phenomenon", &keys::PHENOMENON, |name, phenomenon| {
        let data = WeatherPhenomenonData {
            probability: float_within(phenomenon.required("probability")?, 0.0..=MAX_PROBABILITY)?,
            temperature: bounds(phenomenon.required("temperature")?)?,
            rain: bounds(phenomenon.required("rain")?)?,
            damage_severity: phenomenon.optional("damage_severity", 0.0, Value::float)?,
        };
        let extent = WeatherExtentData {
            radius: phenomenon
                .optional("radius", 300.0, |radius| float_within(radius, 1.0..=MAX_RADIUS))?,
            duration: phenomenon
                .optional("duration", 4096, |frames| frames.integer(1..=FRAMES_PER_YEAR))?,
        };
        let unlock_population = phenomenon.get("unlock_population").map(count).transpose()?;
        let locked = |locked: &Value| match locked.boolean()? {
            false if unlock_population.is_some() => {
                Err(locked.refuse("a phenomenon with `unlock_population` starts locked"))
            }
            locked => Ok(locked),
        };
        let locked = phenomenon.optional("locked", unlock_population.is_some(), locked)?;
        Ok(Phenomenon { name, data, extent, locked, unlock_population })
    })
}

fn bounds(value: &Value) -> Result<Bounds> {
    let [min, max] = try_map(value.list_of("two numbers, [min, max]")?, |end| end.float())?;
    if min > max {
        return Err(value.refuse("min is above max"));
    }
    Ok(Bounds { min, max })
}
