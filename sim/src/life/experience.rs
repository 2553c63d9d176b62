//! Idiom: walking by cursor on the main thread. It is slower than a job, but each step may touch any
//! entity, and a mod can walk the same rows first.

use ashlar_ecs::{Entity, EntityManager, Result, System, SystemResult, SystemState};

use crate::components::{Earnings, HouseholdMember};
use crate::vocabulary::{Attribute, Experience, Item, Level, Slot};

const COINS_PER_LEVEL: u32 = 10;

/// Turns [`Earnings`] into experience and levels, and pays wages to the household.
pub(crate) struct ExperienceSystem;

impl System for ExperienceSystem {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        let earners =
            state.query().all_mut::<(Earnings, Experience, Level)>().all::<HouseholdMember>();
        earners.named("earners").build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let mut cursor = state.cursor()?;
        while let Some(mut row) = cursor.next()? {
            let citizen = row.entity();
            credit(row.world(), citizen)?;
        }
        Ok(())
    }
}

fn credit(world: &mut EntityManager, citizen: Entity) -> Result<()> {
    let earnings: Earnings = world.get_component(citizen)?;
    world.set_component_enabled::<Earnings>(citizen, false)?;

    let Experience(attributes) = world.get_component_mut(citizen)?;
    attributes.add(Attribute::SHIFTS, 1);
    let Some(total) = attributes.add(Attribute::EXPERIENCE, earnings.experience) else {
        return Ok(());
    };
    let level = Level::for_experience(total);
    // A write marks the whole chunk as changed, so it is worth avoiding.
    if world.get_component::<Level>(citizen)? != level {
        world.set_component(citizen, level)?;
    }

    let wage = COINS_PER_LEVEL * level.0.value(Attribute::LEVEL).map_or(0, i32::unsigned_abs);
    let HouseholdMember(household) = world.get_component(citizen)?;
    if let Ok(mut slots) = world.get_buffer_mut::<Slot>(household)
        && let Some(coins) = slots.iter_mut().find(|slot| slot.item == Item::Coins)
    {
        coins.count = coins.count.saturating_add(wage);
    }
    Ok(())
}
