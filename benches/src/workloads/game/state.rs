//! Saving, loading, hashing and rolling back a world of units.

use std::cell::Cell;

use crate::data::{Dice, Health, unit};
use crate::harness::entry::Entry;
use crate::workloads::structure::Structure;

pub const RING_CAPACITY: usize = 8;

pub trait Persist: Structure {
    /// The ids and the components.
    fn save_bytes(&mut self) -> Vec<u8>;

    fn prepare_to_load(&mut self) {}
    fn load_bytes(&mut self, bytes: Vec<u8>);

    /// A hash of the ids and the components.
    fn digest(&mut self) -> u128;
}

pub trait Rollback: Structure {
    /// Gives a function that advances every body, and keeps the world for [`RING_CAPACITY`] frames.
    fn advance_and_keep() -> impl FnMut(&mut Self) + 'static;
}

/// The checksum is that of a world into which the last save was loaded.
pub fn save<W: Persist>(count: usize) -> Entry {
    let mut world = W::new();
    world.create_units(count);
    let checksum = |(_, bytes): &mut (W, Vec<u8>)| {
        let mut copy = W::new();
        copy.prepare_to_load();
        copy.load_bytes(bytes.clone());
        copy.checksum()
    };
    Entry::with_state((world, Vec::new()), |(world, bytes)| *bytes = world.save_bytes(), checksum)
        .per(count)
}

/// From bytes, into an empty world.
pub fn load<W: Persist>(count: usize) -> Entry {
    let mut original = W::new();
    original.create_units(count);
    let bytes = original.save_bytes();
    let prepare = move |world: &mut W| {
        world.prepare_to_load();
        Cell::new(bytes.clone())
    };
    Entry::fresh(prepare, |world, bytes| world.load_bytes(bytes.take())).per(count)
}

/// The checksum counts the passes in which the hash changed, which must be all of them.
pub fn hash_after_one_write<W: Persist>(count: usize) -> Entry {
    let mut world = W::new();
    let ids = world.create_units(count);
    let (mut dice, mut health, mut last) = (Dice::new(), Health(1000), world.digest());
    let write = move |world: &mut W| {
        health.0 += 1;
        world.set_health(ids[dice.below(count)], health);
    };
    let hash = move |world: &mut W, ()| {
        let digest = world.digest();
        u64::from(std::mem::replace(&mut last, digest) != digest)
    };
    Entry::prepared(world, write, hash).per(count)
}

/// A frame replaces a random 1% of the units and moves them all. The ring is full from the start.
pub fn churn_into_ring<W: Rollback>(count: usize) -> Entry {
    let mut world = W::new();
    let mut alive = world.create_units(count);
    let (mut dice, mut advance_and_keep) = (Dice::new(), W::advance_and_keep());
    let mut frame = move |world: &mut W| {
        let victims = dice.draw(&mut alive, count / 100);
        victims.iter().for_each(|&id| world.destroy(id));
        victims.iter_mut().enumerate().for_each(|(index, id)| *id = world.create(unit(index)));
        advance_and_keep(world);
    };
    (0..=RING_CAPACITY).for_each(|_| frame(&mut world));
    Entry::repeating(world, frame).per(count)
}
