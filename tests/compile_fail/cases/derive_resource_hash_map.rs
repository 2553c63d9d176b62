//! The order of a `HashMap` differs between runs.

use ashlar_ecs::*;

#[derive(Resource, Clone)]
struct Prices(std::collections::HashMap<u32, u32>);

fn main() {}
