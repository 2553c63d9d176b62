//! A shared value belongs to a chunk, and an enable bit to one entity.

use ashlar_ecs::*;

#[derive(SharedComponent, Clone, Copy, PartialEq)]
#[component(enableable)]
struct Team(u32);

fn main() {}
