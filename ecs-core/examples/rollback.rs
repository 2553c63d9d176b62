//! Rollback with late inputs.
//!
//! Two players push a puck. The other player's inputs arrive three frames late, so until then the
//! game guesses that they stay as they were. When a guess was wrong, the game goes back to that
//! frame and runs forward again. In the end it has exactly the world of a game with no delay.

use std::collections::BTreeMap;

use ashlar_ecs::barriers::BeginSimulation;
use ashlar_ecs::{CommandsAt, Component, Own, Query, Res, Resource, Result, SnapshotRing, World};

const DELAY: u64 = 3;
const FRAMES: u64 = 60;

#[derive(Component, Clone, Copy)]
struct Puck {
    position: i32,
}

#[derive(Component, Clone, Copy)]
struct Spark;

/// What the players do in this frame.
#[derive(Resource, Clone)]
struct Pushes {
    ours: i32,
    theirs: i32,
}

/// The speed is the system's own, and a rollback rewinds it with the rest of the world.
fn push(
    mut puck: Query<&mut Puck>,
    pushes: Res<Pushes>,
    mut speed: Own<i32>,
    mut commands: CommandsAt<BeginSimulation>,
) -> Result<()> {
    *speed += pushes.ours + pushes.theirs;
    puck.single_mut()?.position += *speed;
    if pushes.ours * pushes.theirs < 0 {
        // This plays in the next frame, so it waits at its barrier in the snapshot between.
        commands.create_entity(Spark);
    }
    Ok(())
}

fn new_game() -> Result<World> {
    let mut world = World::new();
    world.create_singleton(Puck { position: 0 })?;
    world.add_system(push)?;
    Ok(world)
}

fn our_push(frame: u64) -> i32 {
    (frame / 5 % 3) as i32 - 1
}

fn their_push(frame: u64) -> i32 {
    1 - (frame / 7 % 3) as i32
}

fn run_frame(world: &mut World, theirs: i32) -> Result<()> {
    let ours = our_push(world.frame());
    world.insert_resource(Pushes { ours, theirs })?;
    world.update()
}

/// Their push in a frame if it has arrived, and otherwise the last that has.
fn guess(arrived: &BTreeMap<u64, i32>, frame: u64) -> i32 {
    arrived.range(..=frame).next_back().map_or(0, |(_, &push)| push)
}

fn main() -> Result<()> {
    let (mut world, mut ring) = (new_game()?, SnapshotRing::new(DELAY as usize));
    let (mut arrived, mut rollbacks) = (BTreeMap::new(), 0);

    for now in 0..FRAMES + DELAY {
        if let Some(late) = now.checked_sub(DELAY) {
            let guessed = guess(&arrived, late);
            arrived.insert(late, their_push(late));
            if their_push(late) != guessed {
                ring.restore(&mut world, late)?;
                rollbacks += 1;
            }
        }
        // One frame, or after a rollback all those since.
        while world.frame() < FRAMES.min(now + 1) {
            ring.push(&mut world)?;
            let theirs = guess(&arrived, world.frame());
            run_frame(&mut world, theirs)?;
        }
    }

    let mut undelayed = new_game()?;
    (0..FRAMES).try_for_each(|frame| run_frame(&mut undelayed, their_push(frame)))?;

    println!("after {rollbacks} rollbacks: {}", world.state_hash()?);
    println!("with no delay:     {}", undelayed.state_hash()?);
    assert_eq!((rollbacks, world.state_hash()?), (9, undelayed.state_hash()?));
    Ok(())
}
