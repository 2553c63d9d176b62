//! A chunk job's code is called again, so it keeps nothing from the chunk before.

use ashlar_ecs::*;
use ashlar_tests::*;

fn column(world: &mut World, query: &EntityQuery) -> Result<()> {
    let mut kept = None;
    world.chunk_job(query, WriteColumn::<Health>::new()).run(|health, _| kept = Some(health))
}

fn buffers(world: &mut World, query: &EntityQuery) -> Result<()> {
    let (ticket, mut kept) = (Columns::<DynamicBuffer<Item>>::new(), None);
    world.chunk_job(query, ticket).run(|items, _| kept = Some(items))
}

fn bits(world: &mut World, query: &EntityQuery) -> Result<()> {
    let (ticket, mut kept) = (Columns::<EnabledMut<Shield>>::new(), None);
    world.chunk_job(query, ticket).run(|bits, _| kept = Some(bits))
}

fn entities(world: &mut World, query: &EntityQuery) -> Result<()> {
    let mut kept = None;
    world.chunk_job(query, ()).run(|(), chunk| kept = Some(chunk.entities()))
}

fn lookup(world: &mut World, query: &EntityQuery) -> Result<()> {
    let mut kept = None;
    world.chunk_job(query, WriteLookup::<Health>::new()).run(|health, _| kept = Some(health))
}

fn by_name(world: &mut World, query: &EntityQuery, of: &mods::ComponentType) -> Result<()> {
    let mut kept = None;
    world.chunk_job(query, of.write_column()).run(|writer, _| kept = Some(writer))
}

fn main() {}
