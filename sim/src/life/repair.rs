//! Idiom: an enableable component as a state. The job visits only the damaged buildings, and ends
//! that state with no structural change.

use ashlar_ecs::{EnabledMut, System, SystemResult, SystemState};

use crate::calendar::{FRAMES_PER_TURN, updates_every};
use crate::components::Damaged;

#[derive(Default)]
pub(crate) struct RepairSystem;

impl System for RepairSystem {
    updates_every!(FRAMES_PER_TURN);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let frame = state.frame();
        state
            .entity_job::<(&Damaged, EnabledMut<Damaged>)>()
            .named("RepairJob")
            .schedule_parallel(move |(damage, damaged), _| {
                damaged.set(frame < damage.repair_frame)
            })?;
        Ok(())
    }
}
