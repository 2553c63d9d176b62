//! WLD: worlds.

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn wld_1_worlds_have_separate_entities_systems_and_versions() -> TestResult {
    let (mut world, mut other) = (World::new(), World::new());
    let version = other.global_system_version();
    let entity = world.create_entity(Health(1))?;
    let system = world.add_system(Script::new(|_| Ok(())))?;
    world.update()?;

    assert!(!other.exists(entity));
    assert_eq!(other.global_system_version(), version);
    assert_refused!(other.set_system_enabled(system, false), Error::WrongWorld { .. });
    Ok(())
}

#[test]
fn wld_1_worlds_track_their_jobs_separately() -> TestResult {
    let mut world = World::new();
    let mut other = World::with_scheduler(world.scheduler().clone());
    let writer = schedule_writer::<Health>(&mut world)?;

    other.create_entity(Health(1))?;
    other.complete_all_jobs()?;
    assert!(writer.is_pending());
    Ok(())
}

#[test]
fn wld_1_another_worlds_query_or_archetype_is_an_error() -> TestResult {
    let (mut world, mut other) = (World::new(), World::new());
    let archetype = world.create_archetype::<Health>()?;
    let query = world.query().all::<Health>().build()?;
    other.create_entity(Health(1))?;

    assert_refused!(other.create_entity_of(archetype), Error::WrongWorld { .. });
    assert_refused!(query.count(&other), Error::WrongWorld { .. });
    Ok(())
}

/// A system that leaves a job running, and logs how it ends.
struct Mortal {
    name: &'static str,
    job: Witness,
    log: Log<String>,
}

impl System for Mortal {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        Ok(self.job.schedule_reader::<Health>(state)?)
    }

    fn on_stop_running(&mut self, _: &mut SystemState) -> SystemResult {
        assert!(!self.job.is_pending());
        self.log.push(format!("stop {}", self.name));
        Ok(())
    }

    fn on_destroy(&mut self, _: &mut SystemState) -> SystemResult {
        self.log.push(format!("destroy {}", self.name));
        Ok(())
    }
}

#[test]
fn wld_2_disposing_completes_jobs_then_stops_and_destroys_in_reverse_order() -> TestResult {
    for end in [|world: World| world.dispose().unwrap(), drop] {
        let (mut world, job, log) = (World::new(), Witness::default(), Log::default());
        for name in ["a", "b"] {
            world.add_system(Mortal { name, job: job.clone(), log: log.clone() })?;
        }
        world.update()?;

        end(world);
        assert_eq!(log.take(), ["stop b", "stop a", "destroy b", "destroy a"]);
    }
    Ok(())
}
