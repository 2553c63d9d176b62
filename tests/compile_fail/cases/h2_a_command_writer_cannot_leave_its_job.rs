//! Nor can it outlive its buffer, or stand beside another of its batch.

use ashlar_ecs::*;

fn single(world: &mut World, buffer: &EntityCommandBuffer) -> Result<()> {
    let mut kept = None;
    world.job(buffer.writer()).run(|commands| kept = Some(commands))
}

fn parallel(world: &mut World, buffer: &EntityCommandBuffer) -> Result<()> {
    let mut kept = None;
    world.job(buffer.parallel_writer()).run_batches(8, 1, |commands, _| kept = Some(commands))
}

fn two_keys(mut commands: ParallelWriter) {
    let mut first = commands.with_key(0);
    commands.with_key(1).create_entity(());
    first.create_entity(());
}

fn owners(buffer: EntityCommandBuffer) {
    let mut commands = buffer.record().unwrap();
    drop(buffer);
    commands.create_entity(());
}

fn main() {}
