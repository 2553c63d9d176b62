//! M6, and H16: a hook moves the ground.

use ashlar_ecs::mods::Link;
use ashlar_ecs::{Entity, Error};
use ashlar_tests::{Armor, Log, Script, Shield, Team, TestResult, Undead};

use crate::mods::game::*;

#[test]
fn m6_rows_count_from_one_and_the_entity_is_the_current_rows() -> TestResult {
    let (mut world, entities) = game(0, Healing::default());
    world.add_component(entities[5], Undead)?;
    hook_on(&mut world, "Healing", move |context, _| {
        let (field, mut cursor) = (health_field(context), context.cursor()?);
        assert_eq!((cursor.row(), cursor.entity()), (0, None));
        for (row, &entity) in (1..=5).zip(&entities) {
            assert_eq!(cursor.next()?.unwrap().get(&field)?, 10 * (row as u32 - 1));
            assert_eq!((cursor.row(), cursor.entity()), (row, Some(entity)));
        }
        assert!(cursor.next()?.is_none() && cursor.next()?.is_none());

        for (row, entity, following) in [
            (2, Some(entities[1]), Some(entities[2])),
            (0, None, Some(entities[0])),
            (usize::MAX, None, None),
        ] {
            cursor.set_row(row)?;
            assert_eq!(cursor.entity(), entity);
            assert_eq!(cursor.next()?.map(|row| row.entity()), following);
        }
        Ok(())
    });
    (0..2).try_for_each(|_| world.update())?;
    assert_eq!(faults(&mut world), [""; 0]);
    Ok(())
}

#[test]
fn m6_after_a_pass_that_restores_the_row_the_original_starts_where_it_would_have() -> TestResult {
    let log = Log::default();
    let (mut world, _) = game(0, RollCall(log.clone()));
    hook(&mut world, ("skips two", "RollCall", Link::default()), |context, next| {
        context.cursor()?.set_row(2)?;
        next.run(context);
        Ok(())
    })?;
    hook_on(&mut world, "RollCall", |context, next| {
        let (field, mut cursor) = (health_field(context), context.cursor()?);
        let saved = cursor.row();
        cursor.set_row(0)?;
        while let Some(mut row) = cursor.next()? {
            row.set(&field, row.get(&field)? + 1)?;
        }
        cursor.set_row(saved)?;
        next.run(context);
        Ok(())
    });
    world.update()?;
    assert_eq!(log.take(), [21, 31, 41, 51]);
    world.unload_mod("skips two")?;
    world.update()?;
    assert_eq!(log.take(), [2, 12, 22, 32, 42, 52]);
    Ok(())
}

#[test]
fn m6_a_restored_row_is_the_same_place_though_entities_have_moved_before_the_pass() -> TestResult {
    let log = Log::default();
    let (mut world, entities) = game(0, RollCall(log.clone()));
    hook(&mut world, ("takes two", "RollCall", Link::default()), move |context, next| {
        context.cursor()?.set_row(2)?;
        context.each(&entities[..2]).destroy()?;
        next.run(context);
        Ok(())
    })?;
    hook_on(&mut world, "RollCall", |context, next| {
        let mut cursor = context.cursor()?;
        let saved = cursor.row();
        cursor.set_row(0)?;
        while cursor.next()?.is_some() {}
        cursor.set_row(saved)?;
        next.run(context);
        Ok(())
    });
    world.update()?;
    assert_eq!(log.take(), [20, 30, 40, 50]);
    Ok(())
}

#[test]
fn m6_a_named_query_has_its_own_position_and_the_systems_bits_and_filter() -> TestResult {
    let ((mut world, entities), log) = (game(0, Healing::default()), Log::<Vec<Entity>>::default());
    world.each(&entities[..3]).add_component(Shield(0))?;
    world.set_component_enabled::<Shield>(entities[1], false)?;
    world.add_shared_component(entities[4], Team(1))?;
    let filtered = Script::new(|state| {
        let teams = state.query().all::<Team>().named("teams").build()?;
        Ok(teams.set_shared_filter(state, Team(2))?)
    });
    let filtered = world.add_system(filtered)?;
    world.update()?;

    world.load_mod(&mod_of("walker", |loader| {
        let (healing, log) = (loader.system("Healing")?, log.clone());
        let other =
            loader.systems().into_iter().find(|system| system.handle() == filtered).unwrap();
        let queries = [healing.query("query 2")?, other.query("teams")?];
        loader.hook(&healing, Link::default(), move |context, _| {
            context.cursor()?.set_row(3)?;
            for query in &queries {
                let mut cursor = context.cursor_over(query)?;
                log.push(
                    std::iter::from_fn(|| cursor.next().unwrap().map(|row| row.entity())).collect(),
                );
            }
            assert_eq!(context.cursor()?.row(), 3);
            Ok(())
        })
    }))?;
    world.update()?;
    let [mut shielded, teams] = log.take().try_into().unwrap();
    shielded.sort();
    assert_eq!(
        (shielded, teams, faults(&mut world)),
        (vec![entities[0], entities[2]], vec![], vec![])
    );
    Ok(())
}

#[test]
fn m6_a_system_without_a_query_has_no_default_cursor() {
    let (mut world, _) = game(0, Script::new(|state| Ok(state.cursor().map(drop)?)));
    let Err(Error::System { cause, .. }) = world.update() else { panic!("it had one") };
    assert!(matches!(cause.downcast_ref(), Some(Error::NoQuery { .. })));
}

#[test]
fn h16_a_cursor_visits_each_survivor_once_whatever_moves_under_it() -> TestResult {
    let log = Log::default();
    let ((mut world, entities), seen) = (game(0, RollCall(log.clone())), log.clone());
    hook_on(&mut world, "RollCall", move |context, next| {
        let (field, mut cursor) = (health_field(context), context.cursor()?);
        while let Some(mut row) = cursor.next()? {
            if row.entity() == entities[0] {
                let world = row.world();
                world.destroy_entity(entities[1])?;
                world.create_entity(Health { now: 99 })?;
                world.remove_component::<Health>(entities[2])?;
                world.each(&[entities[0], entities[3]]).add_component(Armor(1))?;
            }
            seen.push(row.get(&field)?);
        }
        cursor.set_row(0)?;
        next.run(context);
        Ok(())
    });
    world.update()?;
    let mut visits = log.take();
    visits[4..].sort();
    assert_eq!(visits, [0, 30, 40, 50, 0, 30, 40, 50, 99]);
    Ok(world.check_invariants()?)
}

#[test]
fn h16_a_hook_may_reshape_what_the_systems_jobs_are_about_to_visit_or_are_visiting() -> TestResult {
    for workers in [0, 2] {
        let (mut world, entities) = game(workers, Healing::default());
        hook_on(&mut world, "Healing", move |context, next| {
            context.destroy_entity(entities[0])?;
            context.add_component(entities[1], Undead)?;
            next.run(context);
            context.destroy_entity(entities[2])?;
            Ok(())
        });
        world.update()?;
        let mut left = healths(&mut world);
        left.sort();
        assert_eq!(left, [10, 31, 41, 51]);
        world.check_invariants()?;
    }
    Ok(())
}

#[test]
fn h16_an_original_is_left_out_once_a_hook_has_destroyed_what_it_requires() -> TestResult {
    let needy = Script::new(|state| {
        let living = state.query().all::<Health>().build()?;
        state.require_for_update(&living)?;
        if living.is_empty(state)? { Err("it ran without any".into()) } else { Ok(()) }
    });
    let (mut world, entities) = game(0, needy);
    world.update()?;
    let name = world.systems().pop().unwrap().name().to_owned();
    hook_on(&mut world, &name, move |context, next| {
        context.each(&entities).destroy()?;
        next.run(context);
        Ok(())
    });
    world.update()?;
    assert_eq!(world.entity_count(), 0);
    Ok(())
}
