//! Parents and children, and where a child is in the world.

use crate::vector::Vector;
use ashlar_ecs::{
    Component, ComponentLookup, Entity, Related, Relation, SystemResult, SystemState, ticket,
};

/// A place relative to the parent, or to the field if there is none.
#[derive(Component, Clone, Copy)]
pub struct LocalTransform {
    pub position: Vector,
    pub heading: Vector,
}

/// A place on the field. Only `propagate_transforms` writes it.
#[derive(Component, Clone, Copy, Default)]
pub struct WorldTransform {
    pub position: Vector,
    pub heading: Vector,
}

/// A child is cloned and destroyed with its parent.
#[derive(Relation, Clone, Copy)]
#[relation(hierarchy, destroy_source)]
pub struct ChildOf(pub Entity);

/// Each entity climbs through its own ancestors, which works at any depth and in any order.
pub fn propagate_transforms(state: &mut SystemState) -> SystemResult {
    state
        .entity_job::<(Entity, &mut WorldTransform)>()
        .with(ticket::<(ComponentLookup<LocalTransform>, Related<ChildOf>)>())
        .schedule_parallel(|(entity, transform), (locals, family)| {
            let LocalTransform { mut position, mut heading } = locals[entity];
            for above in family.ancestors(entity).map(|ancestor| locals[ancestor]) {
                position = above.position + position.rotated(above.heading);
                heading = heading.rotated(above.heading);
            }
            *transform = WorldTransform { position, heading };
        })?;
    Ok(())
}
