//! H1: two routes to one value. H3: a guard is forgotten.

use std::sync::Mutex;

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::gate::Gate;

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
