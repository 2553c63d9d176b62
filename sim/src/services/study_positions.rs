//! The free places at schools and colleges.

use ashlar_ecs::{JobHandle, ReadOnly, System, SystemResult, SystemState};

use super::job_output::JobOutput;
use super::updates_with_households;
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
    updates_with_households!();

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let pinned = state.resource::<Pinned>()?.study_positions;
        let (positions, earlier_users) = self.positions.for_writing();
        let writer = state
            .job(positions)
            .named("CountStudyPositionsJob")
            .after(&earlier_users)
            .schedule(move |positions| positions.copy_from_slice(&pinned))?;
        self.positions.set_writer(&writer);
        Ok(())
    }
}
