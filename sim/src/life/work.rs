//! Idiom: spreading work over frames. Each turn ends the shift of a different part of the workers, and
//! an enable bit hands them to the next system.

use ashlar_ecs::{
    EnabledMut, Entity, EntityQuery, System, SystemResult, SystemState, state_fields,
};

use crate::calendar::FRAMES_PER_TURN;
use crate::components::{Age, Citizen, Earnings, Occupation};

/// Four shifts a day.
pub(super) const TURNS_PER_SHIFT: u64 = 256;
const EXPERIENCE_PER_SHIFT: i32 = 40;
const EXPERIENCE_PER_EDUCATION: i32 = 20;

/// Sets the [`Earnings`] of those whose shift ends.
#[derive(Default)]
pub(crate) struct WorkSystem {
    citizens: EntityQuery,
}

impl System for WorkSystem {
    state_fields!(citizens);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        let citizens = state.query().all::<(Citizen, Occupation)>().present::<Earnings>();
        self.citizens = citizens.named("citizens").build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let shift = state.frame() / u64::from(FRAMES_PER_TURN) % TURNS_PER_SHIFT;
        state
            .entity_job::<(Entity, &Citizen, &Occupation, &mut Earnings, EnabledMut<Earnings>)>()
            .matching(&self.citizens)
            .named("EndShiftJob")
            .schedule_parallel(move |(entity, citizen, occupation, earnings, is_due), _| {
                let is_theirs = u64::from(entity.index()) % TURNS_PER_SHIFT == shift;
                if is_theirs && citizen.age == Age::Adult && !occupation.0.is_null() {
                    earnings.experience = EXPERIENCE_PER_SHIFT
                        + EXPERIENCE_PER_EDUCATION * i32::from(citizen.education);
                    is_due.set(true);
                }
            })?;
        Ok(())
    }
}
