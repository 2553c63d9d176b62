//! A change filter lets a system skip what has not been written since its last update. It passes
//! whole chunks, and goes by who asked for write access, not by whether a value differs.
//!
//! Run it with `cargo run -p ashlar-ecs --example change_filters`.

use ashlar_ecs::{Component, EntityQuery, Result, System, SystemResult, SystemState, World};

#[derive(Component, Clone, Copy)]
struct Price(u32);

#[derive(Component, Clone, Copy)]
struct Tax(u32);

#[derive(Default)]
struct Taxation {
    repriced: EntityQuery,
    visited: usize,
}

impl System for Taxation {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        // Only a query that the system builds compares against the system's last update.
        self.repriced = state.query().all::<Price>().all_mut::<Tax>().build()?;
        Ok(self.repriced.set_changed_filter::<Price>(state)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.visited = 0;
        self.repriced.for_each::<(&Price, &mut Tax)>(state, |(price, tax)| {
            tax.0 = price.0 / 10;
            self.visited += 1;
        })?;
        Ok(())
    }
}

fn visits_after(event: &str, world: &mut World) -> Result<usize> {
    world.update()?;
    let visited = world.system::<Taxation>()?.visited;
    println!("after {event}, the system visits {visited} entities");
    Ok(visited)
}

fn main() -> Result<()> {
    let mut world = World::new();
    world.add_system(Taxation::default())?;

    // They fill chunks of 128, 128 and 44.
    let goods = world.create_entities([(Price(100), Tax(0)); 300])?;
    assert_eq!(visits_after("their creation", &mut world)?, 300);

    world.for_each::<&Price>(|_| {})?;
    assert_eq!(visits_after("reading every price", &mut world)?, 0);

    world.set_component(goods[299], Price(250))?;
    assert_eq!(visits_after("setting one price in the last chunk", &mut world)?, 44);
    assert_eq!(world.get_component::<Tax>(goods[299])?.0, 25);

    world.for_each::<&mut Price>(|_| {})?;
    assert_eq!(visits_after("borrowing every price mutably", &mut world)?, 300);
    Ok(())
}
