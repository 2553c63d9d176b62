//! A discriminant as wide as a pointer would be hashed and saved differently on 32 bits.

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
#[repr(usize)]
enum Mood {
    Calm,
    Angry,
}

fn main() {}
