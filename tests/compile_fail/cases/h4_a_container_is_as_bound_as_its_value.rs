//! Its clones share the value, and readers run side by side, so that must be `Send` and `Sync`.

use std::cell::Cell;
use std::sync::MutexGuard;

use ashlar_ecs::*;

fn in_a_job(_: impl Ticket) {}

fn not_sync(cell: &NativeBox<Cell<u32>>) {
    in_a_job(cell.read_only());
}

fn not_send(guards: &NativeList<MutexGuard<'static, u32>>) {
    in_a_job(guards.parallel_writer());
}

fn main() {}
