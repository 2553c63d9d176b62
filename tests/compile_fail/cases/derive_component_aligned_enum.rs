//! Alignment pads an enum beyond its discriminant, and padding cannot be read as a number.

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
#[repr(align(8))]
enum Mood {
    Calm,
    Angry,
}

fn main() {}
