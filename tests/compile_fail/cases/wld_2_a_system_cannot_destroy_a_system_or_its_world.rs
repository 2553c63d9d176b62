//! Only the owner of a world can do either, and an update borrows the world.

use ashlar_ecs::*;
use ashlar_tests::*;

fn a_system(state: &mut SystemState, system: SystemHandle) -> Result<()> {
    state.destroy_system(system)
}

fn its_world(state: &mut SystemState) -> Result<()> {
    state.dispose()
}

fn through_the_context(mut world: World) -> Result<()> {
    world.add_system(Script::new(|state| {
        let system = state.handle();
        Ok(state.context::<World>()?.0.destroy_system(system)?)
    }))?;
    world.update_with(&mut world)
}

fn main() {}
