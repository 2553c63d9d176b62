//! JOB: the rules of jobs that concern entities. The rest are tested in `ashlar-jobs`.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct Team(u32);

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

#[test]
fn job_12_the_filter_is_fixed_when_the_job_is_scheduled() -> TestResult {
    let mut world = World::new();
    for number in [1, 2] {
        let entity = world.create_entity(Seat(number))?;
        world.add_shared_component(entity, Team(number))?;
    }
    let query = world.query().all::<(Seat, Team)>().build()?;

    // With no workers, the job runs only when it is completed.
    query.set_shared_filter(&mut world, Team(1))?;
    let job = world
        .chunk_job(&query, WriteColumn::<Seat>::new())
        .schedule(|seats, _| seats[0].0 *= 10)?;
    query.set_shared_filter(&mut world, Team(2))?;

    job.complete()?;
    assert_eq!(chunks(&mut world)?, [[10], [2]]);
    Ok(())
}

#[test]
fn job_12_versions_are_tested_when_the_job_runs() -> TestResult {
    let mut world = World::new();
    let last = world.create_entities((0..12).map(Seat))?[11];
    world.add_system(Script::new(move |state| {
        state.job(WriteLookup::<Seat>::new()).schedule(move |mut seats| seats[last].0 += 1)?;
        Ok(())
    }))?;
    let lists = observe(&mut world, |state| {
        let (query, visited) = (state.query().all::<Seat>().build()?, NativeList::default());
        query.set_changed_filter::<Seat>(state)?;
        state
            .chunk_job(&query, visited.read_write())
            .schedule(|visited, chunk| visited.push(chunk.unfiltered_index()))?;
        Ok(visited)
    })?;

    // In the second update, the writer has not yet run when the filtered job is scheduled.
    world.update()?;
    world.update()?;
    world.complete_all_jobs()?;
    assert_eq!(*lists.take()[1].read()?, [2]);
    Ok(())
}

#[test]
fn job_12_a_chunk_job_can_be_a_struct_of_tickets_and_values() -> TestResult {
    #[derive(JobData)]
    struct Renumber {
        seats: WriteColumn<Seat>,
        targets: ReadColumn<Target>,
        health: ReadLookup<Health>,
        #[job(value)]
        factor: u32,
    }

    let mut world = with_workers(2);
    let target = world.create_entity(Health(1))?;
    world.create_entities((0..6).map(|number| (Seat(number), Target(target))))?;
    let query = world.query().all::<(Seat, Target)>().build()?;

    let job = Renumber {
        seats: WriteColumn::new(),
        targets: ReadColumn::new(),
        health: ReadLookup::new(),
        factor: 10,
    };
    world.chunk_job(&query, job).schedule_parallel(|job, chunk| {
        for row in chunk.matching_rows() {
            job.seats[row].0 = job.seats[row].0 * job.factor + job.health[job.targets[row].0].0;
        }
    })?;

    assert_refused!(world.component_lookup::<Seat>(), error if error.to_string().contains("Renumber"));
    world.complete_all_jobs()?;
    assert_eq!(chunks(&mut world)?, [vec![1, 11, 21, 31], vec![41, 51]]);
    Ok(())
}
