//! Idiom: work that is too small for a job runs on the main thread.

use ashlar_ecs::{EnabledMut, EntityQuery, System, SystemResult, SystemState, state_fields};

use crate::calendar::{FRAMES_PER_TURN, updates_every};
use crate::components::{Locked, Population, UnlockRequirement};
use crate::services::CitySystem;

/// Unlocks, for good, each phenomenon whose population the city has reached.
#[derive(Default)]
pub(crate) struct UnlockSystem {
    waiting: EntityQuery,
}

impl System for UnlockSystem {
    state_fields!(waiting);
    updates_every!(FRAMES_PER_TURN);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.waiting = state
            .query()
            .all::<UnlockRequirement>()
            .present::<Locked>()
            .named("waiting")
            .build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let Population(population) = state.get_component(state.system::<CitySystem>()?.city())?;
        self.waiting
            .for_each::<(&UnlockRequirement, EnabledMut<UnlockRequirement>, EnabledMut<Locked>)>(
                state,
                |(requirement, waiting, locked)| {
                    if population >= requirement.population {
                        waiting.set(false);
                        locked.set(false);
                    }
                },
            )?;
        Ok(())
    }
}
