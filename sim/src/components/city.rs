//! The city as a whole.

use ashlar_ecs::Component;

/// On the city entity: how many people live there.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Population")]
pub struct Population(pub i32);

/// The singleton that tunes how households arrive.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "city::DemandParameterData")]
#[non_exhaustive]
pub struct DemandParameterData {
    /// Scales how fast arrivals grow with the population.
    pub spawn_speed_factor: f32,
    /// The share of arrivals by each of [`TransferType::ALL`](super::TransferType::ALL). They need not sum to 1.
    pub arrival_shares: [f32; 4],
}

/// On the city entity: its people, homes and places, as counted in the last turn.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "city::Census")]
#[non_exhaustive]
pub struct Census {
    /// The citizens of each of [`Age::ALL`](super::Age::ALL), with a home or without.
    pub citizens: [u32; 4],
    /// The adults without a job.
    pub unemployed: u32,
    /// The households that have their citizens.
    pub households: u32,
    /// Those of them that have no home.
    pub homeless: u32,
    /// The homes of each of [`Density::ALL`](super::Density::ALL), in buildings that are whole.
    pub homes: [u32; 3],
    /// Those of them that nobody rents.
    pub free_homes: [u32; 3],
    /// The jobs that nobody has.
    pub free_workplaces: u32,
    /// The free places at education levels 0 to 4.
    pub free_study_places: [u32; 5],
    /// The buildings that await repair.
    pub damaged_buildings: u32,
    /// The weather events that are under way.
    pub weather_events: u32,
}

impl Census {
    /// The number of citizens.
    pub fn population(&self) -> u32 {
        // A made-up save may hold any counts.
        self.citizens.into_iter().fold(0, u32::saturating_add)
    }
}

/// On the city entity: what has happened since frame 0.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "city::Chronicle")]
#[non_exhaustive]
pub struct Chronicle {
    /// The households that have left a home of their own accord.
    pub moved_away: u64,
    /// The households that have left for want of a home.
    pub gave_up: u64,
    /// The households that weather has driven from their homes.
    pub displaced: u64,
    /// The hits that buildings have taken.
    pub buildings_hit: u64,
    /// The turns in which each of [`Utility::ALL`](super::Utility::ALL) fell short.
    pub turns_short: [u64; 2],
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_population_that_is_too_large_to_count_does_not_overflow() {
        let mut census = Census::default();
        census.citizens.fill(u32::MAX - 1);
        assert_eq!(census.population(), u32::MAX);
    }
}
