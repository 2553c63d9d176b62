//! A panic in a job or a system is reported once, and the world goes on.

use ashlar_ecs::*;
use ashlar_tests::*;

type Barrier = EntityCommandBufferSystem;

fn schedule_panic(world: &mut EntityManager) -> Result<JobHandle> {
    world.job(WriteLookup::<Health>::new()).named("Doomed").schedule(|_| panic!("boom"))
}

fn is_the_panic(error: &Error) -> bool {
    error.to_string() == "job `Doomed` panicked: boom"
}

#[test]
fn an_implicit_sync_point_keeps_a_panic_for_the_next_update() -> TestResult {
    for workers in [0, 2] {
        let mut world = with_workers(workers);
        let entity = world.create_entity(Health(1))?;
        schedule_panic(&mut world)?;

        assert_eq!(world.get_component::<Health>(entity)?, Health(1));
        assert_refused!(world.update(), error if is_the_panic(&error));
        world.update()?;
        world.complete_all_jobs()?;
    }
    Ok(())
}

#[test]
fn a_panic_that_its_handle_reported_is_not_reported_again() -> TestResult {
    let mut world = World::new();
    let doomed = schedule_panic(&mut world)?;
    world.create_entity(())?;

    assert_refused!(doomed.complete(), JobError::Panicked(_));
    world.update()?;
    Ok(())
}

#[test]
fn disposing_reports_a_panic_that_nobody_has_met() -> TestResult {
    let mut world = World::new();
    schedule_panic(&mut world)?;
    assert_refused!(world.dispose(), error if is_the_panic(&error));
    Ok(())
}

#[test]
fn a_panic_skips_its_dependants_and_later_frames_run() -> TestResult {
    for workers in [0, 2] {
        let mut world = with_workers(workers);
        let entity = world.create_entity(Health(0))?;
        world.add_system(Script::new(|state| {
            if state.frame() == 0 {
                schedule_panic(state)?;
            }
            Ok(())
        }))?;
        world.add_system(Script::new(|state| {
            state.entity_job::<&mut Health>().schedule(|health, _| health.0 += 1)?;
            Ok(())
        }))?;

        // The first frame has no sync point; the second meets the panic.
        world.update()?;
        assert_refused!(world.update(), error if is_the_panic(&error));
        world.update()?;
        assert_eq!(world.get_component::<Health>(entity)?, Health(2));
    }
    Ok(())
}

#[test]
fn a_buffer_that_a_panicking_job_was_recording_is_discarded_whole() -> TestResult {
    let (mut world, buffer) = (with_workers(2), EntityCommandBuffer::new());
    buffer.record()?.create_entity(());
    let job =
        world.job(buffer.parallel_writer()).schedule_parallel(100, 10, |commands, index| {
            commands.with_key(index).create_entity(());
            assert_ne!(index, 55);
        })?;

    assert_refused!(job.complete(), JobError::Panicked(_));
    assert_refused!(buffer.playback(&mut world), Error::Discarded);
    assert_eq!(world.entity_count(), 0);
    Ok(())
}

#[test]
fn the_buffer_of_a_skipped_job_is_discarded_too() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    buffer.record()?.create_entity(());
    let doomed = schedule_panic(&mut world)?;
    world.job(buffer.writer()).after(&doomed).schedule(|_| {})?;

    assert_refused!(world.complete_all_jobs(), error if is_the_panic(&error));
    assert_refused!(buffer.playback(&mut world), Error::Discarded);
    Ok(())
}

#[test]
fn a_barrier_drops_a_discarded_buffer_and_plays_the_others() -> TestResult {
    let mut world = World::new();
    world.add_system(Barrier::default())?;
    let discarded = world.system_mut::<Barrier>()?.create_command_buffer();
    let producer = world.job(discarded.writer()).named("Doomed").schedule(|mut commands| {
        commands.create_entity(Seat(1));
        panic!("boom");
    })?;
    let barrier = world.system_mut::<Barrier>()?;
    barrier.add_job_handle_for_producer(&producer);
    barrier.create_command_buffer().record()?.create_entity(Seat(2));

    assert_refused!(world.update(), error if is_the_panic(&error));
    world.update()?;
    assert_eq!(chunks(&mut world)?, [[2]]);
    Ok(())
}

#[test]
fn a_systems_panic_is_an_error_and_other_systems_and_frames_run() -> TestResult {
    struct Fragile;
    impl System for Fragile {
        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            state.entity_job::<&mut Health>().schedule(|health, _| health.0 += 1)?;
            assert!(state.frame() > 0, "too early");
            Ok(())
        }
    }

    let mut world = World::new();
    let entity = world.create_entity(Health(0))?;
    world.add_system(Fragile)?;
    let seen = observe(&mut world, move |state| Ok(state.get_component::<Health>(entity)?))?;

    let report = world.update().unwrap_err().to_string();
    assert!(report.contains("`Fragile`") && report.contains("too early"), "{report}");
    world.update()?;
    assert_eq!(seen.take(), [Health(1), Health(2)]);
    Ok(())
}

#[test]
fn several_failures_of_one_frame_are_all_reported_in_order() -> TestResult {
    let mut world = World::new();
    schedule_panic(&mut world)?;
    world.create_entity(())?;
    world.add_system(Script::new(|_| Err("first".into())))?;
    world.add_system(Script::new(|_| Err("second".into())))?;

    let Err(Error::Several(errors)) = world.update() else { panic!("expected several errors") };
    assert_eq!(errors.len(), 3);
    for (error, ending) in errors.iter().zip(["first", "second", "boom"]) {
        assert!(error.to_string().ends_with(ending), "{error}");
    }
    Ok(())
}
