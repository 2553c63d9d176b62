//! Walking all the entities of a query.

use crate::contestants::{Contestant, Create};
use crate::data::{Body, Bone, Dice, Vehicle, body, bone, for_each_bit, vehicle};
use crate::harness::entry::Entry;

/// Each method that takes the world gives an entry that runs the kernel of the same name.
pub trait Iterate: Create<Body> + Create<Vehicle> + Create<Bone> {
    /// Adds the tag `Marker<BIT>`.
    fn mark<const BIT: usize>(&mut self, id: Self::Id);

    fn advance(self) -> Entry;

    /// For libraries that have a better way when archetypes are small.
    fn advance_small_archetypes(self) -> Entry {
        self.advance()
    }

    /// Advances only the `chosen`.
    fn advance_some(self, chosen: &[Self::Id], others: &[Self::Id]) -> Entry;

    fn accelerate(self) -> Entry;
    fn drive(self) -> Entry;
    fn warm(self) -> Entry;
    fn bend(self) -> Entry;
}

pub fn bodies<W: Iterate>(count: usize) -> Entry {
    let mut world = W::new();
    world.create_bodies(count);
    world.advance().per(count)
}

pub fn small_archetypes<W: Iterate>(archetypes: usize, entities_each: usize) -> Entry {
    let world = spread_over::<W>(archetypes, entities_each);
    world.advance_small_archetypes().per(archetypes * entities_each)
}

pub fn spread_over<W: Iterate>(archetypes: usize, entities_each: usize) -> W {
    let mut world = W::new();
    for index in 0..archetypes * entities_each {
        let id = world.create(body(index));
        for_each_bit!(index / entities_each, |BIT| world.mark::<BIT>(id));
    }
    world
}

/// The time is for each entity, enabled or not.
pub fn enabled<W: Iterate>(count: usize, percent: usize) -> Entry {
    let (mut world, mut dice) = (W::new(), Dice::new());
    let (chosen, others): (Vec<_>, Vec<_>) =
        world.create_bodies(count).into_iter().partition(|_| dice.below(100) < percent);
    world.advance_some(&chosen, &others).per(count)
}

pub fn four_wide<W: Iterate>(count: usize) -> Entry {
    world_of::<W, _>(count, vehicle).accelerate().per(count)
}

pub fn six_wide<W: Iterate>(count: usize) -> Entry {
    world_of::<W, _>(count, vehicle).drive().per(count)
}

pub fn one_float<W: Iterate>(count: usize) -> Entry {
    world_of::<W, _>(count, vehicle).warm().per(count)
}

pub fn matrices<W: Iterate>(count: usize) -> Entry {
    world_of::<W, _>(count, bone).bend().per(count)
}

pub fn world_of<W: Contestant + Create<B>, B>(count: usize, bundle: fn(usize) -> B) -> W {
    let mut world = W::new();
    (0..count).for_each(|index| _ = world.create(bundle(index)));
    world
}
