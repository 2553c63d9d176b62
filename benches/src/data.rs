//! The components and values that every contestant gets.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Declares each type a component of every ECS. hecs and legion need no declaration.
macro_rules! components {
    ($($declaration:item)*) => {$(
        #[derive(ashlar_ecs::Component, Clone, Copy, PartialEq)]
        #[cfg_attr(feature = "peers", derive(bevy_ecs::prelude::Component))]
        #[cfg_attr(feature = "peers", derive(flecs_ecs::macros::Component))]
        #[cfg_attr(feature = "peers", derive(bincode::Encode))]
        $declaration
    )*};
}

components! {
    pub struct Pos { pub x: f32, pub y: f32, pub z: f32 }
    pub struct Vel { pub x: f32, pub y: f32, pub z: f32 }
    pub struct Force { pub x: f32, pub y: f32, pub z: f32 }
    pub struct Rotation(pub [f32; 4]);
    pub struct Matrix(pub [[f32; 4]; 4]);
    pub struct Health(pub u32);
    pub struct Armour(pub u32);
    pub struct Mass(pub f32);
    pub struct Heat(pub f32);
    pub struct Tag;
    pub struct Mood(pub u32);
    pub struct Sprite(pub u32);
    pub struct Luck(pub u32);
    pub struct LocalTransform(pub [[f32; 3]; 4]);
    pub struct GlobalTransform(pub [[f32; 3]; 4]);
}

#[derive(ashlar_ecs::ManagedComponent, Clone, Default)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::prelude::Component, flecs_ecs::macros::Component))]
pub struct Name(pub String);

/// What a peer has in place of a shared component.
#[cfg(feature = "peers")]
#[derive(bevy_ecs::prelude::Component, flecs_ecs::macros::Component)]
pub struct District(pub u32);

/// What a peer has in place of a long buffer.
#[cfg(feature = "peers")]
#[derive(bevy_ecs::prelude::Component, flecs_ecs::macros::Component, Default)]
pub struct Route(pub Vec<u32>);

#[cfg(feature = "peers")]
impl Route {
    #[inline]
    pub fn length(&self) -> u64 {
        self.0.iter().sum::<u32>().into()
    }
}

/// What the systems of one chain work on.
#[derive(ashlar_ecs::Component, Clone, Copy)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::prelude::Component))]
pub struct Counter<const CHAIN: usize>(pub u32);

/// Sets of these split entities into archetypes.
#[derive(ashlar_ecs::Component, Clone, Copy)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::prelude::Component))]
pub struct Marker<const BIT: usize>;

/// Runs `$action` with `$bit` as a constant, for each bit that is set in `$bits`.
macro_rules! for_each_bit {
    ($bits:expr, |$bit:ident| $action:expr) => {
        for_each_bit!($bits, $bit, $action, 0 1 2 3 4 5 6 7 8 9 10 11 12 13)
    };
    ($bits:expr, $bit:ident, $action:expr, $($place:literal)*) => {$({
        const $bit: usize = $place;
        if $bits & (1 << $bit) != 0 {
            $action;
        }
    })*};
}
pub(crate) use for_each_bit;

pub type Body = (Pos, Vel);
pub type Unit = (Pos, Vel, Rotation, Health);
pub type Vehicle = (Pos, Vel, Rotation, Health, Force, Mass, Heat, Armour);
pub type Bone = (Matrix, Rotation);

/// Values repeat, so that a world ten times as large has ten times the checksum. A power of two
/// keeps them cheap to make, which matters most to those who make them once for each column.
const PERIOD: usize = 64;

#[inline]
pub fn body(index: usize) -> Body {
    let seed = (index % PERIOD) as f32;
    (Pos { x: seed, y: -seed, z: 0.5 }, Vel { x: 0.25, y: seed * 0.001, z: -1.0 })
}

#[inline]
pub fn unit(index: usize) -> Unit {
    let (pos, vel) = body(index);
    (pos, vel, Rotation([0.0, 0.0, 0.0, 1.0]), Health((index % PERIOD) as u32))
}

#[inline]
pub fn vehicle(index: usize) -> Vehicle {
    let (pos, vel, rotation, health) = unit(index);
    let force = Force { x: 0.5, y: -0.25, z: vel.y };
    (pos, vel, rotation, health, force, Mass(2.0), Heat(pos.x), Armour(3))
}

#[inline]
pub fn bone(index: usize) -> Bone {
    (Matrix([[(index % PERIOD) as f32; 4]; 4]), Rotation([0.5, -0.5, 0.25, 1.0]))
}

/// Gives every contestant the same numbers.
pub struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub fn new() -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(1))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.0.next_u64() % limit as u64) as usize
    }

    /// Moves a random choice of `count` items to the front, in a random order.
    pub fn draw<'a, T>(&mut self, items: &'a mut [T], count: usize) -> &'a mut [T] {
        for place in 0..count {
            items.swap(place, place + self.below(items.len() - place));
        }
        &mut items[..count]
    }
}

/// The same permutation for every contestant.
pub fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    let count = items.len();
    Dice::new().draw(&mut items, count);
    items
}

/// `unit(0)` to `unit(count - 1)`, for the peers that take whole columns.
#[cfg(feature = "peers")]
pub fn unit_columns(count: usize) -> (Vec<Pos>, Vec<Vel>, Vec<Rotation>, Vec<Health>) {
    fn column<T>(count: usize, part: impl Fn(Unit) -> T) -> Vec<T> {
        (0..count).map(|index| part(unit(index))).collect()
    }
    (
        column(count, |unit| unit.0),
        column(count, |unit| unit.1),
        column(count, |unit| unit.2),
        column(count, |unit| unit.3),
    )
}
