//! The order of commands from several threads would depend on timing.

use ashlar_ecs::*;

/// Stands for `thread::spawn`, whose refusal would quote the standard library.
trait Sendable: Sized {
    fn send_to_another_thread(self) {}
}

impl<T: Send> Sendable for T {}

fn single(commands: CommandWriter) {
    commands.send_to_another_thread();
}

fn parallel(commands: ParallelWriter) {
    commands.send_to_another_thread();
}

fn main() {}
