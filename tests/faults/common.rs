//! What several of these tests ask of a world.

use ashlar_ecs::{Result, Save, StateHash, World};
use ashlar_tests::TestResult;

/// The hash after each of so many further frames.
pub fn play(world: &mut World, frames: usize) -> Result<Vec<StateHash>> {
    (0..frames).map(|_| world.update().and_then(|()| world.state_hash())).collect()
}

/// A world from `build` goes on alike after a restore, after a load into itself, and in another
/// world that loads its save.
pub fn assert_exact(build: impl Fn() -> Result<World>) -> TestResult {
    let mut world = build()?;
    play(&mut world, 3)?;
    let (snapshot, hash) = (world.snapshot()?, world.state_hash()?);
    let save = Save::from_bytes(world.save()?.into_bytes())?;
    let first_run = play(&mut world, 6)?;

    world.restore(&snapshot)?;
    assert_eq!(world.state_hash()?, hash, "after a restore");
    assert_eq!(play(&mut world, 6)?, first_run, "the replay");
    for (mut world, which) in [(world, "its own"), (build()?, "another's")] {
        world.load(&save)?;
        assert_eq!(world.state_hash()?, hash, "after loading {which} save");
        assert_eq!(world.save()?.diff(&save, 3)?, [], "saving {which} save again");
        assert_eq!(play(&mut world, 6)?, first_run, "going on from {which} save");
    }
    Ok(())
}

/// The hash, a snapshot and a save are each refused, with these words in the message.
pub fn assert_no_copy(world: &mut World, words: &[&str]) {
    for outcome in
        [world.state_hash().map(drop), world.snapshot().map(drop), world.save().map(drop)]
    {
        assert_says(outcome, words);
    }
}

#[track_caller]
pub fn assert_says<T>(outcome: Result<T>, words: &[&str]) {
    let message = outcome.map(drop).expect_err("it should be refused").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}
