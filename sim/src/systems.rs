//! The systems of a city's world, and their order.

use ashlar_ecs::{Result, SimulationSystemGroup, System, World};

use crate::components::{EveryComponent, Replicated};
use crate::life;
use crate::ports::{HouseholdSpawnSystem, WeatherHazardSystem};
use crate::services::{
    CityConfigurationSystem, CitySystem, ClimateSystem, CountStudyPositionsSystem, EndFrameBarrier,
    ResidentialDemandSystem, SimulationSystem,
};

/// Adds them in the order of their updates, and registers the components, so that mods find them all.
pub(crate) fn add_systems(world: &mut World) -> Result<()> {
    world.register_components::<EveryComponent>()?;
    world.mark_replicated::<Replicated>()?;

    add::<SimulationSystem>(world)?;
    add::<CityConfigurationSystem>(world)?;
    add::<ClimateSystem>(world)?;

    // A turn: first what changes the city,
    add::<life::WeatherEventSystem>(world)?;
    add::<life::RepairSystem>(world)?;
    add::<life::DamageSystem>(world)?;
    add::<life::NewcomerSystem>(world)?;
    add::<life::SearchSystem<life::ForHome>>(world)?;
    add::<life::SearchSystem<life::ForJob>>(world)?;
    add::<life::SearchSystem<life::ForSchool>>(world)?;
    add::<life::SearchSystem<life::ForCollege>>(world)?;
    add::<life::MoveAwaySystem>(world)?;
    add::<life::DeletionSystem>(world)?;
    add::<life::TurnBarrier>(world)?;
    // and then what measures it.
    add::<life::WorkSystem>(world)?;
    add::<life::ConsumptionSystem>(world)?;
    add::<life::SupplySystem>(world)?;
    add::<life::CensusSystem>(world)?;
    // The main thread does this while the workers are busy with the above.
    add::<life::ExperienceSystem>(world)?;

    add::<CitySystem>(world)?;
    add::<CountStudyPositionsSystem>(world)?;
    add::<ResidentialDemandSystem>(world)?;
    add::<life::UnlockSystem>(world)?;
    add::<HouseholdSpawnSystem>(world)?;
    add::<WeatherHazardSystem>(world)?;
    add::<EndFrameBarrier>(world)
}

fn add<S: System + Default>(world: &mut World) -> Result<()> {
    let system = world.get_or_create_system::<S>()?;
    world.add_to_group::<SimulationSystemGroup>(system)
}

pub(crate) fn update_now<S: System + Default>(world: &mut World) -> Result<()> {
    let system = world.get_or_create_system::<S>()?;
    world.update_system(system)
}
