//! Faults that the model has found, as ordinary tests.

use ashlar_ecs::{Component, Entity, EntityCommandBuffer, Error, World};
use ashlar_tests::{TestResult, assert_refused};

#[derive(Component, Clone, Copy)]
struct Link(Entity);

#[test]
fn a_creation_that_fails_at_playback_leaves_the_order_of_archetypes_alone() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let foreign = EntityCommandBuffer::new().record()?.create_entity(());
    buffer.record()?.create_entity(Link(foreign));
    assert_refused!(buffer.playback(&mut world), Error::Command { .. });

    let created = [world.create_entity(())?, world.create_entity(Link(Entity::NULL))?];
    assert_eq!(world.universal_query().to_entity_array(&world)?, created);
    Ok(())
}
