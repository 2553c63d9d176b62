//! What cannot be a relation.

use ashlar_ecs::*;

#[derive(Relation, Clone, Copy)]
struct NoTarget;

#[derive(Relation, Clone, Copy)]
struct DataFirst(u32, Entity);

#[derive(Relation, Clone, Copy)]
#[relation(many, hierarchy)]
struct TwoParents(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(cascade)]
struct UnknownOption(Entity);

#[derive(Relation, Clone, Copy)]
#[component(cleanup)]
struct Outlives(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(no_parts)]
struct NeverHadParts(Entity);

fn main() {}
