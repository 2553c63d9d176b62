//! Any other relation may have a cycle.

use ashlar_ecs::*;

#[derive(Relation, Clone, Copy)]
struct Follows(Entity);

fn walk(related: Related<Follows>, entity: Entity) {
    _ = related.ancestors(entity);
}

fn main() {}
