//! Players race for the last coins of a chest, in a parallel job.
//!
//! The chest is an atomic of the game's own, so Ashlar's safety checks know nothing of it. With
//! `--cfg loom`, Ashlar's scheduler and the chest both use loom's types, and `tests/models.rs` can
//! try every way in which they interleave.

use std::sync::Arc;

use ashlar_ecs::{Component, Result, World};
#[cfg(loom)]
use loom::sync::atomic::{AtomicU32, Ordering::Relaxed};
#[cfg(not(loom))]
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A player's coins. A chunk is a batch, so this gives a model two batches for two players.
#[derive(Component, Clone, Copy)]
#[component(max_chunk_capacity = 1)]
pub struct Purse(pub u32);

/// Coins that anyone may take.
pub struct Chest(AtomicU32);

impl Chest {
    /// A chest with so many coins.
    pub fn new(coins: u32) -> Self {
        Self(AtomicU32::new(coins))
    }

    /// Takes a coin, if one is left.
    pub fn take(&self) -> bool {
        self.0.fetch_update(Relaxed, Relaxed, |coins| coins.checked_sub(1)).is_ok()
    }

    /// The same with a bug: two players may both see the last coin.
    pub fn take_carelessly(&self) -> bool {
        let left = self.0.load(Relaxed).checked_sub(1);
        left.inspect(|&left| self.0.store(left, Relaxed)).is_some()
    }
}

/// Lets each player try for one coin, and gives what each of them has afterwards.
pub fn loot(world: &mut World, chest: Arc<Chest>, take: fn(&Chest) -> bool) -> Result<Vec<u32>> {
    world
        .entity_job::<&mut Purse>()
        .schedule_parallel(move |purse, _| purse.0 += u32::from(take(&chest)))?
        .complete()?;
    let mut purses = Vec::new();
    world.for_each::<&Purse>(|purse| purses.push(purse.0))?;
    Ok(purses)
}
