//! M13, and hooks across worlds, threads and rollbacks.

use std::sync::{Arc, Barrier};
use std::thread;

use ashlar_ecs::mods::Link;
use ashlar_ecs::{Resource, Role, World};
use ashlar_tests::{Log, TestResult};

use crate::mods::game::*;

#[test]
fn m13_a_hook_can_tell_which_world_it_is_in() -> TestResult {
    let ((mut world, _), log) = (game(0, Healing::default()), Log::default());
    let seen = log.clone();
    hook_on(&mut world, "Healing", move |context, _| {
        seen.push((context.is_server(), context.hosting()));
        Ok(())
    });
    world.update()?;
    for role in [Role::HostServer, Role::HostClient, Role::RemoteClient] {
        world.set_role(role);
        world.update()?;
    }
    assert_eq!(log.take(), [(true, true), (true, true), (false, true), (false, false)]);
    Ok(())
}

#[test]
fn m13_a_muted_system_still_runs_its_hooks() -> TestResult {
    let (mut world, entities) = game(0, Healing::default());
    let healing = world.get_or_create_system::<Healing>()?;
    world.set_system_muted(healing, true)?;
    world.update()?;
    hook_on(&mut world, "Healing", move |context, next| {
        next.run(context);
        Ok(context.destroy_entity(entities[5]).map(drop)?)
    });
    world.update()?;
    assert_eq!(healths(&mut world), [0, 10, 20, 30, 40]);
    world.set_system_muted(healing, false)?;
    world.update()?;
    assert_eq!(healths(&mut world)[0], 1);
    Ok(())
}

#[test]
fn m5_two_worlds_run_one_hook_at_once_on_two_threads() {
    let (both_are_inside, field) =
        (Arc::new(Barrier::new(2)), health_field(&game(0, Healing::default()).0));
    let doubling = mod_of("doubling", |loader| {
        let (both_are_inside, field) = (Arc::clone(&both_are_inside), field.clone());
        loader.hook(&loader.system("Healing")?, Link::default(), move |context, next| {
            both_are_inside.wait();
            next.run(context);
            let mut cursor = context.cursor()?;
            while let Some(mut row) = cursor.next()? {
                row.set(&field, 2 * row.get(&field)?)?;
            }
            Ok(())
        })
    });
    let running = [0, 1].map(|workers| {
        let (mut world, _) = game(workers, Healing::default());
        world.load_mod(&doubling).unwrap();
        thread::spawn(move || world.update().map(|()| healths(&mut world)).unwrap())
    });
    assert_eq!(running.map(|world| world.join().unwrap()), [[2, 22, 42, 62, 82, 102]; 2]);
}

#[test]
fn a_mods_own_resource_is_rolled_back_and_saved_with_the_world() -> TestResult {
    #[derive(Resource, Clone)]
    struct Calls(u32);

    let counting = mod_of("counting", |loader| {
        loader.register_resource::<Calls>()?;
        loader.hook(&loader.system("Healing")?, Link::default(), |context, _| {
            let before = context.resource::<Calls>().map_or(0, |calls| calls.0);
            Ok(context.insert_resource(Calls(before + 1)).map(drop)?)
        })
    });
    let modded = || -> TestResult<World> {
        let (mut world, _) = game(0, Healing::default());
        world.load_mod(&counting)?;
        Ok(world)
    };
    let (mut world, mut loaded) = (modded()?, modded()?);
    world.update()?;
    let snapshot = world.snapshot()?;
    loaded.load(&world.save()?)?;
    world.update()?;
    world.restore(&snapshot)?;
    for world in [&mut world, &mut loaded] {
        world.update()?;
        assert_eq!(world.resource::<Calls>()?.0, 2);
    }
    Ok(())
}
