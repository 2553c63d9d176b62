//! A small scenario for tests to change, and ways to run and read it.

use ashlar_ecs::{Component, ComponentSet, Entity, Scheduler};
use ashlar_sim::calendar::FRAMES_PER_TURN;
use ashlar_sim::{City, Scenario, Statistics};

const VILLAGE: &str = include_str!("village.toml");

pub const NO_WEATHER: (&str, &str) = ("probability = 2.5", "probability = 0");
pub const NOBODY_LEAVES: (&str, &str) = ("move_away_chance = 1", "move_away_chance = 0");
pub const NOBODY_COMES: (&str, &str) = ("[{ name = \"lane\" }]", "[]");

/// The village, with each edit's one place changed and with these lines under `[pinned]`.
pub fn scenario(edits: &[(&str, &str)], pinned: &str) -> Scenario {
    let mut text = format!("{VILLAGE}\n[pinned]\n{pinned}");
    for (old, new) in edits {
        assert_eq!(text.matches(old).count(), 1, "{old:?} must occur once in the village");
        text = text.replace(old, new);
    }
    Scenario::parse("village.toml", text.as_bytes()).unwrap()
}

pub fn village(edits: &[(&str, &str)], pinned: &str) -> City {
    City::new(&scenario(edits, pinned), Scheduler::default()).unwrap()
}

pub fn run_frames(city: &mut City, frames: u32) -> Statistics {
    (0..frames).for_each(|_| city.step().unwrap());
    city.statistics().unwrap()
}

pub fn run_turns(city: &mut City, turns: u32) -> Statistics {
    run_frames(city, turns * FRAMES_PER_TURN)
}

/// The entities that have every type of `S`, enabled.
pub fn all<S: ComponentSet>(city: &mut City) -> Vec<Entity> {
    let world = city.world_mut();
    world.query().all::<S>().build().unwrap().to_entity_array(world).unwrap()
}

pub fn get<T: Component>(city: &City, entity: Entity) -> T {
    city.world().get_component(entity).unwrap()
}
