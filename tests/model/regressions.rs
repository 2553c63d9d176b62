//! Faults that the model has found, as ordinary tests.

use ashlar_ecs::{
    Component, Entity, EntityCommandBuffer, EntityCommandBufferSystem, Error, ManagedComponent,
    World,
};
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

#[test]
fn a_command_with_two_faults_reports_the_same_one_after_a_load() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Name(String);

    let mut worlds = [World::new(), World::new()];
    for world in &mut worlds {
        world.register_components::<Name>()?;
        world.add_system(EntityCommandBufferSystem::<()>::default())?;
    }
    let [original, loaded] = &mut worlds;
    let buffer = original.system_mut::<EntityCommandBufferSystem>()?.create_command_buffer();
    buffer.record()?.add_zeroed::<Name>(Entity::NULL);
    loaded.load(&original.save()?)?;

    for world in &mut worlds {
        let refusal = world.update().unwrap_err().to_string();
        assert!(refusal.contains("does not exist"), "{refusal}");
    }
    Ok(())
}
