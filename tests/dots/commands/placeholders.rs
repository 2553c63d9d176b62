//! Placeholders: how commands name entities that do not exist yet.

use ashlar_ecs::*;
use ashlar_tests::*;

use super::{failure, play};

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct Captain(Entity);

#[test]
fn ecb_2_creation_gives_a_placeholder_and_the_id_is_allocated_at_playback() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let archetype = world.create_archetype::<Health>()?;
    let first = buffer.record()?.create_entity(());
    let second = buffer.record()?.create_entity_of(archetype);
    world.create_entity(())?;

    let created = buffer.playback(&mut world)?;
    assert_eq!([created[0].index(), created[1].index()], [1, 2]);
    assert!(first.is_placeholder() && second.is_placeholder() && first != second);
    Ok(())
}

#[test]
fn ecb_2_instantiating_gives_a_placeholder_and_can_take_one() -> TestResult {
    let mut world = World::new();
    play(&mut world, |commands| {
        let original = commands.create_entity(Seat(1));
        let clone = commands.instantiate(original);
        assert!(clone.is_placeholder() && clone != original);
        commands.set_component(clone, Seat(2));
        commands.instantiate(clone);
    })?;
    assert_eq!(chunks(&mut world)?, [[1, 2, 2]]);
    Ok(())
}

#[test]
fn ecb_3_the_manager_and_lookups_refuse_a_placeholder() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let placeholder = buffer.record()?.create_entity(Health(1));
    buffer.playback(&mut world)?;

    assert_refused!(world.get_component::<Health>(placeholder), Error::Placeholder);
    assert_refused!(world.add_component(placeholder, Undead), Error::Placeholder);
    assert_refused!(world.remove_component::<Health>(placeholder), Error::Placeholder);
    assert_refused!(world.destroy_entity(placeholder), Error::Placeholder);
    assert_refused!(world.component_lookup::<Health>()?.get(placeholder), Error::Placeholder);
    Ok(())
}

#[test]
fn ecb_3_another_buffers_placeholder_fails_at_playback() -> TestResult {
    let foreign = EntityCommandBuffer::new().record()?.create_entity(());
    let cause = failure(&mut World::new(), |commands| {
        commands.create_entity(());
        commands.destroy_entity(foreign);
    });
    assert!(matches!(cause, Error::UnresolvedPlaceholder));
    Ok(())
}

/// In Unity even these are errors.
#[test]
fn ecb_3_yes_or_no_questions_answer_no_for_a_placeholder() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let placeholder = buffer.record()?.create_entity(Health(1));
    buffer.playback(&mut world)?;

    assert!(!world.exists(placeholder) && !world.has_component::<Health>(placeholder));
    assert_eq!(world.component_lookup::<Health>()?.try_get(placeholder), None);
    Ok(())
}

#[test]
fn ecb_4_placeholders_in_targets_values_and_elements_are_resolved() -> TestResult {
    let mut world = World::new();
    let existing = world.create_entity(Target(Entity::NULL))?;
    let created = play(&mut world, |commands| {
        let leader = commands.create_entity(());
        let follower = commands.create_entity((Health(1), Target(leader)));
        commands.add_component(leader, Target(follower));
        commands.set_component(existing, Target(leader));
        commands.add_zeroed::<Follower>(leader);
        commands.append_to_buffer(leader, Follower(follower));
        commands.append_to_buffer(leader, Follower(existing));
    })?;

    let (leader, follower) = (created[0], created[1]);
    assert_eq!(world.get_component::<Target>(follower)?, Target(leader));
    assert_eq!(world.get_component::<Target>(leader)?, Target(follower));
    assert_eq!(world.get_component::<Target>(existing)?, Target(leader));
    assert_eq!(world.get_buffer::<Follower>(leader)?, [Follower(follower), Follower(existing)]);
    Ok(())
}

/// In Unity the result is undefined.
#[test]
fn ecb_4_a_placeholder_whose_creation_has_not_played_is_an_error() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    world.job(buffer.parallel_writer()).run(|mut commands| {
        let late = commands.with_key(2).create_entity(());
        commands.with_key(1).create_entity(Target(late));
    })?;

    assert_refused!(buffer.playback(&mut world), Error::Command { cause, .. } if matches!(*cause, Error::UnresolvedPlaceholder));
    assert_eq!(world.entity_count(), 0);
    Ok(())
}

#[test]
fn ecb_4_a_placeholder_in_a_shared_value_is_resolved() -> TestResult {
    let mut world = World::new();
    let created = play(&mut world, |commands| {
        let captain = commands.create_entity(());
        commands.add_shared_component(captain, Captain(captain));
    })?;
    assert_eq!(world.get_shared_component::<Captain>(created[0])?, Captain(created[0]));
    Ok(())
}

#[test]
fn ecb_4_a_placeholder_in_a_managed_value_is_resolved() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Friends(Vec<Entity>);

    let mut world = World::new();
    let created = play(&mut world, |commands| {
        let entity = commands.create_entity(());
        commands.add_component(entity, Friends(vec![entity]));
    })?;
    assert_eq!(world.get_component_ref::<Friends>(created[0])?.0, [created[0]]);
    Ok(())
}
