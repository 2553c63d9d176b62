//! The field table would call the padding data, however the alignment is spelled.

use ashlar_ecs::Component;

#[derive(Component, Clone, Copy)]
#[repr(u8, r#align(2))]
enum Switch {
    Off,
    On,
}

fn main() {}
