//! H7, H8, H13 and H15, from a hook.

use std::sync::Arc;

use ashlar_ecs::ManagedComponent;
use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::mods::ComponentType;
use ashlar_tests::TestResult;

use crate::mods::game::*;

/// Its count shows how many are alive.
#[derive(ManagedComponent, Clone, Default)]
struct Token(Arc<()>);

#[test]
fn h7_a_destructor_that_panics_in_a_hook_leaves_the_original_a_whole_world() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("boom")
        }
    }

    let ((mut world, entities), token) = (game(1, Healing::default()), Token::default());
    world.add_component(entities[0], Bomb)?;
    world.add_component(entities[1], token.clone())?;
    hook_on(&mut world, "Healing", move |context, _| Ok(context.each(&entities[..5]).destroy()?));
    world.update()?;

    assert_eq!((healths(&mut world), faults(&mut world).len()), (vec![51], 1));
    assert_eq!(Arc::strong_count(&token.0), 1);
    Ok(world.check_invariants()?)
}

#[test]
fn h8_an_iterator_that_panics_in_a_hook_leaves_the_original_whole_entities() -> TestResult {
    let (mut world, _) = game(1, Healing::default());
    hook_on(&mut world, "Healing", |context, _| {
        let halfway = (6..20).map(|n| Health { now: if n < 9 { 10 * n } else { panic!("boom") } });
        Ok(context.create_entities(halfway).map(drop)?)
    });
    world.update()?;

    assert_eq!(healths(&mut world), [1, 11, 21, 31, 41, 51, 61, 71, 81]);
    assert_eq!(faults(&mut world).len(), 1);
    Ok(world.check_invariants()?)
}

#[test]
fn h13_the_values_that_a_hooks_failed_job_recorded_are_dropped() -> TestResult {
    let ((mut world, entities), token) = (game(1, Healing::default()), Token::default());
    let (first, original) = (entities[0], Arc::downgrade(&token.0));
    hook_on(&mut world, "Healing", move |context, _| {
        let commands = context.create_command_buffer::<EndSimulation>()?.writer();
        let token = Token(original.upgrade().unwrap());
        context.job(commands).schedule(move |mut commands| {
            commands.add_component(first, token);
            panic!("boom")
        })?;
        Ok(())
    });
    world.update()?;

    assert!(!world.has_component::<Token>(first));
    assert_eq!((Arc::strong_count(&token.0), faults(&mut world).len()), (1, 1));
    Ok(())
}

#[test]
fn h15_a_command_by_resolved_type_spares_the_new_occupant_of_its_targets_slot() -> TestResult {
    let (mut world, entities) = game(0, Healing::default());
    let health = ComponentType::resolve(&world, "game::Health")?;
    hook_on(&mut world, "Healing", move |context, _| {
        let commands = context.create_command_buffer::<EndSimulation>()?;
        commands.record()?.remove_type(entities[5], &health);
        context.destroy_entity(entities[5])?;
        assert_eq!(context.create_entity(Health { now: 99 })?.index(), entities[5].index());
        Ok(())
    });
    world.update()?;
    assert_eq!((healths(&mut world), faults(&mut world)), (vec![0, 10, 20, 30, 40, 99], vec![]));
    Ok(())
}
