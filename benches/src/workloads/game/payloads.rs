//! Components that are more than plain bytes: shared values, long lists and strings.

use super::scramble;
use crate::contestants::Create;
use crate::data::{Name, Pos, Vel, body};
use crate::harness::entry::Entry;
use crate::workloads::structure::Structure;

pub type Character = (Pos, Vel, Name);

pub trait Payloads: Structure + Create<Character> {
    /// Ashlar adds a shared component, and a peer a plain one.
    fn give_district(&mut self, id: Self::Id, district: u32);
    /// Each pass adds up [`survey`].
    fn survey_districts(self) -> Entry;

    /// Creates an entity with a list: a buffer in Ashlar, and a `Vec` in a peer.
    fn create_route(&mut self, stops: impl Iterator<Item = u32>);
    /// Each pass adds up all the stops.
    fn sum_routes(self) -> Entry;

    /// Each pass adds up [`label`].
    fn read_names(self) -> Entry;
}

#[inline]
pub fn survey(pos: &Pos, district: u32) -> u64 {
    u64::from(pos.x.to_bits() ^ district)
}

/// It reads the string's bytes, and not only its length.
#[inline]
pub fn label(pos: &Pos, name: &Name) -> u64 {
    let last = name.0.as_bytes().last().copied().unwrap_or(0);
    u64::from(pos.x.to_bits()) + name.0.len() as u64 + u64::from(last)
}

pub fn give_shared<W: Payloads>(count: usize, values: u32) -> Entry {
    let give = move |world: &mut W, ids: &Vec<W::Id>| give_districts(world, ids, values);
    let fill = move |world: &mut W| world.create_bodies(count);
    Entry::fresh_with_checksum(fill, give, |world| world.survey_districts().run_once()).per(count)
}

pub fn walk_shared<W: Payloads>(count: usize, values: u32) -> Entry {
    let mut world = W::new();
    let ids = world.create_bodies(count);
    give_districts(&mut world, &ids, values);
    world.survey_districts().per(count)
}

fn give_districts<W: Payloads>(world: &mut W, ids: &[W::Id], values: u32) {
    for (index, &id) in ids.iter().enumerate() {
        world.give_district(id, scramble(index) % values);
    }
}

/// Each list has 12 to 43 elements, and Ashlar's buffer has room for 8 in its chunk.
pub fn spilled_buffers<W: Payloads>(count: usize) -> Entry {
    let mut world = W::new();
    for index in 0..count {
        let length = 12 + scramble(index) as usize % 32;
        world.create_route((index..index + length).map(|stop| scramble(stop) % 1000));
    }
    world.sum_routes().per(count)
}

/// The time is for creating one entity and destroying it. The first few are spared.
pub fn create_and_destroy_named<W: Payloads>(count: usize) -> Entry {
    let pass = move |world: &mut W, (): &()| {
        let ids = create_characters(world, count);
        ids[NAMES.len()..].iter().for_each(|&id| world.destroy(id));
    };
    Entry::fresh_with_checksum(|_| (), pass, |world| world.read_names().run_once()).per(count)
}

pub fn walk_named<W: Payloads>(count: usize) -> Entry {
    let mut world = W::new();
    create_characters(&mut world, count);
    world.read_names().per(count)
}

const NAMES: [&str; 4] = ["rat", "goblin archer", "keeper of the northern gate", "old miller"];

fn create_characters<W: Payloads>(world: &mut W, count: usize) -> Vec<W::Id> {
    let create = |index| {
        let (pos, vel) = body(index);
        world.create((pos, vel, Name(NAMES[index % NAMES.len()].into())))
    };
    (0..count).map(create).collect()
}
