//! Plays some games, and prints what must be the same on every target.
//!
//! With no input, it prints a line for each game: its name, its hash halfway, its hash at the end, and
//! its save from halfway. Given such lines, it plays on from their saves, and prints the first three.

mod games;
#[cfg(target_family = "wasm")]
mod wasm;

use std::fmt::Write;
use std::io;

use ashlar_ecs::{Save, Scheduler, StateHash, World};
use ashlar_sim::{City, Scenario};

use games::GAMES;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const GAME_FRAMES: usize = 20;
const TOWN_FRAMES: usize = 2048;

fn play(world: &mut World, frames: usize) -> Result<StateHash> {
    (0..frames).try_for_each(|_| world.update())?;
    Ok(world.state_hash()?)
}

/// Plays both halves, and the second again after a restore and after a load.
fn from_the_start(world: &mut World, frames: usize) -> Result<String> {
    let halfway = play(world, frames)?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    let end = play(world, frames)?;
    world.restore(&snapshot)?;
    assert_eq!(play(world, frames)?, end);
    world.load(&save)?;
    assert_eq!(play(world, frames)?, end);
    Ok(format!("{halfway} {end} {}", hex::encode(save.as_bytes())))
}

fn from_halfway(world: &mut World, frames: usize) -> Result<String> {
    Ok(format!("{} {}", world.state_hash()?, play(world, frames)?))
}

fn respond(input: &str) -> Result<String> {
    let mut output = String::new();
    if input.is_empty() {
        for game in &GAMES {
            let mut world = game.populated()?;
            writeln!(output, "{} {}", game.name, from_the_start(&mut world, GAME_FRAMES)?)?;
            assert!((1..games::ENTITIES).contains(&world.entity_count()));
        }
        let mut town = City::new(&Scenario::built_in(), Scheduler::default())?;
        writeln!(output, "town {}", from_the_start(town.world_mut(), TOWN_FRAMES)?)?;
    }
    for line in input.lines() {
        let [name, _, _, save] = Vec::from_iter(line.split(' '))[..] else {
            return Err("a line needs a name, two hashes and a save".into());
        };
        let save = Save::from_bytes(hex::decode(save)?)?;
        let hashes = match GAMES.iter().find(|game| game.name == name) {
            Some(game) => from_halfway(&mut game.loaded(&save)?, GAME_FRAMES)?,
            None => {
                from_halfway(City::load(&save, Scheduler::default())?.world_mut(), TOWN_FRAMES)?
            }
        };
        writeln!(output, "{name} {hashes}")?;
    }
    Ok(output)
}

fn main() -> Result {
    print!("{}", respond(&io::read_to_string(io::stdin())?)?);
    Ok(())
}
