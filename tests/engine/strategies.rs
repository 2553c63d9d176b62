//! The strategies that the `proptest` feature gives to users.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::num::NonZeroU8;

use ashlar_ecs::strategies::Operations;
use ashlar_ecs::{
    CleanupEntity, Component, Disabled, Entity, EntityCommandBuffer, Event, EventReader,
    ManagedComponent, Relation, Result, SharedComponent, World,
};
use ashlar_tests::{Health, Item, Seat, Shield, Target, Undead};
use proptest::prelude::*;
use proptest::test_runner::{TestError, TestRunner};

#[derive(Component, Clone, Copy, Debug)]
#[component(cleanup)]
struct Grave;

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct Side(u8);

#[derive(ManagedComponent, Clone, Debug)]
struct Name(String);

#[derive(SharedComponent, Clone, Debug, PartialEq)]
struct Flag(String);

#[derive(Component, Clone, Copy, Debug)]
struct Rank(NonZeroU8);

#[derive(Component, Clone, Copy, Debug)]
enum Order {
    Idle,
    Follow(Option<Entity>),
}

#[derive(Relation, Clone, Copy, Debug)]
#[relation(hierarchy, destroy_source)]
struct ChildOf(Entity);

#[derive(Relation, Clone, Copy, Debug)]
#[relation(many)]
struct Likes(Entity);

#[derive(Event, Clone)]
struct Hit(Entity, u32);

fn runner() -> TestRunner {
    ashlar_tests::seeded_runner("ASHLAR_STRATEGY", 64, 1)
}

fn every_kind() -> Operations {
    Operations::new()
        .component((0..9_u32).prop_map(Seat))
        .component(Just(Undead))
        .component(Just(Grave))
        .component(Just(Name("Argo".into())))
        .component(any::<u32>().prop_map(Shield))
        .toggling::<Shield>()
        .reference(Target)
        .shared((0..2_u8).prop_map(Side))
        .buffer(any::<u32>().prop_map(Item))
        .component(Just((Rank(NonZeroU8::MAX), Order::Idle, Flag("red".into()))))
        .reference(|leader| Order::Follow(Some(leader)))
        .reference(ChildOf)
        .relating(Likes)
        .event(1..9_u32, Hit)
}

/// Its observers take away what an operation is in the middle of building.
fn hostile_world() -> Result<World> {
    let mut world = World::new();
    world.on_add::<Undead>(|world, entity| Ok(world.destroy_entity(entity).map(drop)?))?;
    world
        .on_add::<Item>(|world, entity| Ok(world.remove_component::<Item>(entity).map(drop)?))?;
    Ok(world)
}

/// Each entity with its types and values, whatever chunk it is in.
fn contents(world: &World) -> Result<Vec<String>> {
    let mut entities = world.universal_query().to_entity_array(world)?;
    entities.sort_unstable();
    let describe = |&entity| {
        let values = (
            world.get_component::<Seat>(entity).ok(),
            world.get_component_ref::<Name>(entity).ok().map(|name| &name.0),
            world.get_component::<Shield>(entity).ok(),
            world.is_component_enabled::<Shield>(entity).ok(),
            world.get_component::<Target>(entity).ok(),
            world.get_shared_component::<Side>(entity).ok(),
            world.get_buffer::<Item>(entity).ok(),
            world.get_component::<Order>(entity).ok(),
            world.get_shared_component::<Flag>(entity).ok(),
            world.get_component::<ChildOf>(entity).ok(),
            world.get_buffer::<Likes>(entity).ok(),
        );
        let types = world.type_names_of(world.chunk_of(entity)?.archetype)?;
        Ok(format!("{entity:?} {types:?} {values:?}"))
    };
    entities.iter().map(describe).collect()
}

#[test]
fn an_operation_never_fails_and_does_the_same_through_a_command_buffer() {
    let cases = (every_kind().sequences(0..60), any::<bool>());
    let outcome = runner().run(&cases, |(sequence, has_observers)| {
        let world = || if has_observers { hostile_world() } else { Ok(World::new()) };
        let (mut direct, mut deferred) = (world()?, world()?);
        for operation in &sequence {
            operation.apply(&mut direct)?;
            let buffer = EntityCommandBuffer::new();
            operation.record(&deferred, &mut buffer.record()?)?;
            buffer.playback(&mut deferred)?;
            prop_assert_eq!(contents(&direct)?, contents(&deferred)?);
        }
        Ok(direct.check_invariants()?)
    });
    outcome.unwrap();
}

#[test]
fn sequences_reach_the_awkward_states() {
    let seen = RefCell::new(BTreeSet::new());
    let outcome = runner().run(&every_kind().sequences(120), |sequence| {
        let mut world = World::new();
        sequence.iter().try_for_each(|operation| operation.apply(&mut world))?;
        let hits = Vec::from_iter(world.borrow::<EventReader<Hit>>()?.read().map(|hit| hit.0));
        for entity in world.universal_query().to_entity_array(&world)? {
            let likes = world.get_buffer::<Likes>(entity).map(<[_]>::len).ok();
            let target = world.get_component::<Target>(entity).map(|target| target.0).ok();
            let states = [
                ("a residue", world.has_component::<CleanupEntity>(entity)),
                ("a disabled entity", world.has_component::<Disabled>(entity)),
                (
                    "a cleared bit",
                    matches!(world.is_component_enabled::<Shield>(entity), Ok(false)),
                ),
                ("a dead target", target.is_some_and(|to| !to.is_null() && !world.exists(to))),
                ("a live target", target.is_some_and(|to| world.exists(to))),
                ("a long buffer", world.get_buffer::<Item>(entity).is_ok_and(|it| it.len() > 6)),
                ("a shared value", matches!(world.get_shared_component(entity), Ok(Side(1)))),
                (
                    "a bundle",
                    world.has_component::<Rank>(entity) && world.has_component::<Flag>(entity),
                ),
                (
                    "an entity in an enum",
                    matches!(world.get_component(entity), Ok(Order::Follow(_))),
                ),
                ("a grandchild", world.related::<ChildOf>()?.ancestors(entity).count() > 1),
                ("several links", likes > Some(1)),
                ("no link left", likes == Some(0)),
                ("an event", hits.contains(&entity)),
            ];
            seen.borrow_mut().extend(states.into_iter().filter(|(_, holds)| *holds));
        }
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(seen.borrow().len(), 13, "{seen:?}");
}

#[test]
fn a_failure_shrinks_to_a_few_readable_lines() {
    let operations = Operations::new().component((0..100_u32).prop_map(Health)).reference(Target);
    let outcome = runner().run(&operations.sequences(0..60), |sequence| {
        let mut world = World::new();
        for operation in &sequence {
            operation.apply(&mut world)?;
            let mut most = 0;
            world.for_each::<&Health>(|health| most = most.max(health.0))?;
            prop_assert!(most < 50);
        }
        Ok(())
    });
    let Err(TestError::Fail(_, sequence)) = outcome else { panic!("{outcome:?}") };
    let lines = format!("{sequence:#?}");
    assert!(sequence.len() <= 2 && lines.lines().count() == sequence.len() + 2, "{lines}");
    assert!(lines.contains("Add(Health(50))"), "{lines}");
}

#[test]
fn with_no_types_there_are_still_entities() {
    let outcome = runner().run(&Operations::new().sequences(40), |sequence| {
        let mut world = World::new();
        sequence.iter().try_for_each(|operation| operation.apply(&mut world))?;
        prop_assert_eq!(world.entity_count(), 0);
        Ok(())
    });
    assert!(outcome.unwrap_err().to_string().contains("Create([])"));
}
