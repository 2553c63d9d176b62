//! Jobs read it side by side, and commands carry it between threads.

use ashlar_ecs::*;

#[derive(ManagedComponent, Clone)]
struct NotSync(std::cell::Cell<u32>);

struct NotSend(std::sync::MutexGuard<'static, u32>);

impl AnyComponent for NotSend {
    type Kind = kind::Managed;

    fn stable_name() -> String {
        String::new()
    }
}

fn main() {}
