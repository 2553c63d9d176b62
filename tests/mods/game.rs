//! A small game to mod, and mods written as closures.

use ashlar_ecs::mods::{ComponentType, Context, Link, Loader, Mod, Next, Off, TypedField};
use ashlar_ecs::{
    Component, Entity, EntityQuery, System, SystemResult, SystemState, World, state_fields,
};
use ashlar_tests::{Log, Shield, Undead, with_workers};

/// Four fit in a chunk.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "game::Health", max_chunk_capacity = 4)]
pub struct Health {
    pub now: u32,
}

/// Only schedules a job, which adds 1 to each of the living.
#[derive(Default)]
pub struct Healing {
    pub living: EntityQuery,
}

impl System for Healing {
    state_fields!(living);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.living = state.query().all::<Health>().none::<Undead>().named("living").build()?;
        state.query().all::<Shield>().build()?;
        Ok(state.require_for_update(&self.living)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let job = state.entity_job::<&mut Health>().matching(&self.living);
        job.schedule_parallel(|health, _| health.now += 1)?;
        Ok(())
    }
}

/// Walks by cursor, and logs each health that it meets.
pub struct RollCall(pub Log<u32>);

impl System for RollCall {
    state_fields!(local: 0);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        Ok(state.query().all::<Health>().build().map(drop)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let mut cursor = state.cursor()?;
        while let Some(mut row) = cursor.next()? {
            let entity = row.entity();
            self.0.push(row.world().get_component::<Health>(entity)?.now);
        }
        Ok(())
    }
}

/// A world with `system`, and six entities whose healths are 0, 10, 20 and so on.
pub fn game(workers: usize, system: impl System) -> (World, Vec<Entity>) {
    let mut world = with_workers(workers);
    world.add_system(system).unwrap();
    let entities = world.create_entities((0..6).map(|place| Health { now: 10 * place })).unwrap();
    (world, entities)
}

pub fn healths(world: &mut World) -> Vec<u32> {
    let mut all = Vec::new();
    world.for_each::<&Health>(|health| all.push(health.now)).unwrap();
    all
}

pub fn health_field(world: &ashlar_ecs::EntityManager) -> TypedField<u32> {
    ComponentType::resolve(world, "game::Health").unwrap().field("now").unwrap()
}

struct Closure<F>(&'static str, F);

impl<F: Fn(&mut Loader) -> Result<(), Off>> Mod for Closure<F> {
    fn name(&self) -> &str {
        self.0
    }

    fn init(&self, loader: &mut Loader) -> Result<(), Off> {
        self.1(loader)
    }
}

pub fn mod_of(name: &'static str, init: impl Fn(&mut Loader) -> Result<(), Off>) -> impl Mod {
    Closure(name, init)
}

/// Loads a mod that has just this hook.
pub fn hook(
    world: &mut World,
    (name, system, link): (&'static str, &str, Link),
    hook: impl Fn(&mut Context, Next) -> SystemResult + Clone + Send + Sync + 'static,
) -> Result<(), Off> {
    world.load_mod(&mod_of(name, |loader| loader.hook(&loader.system(system)?, link, hook.clone())))
}

/// The same for a test that needs one mod.
pub fn hook_on(
    world: &mut World,
    system: &str,
    code: impl Fn(&mut Context, Next) -> SystemResult + Clone + Send + Sync + 'static,
) {
    hook(world, ("mod", system, Link::default()), code).unwrap();
}

/// The text of each fault since the last call.
pub fn faults(world: &mut World) -> Vec<String> {
    world.take_mod_faults().iter().map(ToString::to_string).collect()
}

/// Each one's name, and whether it is on.
pub fn loaded_mods(world: &World) -> Vec<(&str, bool)> {
    world.loaded_mods().map(|loaded| (loaded.name, loaded.is_enabled)).collect()
}
