//! Options that do not exist, or are out of range.

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
#[component(enabled)]
struct Misspelt;

#[derive(Component, Clone, Copy)]
#[component(internal_capacity = 4)]
struct NotABuffer(u32);

#[derive(Component, Clone, Copy)]
#[component(max_chunk_capacity = 129)]
struct Crowded;

#[derive(Component, Clone, Copy)]
struct MisspeltField(#[field(plain)] u32);

fn main() {}
