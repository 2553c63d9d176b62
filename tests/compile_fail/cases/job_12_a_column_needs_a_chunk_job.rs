//! A job that walks no chunks has no columns.

use ashlar_ecs::*;
use ashlar_tests::*;

fn misuse(world: &mut World) {
    let _ = world.job(ReadColumn::<Health>::new()).schedule(|_| {});
}

fn main() {}
