//! M5 and M14.

use std::thread;

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::mods::{ComponentType, Context, TypedField};
use ashlar_ecs::{AnyComponent as _, Entity, Error, JobError, NativeBox, Result, World};
use ashlar_tests::{Armor, Log, Script, Target, TestResult, Undead, assert_refused};

use crate::mods::game::*;

/// A parallel pass over the hooked system's query.
fn change_each(
    context: &mut Context,
    field: &TypedField<u32>,
    change: fn(u32) -> u32,
) -> Result<()> {
    let (living, field) = (context.query().all_types(&[field.component()]).build()?, field.clone());
    let job = context.chunk_job(&living, field.component().write_column()).named("Pass");
    job.schedule_parallel(move |mut healths, chunk| {
        assert!(healths.component(chunk.count()).is_none());
        for row in chunk.matching_rows() {
            let mut health = healths.component_mut(row).unwrap();
            health.set(&field, change(health.get(&field).unwrap())).unwrap();
        }
    })?;
    Ok(())
}

#[test]
fn m14_a_hooks_parallel_passes_run_before_and_after_the_systems_jobs() -> TestResult {
    let mut hashes = Vec::new();
    for workers in [0, 1, 4] {
        let (mut world, _) = game(workers, Healing::default());
        let (field, driver) = (health_field(&world), thread::current().id());
        hook_on(&mut world, "Healing", move |context, next| {
            assert_eq!(thread::current().id(), driver);
            change_each(context, &field, |health| health * 2)?;
            next.run(context);
            Ok(change_each(context, &field, |health| health * 10)?)
        });
        world.update()?;
        assert_eq!(healths(&mut world), [10, 210, 410, 610, 810, 1010]);
        hashes.push(world.state_hash()?);
    }
    assert_eq!(hashes, [hashes[0]; 3]);
    Ok(())
}

#[test]
fn m14_a_pass_reads_other_entities_and_records_commands_by_resolved_type() -> TestResult {
    let (mut world, entities) = game(2, Healing::default());
    let watchers = world.create_entities([entities[0], entities[5], Entity::NULL].map(Target))?;
    let (health, undead) =
        (health_field(&world), ComponentType::resolve(&world, &Undead::stable_name())?);
    let target = ComponentType::resolve(&world, &Target::stable_name())?.field::<Entity>("0")?;
    let query = world.query().all_types(&[target.component()]).none_types(&[&undead]).build()?;

    hook_on(&mut world, "Healing", move |context, next| {
        next.run(context);
        let commands = context.create_command_buffer::<EndSimulation>()?.parallel_writer();
        let tickets =
            (target.component().read_column(), health.component().read_lookup(), commands);
        let (target, health, undead) = (target.clone(), health.clone(), undead.clone());
        context.chunk_job(&query, tickets).schedule_parallel(
            move |(targets, healths, mut commands), chunk| {
                for row in chunk.matching_rows() {
                    let watched =
                        healths.component(targets.component(row).unwrap().get(&target).unwrap());
                    if watched.is_some_and(|watched| watched.get(&health).unwrap() == 51) {
                        commands.with_key(row).add_type(chunk.entities()[row], &undead);
                    }
                }
            },
        )?;
        Ok(())
    });
    world.update()?;
    assert_eq!(
        Vec::from_iter(watchers.iter().map(|&one| world.has_component::<Undead>(one))),
        [false, true, false]
    );
    Ok(())
}

#[test]
fn m14_resolved_tickets_are_checked_as_typed_ones_are() -> TestResult {
    let (mut world, entities) = game(0, Healing::default());
    let (field, first) = (health_field(&world), entities[0]);
    let (of, all) = (field.component().clone(), world.query().all::<Health>().build()?);
    assert_refused!(
        world.chunk_job(&all, (of.write_column(), of.read_lookup())).schedule_parallel(|_, _| {}),
        Error::Job(JobError::Aliased { .. })
    );
    world.job(of.write_lookup()).schedule(move |mut healths| {
        healths.component_mut(first).unwrap().set(&field, 5).unwrap();
    })?;
    assert_refused!(
        world.entity_job::<&Health>().schedule(|_, _| {}),
        Error::Job(JobError::Conflict { .. })
    );
    assert_eq!(healths(&mut world)[0], 5);
    Ok(())
}

#[test]
fn m4_a_panic_in_a_mods_job_turns_it_off_and_skips_none_of_the_systems_jobs() -> TestResult {
    for (workers, is_recorded) in [(0, false), (3, false), (1, true)] {
        let (mut world, _) = game(workers, Healing::default());
        let _recorder = is_recorded.then(|| world.scheduler().record()).transpose()?;
        hook_on(&mut world, "Healing", |context, next| {
            let commands = context.create_command_buffer::<EndSimulation>()?.writer();
            let job = context.entity_job::<(Entity, &mut Health)>().with(commands).named("Doomed");
            job.schedule(|(entity, health), commands| {
                commands.destroy_entity(entity);
                assert!(health.now < 30, "boom");
            })?;
            next.run(context);
            Ok(())
        });
        world.update()?;
        assert_eq!(
            faults(&mut world),
            [
                "mod `mod` is off, since its hook on `Healing` failed on frame 0: its job `Doomed` panicked: boom"
            ]
        );
        world.update()?;
        world.complete_all_jobs()?;
        assert_eq!(healths(&mut world), [2, 12, 22, 32, 42, 52]);
    }
    Ok(())
}

#[test]
fn m4_a_panic_in_the_systems_job_is_not_the_mods() -> TestResult {
    let doomed = Script::new(|state| {
        Ok(state.entity_job::<&mut Health>().schedule(|_, _| panic!("own")).map(drop)?)
    });
    let (mut world, _) = game(1, doomed);
    let (name, field) = (world.systems().pop().unwrap().name().to_owned(), health_field(&world));
    hook_on(&mut world, &name, move |context, next| {
        next.run(context);
        Ok(change_each(context, &field, |health| health + 1)?)
    });
    assert!(world.update().unwrap_err().to_string().contains("own"));
    assert_eq!(loaded_mods(&world), [("mod", true)]);
    Ok(())
}

fn assert_not_blamed_for_waiting(wait: fn(&mut Context) -> Result<()>) {
    let doomed = Script::new(|state| {
        Ok(state.entity_job::<&mut Health>().schedule(|_, _| panic!("own")).map(drop)?)
    });
    let (mut world, _) = game(1, doomed);
    let name = world.systems().pop().unwrap().name().to_owned();
    hook_on(&mut world, &name, move |context, next| {
        next.run(context);
        Ok(wait(context)?)
    });
    assert!(world.update().unwrap_err().to_string().contains("own"));
    assert_eq!(loaded_mods(&world), [("mod", true)]);
}

#[test]
fn m4_a_hook_that_completes_its_dependency_is_not_blamed_for_the_systems_job() {
    assert_not_blamed_for_waiting(|context| context.complete_dependency());
}

#[test]
fn m4_a_hook_that_completes_all_jobs_is_not_blamed_for_the_systems_job() {
    assert_not_blamed_for_waiting(|context| context.complete_all_jobs());
}

/// With no workers, a job runs only when something waits for it, so a missed wait shows.
#[test]
fn m5_a_hooks_accesses_join_the_systems_dependencies() -> TestResult {
    let (mut world, log) = (World::new(), Log::default());
    let (knight, jobs) = (world.create_entity((Health { now: 0 }, Armor(0)))?, log.clone());
    world.add_system(Script::new(move |state| {
        let log = jobs.clone();
        state.entity_job::<&mut Armor>().schedule(move |_, _| log.push("armourer"))?;
        Ok(())
    }))?;
    world.add_system(Healing::default())?;
    let (armor, hooks) = (ComponentType::resolve(&world, &Armor::stable_name())?, log.clone());
    hook_on(&mut world, "Healing", move |context, _| {
        match context.frame() {
            0 => assert!(context.component(knight, &armor)?.is_some()),
            // `Healing` never names `Armor`, but its dependency now has that type's writer.
            _ => context.complete_dependency()?,
        }
        hooks.push("hook");
        Ok(())
    });
    (0..2).try_for_each(|_| world.update())?;
    assert_eq!(log.take(), ["armourer", "hook", "armourer", "hook"]);
    Ok(())
}

#[test]
fn job_15_a_hooks_disposal_runs_after_a_panic() -> TestResult {
    let (mut world, _) = game(0, Healing::default());
    let scheduler = world.scheduler().clone();
    hook_on(&mut world, "Healing", move |context, _| {
        let scratch = NativeBox::new(0);
        let doomed = scheduler.job(scratch.read_write()).schedule(|_| panic!("no"))?;
        let disposal = context.job(()).after(&doomed).dispose(&scratch)?;
        assert!(doomed.complete().is_err());
        Ok(disposal.complete()?)
    });
    world.update()?;
    assert_eq!(faults(&mut world), [""; 0]);
    Ok(())
}
