//! A read-only lookup writes neither values, elements nor enable bits.

use ashlar_ecs::*;
use ashlar_tests::*;

fn value(shields: &mut ComponentLookup<Shield>, entity: Entity) {
    shields[entity] = Shield(1);
}

fn element(items: &mut BufferLookup<Item>, entity: Entity) {
    items[entity][0] = Item(1);
}

fn bit(shields: &mut ComponentLookup<Shield>, entity: Entity) -> Result<()> {
    shields.set_component_enabled(entity, false)
}

fn main() {}
