//! The faster ways of making structural changes give what the plain ones give.

use std::sync::Arc;

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Component, Clone, Copy)]
struct Mark<const BIT: usize>(u8);

/// Takes an entity through 127 archetypes.
fn wander(world: &mut World, entity: Entity) -> Result<()> {
    fn toggle<const BIT: usize>(world: &mut World, entity: Entity) -> Result<bool> {
        Ok(world.remove_component::<Mark<BIT>>(entity)?
            || world.add_component(entity, Mark::<BIT>(7))?)
    }
    let toggles =
        [toggle::<0>, toggle::<1>, toggle::<2>, toggle::<3>, toggle::<4>, toggle::<5>, toggle::<6>];
    (1..128_u32).try_for_each(|step| {
        toggles[step.trailing_zeros() as usize](world, entity)?;
        world.check_invariants()
    })
}

#[test]
fn chk_11_an_emptied_chunk_leaves_no_trace_in_the_next() -> TestResult {
    let mut world = World::new();
    let traveller = world.create_entity(Shield(1))?;
    let created = world.global_system_version();
    world.set_component_enabled::<Shield>(traveller, false)?;
    let later = advance_version(&mut world)?;
    let earlier_guest = world.create_entity((Shield(2), Health(2)))?;
    world.destroy_entity(earlier_guest)?;
    let with_health = world.query().all::<Health>().build()?;
    assert!(with_health.is_empty(&world)?);

    let now = advance_version(&mut world)?;
    world.add_component(traveller, Health(1))?;
    assert_ne!(created, later);
    assert_eq!(change_version::<Shield>(&world, traveller)?, created);
    assert_eq!(change_version::<Health>(&world, traveller)?, now);
    assert!(!world.is_component_enabled::<Shield>(traveller)?);
    assert_eq!(with_health.count(&world)?, 1);
    Ok(world.check_invariants()?)
}

#[test]
fn chk_11_emptied_chunks_are_no_state() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    wander(&mut world, entity)?;
    let (snapshot, save, hash) = (world.snapshot()?, world.save()?, world.state_hash()?);
    wander(&mut world, entity)?;
    let later = world.state_hash()?;

    for is_loaded in [false, true] {
        if is_loaded {
            world.load(&save)?
        } else {
            world.restore(&snapshot)?
        };
        world.check_invariants()?;
        assert_eq!(world.state_hash()?, hash);
        wander(&mut world, entity)?;
        assert_eq!(world.state_hash()?, later);
    }
    Ok(())
}

/// So many that lists and playback prefetch, and a shuffled list of them with some that are dead.
fn crowd() -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let all = world.create_entities((0..17_000).map(|number| (Health(number), Shield(number))))?;
    let mut list = Vec::from_iter((0..3000).map(|step| all[step * 7919 % 2900 * 5]));
    list.extend([Entity::from_bits(1 << 62 | 1), Entity::from_bits(2)].repeat(20));
    Ok((world, list))
}

#[test]
fn chk_7_a_scattered_list_is_destroyed_as_its_entities_are_one_by_one() -> TestResult {
    let [(mut single, list), (mut listed, _), (mut played, _)] = [crowd()?, crowd()?, crowd()?];
    let commands = EntityCommandBuffer::new();
    for &entity in &list {
        single.destroy_entity(entity)?;
        commands.record()?.destroy_entity(entity);
    }
    listed.each(&list).destroy()?;
    commands.playback(&mut played)?;
    assert_eq!(single.entity_count(), 17_000 - 2900);
    assert_eq!([listed.state_hash()?, played.state_hash()?], [single.state_hash()?; 2]);
    Ok(())
}

/// A world whose free slots lie apart.
fn with_gaps() -> Result<World> {
    let mut world = World::new();
    let old = world.create_entities([Armor(0); 90])?;
    old.iter().step_by(3).try_for_each(|&entity| world.destroy_entity(entity).map(drop))?;
    Ok(world)
}

fn rows(world: &World) -> Result<Vec<(Entity, Health, Target, bool)>> {
    let row = |(entity, &health, &target)| {
        (entity, health, target, world.has_component::<Undead>(entity))
    };
    Ok(world.iter::<(Entity, &Health, &Target)>()?.map(row).collect())
}

/// Runs of creations, which are broken by references to earlier ones and by other commands.
macro_rules! populate {
    ($to:ident $($try:tt)?) => {{
        let mut created = vec![Entity::NULL];
        for number in 0..400 {
            let target = if number % 50 == 49 { created[number - 20] } else { Entity::NULL };
            created.push($to.create_entity((Health(number as u32), Target(target))) $($try)?);
            if number % 170 == 169 {
                $to.add_component(created[number + 1], Undead) $($try)?;
                $to.add_component(created[number - 100], Undead) $($try)?;
            }
        }
        created.split_off(1)
    }};
}

#[test]
fn ecb_1_a_run_of_creations_plays_as_the_direct_calls_do() -> TestResult {
    let [mut direct, mut played, mut with_real_ids] = [with_gaps()?, with_gaps()?, with_gaps()?];
    let expected = populate!(direct?);

    let buffer = EntityCommandBuffer::new();
    let mut commands = buffer.record()?;
    _ = populate!(commands);
    drop(commands);
    assert_eq!(*buffer.playback(&mut played)?, expected);
    assert_eq!(played.state_hash()?, direct.state_hash()?);

    with_real_ids.add_system(|mut commands: CommandWriter| _ = populate!(commands))?;
    with_real_ids.update()?;
    assert_eq!(rows(&with_real_ids)?, rows(&direct)?);
    Ok(with_real_ids.check_invariants()?)
}

#[test]
fn g3_a_mixed_bundle_is_created_added_and_removed_as_its_commands_are() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Name(String);

    let bundle = |number: u32| {
        let items = buffer((0..number % 5).map(Item));
        (Seat(number), Name(number.to_string()), items, Team(number % 3), Stunned)
    };
    let (mut direct, mut played, commands) =
        (World::new(), World::new(), EntityCommandBuffer::new());
    macro_rules! change {
        ($to:expr, $number:ident $(, $try:tt)?) => {{
            let entity = $to.create_entity(bundle($number)) $($try)?;
            $to.add_component(entity, (Shield($number), buffer([Quest(1)]), Undead)) $($try)?;
            if $number % 2 == 0 {
                $to.remove_component::<(Item, Armor, Name, Stunned)>(entity) $($try)?;
            }
            if $number % 3 == 0 {
                $to.add_component(entity, (Name("anew".into()), Armor($number))) $($try)?;
            }
        }};
    }
    for number in 0..40 {
        change!(direct, number, ?);
        change!(commands.record()?, number);
    }
    commands.playback(&mut played)?;
    assert_eq!(direct.state_hash()?, played.state_hash()?);
    Ok(direct.check_invariants()?)
}

#[test]
fn h7_a_managed_value_of_any_size_and_alignment_is_dropped_once() -> TestResult {
    macro_rules! check {
        ($(#[$layout:meta])? $size:literal) => {{
            #[derive(ManagedComponent, Clone)]
            #[component(local)]
            $(#[$layout])?
            struct Holder(Arc<()>, [u8; $size]);

            let (count, mut world) = (Arc::new(()), World::new());
            let holder = || Holder(count.clone(), [9; $size]);
            let (created, added) = (world.create_entity((Health(0), holder()))?, world.create_entity(Health(1))?);
            assert!(world.add_component(added, holder())? && !world.add_component(added, holder())?);
            assert_eq!(Arc::strong_count(&count), 3);
            world.destroy_entity(created)?;
            assert_eq!(world.get_component_ref::<Holder>(added)?.1, [9; $size]);
            assert_eq!(Arc::strong_count(&count), 2);
            world.remove_component::<Holder>(added)?;
            assert_eq!(Arc::strong_count(&count), 1);
        }};
    }
    check!(0);
    check!(40);
    check!(41);
    check!(
        #[repr(align(32))]
        1
    );
    Ok(())
}

#[test]
fn ver_1_it_makes_no_difference_when_the_default_systems_are_first_used() -> TestResult {
    let mut worlds = [World::new(), World::new()];
    worlds[0].members_of::<LateSimulationSystemGroup>()?;
    for world in &mut worlds {
        world.create_entity(Health(1))?;
        assert_eq!(world.global_system_version(), Version::new(1));
        world.update()?;
        world.set_global_system_version(Version::new(u32::MAX - 5));
    }
    assert_eq!(worlds[0].state_hash()?, worlds[1].state_hash()?);
    Ok(())
}
