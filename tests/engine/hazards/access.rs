//! H1: two routes to one value. H2: a reference outstays its source. H3: a guard is forgotten.

use std::sync::{Arc, Mutex};

use ashlar_ecs::*;
use ashlar_tests::*;

use super::{Step, hook, resolved};
use crate::engine::gate::Gate;

#[test]
fn h1_a_loop_cannot_borrow_one_type_twice_and_write_it() {
    let mut world = World::new();
    assert_refused!(world.for_each::<(&mut Health, &Health)>(|_| {}), Error::RepeatedType { .. });
    assert_refused!(
        world.for_each::<(Option<&mut Health>, Option<(&Armor, &mut Health)>)>(|_| {}),
        Error::RepeatedType { .. }
    );
    assert_refused!(
        world.for_each::<(DynamicBuffer<Item>, &[Item])>(|_| {}),
        Error::RepeatedType { .. }
    );
    assert_refused!(
        world.for_each::<(EnabledMut<Shield>, EnabledMut<Shield>)>(|_| {}),
        Error::RepeatedType { .. }
    );
}

#[test]
fn h1_a_value_and_its_bit_are_different_things() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Shield(1), Shield(2)])?;
    world.for_each::<(&mut Shield, EnabledMut<Shield>)>(|(shield, bit)| {
        shield.0 -= 1;
        bit.set(shield.0 > 0);
    })?;

    assert!(!world.is_component_enabled::<Shield>(entities[0])?);
    assert!(world.is_component_enabled::<Shield>(entities[1])?);
    Ok(())
}

#[test]
fn h1_a_job_cannot_write_a_type_that_it_also_looks_up() -> TestResult {
    let mut world = World::new();
    let query = world.query().any::<(Health, Armor)>().build()?;

    let job = world.entity_job::<Option<&mut Health>>().with(ReadLookup::<Health>::new());
    assert_refused!(job.matching(&query).schedule(|_, _| {}), Error::Job(JobError::Aliased { .. }));
    let job = world.entity_job::<&[Item]>().with(WriteBufferLookup::<Item>::new());
    assert_refused!(job.schedule(|_, _| {}), Error::Job(JobError::Aliased { .. }));
    let job = world.entity_job::<EnabledMut<Shield>>().with(ReadLookup::<Shield>::new());
    assert_refused!(job.schedule_parallel(|_, _| {}), Error::Job(JobError::Aliased { .. }));
    Ok(())
}

#[test]
fn h1_a_job_cannot_have_one_column_twice() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Health>().build()?;

    let job = world.entity_job::<&mut Health>().with(Columns::<Option<&Health>>::new());
    assert_refused!(job.schedule(|_, _| {}), Error::Job(JobError::Aliased { .. }));
    let job = world.chunk_job(&query, (WriteColumn::<Health>::new(), WriteColumn::<Health>::new()));
    assert_refused!(job.schedule(|_, _| {}), Error::Job(JobError::Aliased { .. }));
    Ok(())
}

#[test]
fn h1_a_job_reads_the_bits_that_its_query_goes_by() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Health>().none::<Stunned>().build()?;
    schedule_writer::<Stunned>(&mut world)?;
    assert_refused!(
        world.chunk_job(&query, ()).schedule(|_, _| {}),
        Error::Job(JobError::Conflict { .. })
    );
    Ok(())
}

#[test]
fn h1_entities_borrowed_together_must_differ() -> TestResult {
    let mut world = World::new();
    let (one, other) = (world.create_entity(Health(1))?, world.create_entity(Health(2))?);
    world.add_buffer::<Item>(one)?;
    assert_refused!(
        world.buffer_lookup_mut::<Item>()?.get_disjoint_mut([one, one]),
        Error::RepeatedEntity { .. }
    );

    let mut health = world.component_lookup_mut::<Health>()?;
    assert_refused!(health.get_disjoint_mut([one, other, one]), Error::RepeatedEntity { .. });
    let [first, second] = health.get_disjoint_mut([one, other])?;
    std::mem::swap(first, second);
    assert_eq!([health[one], health[other]], [Health(2), Health(1)]);
    Ok(())
}

#[test]
fn h1_a_chunks_one_value_has_one_route() -> TestResult {
    let mut world = World::new();
    assert_refused!(
        world.for_each::<(ChunkComponentMut<Radius>, Option<ChunkComponent<Radius>>)>(|_| {}),
        Error::RepeatedType { .. }
    );
    let by_name = resolved::<ChunkComponent<Radius>>(&mut world)?.read_lookup();
    let job = world.entity_job::<ChunkComponentMut<Radius>>().with(by_name);
    assert_refused!(job.schedule_parallel(|_, _| {}), Error::Job(JobError::Aliased { .. }));
    Ok(())
}

#[test]
fn h1_a_type_and_its_name_are_one_route() -> TestResult {
    #[derive(JobData)]
    struct Twice {
        typed: ReadBufferLookup<Item>,
        by_name: mods::WriteTicket<Entity>,
    }

    let mut world = World::new();
    let (health, item) = (resolved::<Health>(&mut world)?, resolved::<Item>(&mut world)?);
    let job = world.entity_job::<&Health>().with(health.write_column());
    assert_refused!(job.run(|_, _| {}), Error::Job(JobError::Aliased { .. }));
    let job = world.job(Twice { typed: ReadBufferLookup::new(), by_name: item.write_lookup() });
    assert_refused!(
        job.run(|job| _ = (job.typed, job.by_name)),
        Error::Job(JobError::Aliased { .. })
    );
    Ok(())
}

#[test]
fn h1_a_job_cannot_have_two_writers_of_one_command_buffer() {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let job = world.job((buffer.writer(), buffer.parallel_writer()));
    assert_refused!(job.schedule(|_| {}), Error::Job(JobError::Aliased { .. }));
}

#[test]
fn h1_a_hook_cannot_go_round_its_systems_job() -> TestResult {
    let (mut world, outcomes) = (World::new(), Log::default());
    let (health, seen) = (resolved::<Health>(&mut world)?, outcomes.clone());
    let (writer, twin) = (Witness::default(), Log::default());
    let (watched, pending) = (writer.clone(), twin.clone());
    world.add_system(Script::new(move |state| Ok(watched.schedule_writer::<Health>(state)?)))?;
    hook(&mut world, move |context, next| {
        next.run(context);
        context.set_dependency(&JobHandle::default());
        seen.push(context.job(health.read_lookup()).schedule(|_| {}).map(drop));
        seen.push(context.job(health.read_lookup()).run(|_| {}));
        context.component_lookup::<Health>()?;
        pending.push(writer.is_pending());
        Ok(())
    })?;
    world.update()?;
    let [scheduled, run] = outcomes.take().try_into().unwrap();
    assert_refused!(scheduled, Error::Job(JobError::Conflict { .. }));
    assert_refused!(run, Error::Job(JobError::HeldByJob { .. }));
    assert_eq!(twin.take(), [false], "a lookup waits for it");
    Ok(())
}

/// Like `mem::forget`, but a leak checker can still reach what the value owns.
fn forget<T>(value: T) {
    static FORGOTTEN: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    FORGOTTEN.lock().unwrap().push(Box::into_raw(Box::new(value)).expose_provenance());
}

#[test]
fn h3_a_structural_change_waits_for_a_job_whose_handle_was_forgotten() -> TestResult {
    let (mut world, done) = (with_workers(1), Witness::default());
    let entity = world.create_entity(Health(0))?;
    forget(
        world.entity_job::<&mut Health>().with(done.ticket()).schedule(|health, _| health.0 = 1)?,
    );

    world.add_component(entity, Undead)?;
    assert!(!done.is_pending());
    assert_eq!(world.get_component::<Health>(entity)?, Health(1));
    Ok(())
}

#[test]
fn h3_dropping_a_world_waits_for_a_job_whose_handle_was_forgotten() -> TestResult {
    let (mut world, seen) = (World::new(), NativeBox::new(0));
    world.create_entity(Health(7))?;
    forget(
        world
            .entity_job::<&Health>()
            .with(seen.read_write())
            .schedule(|health, seen| **seen = health.0)?,
    );

    drop(world);
    assert_eq!(*seen.read()?, 7);
    Ok(())
}

#[test]
fn h3_a_job_outlives_a_forgotten_world() -> TestResult {
    let (mut world, (host, gate), seen) = (with_workers(1), Gate::pair(), NativeBox::new(0));
    world.create_entity(Health(7))?;
    let job =
        world.entity_job::<&Health>().with(seen.read_write()).schedule(move |health, seen| {
            gate.meet();
            **seen = health.0;
        })?;

    forget(world);
    host.meet();
    job.complete()?;
    assert_eq!(*seen.read()?, 7);
    Ok(())
}

#[test]
fn h3_a_forgotten_command_writer_makes_its_buffer_refuse() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    forget(buffer.record()?);

    assert_refused!(buffer.playback(&mut world), Error::Job(JobError::Borrowed { .. }));
    assert_refused!(
        world.job(buffer.writer()).schedule(|_| {}),
        Error::Job(JobError::Borrowed { .. })
    );
    Ok(())
}

#[test]
fn h3_a_forgotten_buffer_view_or_job_builder_changes_nothing() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    let mut items = world.add_buffer(entity)?;
    items.extend([Item(1); 9]);
    forget(items);
    forget(world.job(WriteBufferLookup::<Item>::new()));

    assert_eq!(world.buffer_lookup::<Item>()?[entity], [Item(1); 9]);
    Ok(())
}

#[test]
fn h3_a_restore_a_load_and_a_playback_wait_for_a_job_whose_handle_was_forgotten() -> TestResult {
    let mut world = World::new();
    world.register_components::<Health>()?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    let ways_to_empty_it: [Step; _] =
        [&|world| world.restore(&snapshot), &|world| world.load(&save), &|world| {
            let buffer = EntityCommandBuffer::new();
            buffer.record()?.each(&world.universal_query()).destroy();
            buffer.playback(world).map(drop)
        }];
    for empty in ways_to_empty_it {
        let (entity, seen) = (world.create_entity(Health(7))?, NativeBox::new(0));
        let job = world.job((ReadLookup::<Health>::new(), seen.read_write()));
        forget(job.schedule(move |(health, seen)| *seen = health[entity].0)?);
        empty(&mut world)?;
        assert_eq!((*seen.read()?, world.entity_count()), (7, 0));
    }
    Ok(())
}

#[test]
fn h3_a_hook_may_forget_its_job_its_cursor_and_the_rest_of_its_chain() -> TestResult {
    let (mut world, seen) = (World::new(), NativeBox::new(0));
    let entity = world.create_entity(Health(7))?;
    let (field, all) = (resolved::<Health>(&mut world)?.field("0")?, world.universal_query());
    let (frames, twin) = (observe(&mut world, |state| Ok(state.frame()))?, seen.clone());
    hook(&mut world, move |context, next| {
        let job = context.job((field.component().read_lookup(), twin.read_write())).independent();
        let field = field.clone();
        forget(job.schedule(move |(health, seen)| {
            *seen = health.component(entity).unwrap().get::<u32>(&field).unwrap();
        })?);
        forget(context.cursor_over(&all)?);
        forget(next);
        Ok(context.destroy_entity(entity).map(drop)?)
    })?;
    world.update()?;
    assert_eq!((*seen.read()?, frames.take(), world.entity_count()), (7, vec![], 0));
    Ok(())
}

#[test]
#[cfg_attr(ashlar_no_recycling, ignore = "the world's memory leaks, since nothing may wait")]
fn h3_a_job_outlives_a_world_that_another_job_dropped() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Held(Arc<u32>);

    let (scheduler, value, seen) = (Scheduler::default(), Arc::new(7), NativeBox::new(0));
    let mut world = World::with_scheduler(scheduler.clone());
    let entity = world.create_entity(())?;
    world.add_component(entity, Held(Arc::clone(&value)))?;
    let job = world.entity_job::<&Held>().with(seen.read_write());
    let job = job.schedule(|held, seen| **seen = *held.0)?;
    scheduler.job(()).run(|()| drop(world))?;
    assert_eq!(Arc::strong_count(&value), 2);
    job.complete()?;
    assert_eq!(*seen.read()?, 7);
    Ok(())
}

#[test]
fn h2_a_job_that_reaches_its_own_world_is_refused() -> TestResult {
    let world = Arc::new(Mutex::new(World::new()));
    let (twin, outcomes) = (Arc::clone(&world), Log::default());
    let (entity, seen) = (world.lock().unwrap().create_entity(Health(1))?, outcomes.clone());
    let by_name = resolved::<Health>(&mut world.lock().unwrap())?;
    let job = world.lock().unwrap().entity_job::<&mut Health>().schedule(move |health, _| {
        let world = &mut *twin.lock().unwrap();
        seen.push(world.get_component::<Health>(entity).map(drop));
        seen.push(world.component_lookup::<Health>().map(drop));
        seen.push(world.component(entity, &by_name).map(drop));
        seen.push(world.for_each::<&Health>(|_| {}));
        seen.push(world.job(ReadLookup::<Health>::new()).run(|_| {}));
        seen.push(world.destroy_entity(entity).map(drop));
        seen.push(world.state_hash().map(drop));
        seen.push(world.snapshot().map(drop));
        health.0 = 2;
    })?;
    job.complete()?;
    let refused = |outcome| matches!(outcome, Err(Error::Job(JobError::InsideJob { .. })));
    assert_eq!(Vec::from_iter(outcomes.take().into_iter().map(refused)), [true; 8]);
    assert_eq!(world.lock().unwrap().get_component::<Health>(entity)?, Health(2));
    Ok(())
}
