//! Idiom: gather, then scatter. A district cannot write its buildings from a parallel job, so it
//! writes its own meters, and each building fetches its result from there.

use ashlar_ecs::{
    DynamicBuffer, Entity, EntityQuery, JobData, JobHandle, ReadBufferLookup, ReadLookup, ReadOnly,
    System, SystemResult, SystemState, WriteLookup, state_fields,
};

use crate::calendar::{FRAMES_PER_TURN, updates_every};
use crate::components::{
    Chronicle, Consumption, Damaged, District, Grid, Meter, MeterRef, Utility, UtilityPlant,
};
use crate::ports::consume_from_total;
use crate::services::CitySystem;

/// Shares what the plants make among the districts, and each district's part among its buildings.
#[derive(Default)]
pub(crate) struct SupplySystem {
    districts: EntityQuery,
    working_plants: EntityQuery,
}

impl System for SupplySystem {
    state_fields!(districts, working_plants);
    updates_every!(FRAMES_PER_TURN);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.districts = state.query().all::<District>().named("districts").build()?;
        self.working_plants = state
            .query()
            .all::<UtilityPlant>()
            .none::<Damaged>()
            .named("working plants")
            .build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (districts, districts_listed) = self.districts.to_entity_list_async(state)?;
        let (plants, plants_listed) = self.working_plants.to_component_list_async(state)?;

        state
            .entity_job::<(&mut District, DynamicBuffer<Meter>)>()
            .with(ReadLookup::<Consumption>::new())
            .named("ReadMetersJob")
            .schedule_parallel(|(district, mut meters), consumption| {
                district.demand = [0; 2];
                for meter in meters.iter_mut() {
                    meter.consumption =
                        consumption.try_get(meter.building).copied().unwrap_or_default();
                    district.demand =
                        [0, 1].map(|at| district.demand[at] + meter.consumption.demand[at]);
                }
            })?;

        let job = ShareAmongDistrictsJob {
            listed: districts.read_only(),
            plants: plants.read_only(),
            districts: WriteLookup::new(),
            grids: WriteLookup::new(),
            chronicles: WriteLookup::new(),
            city: state.system::<CitySystem>()?.city(),
        };
        let lists = JobHandle::combine([&districts_listed, &plants_listed]);
        state
            .job(job)
            .after(&lists)
            .schedule(|mut job| Utility::ALL.into_iter().for_each(|utility| job.share(utility)))?;

        state
            .entity_job::<(&District, DynamicBuffer<Meter>)>()
            .named("ShareInDistrictJob")
            .schedule_parallel(|(district, mut meters), _| {
                share_in_district(district, &mut meters)
            })?;

        state
            .entity_job::<(&MeterRef, &mut Consumption)>()
            .with(ReadBufferLookup::<Meter>::new())
            .named("DeliverJob")
            .schedule_parallel(|(own, consumption), meters| {
                let meter =
                    meters.try_get(own.district).and_then(|meters| meters.get(own.index as usize));
                consumption.delivered = meter.map_or([0; 2], |meter| meter.consumption.delivered);
            })?;
        Ok(())
    }
}

/// A city's totals are past the range of `consume_from_total`, so this step has wider integers.
#[derive(JobData)]
struct ShareAmongDistrictsJob {
    listed: ReadOnly<Vec<Entity>>,
    plants: ReadOnly<Vec<UtilityPlant>>,
    districts: WriteLookup<District>,
    grids: WriteLookup<Grid>,
    chronicles: WriteLookup<Chronicle>,
    #[job(value)]
    city: Entity,
}

impl ShareAmongDistrictsJobView<'_> {
    fn share(&mut self, utility: Utility) {
        let (at, grid) = (utility as usize, &mut self.grids[self.city]);
        let plants = self.plants.iter().filter(|plant| plant.utility == utility);
        grid.supply[at] = plants.map(|plant| u64::from(plant.output)).sum();
        grid.demand[at] =
            self.listed.iter().map(|&one| self.districts[one].demand[at] as u64).sum();
        self.chronicles[self.city].turns_short[at] += u64::from(grid.supply[at] < grid.demand[at]);

        // Each takes its part of what is left, so rounding loses nothing.
        let (mut supply_left, mut demand_left) = (grid.delivered(utility), grid.demand[at]);
        for &district in self.listed {
            let district = &mut self.districts[district];
            let demand = district.demand[at] as u64;
            let part = (supply_left * demand).checked_div(demand_left).unwrap_or(0);
            (supply_left, demand_left) = (supply_left - part, demand_left - demand);
            district.supply[at] = part as i32;
        }
    }
}

fn share_in_district(district: &District, meters: &mut [Meter]) {
    let (mut supply, mut demand_left) = (district.supply, district.demand);
    for Meter { consumption, .. } in meters {
        for at in 0..Utility::ALL.len() {
            let demand = consumption.demand[at];
            let taken = consume_from_total(demand, &mut supply[at], &mut demand_left[at]);
            // The port rounds its ratio down, and so can take more than the demand. That goes back.
            consumption.delivered[at] = taken.min(demand);
            supply[at] += taken - consumption.delivered[at];
        }
    }
}
