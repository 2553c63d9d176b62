//! A union and an enum with no variant are no state, and only some options exist.

use ashlar_ecs::*;

#[derive(Resource, Clone)]
enum Season {}

#[derive(State)]
union Mood {
    calm: u8,
}

#[derive(Resource, Clone)]
#[resource(skip)]
struct SkippedWhole;

#[derive(Resource, Clone)]
struct Misspelt(#[state(ignore)] u32);

fn main() {}
