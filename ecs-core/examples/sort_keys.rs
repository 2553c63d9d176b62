//! The commands of a parallel job play in the order of their sort keys, and equal keys in the order
//! that one thread would record them. So new entities get the same ids at any number of workers.
//!
//! Run it with `cargo run -p ashlar-ecs --example sort_keys`.

use ashlar_ecs::{Component, EntityCommandBuffer, Scheduler, World};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Component, Clone, Copy)]
struct Number(u32);

/// Creates the numbers 0 to 7 from a parallel job, and gives them in the order they were played.
fn playing_order(workers: usize, sort_key: fn(usize) -> usize) -> Outcome<Vec<u32>> {
    let mut world = World::with_scheduler(Scheduler::with_workers(workers)?);
    let commands = EntityCommandBuffer::new();

    // It is recorded first, but a command without a key plays after all that have one.
    commands.record()?.create_entity(Number(99));

    let (len, batch_size) = (8, 1);
    world
        .job(commands.parallel_writer())
        .schedule_parallel(len, batch_size, move |commands, index| {
            commands.with_key(sort_key(index)).create_entity(Number(index as u32));
        })?
        .complete()?;

    let created = commands.playback(&mut world)?;
    let numbers = world.component_lookup::<Number>()?;
    Ok(created.iter().map(|&entity| numbers[entity].0).collect())
}

fn main() -> Outcome<()> {
    for workers in [0, 1, 4] {
        let descending = playing_order(workers, |index| 7 - index)?;
        let even_first = playing_order(workers, |index| index % 2)?;
        println!("workers: {workers}, descending: {descending:?}, even first: {even_first:?}");
        assert_eq!(descending, [7, 6, 5, 4, 3, 2, 1, 0, 99]);
        assert_eq!(even_first, [0, 2, 4, 6, 1, 3, 5, 7, 99]);
    }
    Ok(())
}
