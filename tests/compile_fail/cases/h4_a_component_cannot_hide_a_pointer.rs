//! A raw pointer is `Copy`, but is bound to its thread.

use ashlar_ecs::*;

#[derive(Clone, Copy)]
struct Pointer(*const u32);

unsafe impl Field for Pointer {
    fn field_type() -> FieldType {
        FieldType::pod::<usize>()
    }
}

fn main() {}
