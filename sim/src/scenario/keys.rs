//! The keys of each table.

pub(super) const TOP: [&str; 13] = [
    "seed",
    "frames",
    "city",
    "climate",
    "demand",
    "pinned",
    "household",
    "connection",
    "phenomenon",
    "building",
    "company",
    "school",
    "utility",
];
pub(super) const CITY: [&str; 5] =
    ["natural_disasters", "starting_population", "move_away_chance", "patience", "repair_time"];
pub(super) const CLIMATE: [&str; 3] = ["temperature", "precipitation", "first_month"];
pub(super) const DEMAND: [&str; 2] = ["spawn_speed_factor", "arrival_shares"];
pub(super) const PINNED: [&str; 8] = [
    "population",
    "household_demand",
    "low_density_factors",
    "medium_density_factors",
    "high_density_factors",
    "study_positions",
    "temperature",
    "precipitation",
];
pub(super) const HOUSEHOLD: [&str; 7] =
    ["name", "weight", "adults", "children", "students", "elders", "dynamic"];
pub(super) const CONNECTION: [&str; 5] = ["name", "transfer", "carries", "temp", "deleted"];
pub(super) const PHENOMENON: [&str; 9] = [
    "name",
    "probability",
    "temperature",
    "rain",
    "damage_severity",
    "locked",
    "unlock_population",
    "radius",
    "duration",
];
pub(super) const BUILDING: [&str; 5] = ["name", "count", "homes", "density", "level"];
pub(super) const COMPANY: [&str; 4] = ["name", "count", "workplaces", "level"];
pub(super) const SCHOOL: [&str; 4] = ["name", "count", "places", "level"];
pub(super) const UTILITY: [&str; 4] = ["name", "count", "supplies", "output"];

/// In the order of [`TransferType::ALL`](crate::components::TransferType::ALL).
pub(super) const TRANSFERS: [&str; 4] = ["road", "train", "air", "ship"];

/// The tables that have `key`, for the message about a key under the wrong header.
pub(super) fn homes(key: &str) -> Vec<&'static str> {
    let tables: [(&str, &[&str]); _] = [
        ("above the first table", &TOP),
        ("under [city]", &CITY),
        ("under [climate]", &CLIMATE),
        ("under [demand]", &DEMAND),
        ("under [pinned]", &PINNED),
        ("under [[household]]", &HOUSEHOLD),
        ("under [[connection]]", &CONNECTION),
        ("under [[phenomenon]]", &PHENOMENON),
        ("under [[building]]", &BUILDING),
        ("under [[company]]", &COMPANY),
        ("under [[school]]", &SCHOOL),
        ("under [[utility]]", &UTILITY),
    ];
    tables.into_iter().filter(|(_, keys)| keys.contains(&key)).map(|(home, _)| home).collect()
}
