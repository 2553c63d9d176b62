//! Idiom: work that is too small for a job runs on the main thread.

use ashlar_ecs::{EnabledMut, SystemResult, SystemState};

use crate::components::{Locked, Population, UnlockRequirement};

type Waiting<'w> = (&'w UnlockRequirement, EnabledMut<UnlockRequirement>, EnabledMut<Locked>);

/// Unlocks, for good, each phenomenon whose population the city has reached.
pub(crate) fn unlock(state: &mut SystemState) -> SystemResult {
    let Population(population) = state.get_singleton()?;
    for (requirement, waiting, locked) in state.iter_mut::<Waiting>()? {
        if population >= requirement.population {
            waiting.set(false);
            locked.set(false);
        }
    }
    Ok(())
}
