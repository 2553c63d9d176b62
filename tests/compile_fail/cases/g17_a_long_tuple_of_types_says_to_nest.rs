//! A tuple holds up to twelve types.

use ashlar_ecs::{Prefab as P, World};

fn main() {
    let _ = World::new().register_components::<(P, P, P, P, P, P, P, P, P, P, P, P, P)>();
}
