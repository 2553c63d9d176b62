//! Idiom: work that is too small for a job runs on the main thread.

use ashlar_ecs::{EnabledMut, Query, Result};

use crate::components::{Locked, Population, UnlockRequirement};

/// Unlocks, for good, each phenomenon whose population the city has reached.
pub(crate) fn unlock(
    phenomena: Query<(&UnlockRequirement, EnabledMut<UnlockRequirement>, EnabledMut<Locked>)>,
    city: Query<&Population>,
) -> Result<()> {
    let &Population(population) = city.single()?;
    for (requirement, waiting, locked) in phenomena {
        if population >= requirement.population {
            waiting.set(false);
            locked.set(false);
        }
    }
    Ok(())
}
