//! Recording structural changes one by one in a new command buffer, and playing it.

use crate::contestants::Contestant;
use crate::data::{Health, shuffled};
use crate::harness::entry::Entry;

pub trait Defer: Contestant {
    /// Creates `body(0)` to `body(count - 1)`.
    fn defer_creations(&mut self, count: usize);

    /// The same in Unity's manner: create from an archetype, then set each component. A library
    /// that has no such manner keeps its own.
    fn defer_creations_and_sets(&mut self, count: usize) {
        self.defer_creations(count);
    }

    fn defer_destructions(&mut self, ids: &[Self::Id]);
    fn defer_additions(&mut self, ids: &[Self::Id], health: Health);
}

pub fn create<W: Defer>(count: usize) -> Entry {
    Entry::fresh(|_| (), move |world: &mut W, ()| world.defer_creations(count)).per(count)
}

pub fn create_and_set<W: Defer>(count: usize) -> Entry {
    Entry::fresh(|_| (), move |world: &mut W, ()| world.defer_creations_and_sets(count)).per(count)
}

/// One entity is spared, so that the checksum is not that of an empty world.
pub fn destroy<W: Defer>(count: usize) -> Entry {
    let fill = move |world: &mut W| shuffled(world.create_units(count));
    Entry::fresh(fill, |world, ids| world.defer_destructions(&ids[1..])).per(count - 1)
}

pub fn add<W: Defer>(count: usize) -> Entry {
    let fill = move |world: &mut W| world.create_bodies(count);
    Entry::fresh(fill, |world, ids| world.defer_additions(ids, Health(1))).per(count)
}
