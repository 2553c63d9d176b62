//! Every field of every variant must be plain data.

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
enum Order {
    Idle,
    Say(&'static str),
}

fn main() {}
