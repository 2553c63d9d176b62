//! Creating, destroying and reshaping entities.
//!
//! Where a workload undoes its own work it spares one entity, so that each half shows in the
//! checksum.

use crate::contestants::{Contestant, Create};
use crate::data::{Dice, Health, Unit, shuffled, unit};
use crate::harness::entry::Entry;

pub trait Structure: Create<Unit> {
    fn destroy(&mut self, id: Self::Id);
    fn set_health(&mut self, id: Self::Id, health: Health);
    fn add_health(&mut self, id: Self::Id, health: Health);
    fn remove_health(&mut self, id: Self::Id);
    fn add_tag(&mut self, id: Self::Id);
    fn remove_tag(&mut self, id: Self::Id);

    /// For libraries that are faster when they are given the whole list.
    fn destroy_all(&mut self, ids: &[Self::Id]) {
        ids.iter().for_each(|&id| self.destroy(id));
    }

    /// Adds `Tag` to every entity that has a `Pos`.
    fn tag_all(&mut self);
}

pub trait Instantiate: Contestant {
    type Prefab: 'static;

    fn create_prefab(&mut self, unit: Unit) -> Self::Prefab;
    fn create_instance(&mut self, prefab: &Self::Prefab);

    fn create_instances(&mut self, prefab: &Self::Prefab, count: usize) {
        (0..count).for_each(|_| self.create_instance(prefab));
    }
}

pub fn create_in_one_call<W: Contestant>(count: usize) -> Entry {
    Entry::fresh(|_| (), move |world: &mut W, ()| world.create_units_without_ids(count)).per(count)
}

pub fn create_one_by_one<W: Create<B>, B>(
    count: usize,
    bundle: impl Fn(usize) -> B + 'static,
) -> Entry {
    let pass =
        move |world: &mut W, (): &()| (0..count).for_each(|index| _ = world.create(bundle(index)));
    Entry::fresh(|_| (), pass).per(count)
}

pub fn destroy_shuffled<W: Structure>(count: usize) -> Entry {
    let fill = move |world: &mut W| shuffled(world.create_units(count));
    Entry::fresh(fill, |world, ids| world.destroy_all(&ids[..ids.len() - 1])).per(count - 1)
}

pub fn destroy_shuffled_one_by_one<W: Structure>(count: usize) -> Entry {
    Entry::fresh(move |world: &mut W| shuffled(world.create_units(count)), destroy_all_but_one)
        .per(count - 1)
}

pub fn destroy_in_order<W: Structure>(count: usize) -> Entry {
    Entry::fresh(move |world: &mut W| world.create_units(count), destroy_all_but_one).per(count - 1)
}

#[expect(clippy::ptr_arg, reason = "`Entry::fresh` lends out whatever filling the world gave")]
fn destroy_all_but_one<W: Structure>(world: &mut W, ids: &Vec<W::Id>) {
    ids[..ids.len() - 1].iter().for_each(|&id| world.destroy(id));
}

/// The time is for one removal or one addition.
pub fn remove_and_add<W: Structure>(count: usize) -> Entry {
    let pass = |world: &mut W, ids: &Vec<W::Id>| {
        ids.iter().for_each(|&id| world.remove_health(id));
        ids[1..].iter().for_each(|&id| world.add_health(id, Health(1)));
    };
    Entry::fresh(move |world: &mut W| world.create_units(count), pass).per(2 * count - 1)
}

/// The time is for one addition or one removal.
pub fn add_and_remove_tag<W: Structure>(count: usize) -> Entry {
    let pass = |world: &mut W, ids: &Vec<W::Id>| {
        ids.iter().for_each(|&id| world.add_tag(id));
        ids[1..].iter().for_each(|&id| world.remove_tag(id));
    };
    Entry::fresh(move |world: &mut W| world.create_units(count), pass).per(2 * count - 1)
}

pub fn tag_a_query<W: Structure>(count: usize) -> Entry {
    Entry::fresh(move |world: &mut W| drop(world.create_bodies(count)), |world, ()| world.tag_all())
        .per(count)
}

/// Each pass destroys a random tenth of one long-lived world, and creates as many. The time is for
/// one destruction or one creation.
pub fn turnover<W: Structure>(count: usize) -> Entry {
    let (mut world, share) = (W::new(), count / 10);
    let mut alive = world.create_units(count);
    let (mut dice, mut serial) = (Dice::new(), 0);
    // Drawing the victims as it goes would add to everyone's time.
    let mut places: Vec<_> = (0..count).collect();
    let draws: Vec<_> = (0..64).map(|_| dice.draw(&mut places, share).to_vec()).collect();
    let mut turns = (0..draws.len()).cycle();
    let pass = move |world: &mut W| {
        let victims = &draws[turns.next().expect("it cycles")];
        victims.iter().for_each(|&place| world.destroy(alive[place]));
        for &place in victims {
            serial += 1;
            alive[place] = world.create(unit(serial));
        }
    };
    Entry::repeating(world, pass).per(2 * share)
}

pub fn instantiate_in_one_call<W: Instantiate>(count: usize) -> Entry {
    let pass = move |world: &mut W, prefab: &W::Prefab| world.create_instances(prefab, count);
    Entry::fresh(|world: &mut W| world.create_prefab(unit(7)), pass).per(count)
}

pub fn instantiate_one_by_one<W: Instantiate>(count: usize) -> Entry {
    let pass = move |world: &mut W, prefab: &W::Prefab| {
        (0..count).for_each(|_| world.create_instance(prefab))
    };
    Entry::fresh(|world: &mut W| world.create_prefab(unit(7)), pass).per(count)
}
