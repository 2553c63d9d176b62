//! Otherwise a short borrow could be stored where a `'static` one is read.

use ashlar_ecs::*;

type Long = &'static u8;

fn container<'a>(container: NativeBox<Long>) -> NativeBox<&'a u8> {
    container
}

fn guard<'a>(guard: WriteGuard<'a, Long>) -> WriteGuard<'a, &'a u8> {
    guard
}

fn batch<'a>(part: BatchSlice<'a, Long>) -> BatchSlice<'a, &'a u8> {
    part
}

fn scattered<'a>(array: ScatteredSlice<'a, Long>) -> ScatteredSlice<'a, &'a u8> {
    array
}

fn list_writer<'a>(writer: ListWriter<'a, Long>) -> ListWriter<'a, &'a u8> {
    writer
}

fn lookup<'a>(lookup: ComponentLookupMut<'a, Long>) -> ComponentLookupMut<'a, &'a u8> {
    lookup
}

fn main() {}
