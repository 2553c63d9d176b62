//! Commands that give a dynamic buffer its whole contents.

use ashlar_ecs::*;
use ashlar_tests::*;

use super::{failure, play};

/// Stages for `leader` a follower whose creation is recorded afterwards.
fn recruit(commands: &mut CommandWriter, leader: Entity) {
    let followers = commands.add_buffer::<Follower>(leader).id();
    let recruit = commands.create_entity(());
    commands.reopen_buffer(followers).unwrap().push(Follower(recruit));
}

#[test]
fn ecb_5_staged_elements_may_name_entities_that_are_created_later() -> TestResult {
    let mut world = World::new();
    let leader = world.create_entity(())?;
    let created = play(&mut world, |commands| {
        recruit(commands, leader);
        commands.append_to_buffer(leader, Follower(leader));
        commands.add_component(leader, Undead);
    })?;
    assert_eq!(world.get_buffer::<Follower>(leader)?, [created[0], leader].map(Follower));
    Ok(())
}

#[test]
fn ecb_5_set_buffer_resolves_its_elements_too() -> TestResult {
    let mut world = World::new();
    let created = play(&mut world, |commands| {
        let leader = commands.create_entity(());
        commands.add_zeroed::<Follower>(leader);
        commands.set_buffer(leader).extend([leader, Entity::NULL].map(Follower));
    })?;
    assert_eq!(world.get_buffer::<Follower>(created[0])?, [created[0], Entity::NULL].map(Follower));
    Ok(())
}

#[test]
fn ecb_5_a_placeholder_is_found_anywhere_in_an_element() -> TestResult {
    #[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
    struct Debt {
        from: Entity,
        to: Entity,
    }

    let mut world = World::new();
    let debts = |a, b| [Debt { from: Entity::NULL, to: a }, Debt { from: a, to: b }];
    let created = play(&mut world, |commands| {
        let (a, b) = (commands.create_entity(()), commands.create_entity(()));
        commands.add_buffer(a).extend(debts(a, b));
    })?;
    assert_eq!(world.get_buffer::<Debt>(created[0])?, debts(created[0], created[1]));
    Ok(())
}

#[test]
fn ecb_5_a_buffer_that_is_removed_or_destroyed_by_the_end_is_skipped() -> TestResult {
    let mut world = World::new();
    let leaders = world.create_entities([(); 3])?;
    let created = play(&mut world, |commands| {
        leaders.iter().for_each(|&leader| recruit(commands, leader));
        commands.remove_component::<Follower>(leaders[0]);
        commands.destroy_entity(leaders[1]);
    })?;

    assert!(!world.has_component::<Follower>(leaders[0]) && !world.exists(leaders[1]));
    assert_eq!(world.get_buffer::<Follower>(leaders[2])?, [Follower(created[2])]);
    Ok(())
}

#[test]
fn ecb_10_staged_elements_replace_those_that_are_there() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_buffer(entity)?.push(Item(9));

    play(&mut world, |commands| commands.set_buffer(entity).extend([1, 2, 3].map(Item)))?;
    assert_eq!(world.get_buffer::<Item>(entity)?, [1, 2, 3].map(Item));

    play(&mut world, |commands| assert!(commands.add_buffer::<Item>(entity).is_empty()))?;
    assert_eq!(world.get_buffer::<Item>(entity)?, [], "unlike the direct call, adding wipes");
    Ok(())
}

#[test]
fn ecb_10_a_staged_buffer_can_be_reopened_until_playback() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let entity = world.create_entity(())?;
    let items = buffer.record()?.add_buffer::<Item>(entity).id();
    buffer.record()?.append_to_buffer(entity, Item(2));
    buffer.record()?.reopen_buffer(items).unwrap().push(Item(1));
    assert!(EntityCommandBuffer::new().record()?.reopen_buffer(items).is_none());

    buffer.playback(&mut world)?;
    assert_eq!(world.get_buffer::<Item>(entity)?, [Item(1), Item(2)]);
    Ok(())
}

#[test]
fn ecb_14_a_failure_leaves_the_placeholder_of_what_was_never_created() -> TestResult {
    let mut world = World::new();
    let leader = world.create_entity(())?;
    failure(&mut world, |commands| {
        let followers = commands.add_buffer(leader).id();
        commands.destroy_entity(Entity::NULL);
        let follower = commands.create_entity(());
        commands.reopen_buffer(followers).unwrap().push(Follower(follower));
    });
    assert!(world.get_buffer::<Follower>(leader)?[0].0.is_placeholder());
    Ok(())
}
