//! A change filter lets a system skip what has not been written since its last update. It passes
//! whole chunks, and goes by who asked for write access, not by whether a value differs.
//!
//! Run it with `cargo run -p ashlar-ecs --example change_filters`.

use ashlar_ecs::{Changed, Component, Query, ResMut, Resource, Result, World};

#[derive(Component, Clone, Copy)]
struct Price(u32);

#[derive(Component, Clone, Copy)]
struct Tax(u32);

#[derive(Resource, Clone)]
struct Visited(usize);

fn tax(repriced: Query<(&Price, &mut Tax, Changed<Price>)>, mut visited: ResMut<Visited>) {
    visited.0 = 0;
    for (price, tax, ()) in repriced {
        tax.0 = price.0 / 10;
        visited.0 += 1;
    }
}

fn visits_after(event: &str, world: &mut World) -> Result<usize> {
    world.update()?;
    let visited = world.resource::<Visited>()?.0;
    println!("after {event}, the system visits {visited} entities");
    Ok(visited)
}

fn main() -> Result<()> {
    let mut world = World::new();
    world.insert_resource(Visited(0))?;
    world.add_system(tax)?;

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
