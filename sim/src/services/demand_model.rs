//! Why households want to move in. `docs/city.md` gives the model in words.

use crate::components::{Age, Census, Density, Grid, Utility};
use crate::scenario::{DEMAND_FACTORS, DemandFactors};

/// Entries of a demand-factor array.
const UNEMPLOYMENT: usize = 5;
const FREE_WORKPLACES: usize = 6;
const HAPPINESS: usize = 7;
const HOMELESSNESS: usize = 8;
const STUDENTS: usize = 12;
const EMPTY_BUILDINGS: usize = 13;

/// Vacancies and wants have their full effect at this share of the whole.
const AMPLE: f32 = 0.1;
/// Nobody wants to come to a city that lacks this share of a utility.
const WORST_SHORTAGE: f32 = 0.2;

/// Each field is a strength, from 0 to 1.
pub(super) struct Appeal {
    /// The free homes that the homeless will not take.
    room: f32,
    free_homes: [f32; 3],
    homelessness: f32,
    free_workplaces: f32,
    unemployment: f32,
    study_places: f32,
    shortage: f32,
}

impl Appeal {
    pub(super) fn of(census: &Census, grid: &Grid, study_positions: [i32; 5]) -> Self {
        let citizens = |age: Age| census.citizens[age as usize] as f32;
        let sum = |counts: [u32; 3]| counts.iter().map(|&count| count as f32).sum::<f32>();
        let study_places = study_positions.iter().map(|&places| places.max(0) as f32).sum();
        let shortage = grid.shortage(Utility::Electricity).max(grid.shortage(Utility::Water));
        let of_density =
            |at: usize| strength(census.free_homes[at] as f32, census.homes[at] as f32);
        Self {
            room: strength(sum(census.free_homes) - census.homeless as f32, sum(census.homes)),
            free_homes: std::array::from_fn(of_density),
            homelessness: strength(census.homeless as f32, census.households as f32),
            free_workplaces: strength(census.free_workplaces as f32, citizens(Age::Adult)),
            unemployment: strength(census.unemployed as f32, citizens(Age::Adult)),
            study_places: strength(study_places, citizens(Age::Child) + citizens(Age::Student)),
            shortage: (shortage / WORST_SHORTAGE).min(1.0),
        }
    }

    /// From 0 to 125.
    pub(super) fn household_demand(&self) -> i32 {
        let work = 50.0 * self.free_workplaces - 40.0 * self.unemployment;
        let pull = 50.0 + work + 25.0 * self.study_places;
        (pull * self.room * (1.0 - self.shortage)).ceil() as i32
    }

    pub(super) fn factors(&self, density: Density) -> DemandFactors {
        let mut factors = [0; DEMAND_FACTORS.len()];
        for (entry, factor) in [
            (EMPTY_BUILDINGS, 100.0 * self.free_homes[density as usize]),
            (HOMELESSNESS, -100.0 * self.homelessness),
            (FREE_WORKPLACES, 50.0 * self.free_workplaces),
            (UNEMPLOYMENT, -40.0 * self.unemployment),
            (STUDENTS, 25.0 * self.study_places),
            (HAPPINESS, -100.0 * self.shortage),
        ] {
            factors[entry] = factor.round() as i32;
        }
        factors
    }
}

fn strength(part: f32, whole: f32) -> f32 {
    (part / (AMPLE * whole).max(1.0)).clamp(0.0, 1.0)
}
