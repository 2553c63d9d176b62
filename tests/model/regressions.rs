//! Faults that the model has found, as ordinary tests.

use ashlar_ecs::{
    BufferElement, CommandWriter, Component, Entity, EntityCommandBuffer,
    EntityCommandBufferSystem, Error, LinkedEntityGroup, ManagedComponent, Relation, RemovedValues,
    World,
};
use ashlar_tests::{TestResult, assert_refused};

#[derive(Component, Clone, Copy)]
struct Link(Entity);

#[derive(Component, Clone, Copy)]
struct Tag;

#[derive(BufferElement, Clone, Copy)]
struct Friend(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(hierarchy, destroy_source)]
struct ChildOf(Entity);

#[derive(Relation, Clone, Copy)]
#[relation(many)]
struct Likes(Entity);

/// Gives `owner` a buffer that names itself and an entity which the next command creates. `then`
/// records what follows.
fn play_with_later_entity<T: BufferElement>(
    world: &mut World,
    (owner, element): (Entity, fn(Entity) -> T),
    then: impl FnOnce(&mut CommandWriter, Entity),
) -> TestResult<Entity> {
    let commands = EntityCommandBuffer::new();
    let mut writer = commands.record()?;
    let staged = writer.add_buffer::<T>(owner).id();
    let later = writer.create_entity(());
    writer.reopen_buffer(staged).unwrap().extend([owner, later].map(element));
    then(&mut writer, later);
    drop(writer);
    Ok(commands.playback(world)?[0])
}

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

#[test]
fn g16_a_worlds_first_link_is_refused_whole_if_it_is_a_cycle() -> TestResult {
    for through_each in [false, true] {
        let mut world = World::new();
        let entity = world.create_entity(())?;
        let bundle = (Tag, ChildOf(entity));
        let outcome = match through_each {
            true => world.each(&[entity]).add_component(bundle),
            false => world.add_component(entity, bundle).map(drop),
        };
        assert_refused!(outcome, Error::RelationCycle { .. });
        assert!(!world.has_component::<Tag>(entity));
    }
    Ok(())
}

#[test]
fn g16_a_link_that_cannot_be_made_is_no_cycle() -> TestResult {
    let mut world = World::new();
    let (entity, null) = (world.create_entity(())?, Entity::NULL);
    assert_refused!(world.set_component(entity, ChildOf(entity)), Error::MissingComponent { .. });
    assert_refused!(world.each(&[null]).add_component(ChildOf(null)), Error::DeadEntity { .. });
    Ok(())
}

#[test]
fn g16_a_staged_link_can_be_dropped_once_its_target_is_created() -> TestResult {
    let mut world = World::new();
    let fan = world.create_entity(())?;
    play_with_later_entity(&mut world, (fan, Likes), |writer, idol| {
        writer.unrelate::<Likes>(fan, idol)
    })?;
    assert!(world.related::<Likes>()?.targets(fan).eq([fan]));
    Ok(())
}

#[test]
fn g16_a_policy_destroys_the_members_of_a_staged_group() -> TestResult {
    let mut world = World::new();
    let ship = world.create_entity(())?;
    let turret = world.create_entity(ChildOf(ship))?;
    play_with_later_entity(&mut world, (turret, LinkedEntityGroup), |writer, _| {
        writer.destroy_entity(ship)
    })?;
    assert_eq!(world.entity_count(), 0);
    Ok(())
}

#[test]
fn g14_a_removed_buffer_names_the_entities_that_had_been_created() -> TestResult {
    let mut world = World::new();
    let owner = world.create_entity(())?;
    world.borrow::<RemovedValues<Friend>>()?;
    let friend = play_with_later_entity(&mut world, (owner, Friend), |writer, _| {
        writer.destroy_entity(owner)
    })?;
    let mut removed = world.borrow::<RemovedValues<Friend>>()?;
    assert!(removed.read().map(|(_, friends)| friends[1].0).eq([friend]));
    Ok(())
}

#[test]
fn g15_a_local_observer_does_not_change_when_the_others_run() -> TestResult {
    let hash = |has_local_observer| -> TestResult<_> {
        let mut world = World::new();
        world.on_add::<Tag>(|world, entity| Ok(world.create_entity(Link(entity)).map(drop)?))?;
        if has_local_observer {
            world.on_add_local::<Friend>(|_, _| Ok(()))?;
        }
        let owner = world.create_entity(())?;
        play_with_later_entity(&mut world, (owner, Friend), |writer, later| {
            writer.set_entity_enabled(owner, false);
            writer.add_component(later, Tag);
            writer.create_entity(());
        })?;
        Ok(world.state_hash()?)
    };
    assert_eq!(hash(true)?, hash(false)?);
    Ok(())
}

#[test]
fn g16_a_clones_only_source_comes_before_one_that_links_in_the_same_command() -> TestResult {
    let (mut world, commands) = (World::new(), EntityCommandBuffer::new());
    let (newcomer, idol) = (world.create_entity(())?, world.create_entity(())?);
    world.relate(idol, Likes(idol))?;

    let mut writer = commands.record()?;
    let staged = writer.add_buffer::<Likes>(newcomer).id();
    let clone = writer.instantiate(idol);
    writer.reopen_buffer(staged).unwrap().push(Likes(clone));
    drop(writer);
    let clone = commands.playback(&mut world)?[0];
    assert!(world.related::<Likes>()?.sources(clone).eq([clone, newcomer]));
    Ok(())
}
