//! A restore would not put the count back.

use std::sync::{Arc, Mutex};

use ashlar_ecs::*;

fn main() {
    let count = Arc::new(Mutex::new(0));
    _ = World::new().on_add::<Prefab>(move |_, _| {
        *count.lock().unwrap() += 1;
        Ok(())
    });
}
