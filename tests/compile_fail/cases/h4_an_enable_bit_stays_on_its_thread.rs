//! The rows of a chunk share a word, so two threads would lose one another's writes.

use ashlar_ecs::*;

/// Stands for `thread::spawn`, whose refusal would quote the standard library.
trait Sendable: Sized {
    fn send_to_another_thread(self) {}
}

impl<T: Send> Sendable for T {}

fn misuse(bit: EnabledBit) {
    bit.send_to_another_thread();
}

fn main() {}
