//! Idiom: following references from a parallel job. Any thread may read any entity through a lookup,
//! so long as each writes only its own rows. The references go from buildings to renters to people,
//! so the job takes a block of renters through one step after another, and prefetches for each.

use std::hint::select_unpredictable;

use ashlar_ecs::{
    BufferAccessor, BufferElement, BufferLookup, Columns, ComponentLookup, Entity, SystemResult,
    SystemState, ticket,
};

use super::MOST_IN_A_CHUNK;
use crate::components::{
    Citizen, Consumption, Employee, HouseholdCitizen, PrefabRef, Renter, SpawnableBuildingData,
};
use crate::ports::People;
use crate::services::ClimateSystem;

/// The demand for each utility at the mild temperature, for each unit of the renter multiplier.
const BASE_RATE: f32 = 10.0;
const MILD_TEMPERATURE: f32 = 15.0;
/// The share of electricity that each colder degree adds, and of water that each warmer degree
/// adds.
const RISE_PER_DEGREE: f32 = 0.015;
/// So many renters' people fit the first-level cache.
const BLOCK: usize = 256;

/// Sets each building's demand, from the people in it and the temperature.
pub(crate) fn set_demand(state: &mut SystemState) -> SystemResult {
    let heat = state.system::<ClimateSystem>()?.temperature() - MILD_TEMPERATURE;
    let rates = [-heat, heat].map(|degrees| BASE_RATE * (1.0 + RISE_PER_DEGREE * degrees.max(0.0)));
    let consumers = state.query().all::<(PrefabRef, Renter, Consumption)>().build()?;
    let columns = Columns::<(&PrefabRef, &[Renter], &mut Consumption)>::new();
    let lookups = ticket::<(Lookups, ComponentLookup<SpawnableBuildingData>)>();
    state.chunk_job(&consumers, (columns, lookups)).named("ConsumptionJob").schedule_parallel(
        move |((prefabs, renters, consumptions), (lookups, levels)), _| {
            let people = count_people(&renters, lookups);
            for ((consumption, prefab), people) in consumptions.iter_mut().zip(prefabs).zip(people)
            {
                let multiplier = people.multiplier(prefab.0, &levels);
                consumption.demand =
                    rates.map(|rate| ((rate * multiplier) as i32).min(Consumption::MAX_DEMAND));
            }
        },
    )?;
    Ok(())
}

type Lookups<'w> =
    (BufferLookup<'w, HouseholdCitizen>, BufferLookup<'w, Employee>, ComponentLookup<'w, Citizen>);

/// A renter, or its list of people, and the row of its building.
type InRow<T> = (usize, T);

/// What [`renter_consumption_multiplier`](crate::ports::renter_consumption_multiplier) counts, for each
/// row of a chunk.
fn count_people(
    renters: &BufferAccessor<Renter>,
    (members, employees, citizens): Lookups,
) -> [People; MOST_IN_A_CHUNK] {
    let mut people = [People::default(); MOST_IN_A_CHUNK];
    let mut count = |renters: &mut [InRow<Entity>]| {
        let others = count_listed(renters, members, |member| member.0, citizens, &mut people);
        if !others.is_empty() {
            count_listed(others, employees, |worker| worker.0, citizens, &mut people);
        }
    };
    let (mut block, mut len) = ([(0, Entity::NULL); BLOCK], 0);
    for (row, renters) in renters.iter().enumerate() {
        for &Renter(renter) in renters {
            (block[len], len) = ((row, renter), len + 1);
            if len == BLOCK {
                count(&mut block);
                len = 0;
            }
        }
    }
    count(&mut block[..len]);
    people
}

/// Counts the people of the renters that have such a list, and gives the other renters.
#[inline(never)]
fn count_listed<'block, T: BufferElement>(
    renters: &'block mut [InRow<Entity>],
    lists: BufferLookup<T>,
    person: impl Fn(&T) -> Entity + Copy,
    citizens: ComponentLookup<Citizen>,
    people: &mut [People; MOST_IN_A_CHUNK],
) -> &'block mut [InRow<Entity>] {
    lists.prefetch(renters.iter().map(|&(_, renter)| renter));
    let (mut found, mut found_len, mut others_len) = ([(0, &[][..]); BLOCK], 0, 0);
    for place in 0..renters.len() {
        let (row, renter) = renters[place];
        match lists.try_get(renter) {
            Some(list) => (found[found_len], found_len) = ((row, list), found_len + 1),
            None => (renters[others_len], others_len) = ((row, renter), others_len + 1),
        }
    }
    let found = &found[..found_len];

    // A household lies together, and of a company's workers the newest is the likeliest to lie apart.
    citizens.prefetch(found.iter().filter_map(|(_, list)| list.last().map(person)));
    for &(row, list) in found {
        people[row] += sum(list, |entry| People::one(citizens.try_get(person(entry))));
    }
    &mut renters[..others_len]
}

#[inline(always)]
fn sum<T>(list: &[T], count: impl Fn(&T) -> People) -> People {
    // A loop over a short list would mispredict its end nearly every time, which costs more than
    // looking up the last entry again.
    const SHORT: usize = 4;
    let mut people = People::default();
    if let len @ 1..=SHORT = list.len() {
        for place in 0..SHORT {
            let one = count(&list[place.min(len - 1)]);
            people += select_unpredictable(place < len, one, People::default());
        }
    } else {
        list.iter().for_each(|entry| people += count(entry));
    }
    people
}
