//! Reaching entities by id, in a shuffled order.

use crate::contestants::Contestant;
use crate::data::{Health, Pos, shuffled};
use crate::harness::entry::Entry;
use crate::kernels;

pub const HOUSEHOLDS_A_BUILDING: usize = 4;
pub const CITIZENS_A_HOUSEHOLD: usize = 3;

pub trait Lookup: Contestant {
    /// Adds up `kernels::read` of each, through whatever the library prepares for many reads.
    fn read(self, ids: Vec<Self::Id>) -> Entry;

    /// Likewise calls `kernels::nudge` on each.
    fn write(self, ids: Vec<Self::Id>) -> Entry;

    /// One read, with nothing prepared.
    fn position(&mut self, id: Self::Id) -> Pos;

    fn create_citizen(&mut self, health: Health) -> Self::Id;
    fn create_household(&mut self, citizens: &[Self::Id]) -> Self::Id;
    fn create_building(&mut self, households: &[Self::Id]);

    /// Adds up the health of each citizen of each household of each building.
    fn walk_renters(self) -> Entry;
}

pub fn read<W: Lookup>(count: usize) -> Entry {
    let (world, ids) = shuffled_bodies::<W>(count);
    world.read(ids).per(count)
}

pub fn write<W: Lookup>(count: usize) -> Entry {
    let (world, ids) = shuffled_bodies::<W>(count);
    world.write(ids).per(count)
}

pub fn read_one_off<W: Lookup>(count: usize) -> Entry {
    let (world, ids) = shuffled_bodies::<W>(count);
    let pass = move |world: &mut W| {
        // Hiding the world each time keeps the compiler from preparing a lookup after all.
        ids.iter().map(|&id| kernels::read(&std::hint::black_box(&mut *world).position(id))).sum()
    };
    Entry::reading(world, pass).per(count)
}

/// The time is for each citizen.
pub fn renter_walk<W: Lookup>(buildings: usize) -> Entry {
    let mut world = W::new();
    let count = buildings * HOUSEHOLDS_A_BUILDING * CITIZENS_A_HOUSEHOLD;
    let citizens = (0..count).map(|index| world.create_citizen(Health(index as u32))).collect();
    let households = (shuffled(citizens).chunks(CITIZENS_A_HOUSEHOLD))
        .map(|citizens| world.create_household(citizens))
        .collect();
    for renters in shuffled(households).chunks(HOUSEHOLDS_A_BUILDING) {
        world.create_building(renters);
    }
    world.walk_renters().per(count)
}

fn shuffled_bodies<W: Lookup>(count: usize) -> (W, Vec<W::Id>) {
    let mut world = W::new();
    let ids = shuffled(world.create_bodies(count));
    (world, ids)
}
