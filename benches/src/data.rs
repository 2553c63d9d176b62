//! The components and values that every contestant gets.

use ashlar_ecs::Component;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

#[derive(Component, Clone, Copy)]
pub struct Pos {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[derive(Component, Clone, Copy)]
pub struct Vel {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[derive(Component, Clone, Copy)]
pub struct Rotation(pub [f32; 4]);

#[derive(Component, Clone, Copy)]
pub struct Health(pub u32);

pub type Unit = (Pos, Vel, Rotation, Health);

/// Sets of these split entities into archetypes.
#[derive(Component, Clone, Copy)]
pub struct Marker<const BIT: usize>;

impl Pos {
    #[inline]
    pub fn advance(&mut self, vel: &Vel) {
        self.x += vel.x;
        self.y += vel.y;
        self.z += vel.z;
    }

    /// Added up as integers, so that the order of a walk does not matter.
    pub fn checksum(&self) -> u64 {
        [self.x, self.y, self.z].map(|axis| u64::from(axis.to_bits())).iter().sum()
    }
}

#[inline]
pub fn body(index: usize) -> (Pos, Vel) {
    let seed = (index % 1000) as f32;
    (Pos { x: seed, y: -seed, z: 0.5 }, Vel { x: 0.25, y: seed * 0.001, z: -1.0 })
}

#[inline]
pub fn unit(index: usize) -> Unit {
    let (pos, vel) = body(index);
    (pos, vel, Rotation([0.0, 0.0, 0.0, 1.0]), Health(index as u32))
}

/// The same permutation for every contestant.
pub fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for last in (1..items.len()).rev() {
        items.swap(last, (random.next_u64() % (last as u64 + 1)) as usize);
    }
    items
}
