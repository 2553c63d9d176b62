//! A condition can neither write the world nor record commands.

use ashlar_ecs::*;
use ashlar_tests::*;

fn idle() {}

fn writes(_: Query<&mut Health>) -> bool {
    true
}

fn records(_: CommandWriter) -> bool {
    true
}

fn misuse() {
    _ = idle.run_if(writes);
    _ = idle.run_if(records);
}

fn main() {}
