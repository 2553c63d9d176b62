//! The free places at schools and colleges.

use ashlar_ecs::{JobHandle, ReadOnly, Result, System, SystemResult, SystemState, state_fields};

use super::HOUSEHOLD_INTERVAL;
use super::city::CitySystem;
use super::job_output::JobOutput;
use crate::calendar::updates_every;
use crate::components::Census;
use crate::scenario::Pinned;

const EDUCATION_LEVELS: usize = 5;

/// Has a job write the number of free study positions at each level of education.
#[derive(Debug)]
pub struct CountStudyPositionsSystem {
    positions: JobOutput,
}

impl CountStudyPositionsSystem {
    /// The free positions at levels 0 to 4, and the job that writes them.
    pub fn study_positions(&self) -> (ReadOnly<[i32]>, JobHandle) {
        self.positions.for_reading()
    }

    /// Makes the next writer of the positions follow `reader`.
    pub fn add_reader(&mut self, reader: &JobHandle) {
        self.positions.add_reader(reader);
    }
}

impl Default for CountStudyPositionsSystem {
    fn default() -> Self {
        Self { positions: JobOutput::zeroed(EDUCATION_LEVELS) }
    }
}

impl System for CountStudyPositionsSystem {
    // They are written afresh on each frame that reads them.
    state_fields!(local: positions);
    updates_every!(HOUSEHOLD_INTERVAL);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        state.get_or_create_system::<CitySystem>()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let free = free_study_positions(state)?;
        let (positions, earlier_users) = self.positions.for_writing();
        let writer = state
            .job(positions)
            .named("CountStudyPositionsJob")
            .after(&earlier_users)
            .schedule(move |positions| positions.copy_from_slice(&free))?;
        self.positions.set_writer(&writer);
        Ok(())
    }
}

pub(super) fn free_study_positions(state: &SystemState) -> Result<[i32; EDUCATION_LEVELS]> {
    let census = state.get_component::<Census>(state.system::<CitySystem>()?.city())?;
    let counted = census.free_study_places.map(|places| places as i32);
    Ok(state.resource::<Pinned>()?.study_positions.unwrap_or(counted))
}
