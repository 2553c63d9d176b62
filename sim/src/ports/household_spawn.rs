//! The game's `HouseholdSpawnSystem`.

use ashlar_ecs::{
    Commands, Entity, EntityQuery, GroupId, JobData, JobHandle, ReadLookup, ReadOnly, System,
    SystemResult, SystemState, state_fields,
};

use super::building_utils::random_outside_connection;
use super::math::{clamp, ln};
use super::random::{Random, RandomSeed};
use crate::components::{
    ArchetypeData, CurrentBuilding, Deleted, DemandParameterData, DynamicHousehold,
    ElectricityOutsideConnection, HouseholdData, OutsideConnection, OutsideConnectionData,
    Population, PrefabRef, Temp, WaterPipeOutsideConnection,
};
use crate::services::{
    CitySystem, CountStudyPositionsSystem, EndFrameBarrier, ResidentialDemandSystem,
    SimulationSystem,
};

/// Entries of a demand-factor array.
const FREE_WORKPLACES: usize = 6;
const STUDENTS: usize = 12;

/// Brings households into the city through its outside connections, as demand allows.
///
/// - **Quirk:** the two passes over the prefabs toss their own coins, so they can disagree on
///   which prefabs fit. If the ticket then never falls below 0, the first prefab is chosen,
///   whatever its weight.
/// - **Quirk:** picking a connection does not advance the job's generator.
#[derive(Debug, Default)]
#[doc(alias("HouseholdSpawnJob", "SpawnHouseholdJob"))]
pub struct HouseholdSpawnSystem {
    household_prefabs: EntityQuery,
    outside_connections: EntityQuery,
    demand_parameters: EntityQuery,
}

impl System for HouseholdSpawnSystem {
    state_fields!(household_prefabs, outside_connections, demand_parameters);

    fn update_interval(&self, _: GroupId) -> u32 {
        16
    }

    fn update_offset(&self, _: GroupId) -> Option<u32> {
        Some(0)
    }

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        state.get_or_create_system::<SimulationSystem>()?;
        state.get_or_create_system::<CitySystem>()?;
        state.get_or_create_system::<ResidentialDemandSystem>()?;
        state.get_or_create_system::<CountStudyPositionsSystem>()?;
        state.get_or_create_system::<EndFrameBarrier>()?;

        self.household_prefabs = state
            .query()
            .all::<(ArchetypeData, HouseholdData)>()
            .none::<DynamicHousehold>()
            .named("household prefabs")
            .build()?;
        self.outside_connections = state
            .query()
            .all::<OutsideConnection>()
            .none::<(ElectricityOutsideConnection, WaterPipeOutsideConnection, Temp, Deleted)>()
            .named("outside connections")
            .build()?;
        self.demand_parameters =
            state.query().all::<DemandParameterData>().named("demand parameters").build()?;

        state.require_for_update(&self.household_prefabs)?;
        state.require_for_update(&self.outside_connections)?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let residential = state.system::<ResidentialDemandSystem>()?;
        let demand = residential.household_demand();
        if demand <= 0 {
            return Ok(());
        }
        let (low_factors, low_written) = residential.low_density_factors();
        let (medium_factors, medium_written) = residential.medium_density_factors();
        let (high_factors, high_written) = residential.high_density_factors();
        let (study_positions, positions_written) =
            state.system::<CountStudyPositionsSystem>()?.study_positions();

        let (prefabs, prefabs_listed) = self.household_prefabs.to_entity_list_async(state)?;
        let (archetypes, archetypes_listed) =
            self.household_prefabs.to_component_list_async(state)?;
        let (connections, connections_listed) =
            self.outside_connections.to_entity_list_async(state)?;

        let frame = state.system::<SimulationSystem>()?.frame_index();
        let job = HouseholdSpawnJob {
            prefabs: prefabs.read_only(),
            archetypes: archetypes.read_only(),
            connections: connections.read_only(),
            populations: ReadLookup::new(),
            household_data: ReadLookup::new(),
            connection_data: ReadLookup::new(),
            prefab_refs: ReadLookup::new(),
            _dynamic_households: ReadLookup::new(),
            low_factors,
            medium_factors,
            high_factors,
            study_positions,
            commands: state.system_mut::<EndFrameBarrier>()?.create_command_buffer().writer(),
            city: state.system::<CitySystem>()?.city(),
            demand,
            parameters: self.demand_parameters.get_singleton(state)?,
            random: RandomSeed::next(state)?.get_random(frame),
        };
        let lists = JobHandle::combine([&prefabs_listed, &archetypes_listed, &connections_listed]);
        let arrays =
            JobHandle::combine([&low_written, &medium_written, &high_written, &positions_written]);
        // The job also follows the system's own dependency, and then becomes it.
        let spawning = state.job(job).after(&lists).after(&arrays).schedule(|job| job.execute())?;

        state.system_mut::<ResidentialDemandSystem>()?.add_reader(&spawning);
        state.system_mut::<CountStudyPositionsSystem>()?.add_reader(&spawning);
        state.system_mut::<EndFrameBarrier>()?.add_job_handle_for_producer(&spawning);
        Ok(())
    }
}

#[derive(JobData)]
#[doc(alias = "SpawnHouseholdJob")]
struct HouseholdSpawnJob {
    prefabs: ReadOnly<Vec<Entity>>,
    archetypes: ReadOnly<Vec<ArchetypeData>>,
    connections: ReadOnly<Vec<Entity>>,
    populations: ReadLookup<Population>,
    household_data: ReadLookup<HouseholdData>,
    connection_data: ReadLookup<OutsideConnectionData>,
    prefab_refs: ReadLookup<PrefabRef>,
    /// The game's job is given this, and never reads it.
    _dynamic_households: ReadLookup<DynamicHousehold>,
    low_factors: ReadOnly<[i32]>,
    medium_factors: ReadOnly<[i32]>,
    high_factors: ReadOnly<[i32]>,
    study_positions: ReadOnly<[i32]>,
    commands: Commands,
    #[job(value)]
    city: Entity,
    #[job(value)]
    demand: i32,
    #[job(value)]
    parameters: DemandParameterData,
    #[job(value)]
    random: Random,
}

impl HouseholdSpawnJobView<'_> {
    fn execute(mut self) {
        let count = self.how_many();
        let study_share = self.study_share();
        for _ in 0..count {
            self.spawn_household(study_share);
        }
    }

    /// Step 1.
    fn how_many(&mut self) -> u32 {
        let population = self.populations[self.city].0 as f32;
        let pace =
            clamp(self.parameters.spawn_speed_factor * ln(1.0 + 0.001 * population), 0.5, 20.0);
        let span = (300.0 / pace).round_ties_even() as i32;

        let (mut count, mut remaining_demand) = (0, self.demand);
        loop {
            let gap = self.random.next_int(span);
            if gap >= remaining_demand {
                return count;
            }
            count += 1;
            remaining_demand -= gap;
        }
    }

    /// Step 2. With neither students nor workplaces it is NaN, and nobody wants study.
    fn study_share(&self) -> f32 {
        let sum = |entry: usize| {
            let sum = self.low_factors[entry].wrapping_add(self.medium_factors[entry]);
            sum.wrapping_add(self.high_factors[entry]).max(0)
        };
        let (workplaces, students) = (sum(FREE_WORKPLACES), sum(STUDENTS));
        students as f32 / students.wrapping_add(workplaces) as f32
    }

    /// Step 3.
    fn spawn_household(&mut self, study_share: f32) {
        // 3.1
        let wants_study = self.random.next_float() < study_share;

        // 3.2
        let mut total = 0_i32;
        for &prefab in self.prefabs {
            total = total.wrapping_add(self.weight_if_fitting(prefab, wants_study).unwrap_or(0));
        }
        let mut ticket = self.random.next_int(total);

        // 3.3
        let chosen = self.prefabs.iter().position(|&prefab| {
            self.weight_if_fitting(prefab, wants_study).is_some_and(|weight| {
                ticket = ticket.wrapping_sub(weight);
                ticket < 0
            })
        });
        let chosen = chosen.unwrap_or(0);

        // 3.4
        let household = self.commands.create_entity_of(self.archetypes[chosen].0);
        self.commands.set_component(household, PrefabRef(self.prefabs[chosen]));

        // 3.5
        match random_outside_connection(
            self.connections,
            &self.connection_data,
            &self.prefab_refs,
            self.random,
            self.parameters.arrival_shares,
        ) {
            Some(connection) => self.commands.add_component(household, CurrentBuilding(connection)),
            None => self.commands.add_component(household, Deleted),
        }
    }

    fn weight_if_fitting(&mut self, prefab: Entity, wants_study: bool) -> Option<i32> {
        let data = self.household_data[prefab];
        (self.is_study_prefab(data) == wants_study).then_some(data.weight)
    }

    /// The study test. A coin is tossed exactly when school is open.
    fn is_study_prefab(&mut self, data: HouseholdData) -> bool {
        let is_open = |first: usize| {
            self.study_positions[first].wrapping_add(self.study_positions[first + 1]) > 0
        };
        let (school, college) = (is_open(1), is_open(3));
        let coin = school && self.random.next_bool();
        let (has_children, has_students) = (data.children > 0, data.students > 0);
        match (school, college) {
            (false, false) => false,
            (false, true) => has_students,
            (true, false) => has_children,
            (true, true) if coin => has_children,
            (true, true) => has_students,
        }
    }
}
