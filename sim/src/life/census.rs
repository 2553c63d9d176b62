//! Idiom: map and reduce. Each chunk is counted by itself, in parallel, and one job adds up the counts.

use ashlar_ecs::{
    ArchetypeChunk, Columns, Enabled, EntityQuery, JobHandle, NativeList, QueryData, Result,
    System, SystemResult, SystemState, WriteLookup, state_fields,
};

use crate::components::{
    Age, Building, Capacity, Census, Citizen, Damaged, Duration, Employee, Homeless, Pupil, Renter,
    Residential, SeeksJob, StudyLevel,
};
use crate::services::CitySystem;

/// Takes the [`Census`].
#[derive(Default)]
pub(crate) struct CensusSystem {
    citizens: EntityQuery,
    households: EntityQuery,
    buildings: EntityQuery,
    companies: EntityQuery,
    weather_events: EntityQuery,
}

impl System for CensusSystem {
    state_fields!(citizens, households, buildings, companies, weather_events);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.citizens = state.query().all::<Citizen>().named("citizens").build()?;
        self.households = state.query().present::<Homeless>().named("households").build()?;
        self.buildings = state.query().all::<Building>().named("buildings").build()?;
        self.companies = state.query().all::<(Capacity, Employee)>().named("companies").build()?;
        self.weather_events = state.query().all::<Duration>().named("weather events").build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (citizens, citizens_counted) = count_chunks::<(&Citizen, Enabled<SeeksJob>)>(
            state,
            ("CountCitizensJob", &self.citizens),
            |(citizens, unemployed), _, part| {
                // A count for each age is a vector loop, and indexing by age is not.
                let count = |age| citizens.iter().map(|one| u32::from(one.age == age)).sum();
                part.citizens = Age::ALL.map(count);
                part.unemployed = unemployed.len() as u32;
            },
        )?;
        let (households, households_counted) = count_chunks::<Enabled<Homeless>>(
            state,
            ("CountHouseholdsJob", &self.households),
            |homeless, chunk, part| {
                (part.households, part.homeless) = (chunk.count() as u32, homeless.len() as u32);
            },
        )?;
        let (companies, companies_counted) = count_chunks::<(&Capacity, &[Employee])>(
            state,
            ("CountWorkplacesJob", &self.companies),
            |(capacities, employees), chunk, part| {
                let free = |row: usize| capacities[row].free(&employees[row]);
                part.free_workplaces = chunk.matching_rows().into_iter().map(free).sum();
            },
        )?;
        let (buildings, buildings_counted) = count_chunks::<BuildingColumns>(
            state,
            ("CountBuildingsJob", &self.buildings),
            count_buildings,
        )?;

        let city = state.system::<CitySystem>()?.city();
        let weather_events = self.weather_events.count(state)? as u32;
        let parts = (
            citizens.read_only(),
            households.read_only(),
            companies.read_only(),
            buildings.read_only(),
        );
        let counted =
            [&citizens_counted, &households_counted, &companies_counted, &buildings_counted];
        state
            .job((parts, WriteLookup::<Census>::new()))
            .named("SumCensusJob")
            .after(&JobHandle::combine(counted))
            .schedule(move |((citizens, households, companies, buildings), mut censuses)| {
                let parts = [citizens, households, companies, buildings].into_iter().flatten();
                censuses[city] = parts.fold(Census { weather_events, ..Census::default() }, add);
            })?;
        Ok(())
    }
}

/// Schedules a job that lists a partial census for each chunk. It follows the system's dependency
/// but does not replace it, so several can run at once.
fn count_chunks<Q: QueryData>(
    state: &mut SystemState,
    (name, query): (&'static str, &EntityQuery),
    count: impl Fn(Q::Column<'_>, &ArchetypeChunk, &mut Census) + Send + Sync + 'static,
) -> Result<(NativeList<Census>, JobHandle)> {
    let parts = NativeList::temporary(query.chunk_count_ignoring_filters(state)?);
    let dependency = state.dependency();
    let job = state.chunk_job(query, (Columns::<Q>::new(), parts.parallel_writer()));
    let counted = job.named(name).independent().after(&dependency).schedule_parallel(
        move |(columns, mut parts), chunk| {
            let mut part = Census::default();
            count(columns, chunk, &mut part);
            parts.push(part);
        },
    )?;
    Ok((parts, counted))
}

type BuildingColumns = (
    Enabled<Damaged>,
    Option<(&'static Residential, &'static Capacity, &'static [Renter])>,
    Option<(&'static StudyLevel, &'static Capacity, &'static [Pupil])>,
);

fn count_buildings(
    (damaged, homes, schools): <BuildingColumns as QueryData>::Column<'_>,
    chunk: &ArchetypeChunk,
    part: &mut Census,
) {
    part.damaged_buildings = damaged.len() as u32;
    for row in chunk.matching_rows().into_iter().filter(|&row| !damaged.contains(row)) {
        if let Some((kinds, capacities, renters)) = &homes {
            let density = kinds[row].0 as usize;
            part.homes[density] += capacities[row].0;
            part.free_homes[density] += capacities[row].free(&renters[row]);
        }
        if let Some((levels, capacities, pupils)) = &schools {
            part.free_study_places[usize::from(levels[row].0)] +=
                capacities[row].free(&pupils[row]);
        }
    }
}

fn add(sum: Census, part: &Census) -> Census {
    fn each<const N: usize>(sum: [u32; N], part: [u32; N]) -> [u32; N] {
        std::array::from_fn(|at| sum[at] + part[at])
    }
    Census {
        citizens: each(sum.citizens, part.citizens),
        unemployed: sum.unemployed + part.unemployed,
        households: sum.households + part.households,
        homeless: sum.homeless + part.homeless,
        homes: each(sum.homes, part.homes),
        free_homes: each(sum.free_homes, part.free_homes),
        free_workplaces: sum.free_workplaces + part.free_workplaces,
        free_study_places: each(sum.free_study_places, part.free_study_places),
        damaged_buildings: sum.damaged_buildings + part.damaged_buildings,
        weather_events: sum.weather_events + part.weather_events,
    }
}
