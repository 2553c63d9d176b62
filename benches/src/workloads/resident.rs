//! How much memory a world of `Pos` and `Vel` keeps resident.

use ashlar_ecs::World;

use crate::contestants::Contestant;
use crate::data::Pos;
use crate::harness::entry::{Entry, Work};
use crate::harness::memory::{release_freed, resident_bytes};

pub(super) struct Footprint {
    pub(super) bytes: f64,
    pub(super) checksum: u64,
}

impl Work for Footprint {
    fn measure(&mut self, _passes: usize) -> f64 {
        self.bytes
    }

    fn checksum(&mut self) -> u64 {
        self.checksum
    }
}

pub fn bodies<W: Contestant>(count: usize) -> Entry {
    let (mut world, empty) = filled_world::<W>(count);
    let bytes = resident_bytes() - empty;
    Entry::new(Footprint { bytes, checksum: world.checksum() }).per(count)
}

/// The allocator is not asked to release anything afterwards: that is what is being measured.
pub fn after_mass_destroy(count: usize) -> Entry {
    let (mut world, empty) = filled_world::<World>(count);
    let full = world.checksum();
    let all = world.query().all::<Pos>().build().unwrap();
    world.each(&all).destroy().unwrap();
    let bytes = resident_bytes() - empty;
    Entry::new(Footprint { bytes, checksum: full - world.checksum() }).per(count)
}

/// Also gives the resident size before it was filled.
fn filled_world<W: Contestant>(count: usize) -> (W, f64) {
    // The pages of the library's code count as resident too, once they have run.
    W::new().create_bodies(1);
    let mut world = W::new();
    release_freed();
    let empty = resident_bytes();
    world.create_bodies(count);
    // The list of ids and any staging columns are no part of the world.
    release_freed();
    (world, empty)
}
