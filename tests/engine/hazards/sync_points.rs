//! H20: a job panics. H21: waiting runs a stranger. Both at a world's own sync points.

use std::sync::{Arc, Mutex};

use ashlar_ecs::*;
use ashlar_tests::*;

use super::{Step, hook, resolved};

#[test]
fn h20_a_panic_outlasts_a_restore_a_load_and_a_read_by_name() -> TestResult {
    for workers in [0, 2] {
        let mut world = with_workers(workers);
        let entity = world.create_entity(Health(1))?;
        let (snapshot, save) = (world.snapshot()?, world.save()?);
        let field = resolved::<Health>(&mut world)?.field::<u32>("0")?;
        let sync_points: [Step; _] =
            [&|world| world.restore(&snapshot), &|world| world.load(&save), &|world| {
                world.get_field(entity, &field).map(drop)
            }];
        for sync_point in sync_points {
            let doomed = world.job(field.component().write_lookup()).named("doomed");
            let doomed = doomed.schedule(|_| panic!("no"))?;
            world.entity_job::<&mut Health>().after(&doomed).schedule(|health, _| health.0 = 0)?;
            sync_point(&mut world)?;
            assert_eq!(world.get_component::<Health>(entity)?, Health(1));
            assert_refused!(
                world.complete_all_jobs(),
                Error::Job(JobError::Panicked(panics)) if panics[0].job() == "doomed"
            );
        }
        world.entity_job::<&mut Health>().schedule_parallel(|health, _| health.0 = 2)?;
        assert_eq!(world.get_component::<Health>(entity)?, Health(2));
    }
    Ok(())
}

/// Schedules a job that writes `Armor`, and counts itself under the lock.
fn stranger(world: &mut EntityManager, lock: &Arc<Mutex<u32>>) -> Result<()> {
    let lock = Arc::clone(lock);
    let job = world.job(WriteLookup::<Armor>::new()).independent();
    job.schedule(move |_| *lock.lock().unwrap() += 1).map(drop)
}

#[test]
fn h21_a_structural_change_runs_no_job_of_another_world() -> TestResult {
    for workers in [0, 1] {
        let (mut world, lock) = (with_workers(workers), Arc::<Mutex<u32>>::default());
        let mut other = World::with_scheduler(world.scheduler().clone());
        let held = lock.lock().unwrap();
        stranger(&mut other, &lock)?;
        let own = schedule_writer::<Armor>(&mut world)?;
        world.create_entity(())?;
        assert!(!own.is_pending() && *held == 0);
        drop(held);
        other.complete_all_jobs()?;
        assert_eq!(*lock.lock().unwrap(), 1);
    }
    Ok(())
}

#[test]
fn h21_a_hooks_read_runs_no_job_of_another_type() -> TestResult {
    for workers in [0, 1] {
        let (mut world, lock) = (with_workers(workers), Arc::<Mutex<u32>>::default());
        let (entity, seen) = (world.create_entity(Health(1))?, Log::default());
        let (field, log) = (resolved::<Health>(&mut world)?.field::<u32>("0")?, seen.clone());
        world.add_system(Script::new(|state| {
            Ok(state.entity_job::<&mut Health>().schedule(|health, _| health.0 = 2).map(drop)?)
        }))?;
        let twin = Arc::clone(&lock);
        hook(&mut world, move |context, next| {
            let held = twin.lock().unwrap();
            stranger(context, &twin)?;
            next.run(context);
            log.push((context.get_field(entity, &field)?, *held));
            Ok(())
        })?;
        world.update()?;
        assert_eq!((seen.take(), *lock.lock().unwrap()), (vec![(2, 0)], 1));
    }
    Ok(())
}
