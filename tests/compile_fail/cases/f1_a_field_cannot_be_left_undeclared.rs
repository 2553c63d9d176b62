use std::collections::HashMap;

use ashlar_ecs::{System, SystemResult, SystemState, state_fields};

struct Waves {
    number: u32,
    added_next_year: u32,
}

impl System for Waves {
    state_fields!(number);

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        Ok(())
    }
}

struct Paths(HashMap<u32, u32>);

impl System for Paths {
    state_fields!(0);

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        Ok(())
    }
}

fn main() {}
