//! A managed value that counts its instances, and panics on request.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};

use ashlar_ecs::{Entity, ManagedComponent, Result, World};
use ashlar_tests::Seat;

/// Makes the tokens of one test.
#[derive(Clone, Default)]
pub struct Mint(Arc<Ledger>);

#[derive(Default)]
struct Ledger {
    alive: AtomicI64,
    /// The number of the token that next panics when dropped, or 0.
    bad_drop: AtomicU32,
    /// The same for being made, by a clone or a codec.
    bad_making: AtomicU32,
}

#[derive(ManagedComponent)]
pub struct Token(pub u32, Mint);

fn spring(trap: &AtomicU32, number: u32) {
    assert!(trap.compare_exchange(number, 0, Relaxed, Relaxed).is_err(), "token {number}");
}

impl Mint {
    pub fn token(&self, number: u32) -> Token {
        spring(&self.0.bad_making, number);
        self.0.alive.fetch_add(1, Relaxed);
        Token(number, self.clone())
    }

    /// It is too high after a leak, and too low after a double drop.
    pub fn alive(&self) -> i64 {
        self.0.alive.load(Relaxed)
    }

    pub fn fail_to_drop(&self, number: u32) {
        self.0.bad_drop.store(number, Relaxed);
    }

    pub fn fail_to_make(&self, number: u32) {
        self.0.bad_making.store(number, Relaxed);
    }

    /// Gives `world` a codec, and an entity for each of the tokens 1 to `count`.
    pub fn fill(&self, mut world: World, count: u32) -> Result<(World, Vec<Entity>)> {
        let mint = self.clone();
        world.register_codec(
            |token: &Token| Ok(token.0.to_le_bytes().into()),
            move |bytes| Ok(mint.token(u32::from_le_bytes(bytes.try_into()?))),
        )?;
        let entities = world.create_entities((1..=count).map(Seat))?;
        for (number, &entity) in (1..).zip(&entities) {
            world.add_component(entity, self.token(number))?;
        }
        Ok((world, entities))
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        self.1.token(self.0)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.1.0.alive.fetch_sub(1, Relaxed);
        spring(&self.1.0.bad_drop, self.0);
    }
}

/// The numbers of a valid world's tokens, in ascending order.
pub fn numbers(world: &mut World) -> Result<Vec<u32>> {
    world.check_invariants()?;
    let mut numbers = Vec::new();
    world.for_each::<&Token>(|token| numbers.push(token.0))?;
    numbers.sort_unstable();
    Ok(numbers)
}

pub fn panics<R>(action: impl FnOnce() -> R) -> bool {
    catch_unwind(AssertUnwindSafe(action)).is_err()
}
