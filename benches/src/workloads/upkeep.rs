//! Ashlar against itself: what a world's history, clutter and workers cost a plain loop.

use ashlar_ecs::{Entity, EntityQuery, ReadColumn, Scheduler, World, WriteColumn};

use super::iterate::{Iterate, spread_over};
use crate::contestants::Contestant;
use crate::data::{Body, Dice, Marker, Pos, Vel, body, for_each_bit};
use crate::harness::entry::Entry;
use crate::kernels::{advance, advance_all};

/// Iterates after `rounds` of replacing a random 5% of the entities with their equals.
pub fn after_churn(count: usize, rounds: usize) -> Entry {
    let (mut world, mut dice) = (World::new(), Dice::new());
    let mut alive: Vec<_> = world.create_bodies(count).into_iter().enumerate().collect();
    for _ in 0..rounds {
        let victims = dice.draw(&mut alive, count / 20);
        victims.iter().for_each(|&(_, id)| assert!(world.destroy_entity(id).unwrap()));
        for (index, id) in victims {
            *id = world.create_entity(body(*index)).unwrap();
        }
    }
    world.advance().per(count)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sparks {
    Stay,
    ComeAndGo,
}

/// A frame runs 50 different queries, which each match every entity. Before that it may create 200
/// sparks and destroy the last frame's, which takes and frees chunks under every query's list. The
/// time is for each entity of each query.
pub fn frame(count: usize, sparks: Sparks) -> Entry {
    const QUERIES: usize = 50;
    const SPARKS: usize = 200;
    // It stands still, so that its age does not show in the checksum.
    const SPARK: Body = (Pos { x: 1.0, y: 2.0, z: 3.0 }, Vel { x: 0.0, y: 0.0, z: 0.0 });

    let mut world = World::new();
    world.create_bodies(count);
    let queries: Vec<_> = (0..QUERIES).map(|bits| bodies_without(&mut world, bits)).collect();
    let mut old_sparks = world.create_entities([SPARK; SPARKS]).unwrap();
    let mut new_sparks = Vec::new();
    let pass = move |world: &mut World| {
        if sparks == Sparks::ComeAndGo {
            new_sparks.extend((0..SPARKS).map(|_| world.create_entity(SPARK).unwrap()));
            old_sparks.drain(..).for_each(|id| assert!(world.destroy_entity(id).unwrap()));
            std::mem::swap(&mut old_sparks, &mut new_sparks);
        }
        for query in &queries {
            query.for_each::<(&mut Pos, &Vel)>(world, |(pos, vel)| advance(pos, vel)).unwrap();
        }
    };
    Entry::repeating(world, pass).per(QUERIES * count)
}

fn bodies_without(world: &mut World, markers: usize) -> EntityQuery {
    let mut builder = world.query().all_mut::<Pos>().all::<Vel>();
    for_each_bit!(markers, |BIT| builder = builder.none::<Marker<BIT>>());
    builder.build().unwrap()
}

/// Half of the other archetypes match the query but are empty. The rest hold an entity each, and do
/// not match.
pub fn among_archetypes(count: usize, archetypes: usize) -> Entry {
    fn mark(world: &mut World, id: Entity, markers: usize) {
        for_each_bit!(markers, |BIT| world.mark::<BIT>(id));
    }
    let mut world = World::new();
    world.create_bodies(count);
    for markers in 1..=archetypes / 2 {
        let (passing, unrelated) = (world.create_entity(body(0)), world.create_entity(()));
        let (passing, unrelated) = (passing.unwrap(), unrelated.unwrap());
        mark(&mut world, passing, markers);
        mark(&mut world, unrelated, markers);
        world.destroy_entity(passing).unwrap();
    }
    world.advance().per(count)
}

/// Schedules `pos += vel` as a parallel job, and completes it.
pub fn cheap_job(count: usize, threads: usize) -> Entry {
    let mut world = World::with_scheduler(Scheduler::with_workers(threads - 1).unwrap());
    world.create_bodies(count);
    let pass = |world: &mut World| {
        let job = world.entity_job::<(&mut Pos, &Vel)>();
        job.schedule_parallel(|(pos, vel), _| advance(pos, vel)).unwrap().complete().unwrap();
    };
    Entry::repeating(world, pass).per(count)
}

/// The same as a chunk job, in a world without workers.
pub fn chunk_job(count: usize) -> Entry {
    let mut world = World::new();
    world.create_bodies(count);
    let bodies = bodies_without(&mut world, 0);
    let pass = move |world: &mut World| {
        let job = world.chunk_job(&bodies, (WriteColumn::<Pos>::new(), ReadColumn::<Vel>::new()));
        job.schedule(|(pos, vel), _| advance_all(pos, vel)).unwrap().complete().unwrap();
    };
    Entry::repeating(world, pass).per(count)
}

/// The same as an entity job over small archetypes, in a world without workers.
pub fn entity_job(archetypes: usize, entities_each: usize) -> Entry {
    let pass = |world: &mut World| {
        let job = world.entity_job::<(&mut Pos, &Vel)>();
        job.schedule(|(pos, vel), _| advance(pos, vel)).unwrap().complete().unwrap();
    };
    Entry::repeating(spread_over(archetypes, entities_each), pass).per(archetypes * entities_each)
}
