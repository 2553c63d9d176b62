//! The largest values that a scenario may have.

pub(crate) const MAX_HOUSEHOLD_DEMAND: i32 = 100_000;
pub(crate) const MAX_PROBABILITY: f32 = 1000.0;
pub(crate) const MAX_RADIUS: f32 = 100_000.0;

pub(crate) const MAX_HOUSEHOLD_SIZE: i32 = 1000;
/// At the start, and at any time: a full city turns newcomers away.
pub(crate) const MAX_CITIZENS: u32 = 10_000_000;

/// Of all kinds together.
pub(crate) const MAX_BUILDINGS: u32 = 2_000_000;
/// The homes, workplaces or study places of one building.
pub(crate) const MAX_CAPACITY: u32 = 10_000;
/// The city's homes, and likewise its workplaces and its study places.
pub(crate) const MAX_PLACES: u64 = 10_000_000;
