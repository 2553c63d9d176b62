//! The demand for homes.

use ashlar_ecs::{JobHandle, ReadOnly, System, SystemResult, SystemState, state_fields};

use super::HOUSEHOLD_INTERVAL;
use super::city::CitySystem;
use super::demand_model::Appeal;
use super::job_output::JobOutput;
use super::study_positions::free_study_positions;
use crate::calendar::updates_every;
use crate::components::Density;
use crate::scenario::{DEMAND_FACTORS, Pinned};

/// Serves the demand for households, and has a job write the factors behind it.
#[derive(Debug)]
pub struct ResidentialDemandSystem {
    household_demand: i32,
    /// For low, medium and high density.
    factors: [JobOutput; 3],
}

impl ResidentialDemandSystem {
    /// How much households want to move in.
    pub fn household_demand(&self) -> i32 {
        self.household_demand
    }

    /// The [factors](DEMAND_FACTORS) for low-density homes, and the job that writes them.
    pub fn low_density_factors(&self) -> (ReadOnly<[i32]>, JobHandle) {
        self.factors[0].for_reading()
    }

    /// The factors for medium-density homes, and the job that writes them.
    pub fn medium_density_factors(&self) -> (ReadOnly<[i32]>, JobHandle) {
        self.factors[1].for_reading()
    }

    /// The factors for high-density homes, and the job that writes them.
    pub fn high_density_factors(&self) -> (ReadOnly<[i32]>, JobHandle) {
        self.factors[2].for_reading()
    }

    /// Makes the next writer of the factors follow `reader`.
    pub fn add_reader(&mut self, reader: &JobHandle) {
        self.factors.iter_mut().for_each(|factors| factors.add_reader(reader));
    }
}

impl Default for ResidentialDemandSystem {
    fn default() -> Self {
        let factors = std::array::from_fn(|_| JobOutput::zeroed(DEMAND_FACTORS.len()));
        Self { household_demand: 0, factors }
    }
}

impl System for ResidentialDemandSystem {
    // The factors are written afresh on each frame that reads them.
    state_fields!(household_demand; local: factors);
    updates_every!(HOUSEHOLD_INTERVAL);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        state.get_or_create_system::<CitySystem>()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let city = state.system::<CitySystem>()?.city();
        let (census, grid) = (state.get_component(city)?, state.get_component(city)?);
        let appeal = Appeal::of(&census, &grid, free_study_positions(state)?);

        let pinned = state.resource::<Pinned>()?;
        self.household_demand = pinned.household_demand.unwrap_or(appeal.household_demand());
        let density_factors = Density::ALL.map(|density| {
            let pinned = pinned.density_factors.get(density as usize).copied().flatten();
            pinned.unwrap_or(appeal.factors(density))
        });

        let [low, medium, high] = self.factors.each_ref().map(JobOutput::for_writing);
        let writer = state
            .job((low.0, medium.0, high.0))
            .named("UpdateResidentialDemandJob")
            .after(&JobHandle::combine([&low.1, &medium.1, &high.1]))
            .schedule(move |(low, medium, high)| {
                for (array, factors) in [low, medium, high].into_iter().zip(&density_factors) {
                    array.copy_from_slice(factors);
                }
            })?;
        self.factors.iter_mut().for_each(|factors| factors.set_writer(&writer));
        Ok(())
    }
}
