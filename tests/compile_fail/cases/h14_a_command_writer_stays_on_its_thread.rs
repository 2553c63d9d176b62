//! The order of commands from several threads would depend on timing.

use ashlar_ecs::*;

fn single(mut commands: CommandWriter) {
    std::thread::scope(|scope| {
        scope.spawn(|| commands.create_entity(()));
    });
}

fn parallel(mut commands: ParallelWriter) {
    std::thread::scope(|scope| {
        scope.spawn(|| commands.with_key(0).create_entity(()));
    });
}

fn main() {}
