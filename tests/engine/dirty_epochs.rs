//! Every route of writing sets the dirty epoch, and no route of reading does.

use ashlar_ecs::*;
use ashlar_tests::*;

/// Whether `action` dirties `T` in the chunk of the first of two entities, which it is given.
fn dirties<T: AnyComponent>(action: impl FnOnce(&mut World, [Entity; 2]) -> Result<()>) -> bool {
    let attempt = || -> Result<bool> {
        let mut world = World::new();
        let archetype =
            world.create_archetype::<(Shield, Quest, Team, ChunkComponent<Radius>)>()?;
        let entities = [world.create_entity_of(archetype)?, world.create_entity_of(archetype)?];

        let epoch = world.begin_dirty_epoch()?;
        action(&mut world, entities)?;
        Ok(world.stamp_of::<T>(entities[0])?.dirty_epoch >= epoch)
    };
    attempt().unwrap()
}

fn dirtied_by_command<T: AnyComponent>(record: impl FnOnce(&mut CommandWriter, Entity)) -> bool {
    dirties::<T>(|world, [entity, _]| {
        let buffer = EntityCommandBuffer::new();
        record(&mut buffer.record()?, entity);
        buffer.playback(world).map(drop)
    })
}

#[test]
fn the_managers_writes_dirty() {
    assert!(dirties::<Shield>(|world, [entity, _]| world.set_component(entity, Shield(1))));
    assert!(dirties::<Shield>(|world, [entity, _]| world
        .add_component(entity, Shield(1))
        .map(drop)));
    assert!(dirties::<Shield>(
        |world, [entity, _]| world.set_component_enabled::<Shield>(entity, false)
    ));
    assert!(dirties::<Quest>(|world, [entity, _]| world.get_buffer_mut::<Quest>(entity).map(drop)));
    assert!(dirties::<Quest>(|world, [entity, _]| world.add_buffer::<Quest>(entity).map(drop)));
}

#[test]
fn a_singletons_write_dirties() -> TestResult {
    let mut world = World::new();
    let entity = world.create_singleton(Health(1))?;
    let epoch = world.begin_dirty_epoch()?;

    world.get_singleton_mut::<Health>()?.0 = 2;
    assert_eq!(world.stamp_of::<Health>(entity)?.dirty_epoch, epoch);
    Ok(())
}

#[test]
fn a_component_lookups_writes_dirty() {
    let through = |write: fn(ComponentLookupMut<Shield>, Entity) -> Result<()>| {
        dirties::<Shield>(|world, [entity, _]| write(world.component_lookup_mut()?, entity))
            && dirties::<Shield>(|world, [entity, _]| {
                world.job(WriteLookup::<Shield>::new()).run(|lookup| write(lookup, entity))?
            })
    };
    assert!(through(|mut shields, entity| shields.get_mut(entity).map(drop)));
    assert!(through(|mut shields, entity| shields.get_disjoint_mut([entity]).map(drop)));
    assert!(through(|mut shields, entity| shields.set_component_enabled(entity, false)));
}

#[test]
fn a_buffer_lookups_writes_dirty() {
    let through = |write: fn(BufferLookupMut<Quest>, Entity) -> Result<()>| {
        dirties::<Quest>(|world, [entity, _]| write(world.buffer_lookup_mut()?, entity))
            && dirties::<Quest>(|world, [entity, _]| {
                world.job(WriteBufferLookup::<Quest>::new()).run(|lookup| write(lookup, entity))?
            })
    };
    assert!(through(|mut quests, entity| quests.get_mut(entity).map(drop)));
    assert!(through(|mut quests, entity| quests.get_disjoint_mut([entity]).map(drop)));
    assert!(through(|mut quests, entity| quests.set_buffer_enabled(entity, false)));
}

/// Whether a loop, an entity job and a chunk job that borrow `Q` each dirty `T`.
fn dirtied_by_walks<T: AnyComponent, Q: QueryData>() -> [bool; 3] {
    [
        dirties::<T>(|world, _| world.for_each::<Q>(|_| {})),
        dirties::<T>(|world, _| world.entity_job::<Q>().schedule_parallel(|_, _| {}).map(drop)),
        dirties::<T>(|world, _| {
            let query = world.query().all::<(Shield, Quest)>().build()?;
            world.chunk_job(&query, Columns::<Q>::new()).schedule(|_, _| {}).map(drop)
        }),
    ]
}

#[test]
fn loops_and_jobs_dirty_what_they_borrow_for_writing() {
    assert_eq!(dirtied_by_walks::<Shield, &mut Shield>(), [true; 3]);
    assert_eq!(dirtied_by_walks::<Shield, Option<&mut Shield>>(), [true; 3]);
    assert_eq!(dirtied_by_walks::<Shield, EnabledMut<Shield>>(), [true; 3]);
    assert_eq!(dirtied_by_walks::<Quest, DynamicBuffer<Quest>>(), [true; 3]);
}

#[test]
fn commands_dirty() {
    assert!(dirtied_by_command::<Shield>(
        |commands, entity| commands.set_component(entity, Shield(1))
    ));
    assert!(dirtied_by_command::<Shield>(
        |commands, entity| commands.add_component(entity, Shield(1))
    ));
    assert!(dirtied_by_command::<Shield>(
        |commands, entity| commands.set_component_enabled::<Shield>(entity, false)
    ));
    assert!(dirtied_by_command::<Quest>(
        |commands, entity| commands.append_to_buffer(entity, Quest(1))
    ));
}

/// Some of these leave the change version alone (VER-7, VER-8).
#[test]
fn rows_that_arrive_or_leave_dirty_their_chunk() {
    assert!(dirties::<Shield>(|world, [entity, _]| {
        let archetype = world.chunk_of(entity)?.archetype;
        world.create_entity_of(archetype).map(drop)
    }));
    assert!(dirties::<Shield>(|world, [_, other]| world.destroy_entity(other).map(drop)));
    assert!(dirties::<Shield>(|world, [_, other]| world.add_component(other, Undead).map(drop)));
    assert!(dirties::<Shield>(|world, [entity, _]| world.add_component(entity, Undead).map(drop)));
    assert!(dirties::<Shield>(|world, [entity, _]| world
        .remove_component::<Quest>(entity)
        .map(drop)));
}

fn dirtied_by_query<T: AnyComponent>(
    action: impl FnOnce(&mut World, &EntityQuery) -> Result<()>,
) -> bool {
    dirties::<T>(|world, _| {
        let query = world.query().all::<(Shield, Team)>().build()?;
        action(world, &query)
    })
}

#[test]
fn writes_to_a_querys_matches_dirty() {
    assert!(dirtied_by_query::<Shield>(|world, query| world.each(query).add_component(Shield(1))));
    assert!(dirtied_by_query::<Shield>(
        |world, query| query.set_component_enabled::<Shield>(world, false)
    ));
    assert!(dirtied_by_query::<Shield>(
        |world, query| query.copy_from_component_array(world, &[Shield(1); 2])
    ));
}

#[test]
fn relabelling_dirties_the_label_and_no_row() {
    assert!(dirtied_by_query::<Stunned>(|world, query| world.each(query).add_component(Stunned)));
    assert!(dirtied_by_query::<Team>(|world, query| world
        .each(query)
        .set_shared_component(Team(1))));
    assert!(!dirtied_by_query::<Shield>(|world, query| world
        .each(query)
        .set_shared_component(Team(1))));
}

#[test]
fn writes_to_shared_and_chunk_values_dirty() {
    type PerChunk = ChunkComponent<Radius>;
    assert!(dirties::<Team>(|world, [entity, _]| world.set_shared_component(entity, Team(1))));
    assert!(dirties::<PerChunk>(|world, [entity, _]| world.set_chunk_component(entity, Radius(1))));
    assert!(dirtied_by_query::<PerChunk>(|world, query| world
        .each(query)
        .add_chunk_component(Radius(1))));

    let by_loop =
        dirties::<PerChunk>(|world, _| world.for_each::<ChunkComponentMut<Radius>>(|_| {}));
    let by_reading = dirties::<PerChunk>(|world, _| world.for_each::<PerChunk>(|_| {}));
    assert!(by_loop && !by_reading);
}

#[test]
fn writes_to_managed_values_dirty() -> TestResult {
    #[derive(ManagedComponent, Clone, Default)]
    struct Name(String);

    let writes: [fn(&mut World, Entity) -> Result<()>; 4] = [
        |world, entity| world.set_component(entity, Name::default()),
        |world, entity| world.add_component(entity, Name::default()).map(drop),
        |world, _| world.for_each::<&mut Name>(|name| name.0.clear()),
        |world, entity| {
            let buffer = EntityCommandBuffer::new();
            buffer.record()?.set_component(entity, Name::default());
            buffer.playback(world).map(drop)
        },
    ];
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_component(entity, Name::default())?;
    for write in writes {
        let epoch = world.begin_dirty_epoch()?;
        write(&mut world, entity)?;
        assert_eq!(world.stamp_of::<Name>(entity)?.dirty_epoch, epoch);
    }
    Ok(())
}

#[test]
fn clones_and_batches_dirty_the_chunks_that_they_enter_or_leave() {
    assert!(dirties::<Shield>(|world, [_, other]| world.instantiate(other).map(drop)));
    assert!(dirties::<Shield>(|world, [_, other]| world.each(&[other; 11]).add_component(Undead)));
    assert!(dirties::<Shield>(|world, [_, other]| world.set_shared_component(other, Team(1))));
    assert!(dirtied_by_query::<Shield>(|world, query| world.each(query).add_zeroed::<Health>()));
    assert!(dirties::<Shield>(|world, [entity, _]| {
        let archetype = world.create_archetype::<Shield>()?;
        world.set_archetype(entity, archetype)
    }));
}

#[test]
fn what_comes_from_another_world_has_this_worlds_epoch() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let original = source.create_entity(Health(1))?;
    source.each(&[original]).add_chunk_component(Radius(1))?;
    let epoch = world.begin_dirty_epoch()?;

    let copy = world.copy_entities_from(&source, &[original])?[0];
    for entity in [copy, move_all(&mut source, &mut world)?[0]] {
        assert_eq!(world.stamp_of::<Health>(entity)?.dirty_epoch, epoch);
        assert_eq!(world.stamp_of::<ChunkComponent<Radius>>(entity)?.dirty_epoch, epoch);
        assert_eq!(world.chunk_of(entity)?.order_epoch, epoch);
    }
    Ok(())
}

#[test]
fn the_entity_column_has_its_epoch_in_the_order_stamp() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(); 2])?;
    let epoch = world.begin_dirty_epoch()?;
    assert!(world.chunk_of(entities[1])?.order_epoch < epoch);

    world.destroy_entity(entities[0])?;
    assert_eq!(world.chunk_of(entities[1])?.order_epoch, epoch);
    Ok(())
}

#[test]
fn reading_and_writing_other_types_dirty_nothing() {
    assert_eq!(dirtied_by_walks::<Shield, (&Shield, Enabled<Shield>)>(), [false; 3]);
    assert_eq!(dirtied_by_walks::<Quest, (&[Quest], &mut Shield)>(), [false; 3]);
    assert!(!dirties::<Shield>(|world, [entity, _]| world
        .get_component::<Shield>(entity)
        .map(drop)));
    assert!(!dirties::<Shield>(|world, _| world.state_hash().map(drop)));
}

#[test]
fn a_job_cannot_write_into_a_later_epoch_than_it_stamps() -> TestResult {
    let mut world = World::new();
    let job = schedule_writer::<Health>(&mut world)?;
    world.begin_dirty_epoch()?;
    assert!(!job.is_pending());
    Ok(())
}
