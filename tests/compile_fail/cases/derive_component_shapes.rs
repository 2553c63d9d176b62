//! Types that have no table of fields, or are not valid when zeroed.

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
union Either {
    whole: u32,
    real: f32,
}

#[derive(Component, Clone, Copy)]
enum Carrying {
    Nothing,
    Load(u32),
}

#[derive(Field, Clone, Copy)]
enum NeverZero {
    One = 1,
    Two,
}

fn main() {}
