//! A system gets a new lookup in each update, so none can be stale.

use ashlar_ecs::*;
use ashlar_tests::*;

struct Keeper(Option<ComponentLookup<'static, Health>>);

impl System for Keeper {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.0 = Some(state.component_lookup()?);
        Ok(())
    }
}

fn main() {}
