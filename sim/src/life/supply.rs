//! Idiom: gather, then scatter. A district cannot write its buildings from a parallel job, so it
//! writes its own meters, and each building fetches its result from there.

use ashlar_ecs::{
    BufferLookup, ComponentLookup, DynamicBuffer, Query, SystemResult, SystemState, Without, ticket,
};

use crate::components::{
    Chronicle, Consumption, Damaged, District, Grid, Meter, MeterRef, Utility, UtilityPlant,
};
use crate::ports::consume_from_total;

/// Shares what the plants make among the districts, and each district's part among its buildings.
pub(crate) fn supply(state: &mut SystemState) -> SystemResult {
    state
        .entity_job::<(&mut District, DynamicBuffer<Meter>)>()
        .with(ticket::<ComponentLookup<Consumption>>())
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

    state
        .entity_job::<(&mut Grid, &mut Chronicle)>()
        .with(ticket::<(Query<(&UtilityPlant, Without<Damaged>)>, Query<&mut District>)>())
        .named("ShareAmongDistrictsJob")
        .schedule(|(grid, chronicle), (plants, districts)| {
            grid.supply = [0; 2];
            for (plant, ()) in plants.iter() {
                grid.supply[plant.utility as usize] += u64::from(plant.output);
            }
            for (at, utility) in Utility::ALL.into_iter().enumerate() {
                grid.demand[at] = districts.iter().map(|one| one.demand[at] as u64).sum();
                chronicle.turns_short[at] += u64::from(grid.supply[at] < grid.demand[at]);
                share_among_districts(grid, utility, districts);
            }
        })?;

    let job = state.entity_job::<(&District, DynamicBuffer<Meter>)>().named("ShareInDistrictJob");
    job.schedule_parallel(|(district, mut meters), _| share_in_district(district, &mut meters))?;

    state
        .entity_job::<(&MeterRef, &mut Consumption)>()
        .with(ticket::<BufferLookup<Meter>>())
        .named("DeliverJob")
        .schedule_parallel(|(own, consumption), meters| {
            let meter = meters.try_get(own.district).and_then(|all| all.get(own.index as usize));
            consumption.delivered = meter.map_or([0; 2], |meter| meter.consumption.delivered);
        })?;
    Ok(())
}

/// A city's totals are past the range of `consume_from_total`, so this step has wider integers.
fn share_among_districts(grid: &Grid, utility: Utility, districts: &mut Query<&mut District>) {
    let at = utility as usize;
    // Each takes its part of what is left, so rounding loses nothing.
    let (mut supply_left, mut demand_left) = (grid.delivered(utility), grid.demand[at]);
    for district in districts {
        let demand = district.demand[at] as u64;
        let part = (supply_left * demand).checked_div(demand_left).unwrap_or(0);
        (supply_left, demand_left) = (supply_left - part, demand_left - demand);
        district.supply[at] = part as i32;
    }
}

fn share_in_district(district: &District, meters: &mut [Meter]) {
    if district.supply == district.demand {
        // The port would give each all that it asks for, after two divisions.
        return meters
            .iter_mut()
            .for_each(|Meter { consumption, .. }| consumption.delivered = consumption.demand);
    }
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
