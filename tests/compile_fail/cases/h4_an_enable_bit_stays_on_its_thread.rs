//! The rows of a chunk share a word, so two threads would lose one another's writes.

use ashlar_ecs::*;

fn misuse(bit: EnabledBit) {
    std::thread::scope(|scope| {
        scope.spawn(move || bit.set(false));
    });
}

fn main() {}
