//! Managed components: each value is dropped once, on every route.
//! H7: a destructor panics. H8: a clone panics. H13: commands that are never played.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use ashlar_ecs::*;
use ashlar_tests::*;

/// The number of a `Token` whose destructor panics.
const BAD_DROP: u32 = 666;
/// The number of a `Token` whose `clone` panics.
const BAD_CLONE: u32 = 777;

/// Logs its number when it is dropped. A clone's number is 100 higher.
#[derive(ManagedComponent)]
struct Token(u32, #[state(skip)] Log<u32>);

impl Clone for Token {
    fn clone(&self) -> Self {
        assert_ne!(self.0, BAD_CLONE);
        Self(self.0 + 100, self.1.clone())
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.1.push(self.0);
        assert!(self.0 != BAD_DROP || std::thread::panicking());
    }
}

#[derive(ManagedComponent)]
#[component(no_clone)]
struct Unique(Token);

/// A world with an entity for each token, and the log of drops.
fn tokens(numbers: impl IntoIterator<Item = u32>) -> Result<(World, Vec<Entity>, Log<u32>)> {
    let (mut world, mut entities, log) = (World::new(), Vec::new(), Log::default());
    for number in numbers {
        let entity = world.create_entity(Health(number))?;
        world.add_component(entity, Token(number, log.clone()))?;
        entities.push(entity);
    }
    Ok((world, entities, log))
}

/// The tokens dropped since the last call, in ascending order.
fn dropped(log: &Log<u32>) -> Vec<u32> {
    let mut numbers = log.take();
    numbers.sort_unstable();
    numbers
}

fn dropped_with(owner: impl Sized, log: &Log<u32>) -> Vec<u32> {
    drop(owner);
    dropped(log)
}

fn panics<R>(action: impl FnOnce() -> R) -> bool {
    catch_unwind(AssertUnwindSafe(action)).is_err()
}

type Route = fn(&mut World, Entity) -> Result<()>;

/// Each takes the token off an entity.
const REMOVALS: [Route; 7] = [
    |world, entity| world.remove_component::<Token>(entity).map(drop),
    |world, entity| world.destroy_entity(entity).map(drop),
    |world, entity| world.each(&[entity; 11]).remove_component::<Token>(),
    |world, entity| {
        let archetype = world.create_archetype::<Health>()?;
        world.set_archetype(entity, archetype)
    },
    |world, entity| {
        world.add_component(entity, Grave(1))?;
        world.destroy_entity(entity).map(drop)
    },
    |world, entity| {
        let root = world.create_entity(())?;
        link(world, [root, entity])?;
        world.destroy_entity(root).map(drop)
    },
    |world, entity| play(world, |commands| commands.destroy_entity(entity)),
];

type Overwrite = fn(&mut World, Entity, Token) -> Result<()>;

const OVERWRITES: [Overwrite; 4] = [
    |world, entity, token| world.set_component(entity, token),
    |world, entity, token| world.add_component(entity, token).map(drop),
    |world, entity, token| play(world, |commands| commands.set_component(entity, token)),
    |world, entity, token| play(world, |commands| commands.add_component(entity, token)),
];

fn play(world: &mut World, record: impl FnOnce(&mut CommandWriter)) -> Result<()> {
    let buffer = EntityCommandBuffer::new();
    record(&mut buffer.record()?);
    buffer.playback(world).map(drop)
}

#[test]
fn a_value_is_dropped_when_it_is_taken_off_and_the_rest_with_the_world() -> TestResult {
    for remove in REMOVALS {
        let (mut world, entities, log) = tokens(0..3)?;
        remove(&mut world, entities[0])?;
        assert_eq!(dropped(&log), [0]);
        assert_eq!(world.get_component_ref::<Token>(entities[2])?.0, 2);
        assert_eq!(dropped_with(world, &log), [1, 2]);
    }
    Ok(())
}

#[test]
fn overwriting_drops_the_old_value() -> TestResult {
    for overwrite in OVERWRITES {
        let (mut world, entities, log) = tokens([1])?;
        overwrite(&mut world, entities[0], Token(2, log.clone()))?;
        assert_eq!(dropped(&log), [1]);
        assert_eq!(dropped_with(world, &log), [2]);
    }
    Ok(())
}

#[test]
fn a_refused_value_is_dropped() -> TestResult {
    for overwrite in OVERWRITES {
        let (mut world, _, log) = tokens([])?;
        assert!(overwrite(&mut world, Entity::NULL, Token(1, log.clone())).is_err());
        assert_eq!(dropped(&log), [1]);
    }
    Ok(())
}

#[test]
fn lists_and_queries_drop_exactly_their_values() -> TestResult {
    let changes: [fn(Each) -> Result<()>; 2] =
        [|each| each.destroy(), |each| each.remove_component::<Token>()];
    for change in changes {
        let (mut world, entities, log) = tokens(0..300)?;
        change(world.each(&entities[..150]))?;
        assert_eq!(dropped(&log), Vec::from_iter(0..150));

        world.each(&entities[150..]).add_component(Stunned)?;
        world.set_component_enabled::<Stunned>(entities[200], false)?;
        let query = world.query().all::<Stunned>().build()?;
        change(world.each(&query))?;
        assert_eq!(dropped(&log), Vec::from_iter((150..200).chain(201..300)));
        world.check_invariants()?;
        assert_eq!(dropped_with(world, &log), [200]);
    }
    Ok(())
}

#[test]
fn moving_between_chunks_and_relabelling_drop_nothing() -> TestResult {
    let (mut world, entities, log) = tokens(0..300)?;
    let query = world.query().all::<Token>().build()?;
    let archetype = world.create_archetype::<(Token, Health)>()?;
    world.each(&entities[50..200]).add_component(Armor(1))?;
    world.each(&query).add_component(Undead)?;
    world.each(&query).add_zeroed::<Seat>()?;
    world.add_shared_component(entities[0], Team(1))?;
    world.set_archetype(entities[1], archetype)?;

    assert_eq!(dropped(&log), []);
    world.for_each::<(&Token, &Health)>(|(token, health)| assert_eq!(token.0, health.0))?;
    world.check_invariants()?;
    assert_eq!(dropped_with(world, &log), Vec::from_iter(0..300));
    Ok(())
}

#[test]
fn a_cleanup_value_stays_on_the_residue() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    #[component(cleanup)]
    struct Will(Token);

    let (mut world, entities, log) = tokens([1])?;
    world.add_component(entities[0], Will(Token(2, log.clone())))?;
    world.destroy_entity(entities[0])?;
    assert_eq!(dropped(&log), [1]);
    assert_eq!(world.get_component_ref::<Will>(entities[0])?.0.0, 2);

    world.remove_component::<Will>(entities[0])?;
    assert_eq!((dropped(&log), world.entity_count()), (vec![2], 0));
    Ok(())
}

#[test]
fn a_moved_value_belongs_to_its_new_world_and_a_copy_is_a_clone() -> TestResult {
    let (mut source, entities, log) = tokens(0..2)?;
    let mut world = World::new();
    world.copy_entities_from(&source, &entities[..1])?;
    move_all(&mut source, &mut world)?;

    assert_eq!(dropped_with(source, &log), []);
    assert_eq!(dropped_with(world, &log), [0, 1, 100]);
    Ok(())
}

#[test]
fn each_instance_has_its_own_clone() -> TestResult {
    let (mut world, entities, log) = tokens([1])?;
    let instances = world.instantiate_many(entities[0], 2)?;
    world.get_component_mut::<Token>(instances[0])?.0 = 5;
    assert_eq!(dropped_with(world, &log), [1, 5, 101]);
    Ok(())
}

#[test]
fn a_no_clone_value_can_move_but_not_be_cloned() -> TestResult {
    let (mut source, entities, log) = tokens([1])?;
    let (mut world, unique) = (World::new(), source.create_entity(())?);
    source.add_component(unique, Unique(Token(2, log.clone())))?;

    assert_refused!(source.instantiate(unique), Error::NotClone { .. });
    assert_refused!(world.copy_entities_from(&source, &[unique]), Error::NotClone { .. });
    assert_refused!(source.copy_entities(&[entities[0], unique]), Error::NotClone { .. });
    assert_eq!(dropped(&log), [101]);

    let moved = move_all(&mut source, &mut world)?;
    assert_eq!(moved.len(), 2);
    assert_eq!(world.get_component_ref::<Unique>(moved[1])?.0.0, 2);
    Ok(())
}

#[test]
fn a_managed_type_is_never_added_without_a_value() -> TestResult {
    let mut world = World::new();
    let (entity, archetype) = (world.create_entity(())?, world.create_archetype::<Token>()?);

    assert_refused!(world.add_zeroed::<Token>(entity), Error::NoZeroValue { .. });
    assert_refused!(world.each(&[entity]).add_zeroed::<Token>(), Error::NoZeroValue { .. });
    assert_refused!(world.set_archetype(entity, archetype), Error::NoZeroValue { .. });
    assert_refused!(world.create_entity_of(archetype), Error::NoZeroValue { .. });
    assert_refused!(world.create_entities_of(archetype, 2), Error::NoZeroValue { .. });
    let deferred = play(&mut world, |commands| _ = commands.create_entity_of(archetype));
    assert_refused!(deferred, Error::Command { cause, .. } if matches!(*cause, Error::NoZeroValue { .. }));
    Ok(())
}

#[test]
fn a_value_of_no_size_is_dropped_like_any_other() -> TestResult {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    #[derive(ManagedComponent, Clone)]
    struct Permit;
    impl Drop for Permit {
        fn drop(&mut self) {
            DROPS.fetch_add(1, Ordering::Relaxed);
        }
    }
    let drops = || DROPS.swap(0, Ordering::Relaxed);

    let (mut source, mut world) = (World::new(), World::new());
    let original = source.create_entity(())?;
    source.add_component(original, Permit)?;
    source.instantiate_many(original, 4)?;
    let moved = move_all(&mut source, &mut world)?;
    assert_eq!(drops(), 0);

    world.set_component(moved[0], Permit)?;
    world.destroy_entity(moved[1])?;
    assert_eq!(drops(), 2);
    // Were it a tag, this would only re-label the chunk (CHK-12).
    let query = world.query().all::<Permit>().build()?;
    world.each(&query).remove_component::<Permit>()?;
    assert_eq!(drops(), 4);

    world.add_component(moved[0], Permit)?;
    drop((source, world));
    assert_eq!(drops(), 1);
    Ok(())
}

#[test]
fn a_highly_aligned_value_is_aligned_wherever_it_is_used() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    #[repr(align(512))]
    struct Aligned(Token);

    let (mut source, entities, log) = tokens([0])?;
    let value = Aligned(Token(1, log.clone()));
    play(&mut source, |commands| commands.add_component(entities[0], value))?;
    source.remove_component::<Token>(entities[0])?;
    source.instantiate_many(entities[0], 70)?;
    let mut world = World::new();
    move_all(&mut source, &mut world)?;

    world.for_each::<&mut Aligned>(|value| {
        assert!(std::hint::black_box(std::ptr::from_mut(value)).is_aligned());
        value.0.0 = 9;
    })?;
    assert_eq!(dropped(&log), [0]);
    assert_eq!(dropped_with(world, &log), [9; 71]);
    Ok(())
}

#[test]
fn jobs_and_lookups_reach_managed_values() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    #[component(enableable)]
    struct Name(String);

    let mut world = with_workers(2);
    let entities = world.create_entities((0..20).map(Seat))?;
    for &entity in &entities {
        world.add_component(entity, Name("seat ".into()))?;
    }
    let last = entities[19];
    world.set_component_enabled::<Name>(last, false)?;

    let numbering = world
        .entity_job::<(&mut Name, &Seat)>()
        .schedule_parallel(|(name, seat), _| name.0 += &seat.0.to_string())?;
    assert_refused!(world.component_lookup::<Name>(), Error::Job(_));
    let renaming = world.job(WriteLookup::<Name>::new()).after(&numbering);
    renaming.schedule(move |mut names| names[last].0 += "to spare")?;

    assert_eq!(world.get_component_ref::<Name>(entities[18])?.0, "seat 18");
    assert_eq!(world.component_lookup::<Name>()?[last].0, "seat to spare");
    Ok(())
}

#[test]
fn a_repeatable_buffer_gives_out_clones_and_keeps_its_own_value() -> TestResult {
    let (mut world, buffer, log) =
        (World::new(), EntityCommandBuffer::repeatable(), Log::default());
    let entity = buffer.record()?.create_entity(());
    buffer.record()?.add_component(entity, Token(1, log.clone()));
    buffer.playback(&mut world)?;
    buffer.playback(&mut world)?;

    assert_eq!(dropped_with(buffer, &log), [1]);
    assert_eq!(dropped_with(world, &log), [101, 101]);
    Ok(())
}

#[test]
fn a_repeatable_buffer_cannot_play_a_no_clone_value() -> TestResult {
    let (mut world, buffer, log) =
        (World::new(), EntityCommandBuffer::repeatable(), Log::default());
    let entity = world.create_entity(())?;
    buffer.record()?.add_component(entity, Unique(Token(1, log.clone())));

    assert_refused!(buffer.playback(&mut world), Error::Command { cause, .. } if matches!(*cause, Error::NotClone { .. }));
    assert_eq!(dropped_with((world, buffer), &log), [1]);
    Ok(())
}

#[test]
fn h7_a_removal_is_complete_though_the_destructor_panics() -> TestResult {
    for remove in REMOVALS {
        let (mut world, entities, log) = tokens([BAD_DROP, 1])?;
        assert!(panics(|| remove(&mut world, entities[0])));

        world.check_invariants()?;
        assert!(!world.has_component::<Token>(entities[0]));
        assert_eq!(dropped_with(world, &log), [1, BAD_DROP]);
    }
    Ok(())
}

#[test]
fn h7_an_overwrite_is_complete_though_the_destructor_panics() -> TestResult {
    for overwrite in OVERWRITES {
        let (mut world, entities, log) = tokens([BAD_DROP])?;
        assert!(panics(|| overwrite(&mut world, entities[0], Token(1, log.clone()))));

        assert_eq!(world.get_component_ref::<Token>(entities[0])?.0, 1);
        assert_eq!(dropped_with(world, &log), [1, BAD_DROP]);
    }
    Ok(())
}

#[test]
fn h7_one_panic_in_a_batch_loses_no_other_value() -> TestResult {
    let (mut world, _, log) = tokens([1, BAD_DROP, 2])?;
    let everything = world.universal_query();
    assert!(panics(|| world.each(&everything).destroy()));

    world.check_invariants()?;
    assert_eq!(world.entity_count(), 0);
    assert_eq!(dropped(&log), [1, 2, BAD_DROP]);
    assert_eq!(dropped_with(world, &log), []);
    Ok(())
}

#[test]
fn h7_one_panic_while_a_world_is_dropped_loses_no_other_value() -> TestResult {
    let (world, _, log) = tokens([1, BAD_DROP, 2])?;
    assert!(panics(|| drop(world)));
    assert_eq!(dropped(&log), [1, 2, BAD_DROP]);
    Ok(())
}

#[test]
fn h8_a_clone_that_panics_leaves_no_entity_behind() -> TestResult {
    let (mut source, entities, log) = tokens([1, BAD_CLONE])?;
    link(&mut source, [entities[0], entities[1]])?;
    let (mut world, before) = (World::new(), source.state_hash()?);

    assert!(panics(|| source.instantiate_many(entities[0], 2)));
    assert_eq!((source.state_hash()?, dropped(&log)), (before, vec![101, 101]));
    assert!(panics(|| world.copy_entities_from(&source, &entities)));
    assert_eq!((world.entity_count(), dropped(&log)), (0, vec![101]));
    Ok(source.check_invariants().and(world.check_invariants())?)
}

#[test]
fn h8_a_clone_that_panics_in_a_playback_adds_no_component() -> TestResult {
    let (mut world, buffer, log) =
        (World::new(), EntityCommandBuffer::repeatable(), Log::default());
    let entity = world.create_entity(())?;
    buffer.record()?.add_component(entity, Token(BAD_CLONE, log.clone()));

    assert!(panics(|| buffer.playback(&mut world)));
    world.check_invariants()?;
    assert!(!world.has_component::<Token>(entity));
    assert_eq!(dropped_with((world, buffer), &log), [BAD_CLONE]);
    Ok(())
}

#[test]
fn h13_an_unplayed_buffer_drops_its_values_when_dropped_or_disposed() -> TestResult {
    for new in [EntityCommandBuffer::new, EntityCommandBuffer::repeatable] {
        let (forgotten, disposed, log) = (new(), new(), Log::default());
        forgotten.record()?.add_component(Entity::NULL, Token(1, log.clone()));
        disposed.record()?.set_component(Entity::NULL, Token(2, log.clone()));

        assert_eq!(dropped_with(forgotten, &log), [1]);
        disposed.dispose()?;
        assert_eq!(dropped(&log), [2]);
        assert_eq!(dropped_with(disposed, &log), []);
    }
    Ok(())
}

#[test]
fn h13_a_playback_that_fails_drops_the_values_that_it_did_not_reach() -> TestResult {
    let (mut world, entities, log) = tokens([0])?;
    let outcome = play(&mut world, |commands| {
        for (number, target) in [(1, entities[0]), (2, Entity::NULL), (3, entities[0])] {
            commands.add_component(target, Token(number, log.clone()));
        }
    });

    assert_refused!(outcome, Error::Command { .. });
    assert_eq!(dropped(&log), [0, 2, 3]);
    assert_eq!(dropped_with(world, &log), [1]);
    Ok(())
}

#[test]
fn h13_the_values_that_a_panicked_job_recorded_are_dropped() -> TestResult {
    let (mut world, _, log) = tokens(0..3)?;
    let buffer = EntityCommandBuffer::new();
    let job = world.entity_job::<(Entity, &Token)>().with(buffer.parallel_writer());
    job.schedule_parallel(|(entity, token), commands| {
        commands.with_key(0).set_component(entity, token.clone());
        assert_ne!(token.0, 1);
    })?;

    assert!(world.complete_all_jobs().is_err());
    assert_refused!(buffer.playback(&mut world), Error::Discarded);
    assert_eq!(dropped_with(buffer, &log), [100, 101]);
    Ok(())
}

#[test]
fn h13_a_world_drops_the_values_that_wait_at_a_barrier() -> TestResult {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(EntityCommandBufferSystem::<()>::default())?;
    let buffer = world.system_mut::<EntityCommandBufferSystem>()?.create_command_buffer();
    buffer.record()?.add_component(Entity::NULL, Token(1, log.clone()));

    assert_eq!(dropped_with(buffer, &log), []);
    assert_eq!(dropped_with(world, &log), [1]);
    Ok(())
}

#[test]
fn h13_unplayed_values_from_a_parallel_job_are_dropped_in_playing_order() -> TestResult {
    for workers in [0, 1, 3] {
        let (mut world, log) = (with_workers(workers), Log::default());
        let (entity, commands) = (world.create_entity(())?, EntityCommandBuffer::new());
        let in_job = log.clone();
        let recording = world.job(commands.parallel_writer()).schedule_parallel(
            64,
            1,
            move |commands, index| {
                let key = 63 - index;
                commands.with_key(key).add_component(entity, Token(key as u32, in_job.clone()));
            },
        )?;
        recording.complete()?;
        commands.dispose()?;
        assert_eq!(log.take(), Vec::from_iter(0..64));
    }
    Ok(())
}

#[test]
fn sys_15_a_panicking_destructor_does_not_stop_a_barriers_other_buffers() -> TestResult {
    let mut world = World::new();
    let doomed = world.create_entity(())?;
    world.add_component(doomed, Token(BAD_DROP, Log::default()))?;
    let barrier = world.system_mut::<EntityCommandBufferSystem<barriers::EndSimulation>>()?;
    barrier.create_command_buffer().record()?.destroy_entity(doomed);
    barrier.create_command_buffer().record()?.create_entity(Health(1));

    assert!(world.update().unwrap_err().to_string().contains("panicked"));
    assert_eq!(world.get_singleton::<Health>()?, Health(1));
    Ok(())
}
