//! A type of each kind, and ways to make many entities, archetypes and types.

use ashlar_ecs::reflect::{ComponentType, TypeDescription};
use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
pub struct Plain(pub u32);

#[derive(Component, Clone, Copy)]
pub struct Flag;

#[derive(Component, Clone, Copy)]
#[component(enableable)]
pub struct Awake;

#[derive(Component, Clone, Copy)]
#[component(cleanup)]
pub struct Lease(pub u32);

#[derive(Component, Clone, Copy)]
pub struct Aim(pub Entity);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
pub struct Region(pub u32);

#[derive(SharedComponent, Clone, PartialEq)]
pub struct Material(pub String);

#[derive(ManagedComponent, Clone)]
pub struct Label(pub String);

#[derive(BufferElement, Clone, Copy)]
#[component(name = "Item", internal_capacity = 2)]
pub struct Item(pub u32);

#[derive(Event, Clone)]
pub struct Ping(pub u32);

pub fn plain(world: &mut World, count: usize) -> Result<Vec<Entity>> {
    world.create_entities((0..count as u32).map(Plain))
}

pub fn described(world: &mut World, count: usize) -> Result<Vec<ComponentType>> {
    let describe =
        |number| TypeDescription::new(&format!("T{number}")).field("v", u32::field_type());
    (0..count).map(|number| world.register_described(&describe(number))).collect()
}

/// The types whose places are the set bits of `number`.
pub fn subset(types: &[ComponentType], number: usize) -> Vec<&ComponentType> {
    (0..types.len()).filter(|bit| number >> bit & 1 == 1).map(|bit| &types[bit]).collect()
}

/// One entity in each of so many archetypes.
pub fn spread(world: &mut World, archetypes: usize) -> Result<Vec<Entity>> {
    let types = described(world, 16)?;
    let create = |number| Ok(world.create_entities_of_types(&subset(&types, number), 1)?[0]);
    (0..archetypes).map(create).collect()
}
