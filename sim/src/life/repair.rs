//! Idiom: an enableable component as a state. The job visits only the damaged buildings, and ends
//! that state with no structural change.

use ashlar_ecs::{EnabledMut, FrameNumber, SystemResult, SystemState};

use crate::components::Damaged;

pub(crate) fn repair(state: &mut SystemState, frame: FrameNumber) -> SystemResult {
    let job = state.entity_job::<(&Damaged, EnabledMut<Damaged>)>().named("RepairJob");
    job.schedule_parallel(move |(damage, damaged), _| damaged.set(frame.0 < damage.repair_frame))?;
    Ok(())
}
