//! Every route of writing sets the dirty epoch, and no route of reading does.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::*;

type TestResult = Result<(), Box<dyn std::error::Error>>;

macro_rules! components {
    ($($derive:ident $(($option:ident))? $name:ident $(($field:ty))?;)*) => {$(
        #[derive($derive, Clone, Copy, Debug, PartialEq)]
        $(#[component($option)])?
        struct $name $(($field))?;
    )*};
}

components! {
    Component Health(u32);
    Component Armor(u32);
    Component Radius(u32);
    Component Undead;
    Component(enableable) Shield(u32);
    Component(enableable) Stunned;
    BufferElement(enableable) Quest(u32);
    SharedComponent Team(u32);
}

impl EntityManager {
    /// Whatever is written from now on is stamped with at least the epoch that this gives.
    fn begin_dirty_epoch(&mut self) -> Result<u32> {
        self.store.in_flight().complete_all()?;
        let epoch = self.next_dirty_epoch();
        Ok(self.store.lowest_stamp(epoch))
    }

    fn order_epoch(&self, entity: Entity) -> Result<u32> {
        Ok(self.store.chunk(self.store.locate(entity)?.chunk()).order.dirty_epoch)
    }
}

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
fn dirtied_by_loops<T: AnyComponent, Q: QueryData>() -> [bool; 3] {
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
    assert_eq!(dirtied_by_loops::<Shield, &mut Shield>(), [true; 3]);
    assert_eq!(dirtied_by_loops::<Shield, Option<&mut Shield>>(), [true; 3]);
    assert_eq!(dirtied_by_loops::<Shield, EnabledMut<Shield>>(), [true; 3]);
    assert_eq!(dirtied_by_loops::<Quest, DynamicBuffer<Quest>>(), [true; 3]);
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
    let everything = source.universal_query();
    let (_, moved) = world.move_entities_from(&mut source, &everything)?[0];
    source.check_invariants()?;
    world.check_invariants()?;
    for entity in [copy, moved] {
        assert_eq!(world.stamp_of::<Health>(entity)?.dirty_epoch, epoch);
        assert_eq!(world.stamp_of::<ChunkComponent<Radius>>(entity)?.dirty_epoch, epoch);
        assert_eq!(world.order_epoch(entity)?, epoch);
    }
    Ok(())
}

#[test]
fn the_entity_column_has_its_epoch_in_the_order_stamp() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(); 2])?;
    let epoch = world.begin_dirty_epoch()?;
    assert!(world.order_epoch(entities[1])? < epoch);

    world.destroy_entity(entities[0])?;
    assert_eq!(world.order_epoch(entities[1])?, epoch);
    Ok(())
}

#[test]
fn reading_and_writing_other_types_dirty_nothing() {
    assert_eq!(dirtied_by_loops::<Shield, (&Shield, Enabled<Shield>)>(), [false; 3]);
    assert_eq!(dirtied_by_loops::<Quest, (&[Quest], &mut Shield)>(), [false; 3]);
    assert!(!dirties::<Shield>(|world, [entity, _]| world
        .get_component::<Shield>(entity)
        .map(drop)));
    assert!(!dirties::<Shield>(|world, _| world.state_hash().map(drop)));
}

#[test]
fn a_job_cannot_write_into_a_later_epoch_than_it_stamps() -> TestResult {
    let mut world = World::new();
    let ran = NativeBox::new(false);
    world.job((WriteLookup::<Health>::new(), ran.read_write())).schedule(|(_, ran)| *ran = true)?;
    assert!(ran.read().is_err());
    // Taking a snapshot begins a dirty epoch.
    world.snapshot()?;
    assert!(*ran.read()?);
    Ok(())
}

/// Half of what a stamp can count.
const MANY_EPOCHS: u32 = 1 << 31;

#[test]
fn f14_a_ring_copies_only_what_changed_after_billions_of_epochs() -> TestResult {
    static CLONES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Resource)]
    struct Counted(u32);
    impl Clone for Counted {
        fn clone(&self) -> Self {
            CLONES.fetch_add(1, Ordering::Relaxed);
            Self(self.0)
        }
    }
    let (mut world, mut ring) = (World::new(), SnapshotRing::new(2));
    let (busy, idle) = (world.create_entity(Health(0))?, world.create_entity(Armor(0))?);
    for round in 0..6 {
        world.store.skip_dirty_epochs(MANY_EPOCHS);
        world.insert_resource(Counted(round))?;
        world.set_component(idle, Armor(round))?;
        world.update()?;
        ring.push(&mut world)?;

        let (clones, epoch) = (CLONES.load(Ordering::Relaxed), world.begin_dirty_epoch()?);
        world.set_component(busy, Health(round))?;
        world.update()?;
        ring.push(&mut world)?;
        assert_eq!(CLONES.load(Ordering::Relaxed), clones, "round {round}");
        assert!(world.stamp_of::<Health>(busy)?.dirty_epoch >= epoch);
        assert!(world.stamp_of::<Armor>(idle)?.dirty_epoch < epoch);
        assert!(world.order_epoch(idle)? < epoch);
    }
    Ok(())
}

#[test]
fn f14_a_hash_misses_no_write_however_many_epochs_pass() -> TestResult {
    let mut world = World::new();
    let knight = world.create_entity(Health(0))?;
    let hash_of_a_copy = |world: &World| {
        let mut copy = World::new();
        copy.register_components::<Health>()?;
        copy.load(&world.save()?).and_then(|()| copy.state_hash())
    };
    // Without an update the base is not moved, and the epoch comes to stand still.
    for (round, is_updated) in (1..).zip([true, false, false, false, false, true, true]) {
        world.set_component(knight, Health(round))?;
        world.store.skip_dirty_epochs(MANY_EPOCHS);
        is_updated.then(|| world.update()).transpose()?;
        assert_eq!(world.state_hash()?, hash_of_a_copy(&world)?, "round {round}");
    }
    Ok(())
}

#[test]
fn a_hash_reads_only_the_columns_that_were_stamped() -> TestResult {
    let mut world = World::new();
    let knight = world.create_entity((Health(1), Armor(1)))?;
    let (index, row) = world.store.locate_with(knight, raw::TypeKey::of::<Armor>())?;
    let mut hash_with_unstamped = |armor| {
        world.store.row_mut(index, row).write(raw::ErasedSlice::of(&Armor(armor)));
        world.set_component(knight, Health(1)).and_then(|()| world.state_hash())
    };
    assert_eq!(hash_with_unstamped(2)?, hash_with_unstamped(3)?);
    Ok(())
}

#[test]
fn f14_a_snapshot_and_a_server_that_are_billions_of_epochs_behind_miss_nothing() -> TestResult {
    let (mut world, mut mirror) = (World::new(), World::new());
    let mut server = ReplicationServer::new::<Health>(&mut world)?;
    let mut client = ReplicationClient::new::<Health>(&mut mirror)?;
    let (kept, lost) = (world.create_entity(Health(1))?, world.create_entity(Armor(1))?);
    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
    let (snapshot, hash) = (world.snapshot()?, world.state_hash()?);

    world.set_component(kept, Health(2))?;
    world.destroy_entity(lost)?;
    for _ in 0..6 {
        world.store.skip_dirty_epochs(MANY_EPOCHS);
        world.update()?;
    }

    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
    assert_eq!(mirror.get_component::<Health>(client.replica_of(kept).unwrap())?, Health(2));
    world.restore(&snapshot)?;
    assert_eq!(world.state_hash()?, hash);
    Ok(world.check_invariants()?)
}
