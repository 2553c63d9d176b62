//! VER: change versions.

mod filters;

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct Team(u32);

#[test]
fn ver_1_the_global_version_starts_at_1() {
    assert_eq!(World::new().global_system_version().get(), 1);
}

#[test]
fn ver_1_the_version_skips_0_when_it_wraps() -> TestResult {
    let mut world = World::new();
    world.set_global_system_version(Version::new(u32::MAX));
    assert_eq!(advance_version(&mut world)?.get(), 2, "two steps: to 1, and to 2");

    world.set_global_system_version(Version::new(u32::MAX - 1));
    assert_eq!(advance_version(&mut world)?.get(), 1);

    world.set_global_system_version(Version::NEVER);
    assert_eq!(world.global_system_version().get(), 1);
    Ok(())
}

#[test]
fn ver_1_each_world_has_its_own_version() -> TestResult {
    let (mut busy, idle) = (World::new(), World::new());
    assert_eq!(advance_version(&mut busy)?.get(), 3);
    assert_eq!(idle.global_system_version().get(), 1);
    Ok(())
}

fn observe_version(world: &mut World) -> Result<Log<u32>> {
    observe(world, |state| Ok(state.global_system_version().get()))
}

#[test]
fn ver_2_the_version_rises_before_and_after_on_create() -> TestResult {
    struct Newborn(u32);
    impl System for Newborn {
        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            self.0 = state.global_system_version().get();
            Ok(())
        }

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }
    }

    let mut world = World::new();
    let before = world.global_system_version().get();
    world.create_system(Newborn(0))?;
    assert_eq!(world.system::<Newborn>()?.0, before + 1);
    assert_eq!(world.global_system_version().get(), before + 2);
    Ok(())
}

#[test]
fn ver_2_the_version_rises_before_and_after_each_update_that_runs() -> TestResult {
    let mut world = World::new();
    let first = observe_version(&mut world)?;
    let between = world.add_system(Script::new(|_| Ok(())))?;
    let last = observe_version(&mut world)?;

    world.update()?;
    assert_eq!(last.take()[0] - first.take()[0], 4);

    world.set_system_enabled(between, false)?;
    world.update()?;
    assert_eq!(last.take()[0] - first.take()[0], 2);
    Ok(())
}

#[test]
fn ver_2_a_group_raises_the_version_like_any_system() -> TestResult {
    #[derive(Default)]
    struct EmptyGroup;
    impl SystemGroup for EmptyGroup {}
    impl System for EmptyGroup {
        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            state.update_members();
            Ok(())
        }
    }

    let mut world = World::new();
    let first = observe_version(&mut world)?;
    world.add_system(EmptyGroup)?;
    let last = observe_version(&mut world)?;

    world.update()?;
    assert_eq!(last.take()[0] - first.take()[0], 4);
    Ok(())
}

#[test]
fn ver_2_entity_operations_do_not_raise_the_version() -> TestResult {
    let mut world = World::new();
    let before = world.global_system_version();
    let entity = world.create_entity(Health(1))?;
    world.add_component(entity, Armor(1))?;
    world.destroy_entity(entity)?;
    assert_eq!(world.global_system_version(), before);
    Ok(())
}

#[test]
fn ver_3_the_last_system_version_is_0_and_then_that_of_the_last_update() -> TestResult {
    let mut world = World::new();
    let log = observe(&mut world, |state| {
        Ok((state.last_system_version(), state.global_system_version()))
    })?;
    world.update()?;
    world.update()?;

    let [(at_first, first_update), (at_second, _)] = log.take()[..] else { panic!("two updates") };
    assert_eq!(at_first.get(), 0);
    assert_eq!(at_second, first_update);
    Ok(())
}

#[test]
fn ver_3_the_update_that_only_stops_a_system_sets_its_last_version() -> TestResult {
    #[derive(Default)]
    struct Pausing {
        stopped_at: Version,
        last_seen: Version,
    }
    impl System for Pausing {
        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            self.last_seen = state.last_system_version();
            Ok(())
        }

        fn on_stop_running(&mut self, state: &mut SystemState) -> SystemResult {
            self.stopped_at = state.global_system_version();
            Ok(())
        }
    }

    let mut world = World::new();
    let system = world.add_system(Pausing::default())?;
    for enabled in [true, false, false, true] {
        world.set_system_enabled(system, enabled)?;
        world.update()?;
    }

    let pausing = world.system::<Pausing>()?;
    assert_ne!(pausing.stopped_at, Version::NEVER);
    assert_eq!(pausing.last_seen, pausing.stopped_at);
    Ok(())
}

#[test]
fn ver_4_did_change_compares_by_wrapping_difference() {
    let did_change = |version, since| Version::new(version).is_newer_than(Version::new(since));
    assert!(did_change(6, 5));
    assert!(!did_change(5, 5));
    assert!(!did_change(4, 5));
    assert!(did_change(1, u32::MAX));
    assert!(!did_change(u32::MAX, 1));
    assert!(did_change(1 << 31, 1));
    assert!(!did_change((1 << 31) + 1, 1));
    assert!(did_change(u32::MAX, 0));
}

#[test]
fn ver_4_a_system_sees_everything_at_first_and_never_its_own_writes() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(0))?;
    let saw_change = observe(&mut world, move |state| {
        let version = state.change_version::<Health>(entity)?;
        state.set_component(entity, Health(1))?;
        Ok(version.is_newer_than(state.last_system_version()))
    })?;

    world.update()?;
    world.update()?;
    world.set_component(entity, Health(2))?;
    world.update()?;
    assert_eq!(saw_change.take(), [true, false, true]);
    Ok(())
}

#[test]
fn ver_5_change_versions_are_per_chunk_and_type() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(Seat(0), Health(0)); 5])?;
    let write = |world: &mut World| world.set_component(entities[0], Health(1));

    assert!(stamps::<Health>(&mut world, entities[3], write)?, "the same chunk");
    assert!(!stamps::<Health>(&mut world, entities[4], write)?, "another chunk");
    assert!(!stamps::<Seat>(&mut world, entities[0], write)?, "another type");
    Ok(())
}

#[test]
fn ver_5_write_access_stamps_even_if_nothing_is_written() -> TestResult {
    let world = &mut World::new();
    let entity = world.create_entity(Shield(1))?;
    world.add_buffer::<Item>(entity)?;
    let query = world.query().all::<Shield>().build()?;

    assert!(stamps::<Shield>(world, entity, |world| world
        .get_component_mut::<Shield>(entity)
        .map(drop))?);
    assert!(stamps::<Shield>(world, entity, |world| world.for_each::<&mut Shield>(|_| {}))?);
    assert!(stamps::<Shield>(world, entity, |world| world.for_each::<EnabledMut<Shield>>(|_| {}))?);
    assert!(stamps::<Shield>(world, entity, |world| world
        .chunk_job(&query, WriteColumn::<Shield>::new())
        .run(|_, _| {}))?);
    assert!(stamps::<Item>(world, entity, |world| world.get_buffer_mut::<Item>(entity).map(drop))?);
    Ok(())
}

#[test]
fn ver_5_setting_an_equal_value_or_bit_stamps() -> TestResult {
    let world = &mut World::new();
    let entity = world.create_entity(Shield(1))?;

    assert!(stamps::<Shield>(world, entity, |world| world.set_component(entity, Shield(1)))?);
    assert!(stamps::<Shield>(world, entity, |world| world
        .set_component_enabled::<Shield>(entity, true))?);
    Ok(())
}

#[test]
fn ver_5_reading_never_stamps() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Shield(1))?;
    let query = world.query().all_mut::<Shield>().build()?;

    assert!(!stamps::<Shield>(&mut world, entity, |world| {
        world.get_component::<Shield>(entity)?;
        world.is_component_enabled::<Shield>(entity)?;
        world.for_each::<(&Shield, Enabled<Shield>)>(|_| {})?;
        world.chunk_job(&query, ReadColumn::<Shield>::new()).run(|_, _| {})
    })?);
    Ok(())
}

#[test]
fn ver_5_a_chunk_that_a_writer_skips_is_not_stamped() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Shield(1))?;
    world.set_component_enabled::<Shield>(entity, false)?;

    assert!(!stamps::<Shield>(&mut world, entity, |world| {
        world.for_each::<&mut Shield>(|_| {})?;
        world.entity_job::<&mut Shield>().run(|_, _| {})
    })?);
    Ok(())
}

#[test]
fn ver_5_chunk_values_and_copied_arrays_stamp_like_any_write() -> TestResult {
    let world = &mut World::new();
    let entity = world.create_entity(Health(1))?;
    world.add_zeroed::<ChunkComponent<Health>>(entity)?;
    let query = world.query().all::<Health>().build()?;

    let set_chunk_value = |world: &mut World| world.set_chunk_component(entity, Health(2));
    assert!(stamps::<ChunkComponent<Health>>(world, entity, set_chunk_value)?);
    assert!(!stamps::<Health>(world, entity, set_chunk_value)?);
    assert!(stamps::<Health>(world, entity, |world| query
        .copy_from_component_array(world, &[Health(1)]))?);
    Ok(())
}

/// Unity takes the version when a handle is made or updated.
#[test]
fn ver_6_a_job_stamps_with_the_version_at_which_it_was_scheduled() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity((Health(1), Armor(1)))?;
    let ticket = WriteLookup::<Armor>::new();

    let scheduled_at = advance_version(&mut world)?;
    world.entity_job::<&mut Health>().with(ticket).schedule(move |_, armor| armor[entity].0 = 2)?;
    advance_version(&mut world)?;

    assert_eq!(change_version::<Health>(&world, entity)?, scheduled_at);
    assert_eq!(change_version::<Armor>(&world, entity)?, scheduled_at);
    Ok(())
}

#[test]
fn ver_7_creating_into_a_chunk_stamps_all_its_types() -> TestResult {
    let mut world = World::new();
    let resident = world.create_entity((Health(1), Undead))?;

    let now = advance_version(&mut world)?;
    world.create_entity((Health(2), Undead))?;
    assert_eq!(change_version::<Health>(&world, resident)?, now);
    assert_eq!(change_version::<Undead>(&world, resident)?, now);
    Ok(())
}

#[test]
fn ver_7_leaving_a_chunk_stamps_nothing() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Health(1); 3])?;

    assert!(!stamps::<Health>(&mut world, entities[2], |world| {
        world.destroy_entity(entities[0])?;
        world.add_component(entities[1], Undead).map(drop)
    })?);
    Ok(())
}

#[test]
fn ver_7_instantiating_stamps_the_clones_chunk_and_not_the_prefabs() -> TestResult {
    let mut world = World::new();
    let resident = world.create_entity((Health(1), Undead))?;
    let prefab = world.create_entity((Health(1), Undead, Prefab))?;
    let instantiate = |world: &mut World| world.instantiate(prefab).map(drop);

    assert!(stamps::<Health>(&mut world, resident, instantiate)?);
    assert!(stamps::<Undead>(&mut world, resident, instantiate)?);
    assert!(!stamps::<Health>(&mut world, prefab, instantiate)?);
    Ok(())
}

#[test]
fn ver_8_a_move_stamps_the_added_type_and_carries_the_others_versions() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    let created = world.global_system_version();

    let now = advance_version(&mut world)?;
    world.add_zeroed::<Armor>(entity)?;
    assert_eq!(change_version::<Armor>(&world, entity)?, now);
    assert_eq!(change_version::<Health>(&world, entity)?, created);
    Ok(())
}

#[test]
fn ver_8_an_occupied_destination_gets_the_newer_of_the_two_versions() -> TestResult {
    let mut world = World::new();
    let older = world.create_entity(Health(1))?;
    let middle = advance_version(&mut world)?;
    let resident = world.create_entity((Health(1), Undead))?;

    advance_version(&mut world)?;
    world.add_component(older, Undead)?;
    assert_eq!(change_version::<Health>(&world, resident)?, middle);

    let latest = advance_version(&mut world)?;
    let newer = world.create_entity(Health(1))?;
    advance_version(&mut world)?;
    world.add_component(newer, Undead)?;
    assert_eq!(change_version::<Health>(&world, resident)?, latest);
    Ok(())
}

#[test]
fn ver_8_a_freed_chunk_leaves_no_version_to_the_next() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    let created = world.global_system_version();
    advance_version(&mut world)?;
    let gone = world.create_entity((Health(1), Undead))?;
    world.destroy_entity(gone)?;

    world.add_component(entity, Undead)?;
    assert_eq!(change_version::<Health>(&world, entity)?, created);
    Ok(())
}

#[test]
fn ver_8_removing_a_type_or_changing_a_shared_value_carries_the_others_versions() -> TestResult {
    let world = &mut World::new();
    let entity = world.create_entity((Health(1), Armor(1)))?;
    world.add_shared_component(entity, Team(1))?;
    let created = world.global_system_version();

    advance_version(world)?;
    world.remove_component::<Armor>(entity)?;
    world.set_shared_component(entity, Team(2))?;
    assert_eq!(change_version::<Health>(world, entity)?, created);
    Ok(())
}

#[test]
fn ver_8_relabelling_a_chunk_keeps_the_carried_versions() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    let (created, query) = (world.global_system_version(), world.query().all::<Health>().build()?);

    let now = advance_version(&mut world)?;
    world.each(&query).add_component(Undead)?;
    assert_eq!(change_version::<Health>(&world, entity)?, created);
    assert_eq!(change_version::<Undead>(&world, entity)?, now);
    Ok(())
}

#[test]
fn ver_8_the_newer_version_wins_across_the_wrap_around() -> TestResult {
    let mut world = World::new();
    world.set_global_system_version(Version::new(u32::MAX));
    let older = world.create_entity(Health(1))?;
    let wrapped = advance_version(&mut world)?;
    let resident = world.create_entity((Health(1), Undead))?;

    advance_version(&mut world)?;
    world.add_component(older, Undead)?;
    assert_eq!(change_version::<Health>(&world, resident)?, wrapped);
    Ok(())
}
