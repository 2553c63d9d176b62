//! Commands for the matches of a query, or for a list of entities.

use ashlar_ecs::*;
use ashlar_tests::*;

use super::{Team, failure, play};

#[test]
fn ecb_11_a_query_is_evaluated_when_its_command_runs() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Seat>().build()?;
    play(&mut world, |commands| {
        commands.create_entity(Seat(1));
        commands.each(&query).add_component(Seat(2));
        commands.create_entity(Seat(3));
    })?;
    assert_eq!(chunks(&mut world)?, [[2, 3]]);
    Ok(())
}

#[test]
fn ecb_11_the_filter_and_the_enabled_bits_are_those_at_playback() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let entities = world.create_entities([Stunned; 3])?;
    world.each(&entities[..1]).add_shared_component(Team(1))?;
    world.each(&entities[1..]).add_shared_component(Team(2))?;
    let query = world.query().all::<(Stunned, Team)>().build()?;

    query.set_shared_filter(&mut world, Team(1))?;
    buffer.record()?.each(&query).destroy();
    query.set_shared_filter(&mut world, Team(2))?;
    world.set_component_enabled::<Stunned>(entities[2], false)?;

    buffer.playback(&mut world)?;
    assert_eq!([0, 1, 2].map(|place| world.exists(entities[place])), [true, false, true]);
    Ok(())
}

#[test]
fn ecb_11_every_change_can_be_recorded_for_a_query() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity((Health(1), Undead))?;
    let query = world.query().all::<Health>().build()?;
    play(&mut world, |commands| {
        commands.each(&query).add_zeroed::<(Health, Armor)>();
        commands.each(&query).remove_component::<Undead>();
        commands.each(&query).add_shared_component(Team(1));
        commands.each(&query).set_shared_component(Team(2));
    })?;

    assert_eq!((world.get_component(entity)?, world.get_component(entity)?), (Health(1), Armor(0)));
    assert!(!world.has_component::<Undead>(entity));
    assert_eq!(world.get_shared_component::<Team>(entity)?, Team(2));
    Ok(())
}

/// This is Unity's `AtRecord`.
#[test]
fn ecb_11_a_list_captures_the_entities_at_recording() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    world.create_entity(Seat(1))?;
    let query = world.query().all::<Seat>().build()?;

    buffer.record()?.each(&query.to_entity_array(&world)?).destroy();
    world.create_entity(Seat(2))?;
    buffer.playback(&mut world)?;
    assert_eq!(chunks(&mut world)?, [[2]]);
    Ok(())
}

#[test]
fn ecb_11_a_destroyed_member_of_a_list_fails_an_add_but_no_destroy_or_remove() -> TestResult {
    let world = &mut World::new();
    let entities = world.create_entities([Health(1); 2])?;
    world.destroy_entity(entities[1])?;

    let cause = failure(world, |commands| commands.each(&entities).add_component(Armor(1)));
    assert!(matches!(cause, Error::DeadEntity { .. }), "{cause}");

    play(world, |commands| commands.each(&entities).remove_component::<Health>())?;
    assert!(!world.has_component::<Health>(entities[0]));
    play(world, |commands| commands.each(&entities).destroy())?;
    assert_eq!(world.entity_count(), 0);
    Ok(())
}

#[test]
fn ecb_4_placeholders_in_a_list_and_in_its_value_are_resolved() -> TestResult {
    let mut world = World::new();
    let created = play(&mut world, |commands| {
        let pair = [commands.create_entity(()), commands.create_entity(())];
        commands.each(&pair).add_component(Target(pair[0]));
    })?;
    assert_eq!(world.get_component::<Target>(created[1])?, Target(created[0]));
    Ok(())
}
