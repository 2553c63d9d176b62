//! Weather phenomena, and the events that are their instances.

use ashlar_ecs::{Component, EntityArchetype, Field};

/// On an event's prefab: what its instances are made of.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::EventData")]
pub struct EventData(pub EntityArchetype);

/// A closed range.
#[derive(Field, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bounds {
    /// Its lower end.
    pub min: f32,
    /// Its upper end.
    pub max: f32,
}

/// On a weather phenomenon's prefab: when it occurs, and how bad it is.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "city::WeatherPhenomenonData")]
#[non_exhaustive]
pub struct WeatherPhenomenonData {
    /// Its chance in percent for each second of ideal weather.
    pub probability: f32,
    /// The temperatures at which it occurs.
    pub temperature: Bounds,
    /// The precipitation at which it occurs.
    pub rain: Bounds,
    /// 0 for a harmless one.
    pub damage_severity: f32,
}

/// On a weather phenomenon's prefab: how far its events reach, and how long they last.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "city::WeatherExtentData")]
#[non_exhaustive]
pub struct WeatherExtentData {
    /// In metres.
    pub radius: f32,
    /// In frames.
    pub duration: u32,
}

/// On every phenomenon's prefab. While it is enabled, the phenomenon does not occur.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Locked", enableable)]
pub struct Locked;

/// On every phenomenon's prefab. While it is enabled, the phenomenon waits to be unlocked.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::UnlockRequirement", enableable)]
#[non_exhaustive]
pub struct UnlockRequirement {
    /// The population that unlocks it.
    pub population: i32,
}

/// Marks a weather event.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::WeatherPhenomenon")]
pub struct WeatherPhenomenon;

/// On a weather event that has begun.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Duration")]
#[non_exhaustive]
pub struct Duration {
    /// The first frame on which it is over.
    pub end_frame: u64,
}

/// On a weather event that does damage.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Hazard")]
#[non_exhaustive]
pub struct Hazard {
    /// How far it reaches, in metres.
    pub radius: f32,
    /// The chance that it hits a building at its centre, in each turn.
    pub chance: f32,
}
