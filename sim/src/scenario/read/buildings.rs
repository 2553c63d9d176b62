//! Homes, companies, schools and utilities.

use super::values::named_tables;
use crate::components::{Density, StudyLevel, Utility, UtilityPlant};
use crate::scenario::limits::{MAX_BUILDINGS, MAX_CAPACITY, MAX_PLACES};
use crate::scenario::source::{Result, Table, Value};
use crate::scenario::{BuildingPrefab, Purpose, keys};

const DEFAULT_LEVEL: u8 = 3;

pub(super) fn all(top: &Table) -> Result<Vec<BuildingPrefab>> {
    type ReadPurpose = fn(&Table) -> Result<Purpose>;
    let kinds: [(&str, &[&str], &str, ReadPurpose); _] = [
        ("building", &keys::BUILDING, "homes", homes),
        ("company", &keys::COMPANY, "workplaces", company),
        ("school", &keys::SCHOOL, "study places", school),
        ("utility", &keys::UTILITY, "", plant),
    ];
    let (mut prefabs, mut buildings) = (Vec::new(), 0);
    for (kind, keys, places_name, purpose) in kinds {
        let mut places = 0;
        prefabs.extend(named_tables(top, kind, keys, |name, table| {
            let count = table.optional("count", 1, |count| count.integer(0..=MAX_BUILDINGS))?;
            let purpose = purpose(table)?;
            buildings += count;
            places += u64::from(count) * u64::from(capacity(purpose));

            let too_many = |total: u64, what: &str, limit: u64| {
                let cause = format!("that makes {total} {what}, and the limit is {limit}");
                table.get("count").map_or(table.required("name"), Ok).map(|at| at.refuse(cause))
            };
            if buildings > MAX_BUILDINGS {
                Err(too_many(buildings.into(), "buildings of all kinds", MAX_BUILDINGS.into())?)
            } else if places > MAX_PLACES {
                Err(too_many(places, places_name, MAX_PLACES)?)
            } else {
                Ok(BuildingPrefab { name, count, purpose })
            }
        })?);
    }
    Ok(prefabs)
}

fn capacity(purpose: Purpose) -> u32 {
    match purpose {
        Purpose::Homes { homes, .. } => homes,
        Purpose::Company { workplaces, .. } => workplaces,
        Purpose::School { places, .. } => places,
        Purpose::Plant(_) => 0,
    }
}

fn homes(building: &Table) -> Result<Purpose> {
    let density = |word: &Value| Ok(Density::ALL[word.word(&["low", "medium", "high"])?]);
    Ok(Purpose::Homes {
        homes: building.required("homes")?.integer(1..=MAX_CAPACITY)?,
        density: building.optional("density", Density::Low, density)?,
        level: building_level(building)?,
    })
}

fn company(company: &Table) -> Result<Purpose> {
    let workplaces = company.required("workplaces")?.integer(1..=MAX_CAPACITY)?;
    Ok(Purpose::Company { workplaces, level: building_level(company)? })
}

fn building_level(table: &Table) -> Result<u8> {
    table.optional("level", DEFAULT_LEVEL, |level| level.integer(1..=5))
}

fn school(school: &Table) -> Result<Purpose> {
    Ok(Purpose::School {
        places: school.required("places")?.integer(1..=MAX_CAPACITY)?,
        level: StudyLevel(school.optional("level", 1, |level| level.integer(1..=4))?),
    })
}

fn plant(utility: &Table) -> Result<Purpose> {
    Ok(Purpose::Plant(UtilityPlant {
        utility: Utility::ALL[utility.required("supplies")?.word(&["electricity", "water"])?],
        output: utility.required("output")?.integer(0..=i32::MAX as u32)?,
    }))
}
