//! Where entities lie: how many fit in a chunk, which row fills a gap, and how a whole chunk gains
//! a tag without moving.
//!
//! Run it with `cargo run -p ashlar-ecs --example chunks`.

use ashlar_ecs::{Component, Result, World};

#[derive(Component, Clone, Copy)]
struct Number(u32);

#[derive(Component, Clone, Copy)]
struct Bulky([u8; 152]);

#[derive(Component, Clone, Copy)]
struct Chosen;

fn main() -> Result<()> {
    capacity()?;
    swap_back()?;
    relabelling()
}

/// A chunk holds as many entities as fit in Unity's 16 KiB, and at most 128.
fn capacity() -> Result<()> {
    let mut world = World::new();
    let small = world.create_entity(Number(0))?;
    let large = world.create_entity(Bulky([0; 152]))?;

    let (small, large) = (world.chunk_of(small)?.capacity, world.chunk_of(large)?.capacity);
    println!("a chunk holds {small} entities of 4 bytes, or {large} of 152 bytes");
    assert_eq!((small, large), (128, 101));
    Ok(())
}

/// Rows stay dense: the chunk's last row takes the place of one that leaves.
fn swap_back() -> Result<()> {
    let mut world = World::new();
    let entities = world.create_entities((0..6).map(Number))?;
    world.destroy_entity(entities[1])?;

    let rows = Vec::from_iter(world.iter::<&Number>()?.map(|number| number.0));
    println!("rows 0 to 5, once 1 is destroyed: {rows:?}");
    assert_eq!(rows, [0, 5, 2, 3, 4]);
    Ok(())
}

/// A tag takes no room, so adding one by query only changes the chunk's archetype.
fn relabelling() -> Result<()> {
    let mut world = World::new();
    let first = world.create_entities((0..6).map(Number))?[0];
    let address = |world: &World| world.get_component_ref::<Number>(first).map(std::ptr::from_ref);
    let original = address(&world)?;

    let numbered = world.query().all::<Number>().build()?;
    world.each(&numbered).add_component(Chosen)?;
    let moved = address(&world)? != original;
    println!("tagging by query moved the row: {moved}");
    assert!(!moved && world.has_component::<Chosen>(first));

    world.remove_component::<Chosen>(first)?;
    let moved = address(&world)? != original;
    println!("untagging one entity moved the row: {moved}");
    assert!(moved);
    Ok(())
}
