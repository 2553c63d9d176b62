//! Entities and worlds that come and go.

use super::scramble;
use crate::contestants::Create;
use crate::data::{Luck, Pos, Unit, Vel, body, unit};
use crate::harness::entry::Entry;
use crate::kernels::advance;
use crate::workloads::schedule::Parallel;

pub type Bullet = (Pos, Vel, Luck);

pub trait Spawning: Parallel + Create<Bullet> {
    /// Creates an empty entity, and then adds each component by a call of its own.
    fn assemble(&mut self, unit: Unit);

    /// Each pass runs [`fly`] on two threads. For each hit it records commands, to destroy the
    /// bullet and to create the next one, and then it plays them.
    fn shoot(self) -> Entry;

    /// Makes a world, creates `body(0)` to `body(count - 1)`, adds up `kernels::read` over a query,
    /// and drops the world.
    fn use_small_world(count: usize) -> u64;
}

pub fn assemble<W: Spawning>(count: usize) -> Entry {
    let pass =
        move |world: &mut W, (): &()| (0..count).for_each(|index| world.assemble(unit(index)));
    Entry::fresh(|_| (), pass).per(count)
}

/// One time in twenty the bullet hits, and this gives the bullet that replaces it.
#[inline]
pub fn fly(pos: &mut Pos, vel: &Vel, luck: &mut Luck) -> Option<Bullet> {
    advance(pos, vel);
    luck.0 = luck.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    (luck.0 < u32::MAX / 20).then(|| bullet(luck.0 as usize))
}

#[inline]
fn bullet(seed: usize) -> Bullet {
    let (pos, vel) = body(seed);
    (pos, vel, Luck(scramble(seed)))
}

pub fn bullets<W: Spawning>(count: usize) -> Entry {
    let mut world = W::with_workers();
    (0..count).for_each(|index| _ = world.create(bullet(index)));
    world.shoot().per(count)
}

pub fn small_world<W: Spawning>(count: usize) -> Entry {
    let pass = move |sum: &mut u64| *sum += W::use_small_world(std::hint::black_box(count));
    Entry::with_state(0, pass, |sum| *sum).per(count)
}
