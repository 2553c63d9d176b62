//! The order of a `HashSet` differs between runs, in an enum as anywhere.

use std::collections::HashSet;

use ashlar_ecs::*;

#[derive(Resource, Clone)]
enum Phase {
    Lobby,
    Playing { ready: HashSet<u32> },
}

fn main() {}
