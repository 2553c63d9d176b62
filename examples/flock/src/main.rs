//! Two flocks of armed ships meet. An order arrives late, and the game rolls back to obey it.
//!
//! Read `setup` first, then its systems in their order, and `rollback` last.

#![forbid(unsafe_code)]

mod combat;
mod flocking;
mod grid;
mod hierarchy;
mod picture;
mod rollback;
mod setup;
#[cfg(test)]
mod tests;
mod vector;

use ashlar_ecs::{Scheduler, World};
use combat::{Shell, Turret};
use flocking::{Ship, Team};
use rollback::{Game, Order};
use vector::Vector;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const FRAMES: u64 = 90;
const ORDER: Order = Order { frame: 60, team: Team::Red, rally_point: Vector::new(50.0, 0.0) };
const DELAY: u64 = 12;

/// Plays a whole game, in which `ORDER` is received at the frame `arrival`.
fn play(scheduler: Scheduler, arrival: u64) -> Fallible<World> {
    let mut game = Game::new(scheduler)?;
    game.run_until(arrival)?;
    game.receive(ORDER)?;
    game.run_until(FRAMES)?;
    Ok(game.world)
}

fn main() -> Fallible {
    let on_time = play(Scheduler::with_all_cores()?, ORDER.frame)?.state_hash()?;
    let world = play(Scheduler::with_all_cores()?, ORDER.frame + DELAY)?;
    let late = world.state_hash()?;

    println!("{}", picture::draw(&world)?);
    let ships = world.iter::<&Ship>()?.count();
    let turrets = world.iter::<&Turret>()?.count();
    let shells = world.iter::<&Shell>()?.count();
    println!("frame {FRAMES}: {ships} ships afloat (R, b), {turrets} turrets, {shells} shells (*)");
    println!("{on_time} is the state hash with the order on time");
    println!("{late} is the state hash with it {DELAY} frames late");
    assert_eq!(late, on_time, "the replay went another way");
    Ok(())
}
