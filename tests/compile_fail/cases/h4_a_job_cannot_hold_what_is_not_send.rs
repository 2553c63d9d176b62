//! A job may run, and be dropped, on any thread.

use ashlar_ecs::*;

fn misuse(world: &mut World, shared: std::rc::Rc<u32>) -> Result<JobHandle> {
    world.job(()).schedule(move |()| drop(shared))
}

fn main() {}
