//! Idiom: a chunk job that reads enable bits as a mask, and tags entities through a barrier.

use ashlar_ecs::{
    Columns, Enabled, EntityQuery, ReadLookup, System, SystemResult, SystemState, state_fields,
};

use super::Turn;
use crate::calendar::{FRAMES_PER_DAY, FRAMES_PER_TURN};
use crate::components::{Consumption, CurrentBuilding, Deleted, Homeless, Household};
use crate::ports::RandomSeed;
use crate::scenario::CitySettings;

/// How many times likelier it is to leave a building that is short of a utility.
const IN_A_SHORTAGE: f32 = 3.0;

/// Marks as `Deleted` the households that give up looking for a home, and a few that have one.
#[derive(Default)]
pub(crate) struct MoveAwaySystem {
    households: EntityQuery,
}

impl System for MoveAwaySystem {
    state_fields!(households);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        let households = state.query().all::<(Household, CurrentBuilding)>();
        self.households =
            households.present::<Homeless>().none::<Deleted>().named("households").build()?;
        Ok(state.require_for_update(&self.households)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (seed, frame) = (RandomSeed::next(state)?, state.frame());
        let &CitySettings { move_away_chance, patience, .. } = state.resource()?;
        let chance = move_away_chance * FRAMES_PER_TURN as f32 / FRAMES_PER_DAY as f32;
        let tickets = (
            Columns::<(&CurrentBuilding, &Homeless, Enabled<Homeless>)>::new(),
            ReadLookup::<Consumption>::new(),
            state.create_command_buffer::<Turn>()?.parallel_writer(),
        );

        state.chunk_job(&self.households, tickets).named("MoveAwayJob").schedule_parallel(
            move |((homes, searches, homeless), consumption, mut commands), chunk| {
                let mut random = seed.get_random(chunk.unfiltered_index() as u32);
                let mut commands = commands.with_key(chunk.unfiltered_index());
                let is_short = |row: usize| {
                    consumption.try_get(homes[row].0).is_some_and(Consumption::is_short)
                };

                for (row, &household) in chunk.entities().iter().enumerate() {
                    let leaves = if homeless.contains(row) {
                        frame.saturating_sub(searches[row].since) >= patience.into()
                    } else {
                        // The draw comes first, since it spares nearly every lookup.
                        let draw = random.next_float();
                        draw < chance || (draw < IN_A_SHORTAGE * chance && is_short(row))
                    };
                    if leaves {
                        commands.add_component(household, Deleted);
                    }
                }
            },
        )?;
        Ok(())
    }
}
