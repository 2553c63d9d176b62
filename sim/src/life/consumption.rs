//! Idiom: following references from a parallel job. Any thread may read any entity through a lookup,
//! so long as each writes only its own row.

use ashlar_ecs::{
    EntityQuery, ReadBufferLookup, ReadLookup, System, SystemResult, SystemState, state_fields,
};

use crate::calendar::{FRAMES_PER_TURN, updates_every};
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
#[derive(Default)]
pub(crate) struct ConsumptionSystem {
    consumers: EntityQuery,
}

impl System for ConsumptionSystem {
    state_fields!(consumers);
    updates_every!(FRAMES_PER_TURN);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.consumers =
            state.query().all::<(PrefabRef, Renter, Consumption)>().named("consumers").build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let heat = state.system::<ClimateSystem>()?.temperature() - MILD_TEMPERATURE;
        let rates =
            [-heat, heat].map(|degrees| BASE_RATE * (1.0 + RISE_PER_DEGREE * degrees.max(0.0)));
        let lookups = (
            ReadBufferLookup::<HouseholdCitizen>::new(),
            ReadBufferLookup::<Employee>::new(),
            ReadLookup::<Citizen>::new(),
            ReadLookup::<SpawnableBuildingData>::new(),
        );
        state
            .entity_job::<(&PrefabRef, &[Renter], &mut Consumption)>()
            .matching(&self.consumers)
            .with(lookups)
            .named("ConsumptionJob")
            .schedule_parallel(move |(prefab, renters, consumption), lookups| {
                let (members, employees, citizens, levels) = lookups;
                let multiplier = renter_consumption_multiplier(
                    prefab.0, renters, members, employees, citizens, levels,
                );
                consumption.demand =
                    rates.map(|rate| ((rate * multiplier) as i32).min(Consumption::MAX_DEMAND));
            })?;
        Ok(())
    }
}
