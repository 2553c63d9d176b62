//! A world that is set up from a scenario.

use ashlar_ecs::{Result, Scheduler, SimulationSystemGroup, System, World};

use crate::events::{Event, EventKind};
use crate::ports::{HouseholdSpawnSystem, SeedStreams, WeatherHazardSystem};
use crate::prefabs::create_prefabs;
use crate::scenario::Scenario;
use crate::services::{
    CityConfigurationSystem, CitySystem, ClimateSystem, CountStudyPositionsSystem, EndFrameBarrier,
    ResidentialDemandSystem, SimulationSystem,
};

/// A running city.
#[derive(Debug)]
pub struct City {
    world: World,
}

impl City {
    /// The scenario's city, before its first frame.
    pub fn new(scenario: &Scenario, scheduler: Scheduler) -> Result<Self> {
        let mut world = World::with_scheduler(scheduler);
        world.insert_resource(SeedStreams::new(scenario.seed))?;
        world.insert_resource(scenario.settings.clone())?;
        world.insert_resource(scenario.pinned.clone())?;
        world.create_singleton(scenario.demand)?;
        create_prefabs(&mut world, scenario)?;

        // In the order of their updates.
        add::<SimulationSystem>(&mut world)?;
        add::<CityConfigurationSystem>(&mut world)?;
        add::<CitySystem>(&mut world)?;
        add::<ClimateSystem>(&mut world)?;
        add::<CountStudyPositionsSystem>(&mut world)?;
        add::<ResidentialDemandSystem>(&mut world)?;
        add::<HouseholdSpawnSystem>(&mut world)?;
        add::<WeatherHazardSystem>(&mut world)?;
        add::<EndFrameBarrier>(&mut world)?;
        Ok(Self { world })
    }

    /// Runs one frame.
    pub fn step(&mut self) -> Result<()> {
        self.world.update()
    }

    /// The last frame's events, in the order their entities were created.
    pub fn events(&self) -> Result<Vec<Event<'_>>> {
        let mut events = Vec::new();
        for &entity in self.world.system::<EndFrameBarrier>()?.created_entities() {
            let kind = EventKind::of_created(&self.world, entity)?;
            events.extend(kind.map(|kind| Event { frame: self.world.frame() - 1, kind }));
        }
        Ok(events)
    }

    /// The city's world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The city's world, for changing it between frames.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

fn add<S: System + Default>(world: &mut World) -> Result<()> {
    let system = world.get_or_create_system::<S>()?;
    world.add_to_group::<SimulationSystemGroup>(system)
}
