//! Idiom: creating entities from a parallel job, with placeholders that refer to each other.

use std::cmp::max;

use ashlar_ecs::{
    CommandWriter, Entity, EntityQuery, ReadColumn, ReadLookup, System, SystemResult, SystemState,
    state_fields,
};

use super::beginnings::{give_belongings, new_citizen};
use super::{MOST_IN_A_CHUNK, Turn};
use crate::components::{
    Age, Census, Deleted, Earnings, Homeless, Household, HouseholdCitizen, HouseholdData,
    PrefabRef, SeeksCollege, SeeksJob, SeeksSchool,
};
use crate::ports::{Random, RandomSeed};
use crate::scenario::limits::MAX_CITIZENS;
use crate::vocabulary::Slot;

/// Gives each new household the citizens of its prefab, and has it look for a home.
#[derive(Default)]
pub(crate) struct NewcomerSystem {
    newcomers: EntityQuery,
}

impl System for NewcomerSystem {
    state_fields!(newcomers);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        let households = state.query().all::<(Household, PrefabRef)>();
        self.newcomers =
            households.none::<(HouseholdCitizen, Deleted)>().named("newcomers").build()?;
        Ok(state.require_for_update(&self.newcomers)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (seed, frame) = (RandomSeed::next(state)?, state.frame());
        let chunks_with_room = chunks_with_room(state)?;
        let commands = state.create_command_buffer::<Turn>()?.parallel_writer();
        let tickets =
            (ReadColumn::<PrefabRef>::new(), ReadLookup::<HouseholdData>::new(), commands);

        state.chunk_job(&self.newcomers, tickets).named("CreateCitizensJob").schedule_parallel(
            move |(prefabs, household_data, mut commands), chunk| {
                // A generator and a sort key for each chunk: no result depends on which thread has it.
                let mut random = seed.get_random(chunk.unfiltered_index() as u32);
                let mut commands = commands.with_key(chunk.unfiltered_index());
                let has_room = chunk.unfiltered_index() < chunks_with_room;

                for (&household, prefab) in chunk.entities().iter().zip(prefabs) {
                    let Some(data) = household_data.try_get(prefab.0).filter(|_| has_room) else {
                        commands.add_component(household, Deleted);
                        continue;
                    };
                    commands.add_zeroed::<(Homeless, HouseholdCitizen, Slot)>(household);
                    commands.set_component(household, Homeless { since: frame });
                    for age in data.members() {
                        add_member(&mut commands, household, age, &mut random);
                    }
                    give_belongings(&mut commands, household, &mut random);
                }
            },
        )?;
        Ok(())
    }
}

/// How many chunks of newcomers are sure to fit under the city's limit.
fn chunks_with_room(state: &mut SystemState) -> ashlar_ecs::Result<usize> {
    let largest_household = state.iter::<&HouseholdData>()?.map(|data| data.size()).fold(1, max);
    let census = state.get_singleton::<Census>()?;
    let room = MAX_CITIZENS.saturating_sub(census.population().max(census.households));
    Ok(room as usize / MOST_IN_A_CHUNK / largest_household)
}

fn add_member(commands: &mut CommandWriter, household: Entity, age: Age, random: &mut Random) {
    let member = commands.create_entity(new_citizen(household, age, random));
    commands.set_component_enabled::<SeeksJob>(member, age == Age::Adult);
    commands.set_component_enabled::<SeeksSchool>(member, age == Age::Child);
    commands.set_component_enabled::<SeeksCollege>(member, age == Age::Student);
    commands.set_component_enabled::<Earnings>(member, false);
    // `member` is a placeholder. Playback puts the real entity in its place.
    commands.append_to_buffer(household, HouseholdCitizen(member));
}
