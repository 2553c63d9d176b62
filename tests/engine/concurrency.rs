//! Jobs outlive their systems, and are ordered only by the types that they use.

use ashlar_ecs::*;
use ashlar_jobs::host::Bind;
use ashlar_tests::*;

use crate::engine::gate::Gate;

/// A system that schedules one job, which meets at `gate` while it holds its tickets.
fn meeting<T>(tickets: T, gate: Gate) -> impl System
where
    T: for<'w> Bind<WorldHost<'w>>,
{
    let mut once = Some((tickets, gate));
    Script::new(move |state| {
        let (tickets, gate) = once.take().expect("it updates once");
        state.job(tickets).schedule(move |_| gate.meet())?;
        Ok(())
    })
}

#[test]
fn an_update_returns_while_its_job_is_still_running() -> TestResult {
    let mut world = with_workers(1);
    let entity = world.create_entity(Health(0))?;
    let (host, job) = Gate::pair();
    let mut job = Some(job);
    world.add_system(Script::new(move |state| {
        let gate = job.take().expect("it updates once");
        state.entity_job::<&mut Health>().schedule(move |health, _| {
            gate.meet();
            health.0 = 1;
        })?;
        Ok(())
    }))?;

    world.update()?;
    host.meet();
    assert_eq!(world.get_component::<Health>(entity)?, Health(1));
    world.complete_all_jobs()?;
    Ok(())
}

#[test]
fn the_jobs_of_systems_that_write_different_types_overlap() -> TestResult {
    let (mut world, (left, right)) = (with_workers(2), Gate::pair());
    world.add_system(meeting(WriteLookup::<Health>::new(), left))?;
    world.add_system(meeting(WriteLookup::<Armor>::new(), right))?;

    world.update()?;
    assert!(world.complete_all_jobs().is_ok(), "each job ends only if the other runs beside it");
    Ok(())
}

#[test]
fn the_jobs_of_systems_that_read_one_type_overlap() -> TestResult {
    let (mut world, (left, right)) = (with_workers(2), Gate::pair());
    world.add_system(meeting(ReadLookup::<Health>::new(), left))?;
    world.add_system(meeting(ReadLookup::<Health>::new(), right))?;

    world.update()?;
    assert!(world.complete_all_jobs().is_ok(), "each job ends only if the other runs beside it");
    Ok(())
}

#[test]
fn conflicting_systems_are_ordered_by_type_with_no_handles_written() -> TestResult {
    for workers in [0, 1, 3] {
        let mut world = with_workers(workers);
        world.create_entities([(Health(0), Armor(0)); 1000])?;
        world.add_system(Script::new(|state| {
            state.entity_job::<&mut Health>().schedule_parallel(|health, _| health.0 += 1)?;
            Ok(())
        }))?;
        world.add_system(Script::new(|state| {
            state
                .entity_job::<(&Health, &mut Armor)>()
                .schedule_parallel(|(health, armor), _| armor.0 += health.0)?;
            Ok(())
        }))?;
        world.add_system(Script::new(|state| {
            state.entity_job::<&mut Health>().schedule_parallel(|health, _| health.0 *= 2)?;
            Ok(())
        }))?;

        for _ in 0..3 {
            world.update()?;
        }
        let query = world.query().all::<(Health, Armor)>().build()?;
        assert_eq!(query.to_component_array::<Health>(&world)?, [Health(14); 1000]);
        assert_eq!(query.to_component_array::<Armor>(&world)?, [Armor(1 + 3 + 7); 1000]);
    }
    Ok(())
}

#[test]
fn meeting_new_types_and_queries_moves_nothing_under_a_running_job() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Novel<const N: usize>(u8);

    let (mut world, (host, gate)) = (with_workers(1), Gate::pair());
    let entity = world.create_entity(Health(0))?;
    let job = world.entity_job::<&mut Health>().with(ReadLookup::<Armor>::new()).schedule(
        move |health, armor| {
            gate.meet();
            gate.meet();
            health.0 = u32::from(armor.entity_exists(entity) && !armor.has_component(entity));
        },
    )?;

    host.meet();
    world
        .create_archetype::<(Health, Armor, Novel<0>, Novel<1>, Novel<2>, Novel<3>, Novel<4>)>()?;
    assert_eq!(world.query().all::<Health>().build()?.count(&world)?, 1);
    assert_eq!(world.query().none::<Novel<0>>().build()?.count(&world)?, 1);
    host.meet();

    job.complete()?;
    assert_eq!(world.get_component::<Health>(entity)?, Health(1));
    Ok(())
}

#[test]
fn a_world_can_change_thread_while_its_job_runs() -> TestResult {
    let (mut world, (host, gate)) = (with_workers(1), Gate::pair());
    let entity = world.create_entity(Health(0))?;
    world.entity_job::<&mut Health>().schedule(move |health, _| {
        gate.meet();
        health.0 = 1;
    })?;

    let elsewhere = std::thread::spawn(move || {
        host.meet();
        world.get_component::<Health>(entity)
    });
    assert_eq!(elsewhere.join().unwrap()?, Health(1));
    Ok(())
}
