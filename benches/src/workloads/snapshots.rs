//! Snapshots and restores, against one `memcpy` of the entities' ids and components.

use std::cell::Cell;
use std::hint::black_box;
use std::rc::Rc;

use ashlar_ecs::{Entity, SnapshotRing, World};

use crate::contestants::Contestant;
use crate::data::{Body, Dice, Pos, Vel, body};
use crate::harness::entry::Entry;

const CHUNK_CAPACITY: usize = 128;
const RING_CAPACITY: usize = 8;

#[derive(Clone, Copy)]
pub enum Written {
    /// Every column of every chunk, and its ids too: one entity in each is replaced.
    Everything,
    /// Both columns of a random 1% of the chunks, and other ones each time.
    OnePercent,
}

/// What happens between two measurements. It leaves the values as they were.
struct Frame {
    written: Written,
    /// One entity of each chunk, with its number.
    samples: Vec<(usize, Entity)>,
    dice: Dice,
}

fn world_and_frame(count: usize, written: Written) -> (World, Frame) {
    let mut world = World::new();
    let samples =
        world.create_bodies(count).into_iter().enumerate().step_by(CHUNK_CAPACITY).collect();
    (world, Frame { written, samples, dice: Dice::new() })
}

impl Frame {
    fn run(&mut self, world: &mut World) {
        match self.written {
            Written::Everything => {
                for (number, id) in &mut self.samples {
                    world.destroy_entity(*id).unwrap();
                    *id = world.create_entity(body(*number)).unwrap();
                }
            }
            Written::OnePercent => {
                let count = self.samples.len() / 100;
                for &mut (_, id) in self.dice.draw(&mut self.samples, count) {
                    black_box(world.get_component_mut::<Pos>(id).unwrap());
                    black_box(world.get_component_mut::<Vel>(id).unwrap());
                }
            }
        }
        world.update().unwrap();
    }
}

/// A whole new [`Snapshot`](ashlar_ecs::Snapshot). Dropping the last one is not timed.
pub fn take(count: usize) -> Entry {
    let (world, _) = world_and_frame(count, Written::Everything);
    let last = Rc::new(Cell::new(None));
    let dropped = last.clone();
    let pass = move |world: &mut World, ()| {
        last.set(Some(world.snapshot().unwrap()));
        0
    };
    Entry::prepared(world, move |_| dropped.set(None), pass).per(count)
}

/// Into a ring that is full.
pub fn push(count: usize, written: Written) -> Entry {
    let ((mut world, mut frame), mut ring) =
        (world_and_frame(count, written), SnapshotRing::new(RING_CAPACITY));
    for _ in 0..=RING_CAPACITY {
        frame.run(&mut world);
        ring.push(&mut world).unwrap();
    }
    let pass = move |world: &mut World, ()| ring.push(world).map(|()| 0).unwrap();
    Entry::prepared(world, move |world| frame.run(world), pass).per(count)
}

/// From a ring, by one frame.
pub fn restore(count: usize, written: Written) -> Entry {
    let ((mut world, mut frame), mut ring) =
        (world_and_frame(count, written), SnapshotRing::new(RING_CAPACITY));
    ring.push(&mut world).unwrap();
    let samples = frame.samples.clone();
    let prepare = move |world: &mut World| {
        frame.samples.clone_from(&samples);
        frame.run(world);
    };
    let pass = move |world: &mut World, ()| ring.restore(world, 0).map(|()| 0).unwrap();
    Entry::prepared(world, prepare, pass).per(count)
}

/// Between two blocks whose pages are in use already. Its world is only for the checksum.
pub fn memcpy(count: usize) -> Entry {
    let (world, _) = world_and_frame(count, Written::Everything);
    let bytes = count * (size_of::<Entity>() + size_of::<Body>());
    let (source, mut copy) = (vec![1_u8; bytes], vec![2_u8; bytes]);
    let pass = move |_: &mut World, ()| {
        black_box(&mut copy).copy_from_slice(black_box(&source));
        0
    };
    Entry::prepared(world, |_| (), pass).per(count)
}
