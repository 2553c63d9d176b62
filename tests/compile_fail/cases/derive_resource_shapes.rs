//! Only structs are state, and only some options exist.

use ashlar_ecs::*;

#[derive(Resource, Clone)]
enum Season {
    Wet,
    Dry,
}

#[derive(State)]
enum Mood {
    Calm,
    Cross,
}

#[derive(Resource, Clone)]
#[resource(skip)]
struct SkippedWhole;

#[derive(Resource, Clone)]
struct Misspelt(#[state(ignore)] u32);

fn main() {}
