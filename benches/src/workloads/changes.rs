//! Finding the few entities that were written since the last look.

use super::structure::Structure;
use crate::data::Health;
use crate::harness::entry::Entry;

const RUNS: usize = 10;

/// Above any health that an entity starts with.
const FIRST_STAMP: u32 = 1_000_000;

/// Visits what has changed since its last call, and counts the entities whose health is the one
/// given. A filter that passes whole chunks visits more, and still counts the same.
pub type Finder<W> = Box<dyn FnMut(&mut W, Health) -> u64>;

pub trait FindChanges: Structure {
    fn change_finder(&mut self) -> Finder<Self>;
}

/// Before each pass, 1% of the entities are written, in ten runs. The time is for each entity of
/// the world, changed or not.
pub fn find_one_percent<W: FindChanges>(count: usize) -> Entry {
    let mut world = W::new();
    let ids = world.create_units(count);
    let mut stamp = Health(FIRST_STAMP);
    let mut find = world.change_finder();
    // At the first look, everything is new.
    find(&mut world, stamp);

    let run_length = count / 100 / RUNS;
    let write = move |world: &mut W| {
        stamp.0 += 1;
        for stretch in ids.chunks(count / RUNS) {
            let start = stamp.0 as usize * 7919 % (stretch.len() - run_length);
            stretch[start..][..run_length].iter().for_each(|&id| world.set_health(id, stamp));
        }
        stamp
    };
    Entry::prepared(world, write, find).per(count)
}
