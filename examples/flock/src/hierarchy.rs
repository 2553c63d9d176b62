//! Parents and children: where a child is in the world, and that it dies with its parent.

use crate::Fallible;
use crate::vector::Vector;
use ashlar_ecs::{Component, Entity, ReadLookup, System, SystemResult, SystemState, World};

/// A place relative to the parent, or to the field if there is none.
#[derive(Component, Clone, Copy)]
pub struct LocalTransform {
    pub position: Vector,
    pub heading: Vector,
}

/// A place on the field. Only `PropagateTransforms` writes it.
#[derive(Component, Clone, Copy, Default)]
pub struct WorldTransform {
    pub position: Vector,
    pub heading: Vector,
}

#[derive(Component, Clone, Copy)]
pub struct Parent(pub Entity);

/// Makes the engine clone and destroy `children` with `parent`. A clone's `Parent` is then the parent's clone.
pub fn attach(world: &mut World, parent: Entity, children: &[Entity]) -> Fallible {
    for &child in children {
        world.add_component(child, Parent(parent))?;
    }
    Ok(world.link(parent, children)?)
}

pub struct PropagateTransforms;

impl System for PropagateTransforms {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        // A job that writes `WorldTransform` may not also look up the parent's. So each entity climbs through
        // its ancestors' local transforms, which works at any depth and in any order.
        state
            .entity_job::<(Entity, &mut WorldTransform)>()
            .with((ReadLookup::<LocalTransform>::new(), ReadLookup::<Parent>::new()))
            .schedule_parallel(|(mut entity, transform), (locals, parents)| {
                let LocalTransform { mut position, mut heading } = locals[entity];
                while let Some(&Parent(parent)) = parents.try_get(entity) {
                    let above = locals[parent];
                    position = above.position + position.rotated(above.heading);
                    heading = heading.rotated(above.heading);
                    entity = parent;
                }
                *transform = WorldTransform { position, heading };
            })?;
        Ok(())
    }
}
