//! Idiom: an enableable component as a state. The job visits only the damaged buildings, and ends
//! that state with no structural change.

use ashlar_ecs::{EnabledMut, EntityQuery, System, SystemResult, SystemState, state_fields};

use crate::calendar::{FRAMES_PER_TURN, updates_every};
use crate::components::Damaged;

#[derive(Default)]
pub(crate) struct RepairSystem {
    damaged: EntityQuery,
}

impl System for RepairSystem {
    state_fields!(damaged);
    updates_every!(FRAMES_PER_TURN);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.damaged = state.query().all::<Damaged>().named("damaged").build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let frame = state.frame();
        state
            .entity_job::<(&Damaged, EnabledMut<Damaged>)>()
            .matching(&self.damaged)
            .named("RepairJob")
            .schedule_parallel(move |(damage, damaged), _| {
                damaged.set(frame < damage.repair_frame)
            })?;
        Ok(())
    }
}
