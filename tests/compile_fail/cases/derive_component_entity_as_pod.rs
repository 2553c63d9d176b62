//! An entity cannot hide from remapping in a field of opaque bytes.

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
struct Hidden(#[field(pod)] Entity);

fn main() {}
