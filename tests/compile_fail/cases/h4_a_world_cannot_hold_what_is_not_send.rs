//! A world may move to another thread, with its systems and resources.

use ashlar_ecs::*;

struct Counter(std::rc::Rc<u32>);

impl System for Counter {
    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        Ok(())
    }
}

#[derive(Resource, Clone)]
struct Cache(#[state(skip)] std::rc::Rc<u32>);

fn main() {}
