//! Idiom: following references from a parallel job. Any thread may read any entity through a lookup,
//! so long as each writes only its own row.

use ashlar_ecs::{BufferLookup, ComponentLookup, SystemResult, SystemState, ticket};

use crate::components::{
    Citizen, Consumption, Employee, HouseholdCitizen, PrefabRef, Renter, SpawnableBuildingData,
};
use crate::ports::renter_consumption_multiplier;
use crate::services::ClimateSystem;

/// The demand for each utility at the mild temperature, for each unit of the renter multiplier.
const BASE_RATE: f32 = 10.0;
const MILD_TEMPERATURE: f32 = 15.0;
/// The share of electricity that each colder degree adds, and of water that each warmer degree
/// adds.
const RISE_PER_DEGREE: f32 = 0.015;

/// Sets each building's demand, from the people in it and the temperature.
pub(crate) fn set_demand(state: &mut SystemState) -> SystemResult {
    let heat = state.system::<ClimateSystem>()?.temperature() - MILD_TEMPERATURE;
    let rates = [-heat, heat].map(|degrees| BASE_RATE * (1.0 + RISE_PER_DEGREE * degrees.max(0.0)));
    let people = ticket::<(BufferLookup<HouseholdCitizen>, BufferLookup<Employee>)>();
    let data = ticket::<(ComponentLookup<Citizen>, ComponentLookup<SpawnableBuildingData>)>();
    state
        .entity_job::<(&PrefabRef, &[Renter], &mut Consumption)>()
        .with((people, data))
        .named("ConsumptionJob")
        .schedule_parallel(move |(prefab, renters, consumption), lookups| {
            let ((members, employees), (citizens, levels)) = lookups;
            let multiplier = renter_consumption_multiplier(
                prefab.0, renters, members, employees, citizens, levels,
            );
            consumption.demand =
                rates.map(|rate| ((rate * multiplier) as i32).min(Consumption::MAX_DEMAND));
        })?;
    Ok(())
}
