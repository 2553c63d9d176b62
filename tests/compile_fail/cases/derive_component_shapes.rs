//! Types that have no table of fields, or no value.

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
union Either {
    whole: u32,
    real: f32,
}

#[derive(Field, Clone, Copy)]
enum Never {}

fn main() {}
