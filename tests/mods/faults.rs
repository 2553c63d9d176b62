//! M4.

use std::fmt;
use std::panic::panic_any;

use ashlar_ecs::mods::Link;
use ashlar_ecs::{Error, SystemResult};
use ashlar_tests::{Log, Script, TestResult, assert_refused};

use crate::mods::game::*;

#[test]
fn m4_the_original_runs_once_whether_the_fault_comes_before_next_or_after() -> TestResult {
    for (is_after, panics) in [(false, true), (true, true), (false, false), (true, false)] {
        let (mut world, _) = game(1, Healing::default());
        hook_on(&mut world, "Healing", move |context, next| {
            if is_after {
                next.run(context);
            }
            assert!(!panics, "boom");
            Err("boom".into())
        });
        world.update()?;
        assert_eq!(healths(&mut world)[0], 1);

        let [fault] = &world.take_mod_faults()[..] else { panic!("not one fault") };
        assert_eq!((fault.mod_name(), fault.system(), fault.frame()), ("mod", "Healing", 0));
        let text = fault.to_string();
        assert!(
            text.starts_with("mod `mod` is off, since its hook on `Healing` failed on frame 0")
        );
        assert!(text.ends_with("boom"), "{text}");

        world.update()?;
        assert_eq!((healths(&mut world)[0], faults(&mut world).len()), (2, 0));
        assert_eq!(loaded_mods(&world), [("mod", false)]);
    }
    Ok(())
}

#[test]
fn m4_a_fault_turns_off_all_of_that_mod_at_once_and_no_other() -> TestResult {
    let ((mut world, _), log) = (game(0, Healing::default()), Log::default());
    world.add_system(RollCall(log.clone()))?;
    world.load_mod(&mod_of("bad", |loader| {
        loader.hook(&loader.system("Healing")?, Link::default(), |_, _| panic!("boom"))?;
        loader.hook(&loader.system("RollCall")?, Link::default(), |_, _| Ok(()))
    }))?;
    for (name, priority) in [("outer", -1), ("inner", 1)] {
        let log = log.clone();
        hook(
            &mut world,
            (name, "Healing", Link::default().priority(priority)),
            move |context, next| {
                next.run(context);
                log.push(99);
                Ok(())
            },
        )?;
    }
    world.update()?;
    assert_eq!(log.take(), [99, 99, 1, 11, 21, 31, 41, 51]);
    assert_eq!(loaded_mods(&world), [("bad", false), ("outer", true), ("inner", true)]);
    Ok(())
}

#[test]
fn m4_the_originals_failure_is_the_systems_and_not_the_mods() -> TestResult {
    for panics in [false, true] {
        let (mut world, _) =
            game(0, Script::new(move |_| if panics { panic!("own") } else { Err("own".into()) }));
        let name = world.systems().pop().unwrap().name().to_owned();
        hook_on(&mut world, &name, |context, next| {
            next.run(context);
            Ok(())
        });
        assert_refused!(world.update(), Error::System { cause, .. } if cause.to_string().ends_with("own"));
        assert_eq!(loaded_mods(&world), [("mod", true)]);
    }
    Ok(())
}

#[test]
fn m4_a_mod_is_turned_off_and_on_and_unloaded_between_frames() -> TestResult {
    let (mut world, _) = game(0, Healing::default());
    hook_on(&mut world, "Healing", |_, _| Ok(()));
    for (is_on, health) in [(true, 0), (false, 1), (true, 1)] {
        world.set_mod_enabled("mod", is_on)?;
        world.update()?;
        assert_eq!(healths(&mut world)[0], health);
    }
    world.unload_mod("mod")?;
    world.update()?;
    assert_eq!(healths(&mut world)[0], 2);
    assert_refused!(world.unload_mod("mod"), Error::MissingMod { .. });
    assert_refused!(world.set_mod_enabled("mod", true), Error::MissingMod { .. });
    Ok(())
}

#[test]
fn m4_a_hook_that_panics_in_mid_walk_leaves_the_original_its_whole_walk() -> TestResult {
    let log = Log::default();
    let (mut world, _) = game(0, RollCall(log.clone()));
    hook_on(&mut world, "RollCall", |context, _| {
        context.cursor()?.set_row(4)?;
        panic!("boom")
    });
    world.update()?;
    assert_eq!(log.take(), [0, 10, 20, 30, 40, 50]);
    Ok(())
}

#[test]
fn m4_a_groups_members_run_once_if_a_hook_has_updated_them_and_then_goes_off() -> TestResult {
    for is_own_fault in [true, false] {
        let (mut world, _) = game(0, Healing::default());
        world.load_mod(&mod_of("pacer", |loader| {
            let group = loader.system("SimulationSystemGroup")?;
            loader.hook(&group, Link::default(), move |context, _| {
                context.update_members();
                if is_own_fault { Err("boom".into()) } else { Ok(()) }
            })?;
            loader.hook(&loader.system("Healing")?, Link::default(), move |context, next| {
                next.run(context);
                if is_own_fault { Ok(()) } else { Err("boom".into()) }
            })
        }))?;
        world.update()?;
        assert_eq!((healths(&mut world)[0], faults(&mut world).len()), (1, 1));
    }
    Ok(())
}

#[test]
fn m4_a_fault_that_panics_when_it_is_shown_or_dropped_is_still_the_mods() -> TestResult {
    #[derive(Debug)]
    struct Unspeakable;
    impl fmt::Display for Unspeakable {
        fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
            panic!("boom")
        }
    }
    impl std::error::Error for Unspeakable {}

    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic_any(Bomb)
        }
    }

    let failures: [fn() -> SystemResult; 2] = [|| Err(Unspeakable.into()), || panic_any(Bomb)];
    for fail in failures {
        let (mut world, _) = game(0, Healing::default());
        hook_on(&mut world, "Healing", move |_, _| fail());
        world.update()?;
        assert_eq!((healths(&mut world)[0], faults(&mut world).len()), (1, 1));
    }
    Ok(())
}
