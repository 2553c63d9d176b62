//! What gameplay code does on the main thread: `for` loops, events, observers and relations.

use super::iterate::world_of;
use crate::contestants::{Contestant, Create};
use crate::data::{Vehicle, vehicle};
use crate::harness::entry::Entry;

/// Each entry runs the kernel of its name in a `for` loop over the library's iterator.
pub trait ForLoops: Create<Vehicle> {
    fn advance_by_for(self) -> Entry;
    fn warm_by_for(self) -> Entry;
}

pub fn for_loop<W: ForLoops>(count: usize) -> Entry {
    let mut world = W::new();
    world.create_bodies(count);
    world.advance_by_for().per(count)
}

pub fn for_loop_of_one_float<W: ForLoops>(count: usize) -> Entry {
    world_of::<W, _>(count, vehicle).warm_by_for().per(count)
}

pub trait Gameplay: Contestant {
    /// In each pass one system writes a `Hit` for each number below `count`, and another adds up
    /// their damage in the `Total`, which the pass gives.
    fn exchange_events(self, count: u32) -> Entry;

    /// From now on each `Health` that is added goes to the `Total`.
    fn observe_health(&mut self);
    fn add_health(&mut self, id: Self::Id, health: u32);
    fn total(&self) -> u64;

    /// Makes each entity but the first a child, of [`parent_of`] its place.
    fn link(&mut self, ids: &[Self::Id]);
    /// The sum of `Pos::x` over the descendants.
    fn walk(&mut self, root: Self::Id) -> u64;
    fn destroy_tree(&mut self, root: Self::Id);
}

/// Each parent has ten children.
pub fn parent_of(place: usize) -> usize {
    (place - 1) / 10
}

/// The time is for each event.
pub fn events<W: Gameplay>(count: u32) -> Entry {
    W::new().exchange_events(count).per(count as usize)
}

/// The time includes adding the component.
pub fn observer<W: Gameplay>(count: usize) -> Entry {
    let fill = move |world: &mut W| {
        world.observe_health();
        world.create_bodies(count)
    };
    let add = move |world: &mut W, ids: &Vec<W::Id>| {
        ids.iter().for_each(|&id| world.add_health(id, 3));
        assert_eq!(world.total(), 3 * count as u64);
    };
    Entry::fresh(fill, add).per(count)
}

pub fn hierarchy<W: Gameplay>(count: usize) -> Entry {
    let expected: u64 = (1..count).map(|index| crate::data::body(index).0.x as u64).sum();
    let link_walk_and_destroy = move |world: &mut W, ids: &Vec<W::Id>| {
        world.link(ids);
        assert_eq!(world.walk(ids[0]), expected);
        world.destroy_tree(ids[0]);
    };
    Entry::fresh(move |world: &mut W| world.create_bodies(count), link_walk_and_destroy).per(count)
}
