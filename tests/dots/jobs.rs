//! JOB: the rules of jobs that concern entities. The rest are tested in `ashlar-jobs`.

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn job_8_a_component_type_is_one_container_per_world() -> TestResult {
    let mut world = World::new();
    let mut other_world = World::with_scheduler(world.scheduler().clone());
    world.create_entity(Health(1))?;
    world.create_entity((Health(1), Undead))?;
    let living = world.query().all::<Health>().none::<Undead>().build()?;
    let undead = world.query().all::<(Health, Undead)>().build()?;

    let first = world.entity_job::<&mut Health>().matching(&living).schedule(|_, _| {})?;
    assert_refused!(
        world.entity_job::<&mut Health>().matching(&undead).schedule(|_, _| {}),
        Error::Job(JobError::Conflict { .. })
    );

    other_world.entity_job::<&mut Health>().schedule(|_, _| {})?;
    world.entity_job::<&mut Health>().matching(&undead).after(&first).schedule(|_, _| {})?;
    Ok(())
}

#[test]
fn job_9_two_tickets_for_one_component_type_must_both_be_read_only() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Health>().build()?;
    let (read, write) = (ReadLookup::<Health>::new, WriteLookup::<Health>::new);

    assert_refused!(world.job((read(), write())).run(|_| {}), Error::Job(JobError::Aliased { .. }));
    assert_refused!(
        world.job((write(), write())).run(|_| {}),
        Error::Job(JobError::Aliased { .. })
    );
    assert_refused!(
        world.chunk_job(&query, (WriteColumn::<Health>::new(), read())).run(|_, _| {}),
        Error::Job(JobError::Aliased { .. })
    );
    world.chunk_job(&query, (ReadColumn::<Health>::new(), read(), read())).run(|_, _| {})?;
    Ok(())
}

#[test]
fn job_11_a_parallel_chunk_job_writes_only_the_element_of_its_chunk() -> TestResult {
    let mut world = with_workers(2);
    world.create_entities((0..10).map(Seat))?;
    let (query, counts) = (world.query().all::<Seat>().build()?, NativeArray::filled(3, 0));

    let job =
        world.chunk_job(&query, counts.per_batch()).schedule_parallel(|mut counts, chunk| {
            for index in 0..3 {
                assert_eq!(counts.try_get_mut(index).is_some(), index == chunk.unfiltered_index());
            }
            counts[chunk.unfiltered_index()] = chunk.count();
        })?;
    job.complete()?;
    assert_eq!(*counts.read()?, [4, 4, 2]);
    Ok(())
}

#[test]
fn job_12_a_chunk_job_visits_each_matching_chunk_once() -> TestResult {
    let mut world = with_workers(2);
    let entities = world.create_entities((0..16).map(|number| (Seat(number), Stunned)))?;
    world.create_entity(Seat(99))?;
    let query = world.query().all::<(Seat, Stunned)>().build()?;

    // Bits are tested when a job runs, so the jobs below skip the chunk that this one disables.
    let disabling = world.job(WriteLookup::<Stunned>::new()).schedule(move |mut stunned| {
        for &entity in &entities[4..8] {
            stunned.set_component_enabled(entity, false).unwrap();
        }
    })?;

    let (order, visits) = (NativeList::default(), NativeArray::filled(4, 0));
    world
        .chunk_job(&query, (ReadColumn::<Seat>::new(), order.read_write()))
        .after(&disabling)
        .schedule(|(seats, order), _| order.push(seats[0]))?;
    world
        .chunk_job(&query, visits.per_batch())
        .after(&disabling)
        .schedule_parallel(|mut visits, chunk| visits[chunk.unfiltered_index()] += 1)?;

    world.complete_all_jobs()?;
    assert_eq!(*order.read()?, [Seat(0), Seat(8), Seat(12)]);
    assert_eq!(*visits.read()?, [1, 0, 1, 1]);
    Ok(())
}
