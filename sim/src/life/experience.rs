//! Idiom: a cursor lists the rows on the main thread, where a mod can walk them first. A job then
//! reaches those scattered entities through streams, which prefetch.

use ashlar_ecs::{
    BufferLookupMut, ComponentLookupMut, EnabledMut, Entity, NativeList, Query, System,
    SystemResult, SystemState, ticket,
};

use super::work::TURNS_PER_SHIFT;
use crate::components::{Earnings, HouseholdMember};
use crate::vocabulary::{Attribute, Experience, Item, Level, Slot};

const COINS_PER_LEVEL: u32 = 10;

/// Turns [`Earnings`] into experience and levels, and pays wages to the household.
pub(crate) struct ExperienceSystem;

type Earners<'w> = Query<
    'w,
    (&'static Earnings, EnabledMut<Earnings>, &'static mut Experience, &'static HouseholdMember),
>;

struct Payslip {
    citizen: Entity,
    household: Entity,
    level: Level,
}

impl System for ExperienceSystem {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        let earners =
            state.query().all_mut::<(Earnings, Experience, Level)>().all::<HouseholdMember>();
        earners.named("earners").build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let expected = state.entity_count() / TURNS_PER_SHIFT as usize;
        let (citizens, payslips) =
            (NativeList::temporary(expected), NativeList::temporary(expected));
        let (mut cursor, mut listed) = (state.cursor()?, citizens.write()?);
        while let Some(row) = cursor.next()? {
            listed.push(row.entity());
        }
        drop(listed);

        let views = ticket::<(Earners, ComponentLookupMut<Level>, BufferLookupMut<Slot>)>();
        state
            .job((citizens.read_only(), payslips.read_write(), views))
            .named("CreditJob")
            .schedule(|(citizens, payslips, (mut earners, mut levels, mut slots))| {
                credit(citizens, &mut earners, payslips);
                promote(payslips, &mut levels);
                pay(payslips, &mut slots);
            })?;
        Ok(())
    }
}

fn credit(citizens: &[Entity], earners: &mut Earners, payslips: &mut Vec<Payslip>) {
    earners.join_mut(
        citizens,
        |&&citizen| citizen,
        |&citizen, earner| {
            let Some((earnings, is_due, Experience(attributes), member)) = earner else { return };
            is_due.set(false);
            attributes.add(Attribute::SHIFTS, 1);
            if let Some(total) = attributes.add(Attribute::EXPERIENCE, earnings.experience) {
                let level = Level::for_experience(total);
                payslips.push(Payslip { citizen, household: member.0, level });
            }
        },
    );
}

fn promote(payslips: &[Payslip], levels: &mut ComponentLookupMut<Level>) {
    for &Payslip { citizen, level, .. } in payslips {
        // A write marks the whole chunk as changed, so it is worth avoiding.
        if levels[citizen] != level {
            levels[citizen] = level;
        }
    }
}

fn pay(payslips: &[Payslip], slots: &mut BufferLookupMut<Slot>) {
    slots.join_mut(
        payslips,
        |payslip| payslip.household,
        |Payslip { level, .. }, slots| {
            let wage =
                COINS_PER_LEVEL * level.0.value(Attribute::LEVEL).map_or(0, i32::unsigned_abs);
            if let Some(mut slots) = slots
                && let Some(coins) = slots.iter_mut().find(|slot| slot.item == Item::Coins)
            {
                coins.count = coins.count.saturating_add(wage);
            }
        },
    );
}
