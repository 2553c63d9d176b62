//! M3.

use ashlar_ecs::mods::{Link, Off};
use ashlar_ecs::{GroupId, System, SystemResult, SystemState, World, state_fields};
use ashlar_tests::{Log, TestResult};

use crate::mods::game::*;

/// Logs its calls, on every second frame.
struct Logged(Log<String>);

impl System for Logged {
    state_fields!(local: 0);

    fn update_interval(&self, _: GroupId) -> u32 {
        2
    }

    fn on_start_running(&mut self, _: &mut SystemState) -> SystemResult {
        self.0.push("start".into());
        Ok(())
    }

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        self.0.push("original".into());
        Ok(())
    }
}

fn logged_game() -> (World, Log<String>) {
    let log = Log::default();
    (game(0, Logged(log.clone())).0, log)
}

fn wrap(world: &mut World, log: &Log<String>, name: &'static str, link: Link) -> Result<(), Off> {
    let log = log.clone();
    hook(world, (name, "Logged", link), move |context, next| {
        log.push(format!("<{name}"));
        next.run(context);
        log.push(format!("{name}>"));
        Ok(())
    })
}

fn two_frames(world: &mut World, log: &Log<String>) -> String {
    (0..2).for_each(|_| world.update().unwrap());
    log.take().join(" ")
}

#[test]
fn m3_links_run_by_priority_and_then_by_load_order_on_the_systems_frames() -> TestResult {
    let (mut world, log) = logged_game();
    for (name, priority) in [("a", 0), ("b", 5), ("c", -5), ("d", 0)] {
        wrap(&mut world, &log, name, Link::default().priority(priority))?;
    }
    assert_eq!(two_frames(&mut world, &log), "start <c <a <d <b original b> d> a> c>");
    assert_eq!(two_frames(&mut world, &log), "<c <a <d <b original b> d> a> c>");
    Ok(())
}

#[test]
fn m3_a_hook_that_does_not_call_next_replaces_the_rest() -> TestResult {
    let (mut world, log) = logged_game();
    wrap(&mut world, &log, "outer", Link::default())?;
    hook_on(&mut world, "Logged", |_, _| Ok(()));
    wrap(&mut world, &log, "inner", Link::default())?;
    assert_eq!(two_frames(&mut world, &log), "start <outer outer>");
    Ok(())
}

#[test]
fn m3_a_mod_has_one_link_on_a_system() {
    let (mut world, _) = logged_game();
    let twice = mod_of("twice", |loader| {
        let system = loader.system("Logged")?;
        (0..2).try_for_each(|_| loader.hook(&system, Link::default(), |_, _| Ok(())))
    });
    assert!(world.load_mod(&twice).unwrap_err().to_string().contains("hooks `Logged` twice"));
}

#[test]
fn m3_an_exclusive_link_refuses_company_in_either_order() -> TestResult {
    let (plain, exclusive) = (Link::default(), Link::default().exclusive());
    for (first, second) in [(plain, exclusive), (exclusive, plain), (exclusive, exclusive)] {
        let (mut world, log) = logged_game();
        wrap(&mut world, &log, "first", first)?;
        world.set_mod_enabled("first", false)?;
        let off = wrap(&mut world, &log, "second", second).unwrap_err();
        assert!(off.to_string().starts_with("mod `first` hooks `Logged` too"), "{off}");

        world.unload_mod("first")?;
        wrap(&mut world, &log, "second", second)?;
        assert_eq!(two_frames(&mut world, &log), "start <second original second>");
    }
    Ok(())
}

#[test]
fn m3_no_hook_runs_while_the_system_would_not() -> TestResult {
    let ((mut world, entities), calls) = (game(0, Healing::default()), Log::default());
    let seen = calls.clone();
    hook_on(&mut world, "Healing", move |context, _| {
        seen.push(context.frame());
        Ok(())
    });
    let healing = world.get_or_create_system::<Healing>()?;
    for enabled in [false, true] {
        world.set_system_enabled(healing, enabled)?;
        world.update()?;
    }
    world.each(&entities).destroy()?;
    world.update()?;
    assert_eq!(calls.take(), [1]);
    Ok(())
}

#[test]
fn m3_a_group_can_be_hooked_around_its_hooked_members() -> TestResult {
    let (mut world, log) = logged_game();
    wrap(&mut world, &log, "member", Link::default())?;
    let seen = log.clone();
    hook_on(&mut world, "SimulationSystemGroup", move |context, next| {
        next.run(context);
        seen.push("group".into());
        Ok(())
    });
    assert_eq!(two_frames(&mut world, &log), "start <member original member> group group");
    Ok(())
}

#[test]
fn m3_a_hook_that_only_calls_next_leaves_the_state_hash_alone() -> TestResult {
    let [(mut plain, _), (mut hooked, _)] = [0, 2].map(|workers| game(workers, Healing::default()));
    hook_on(&mut hooked, "Healing", |context, next| {
        let (field, mut cursor) = (health_field(context), context.cursor()?);
        while let Some(row) = cursor.next()? {
            row.get(&field)?;
        }
        context.query().none::<Health>().build()?;
        next.run(context);
        Ok(())
    });
    for _ in 0..3 {
        plain.update().and(hooked.update())?;
        assert_eq!(hooked.state_hash()?, plain.state_hash()?);
    }
    Ok(())
}
