//! Making worlds, and looking at their chunks and versions.

use ashlar_ecs::{
    AnyComponent, Entity, LinkedEntityGroup, ReadColumn, Result, Scheduler, Version, World,
};

use crate::{Script, Seat};

/// An empty world with this many worker threads.
pub fn with_workers(workers: usize) -> World {
    World::with_scheduler(Scheduler::with_workers(workers).expect("threads can be started"))
}

/// The number in each [`Seat`], chunk by chunk, in query order.
pub fn chunks(world: &mut World) -> Result<Vec<Vec<u32>>> {
    let (query, mut chunks) = (world.query().all::<Seat>().build()?, Vec::new());
    world
        .chunk_job(&query, ReadColumn::<Seat>::new())
        .run(|seats, _| chunks.push(seats.iter().map(|seat| seat.0).collect()))?;
    Ok(chunks)
}

/// Raises the global system version, by creating a system (VER-2), and gives the new one.
pub fn advance_version(world: &mut World) -> Result<Version> {
    world.create_system(Script::new(|_| Ok(())))?;
    Ok(world.global_system_version())
}

/// The change version of `T` in the entity's chunk.
pub fn change_version<T: AnyComponent>(world: &World, entity: Entity) -> Result<Version> {
    world.change_version::<T>(entity)
}

/// Whether `action` stamps `T` in the entity's chunk.
pub fn stamps<T: AnyComponent>(
    world: &mut World,
    entity: Entity,
    action: impl FnOnce(&mut World) -> Result<()>,
) -> Result<bool> {
    let now = advance_version(world)?;
    action(world)?;
    Ok(change_version::<T>(world, entity)? == now)
}

/// Gives the first of these entities a linked group of them all.
pub fn link<const N: usize>(world: &mut World, group: [Entity; N]) -> Result<()> {
    world.add_buffer(group[0])?.extend(group.map(LinkedEntityGroup));
    Ok(())
}

/// Moves every entity of `source` to `destination`, checks both worlds, and gives the new ids.
pub fn move_all(source: &mut World, destination: &mut World) -> Result<Vec<Entity>> {
    let everything = source.universal_query();
    let moved = destination.move_entities_from(source, &everything)?;
    source.check_invariants()?;
    destination.check_invariants()?;
    Ok(moved.into_iter().map(|(_, new)| new).collect())
}
