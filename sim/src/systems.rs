//! The systems of a city's world, and their order.

use ashlar_ecs::{IntoSystem, Result, SimulationSystemGroup, System, World};

use crate::calendar::FRAMES_PER_TURN;
use crate::components::{
    Consumption, Damaged, Deleted, District, EveryComponent, Household, Locked, PrefabRef, Renter,
    Replicated, UnlockRequirement, UtilityPlant,
};
use crate::life::{self, ForCollege, ForHome, ForJob, ForSchool, SearchSystem};
use crate::ports::{HouseholdSpawnSystem, WeatherHazardSystem};
use crate::services::{
    CityConfigurationSystem, CitySystem, ClimateSystem, CountStudyPositionsSystem, EndFrameBarrier,
    ResidentialDemandSystem, SimulationSystem,
};

/// Adds them in the order of their updates, and registers the components, so that mods find them all.
pub(crate) fn add_systems(world: &mut World) -> Result<()> {
    world.register_components::<EveryComponent>()?;
    world.mark_replicated::<Replicated>()?;

    // Mods find a function's entities by these names.
    let repair = life::repair.with_query("damaged", |query| query.all::<Damaged>());
    let deletion = life::delete_households
        .with_query("deleted households", |query| query.all::<(Household, Deleted)>())
        .requires::<(Household, Deleted)>();
    let consumption = life::set_demand
        .with_query("consumers", |query| query.all::<(PrefabRef, Renter, Consumption)>());
    let supply = life::supply
        .with_query("districts", |query| query.all::<District>())
        .with_query("working plants", |query| query.all::<UtilityPlant>().none::<Damaged>());
    let unlock = life::unlock
        .with_query("waiting", |query| query.all::<UnlockRequirement>().present::<Locked>());

    add::<SimulationSystem>(world)?;
    add::<CityConfigurationSystem>(world)?;
    add::<ClimateSystem>(world)?;

    // A turn: first what changes the city,
    each_turn(world, "WeatherEventSystem", life::WeatherEventSystem::default())?;
    each_turn(world, "RepairSystem", repair)?;
    each_turn(world, "DamageSystem", life::DamageSystem::default())?;
    each_turn(world, "NewcomerSystem", life::NewcomerSystem::default())?;
    each_turn(world, "HomeSearchSystem", SearchSystem::<ForHome>::default())?;
    each_turn(world, "JobSearchSystem", SearchSystem::<ForJob>::default())?;
    each_turn(world, "SchoolSearchSystem", SearchSystem::<ForSchool>::default())?;
    each_turn(world, "CollegeSearchSystem", SearchSystem::<ForCollege>::default())?;
    each_turn(world, "MoveAwaySystem", life::MoveAwaySystem::default())?;
    each_turn(world, "DeletionSystem", deletion)?;
    add::<life::TurnBarrier>(world)?;
    // and then what measures it.
    each_turn(world, "WorkSystem", life::WorkSystem::default())?;
    each_turn(world, "ConsumptionSystem", consumption)?;
    each_turn(world, "SupplySystem", supply)?;
    each_turn(world, "CensusSystem", life::CensusSystem::default())?;
    // The main thread does this while the workers are busy with the above.
    each_turn(world, "ExperienceSystem", life::ExperienceSystem)?;

    add::<CitySystem>(world)?;
    add::<CountStudyPositionsSystem>(world)?;
    add::<ResidentialDemandSystem>(world)?;
    each_turn(world, "UnlockSystem", unlock)?;
    add::<HouseholdSpawnSystem>(world)?;
    add::<WeatherHazardSystem>(world)?;
    add::<EndFrameBarrier>(world)
}

fn add<S: System + Default>(world: &mut World) -> Result<()> {
    let system = world.get_or_create_system::<S>()?;
    world.add_to_group::<SimulationSystemGroup>(system)
}

/// Saves, mods and the streams of seeds know the system by `name`, so that must not change.
fn each_turn<M>(world: &mut World, name: &str, system: impl IntoSystem<M>) -> Result<()> {
    world.add_system(system.with_name(name).with_interval(FRAMES_PER_TURN).with_offset(0)).map(drop)
}

/// Updates the systems that have these names, in the order of their creation.
pub(crate) fn update_now(world: &mut World, names: &[&str]) -> Result<()> {
    let mut named = world.systems().into_iter().filter(|system| names.contains(&system.name()));
    named.try_for_each(|system| world.update_system(system.handle()))
}
