//! A world that is set up from a scenario or a save.

use ashlar_ecs::{LoadOptions, Result, Save, Scheduler, Time, World};

use crate::components::DemandParameterData;
use crate::events::{Event, EventKind};
use crate::founding::found_city;
use crate::life::Area;
use crate::ports::SeedStreams;
use crate::prefab_names::PrefabNames;
use crate::scenario::limits::MAX_HOUSEHOLD_DEMAND;
use crate::scenario::{CitySettings, Climate, Pinned, Scenario};
use crate::services::EndFrameBarrier;
use crate::statistics::{Fortunes, Statistics};
use crate::systems::{add_systems, update_now};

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
        world.insert_resource(Climate { seed: scenario.seed, ..scenario.climate })?;
        world.create_singleton(scenario.demand)?;
        found_city(&mut world, scenario)?;
        add_systems(&mut world)?;

        // So that its statistics are true from the start.
        update_now(&mut world, &["ClimateSystem", "ConsumptionSystem", "SupplySystem"])?;
        update_now(&mut world, &["CensusSystem", "CitySystem", "ResidentialDemandSystem"])?;
        Ok(Self { world })
    }

    /// Loads a city from a [`save`](World::save) of [its world](Self::world). It goes on exactly as
    /// the saved one would have.
    ///
    /// # Errors
    /// If the save is not a city's.
    pub fn load(save: &Save, scheduler: Scheduler) -> Result<Self, LoadError> {
        Self::load_with(save, scheduler, |_| {})
    }

    /// Like [`load`](Self::load), and first lends the empty world to `prepare`. Load there the mods
    /// that the save was made with.
    pub fn load_with(
        save: &Save,
        scheduler: Scheduler,
        prepare: impl FnOnce(&mut World),
    ) -> Result<Self, LoadError> {
        Self::load_with_options(save, scheduler, &LoadOptions::new(), prepare)
    }

    /// Like [`load_with`](Self::load_with), with options, such as to discard one of the save's mods.
    pub fn load_with_options(
        save: &Save,
        scheduler: Scheduler,
        options: &LoadOptions,
        prepare: impl FnOnce(&mut World),
    ) -> Result<Self, LoadError> {
        let mut world = World::with_scheduler(scheduler);
        add_systems(&mut world)?;
        world.register_resource::<SeedStreams>()?;
        world.register_resource::<CitySettings>()?;
        world.register_resource::<Pinned>()?;
        world.register_resource::<Climate>()?;
        world.register_resource::<Area>()?;
        world.register_resource::<PrefabNames>()?;
        prepare(&mut world);
        world.load_with(save, options)?;
        refuse_if_no_city(&mut world).map(|()| Self { world })
    }

    /// The seed of all the city's randomness.
    pub fn seed(&self) -> Result<u64> {
        self.world.resource().map(SeedStreams::world_seed)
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

    /// The city's figures after the last frame.
    pub fn statistics(&self) -> Result<Statistics> {
        Statistics::of(&self.world)
    }

    /// What its people have earned. This visits every citizen.
    pub fn fortunes(&mut self) -> Result<Fortunes> {
        Fortunes::of(&mut self.world)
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

/// Why a save is not loaded as a city.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It has something that a city does not know.
    #[error(transparent)]
    Engine(#[from] ashlar_ecs::Error),
    /// It lacks something that every city has, or has a value that no scenario may.
    #[error("this save is not a city's")]
    NoCity,
}

/// Checks that the world is a city. Another program's save may load without an error and not be
/// one.
fn refuse_if_no_city(world: &mut World) -> Result<(), LoadError> {
    let is_in_range = |pinned: &Pinned| pinned.household_demand <= Some(MAX_HOUSEHOLD_DEMAND);
    let has_resources = world.resource::<SeedStreams>().is_ok()
        && world.resource::<CitySettings>().is_ok()
        && world.resource::<Climate>().is_ok()
        && world.resource::<Area>().is_ok()
        && world.resource::<PrefabNames>().is_ok()
        && world.resource::<Pinned>().is_ok_and(is_in_range);
    let has_entities =
        Statistics::of(world).is_ok() && world.get_singleton::<DemandParameterData>().is_ok();
    // A city counts frames, and never advances the world's time.
    let is_city = has_resources && has_entities && world.time() == Time::default();
    if is_city { Ok(()) } else { Err(LoadError::NoCity) }
}
