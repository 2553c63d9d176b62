//! The keys of each table.

pub(super) const TOP: [&str; 8] =
    ["seed", "frames", "city", "demand", "pinned", "household", "connection", "phenomenon"];
pub(super) const CITY: [&str; 1] = ["natural_disasters"];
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
pub(super) const PHENOMENON: [&str; 6] =
    ["name", "probability", "temperature", "rain", "damage_severity", "locked"];

/// Where `key` is known, for one that was written under the wrong header.
pub(super) fn homes(key: &str) -> Vec<&'static str> {
    let tables: [(&str, &[&str]); _] = [
        ("above the first table", &TOP),
        ("under [city]", &CITY),
        ("under [demand]", &DEMAND),
        ("under [pinned]", &PINNED),
        ("under [[household]]", &HOUSEHOLD),
        ("under [[connection]]", &CONNECTION),
        ("under [[phenomenon]]", &PHENOMENON),
    ];
    tables.into_iter().filter(|(_, keys)| keys.contains(&key)).map(|(home, _)| home).collect()
}
