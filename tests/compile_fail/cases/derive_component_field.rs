//! A field must be plain data.

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
struct Owner(Option<&'static str>);

fn main() {}
