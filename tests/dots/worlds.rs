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

/// Unity's worlds share one pool of ids, so there a foreign entity never exists.
#[test]
fn wld_1_an_id_from_another_world_names_whoever_has_that_id_here() -> TestResult {
    let (mut world, mut other) = (World::new(), World::new());
    let foreign = other.create_entity(Health(1))?;
    world.create_entity(Health(2))?;
    assert_eq!(world.get_component::<Health>(foreign)?, Health(2));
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
    let entity = other.create_entity(Health(1))?;

    assert_refused!(other.create_entity_of(archetype), Error::WrongWorld { .. });
    assert_refused!(other.set_archetype(entity, archetype), Error::WrongWorld { .. });
    assert_refused!(query.count(&other), Error::WrongWorld { .. });
    assert_refused!(other.each(&query).destroy(), Error::WrongWorld { .. });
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

#[test]
fn wld_3_moved_entities_leave_the_source_and_get_new_ids() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let old = source.create_entity((Health(7), Prefab, Disabled))?;
    source.add_buffer(old)?.extend([Item(1); 9]);
    let resident = world.create_entity(Armor(1))?;

    let everything = source.universal_query();
    let moved = world.move_entities_from(&mut source, &everything)?;
    let new = moved[0].1;
    assert_eq!(moved, [(old, new)]);
    assert_ne!(new, resident);
    assert!(!source.exists(old));

    drop(source);
    assert_eq!(world.get_component::<Health>(new)?, Health(7));
    assert_eq!(world.get_buffer::<Item>(new)?, [Item(1); 9]);
    assert!(world.has_component::<Prefab>(new) && world.has_component::<Disabled>(new));
    Ok(world.check_invariants()?)
}

#[test]
fn wld_3_chunks_arrive_whole_and_in_order() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    source.create_entities((0..10).map(Seat))?;
    world.create_entity(Seat(20))?;

    move_all(&mut source, &mut world)?;
    assert_eq!(chunks(&mut world)?, [vec![20], vec![0, 1, 2, 3], vec![4, 5, 6, 7], vec![8, 9]]);
    assert_eq!(move_all(&mut source, &mut world)?, []);
    Ok(())
}

#[test]
fn wld_3_a_query_moves_only_the_chunks_that_it_matches() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let entities = source.create_entities((0..4).map(Seat))?;
    source.each(&entities[1..2]).add_shared_component(Team(1))?;
    source.each(&entities[2..]).add_shared_component(Team(2))?;
    let query = source.query().all::<Team>().build()?;
    query.set_shared_filter(&mut source, Team(2))?;

    world.move_entities_from(&mut source, &query)?;
    assert_eq!(chunks(&mut source)?, [[0], [1]]);
    assert_eq!(chunks(&mut world)?, [[2, 3]]);
    Ok(source.check_invariants()?)
}

#[test]
fn wld_3_cleanup_components_and_residues_move_as_they_are() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let entities = source.create_entities([Grave(1), Grave(2)])?;
    source.destroy_entity(entities[1])?;

    let moved = move_all(&mut source, &mut world)?;
    assert_eq!(source.entity_count(), 0);
    assert_eq!(world.get_component::<Grave>(moved[0])?, Grave(1));
    world.each(&moved).remove_component::<Grave>()?;
    assert!(world.exists(moved[0]) && !world.exists(moved[1]));
    Ok(())
}

#[test]
fn wld_3_the_query_must_be_the_sources_and_have_no_enableable_type() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    source.create_entity(Shield(1))?;
    let (by_bits, foreign) = (source.query().all::<Shield>().build()?, world.universal_query());

    assert_refused!(world.move_entities_from(&mut source, &by_bits), Error::PartialChunks { .. });
    assert_refused!(world.move_entities_from(&mut source, &foreign), Error::WrongWorld { .. });
    assert_eq!((source.entity_count(), world.entity_count()), (1, 0));
    Ok(())
}

#[test]
fn wld_3_moving_completes_the_jobs_of_both_worlds() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let jobs = [schedule_reader::<Health>(&mut source)?, schedule_reader::<Health>(&mut world)?];

    let everything = source.universal_query();
    world.move_entities_from(&mut source, &everything)?;
    assert!(!jobs.iter().any(Witness::is_pending));
    Ok(())
}

#[test]
fn wld_4_references_among_the_moved_follow_them_and_all_others_become_null() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    world.create_entities([(); 5])?;
    let left_behind = source.create_entity(())?;
    let first = source.create_entity(Target(left_behind))?;
    let second = source.create_entity(Target(first))?;
    source.add_buffer(second)?.extend([first, second, left_behind].map(Follower));

    let query = source.query().all::<Target>().build()?;
    let moved = world.move_entities_from(&mut source, &query)?;
    let [first, second] = [moved[0].1, moved[1].1];
    assert_eq!(world.get_component::<Target>(first)?, Target(Entity::NULL));
    assert_eq!(world.get_component::<Target>(second)?, Target(first));
    assert_eq!(world.get_buffer::<Follower>(second)?, [first, second, Entity::NULL].map(Follower));
    Ok(())
}

#[test]
fn wld_4_a_stale_reference_does_not_follow_the_slots_new_occupant() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let dead = source.create_entity(())?;
    source.destroy_entity(dead)?;
    source.create_entity(Target(dead))?;

    let moved = move_all(&mut source, &mut world)?[0];
    assert_eq!(world.get_component::<Target>(moved)?, Target(Entity::NULL));
    Ok(())
}

#[test]
fn wld_4_references_in_shared_and_chunk_values_are_remapped_too() -> TestResult {
    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Leader(Entity);

    let (mut source, mut world) = (World::new(), World::new());
    world.create_entity(())?;
    let old = source.create_entity(())?;
    source.add_shared_component(old, Leader(old))?;
    source.each(&[old]).add_chunk_component(Target(old))?;

    let new = move_all(&mut source, &mut world)?[0];
    assert_eq!(world.get_shared_component::<Leader>(new)?.0, new);
    assert_eq!(world.get_chunk_component::<Target>(new)?.0, new);
    Ok(())
}

#[test]
fn wld_4_an_archetype_in_a_field_becomes_the_destinations() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Spawner(EntityArchetype);

    let (mut source, mut world) = (World::new(), World::new());
    let archetype = source.create_archetype::<(Health, Item)>()?;
    let spawner = source.create_entity(Spawner(archetype))?;

    let copy = world.copy_entities_from(&source, &[spawner])?[0];
    let moved = move_all(&mut source, &mut world)?[0];
    let own = world.create_archetype::<(Health, Item)>()?;
    assert_eq!(world.get_component::<Spawner>(copy)?.0, own);
    assert_eq!(world.get_component::<Spawner>(moved)?.0, own);
    Ok(())
}

#[test]
fn wld_5_moved_chunks_keep_their_shared_and_chunk_values() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let resident = world.create_entity(())?;
    world.add_shared_component(resident, Team(2))?;
    for number in [1, 2] {
        let entity = source.create_entity(())?;
        source.add_shared_component(entity, Team(number))?;
        source.each(&[entity]).add_chunk_component(Radius(10 * number))?;
    }

    for (number, entity) in (1..).zip(move_all(&mut source, &mut world)?) {
        assert_eq!(world.get_shared_component::<Team>(entity)?, Team(number));
        assert_eq!(world.get_chunk_component::<Radius>(entity)?, Radius(10 * number));
    }
    assert_eq!(world.unique_shared_components::<Team>(), [0, 2, 1].map(Team));
    assert_eq!(source.unique_shared_components::<Team>(), [Team(0)]);
    Ok(())
}

#[test]
fn wld_5_moved_chunks_count_as_changed_once_whatever_the_sources_version() -> TestResult {
    for source_version in [1, 1000] {
        let (mut source, mut world) = (World::new(), World::new());
        source.set_global_system_version(Version::new(source_version));
        source.create_entity(Health(1))?;
        let changed = observe(&mut world, |state| {
            let query = state.query().all::<Health>().build()?;
            query.set_changed_filter::<Health>(state)?;
            Ok(query.count(state)?)
        })?;

        world.update()?;
        move_all(&mut source, &mut world)?;
        world.update()?;
        world.update()?;
        assert_eq!(changed.take(), [0, 1, 0]);
    }
    Ok(())
}

#[test]
fn wld_6_a_copy_keeps_prefab_drops_cleanup_components_and_leaves_the_original() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let original = source.create_entity((Health(7), Prefab, Grave(1)))?;
    source.add_buffer(original)?.extend([Item(1); 9]);
    source.add_shared_component(original, Team(2))?;
    let before = source.state_hash()?;

    let copy = world.copy_entities_from(&source, &[original])?[0];
    assert_eq!(source.state_hash()?, before);

    drop(source);
    let expected = world.create_archetype::<(Health, Prefab, Item, Team)>()?;
    assert_eq!(world.chunk_of(copy)?.archetype, expected);
    assert_eq!(world.get_component::<Health>(copy)?, Health(7));
    assert_eq!(world.get_buffer::<Item>(copy)?, [Item(1); 9]);
    assert_eq!(world.get_shared_component::<Team>(copy)?, Team(2));
    Ok(world.check_invariants()?)
}

#[test]
fn wld_6_references_among_the_copies_follow_them_and_all_others_become_null() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    world.create_entities([(); 5])?;
    let unlisted = source.create_entity(())?;
    let root = source.create_entity(())?;
    let admirer = source.create_entity(Target(root))?;
    link(&mut source, [root, unlisted])?;

    let copies = world.copy_entities_from(&source, &[admirer, root])?;
    assert_eq!(world.entity_count(), 7);
    assert_eq!(world.get_component::<Target>(copies[0])?, Target(copies[1]));
    assert_eq!(
        world.get_buffer::<LinkedEntityGroup>(copies[1])?,
        [copies[1], Entity::NULL].map(LinkedEntityGroup)
    );
    Ok(())
}

#[test]
fn wld_6_copying_waits_for_the_jobs_of_the_source() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let original = source.create_entity(Health(1))?;
    source.entity_job::<&mut Health>().schedule(|health, _| health.0 = 2)?;

    let copy = world.copy_entities_from(&source, &[original])?[0];
    assert_eq!(world.get_component::<Health>(copy)?, Health(2));
    Ok(())
}

#[test]
fn wld_6_nothing_is_copied_if_an_original_is_dead() -> TestResult {
    let (mut source, mut world) = (World::new(), World::new());
    let listed = [source.create_entity(Health(1))?, Entity::NULL];

    assert_refused!(world.copy_entities_from(&source, &listed), Error::DeadEntity { .. });
    assert_eq!(world.state_hash()?, World::new().state_hash()?);
    Ok(())
}
