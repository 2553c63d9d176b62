//! Prefabs whose parts have parts.

use ashlar_ecs::*;
use ashlar_tests::*;

/// Links between numbered parts, in the order in which they are made. Part 0 is the root.
const SHAPES: [&[(usize, &[usize])]; 6] = [
    &[(1, &[2, 3]), (0, &[1])],
    &[(0, &[1]), (1, &[2]), (2, &[3])],
    // A diamond, a cycle, a part that is listed twice, and a root that lists everything.
    &[(0, &[1, 2]), (1, &[3]), (2, &[3])],
    &[(2, &[3, 0]), (0, &[1]), (3, &[1]), (1, &[2])],
    &[(0, &[1, 1, 0, 2, 1]), (2, &[3, 3])],
    &[(1, &[2]), (0, &[1, 2, 3])],
];

/// A prefab of four parts, each of which has its number and names the last part.
fn prefab(world: &mut World, shape: &[(usize, &[usize])], by_hand: bool) -> Result<Vec<Entity>> {
    let parts = world.create_entities((0..4).map(|number| (Prefab, Health(number))))?;
    world.each(&parts).add_component(Target(parts[3]))?;
    for &(owner, members) in shape {
        let members = Vec::from_iter(members.iter().map(|&member| parts[member]));
        if by_hand {
            let group = [parts[owner]].into_iter().chain(members);
            world.add_buffer(parts[owner])?.extend(group.map(LinkedEntityGroup));
        } else {
            world.link(parts[owner], &members)?;
        }
    }
    Ok(parts)
}

fn play<R>(world: &mut World, record: impl FnOnce(&mut CommandWriter) -> R) -> Result<Vec<Entity>> {
    let buffer = EntityCommandBuffer::new();
    record(&mut buffer.record()?);
    Ok(buffer.playback(world)?.to_vec())
}

/// The numbers of the parts that queries see.
fn active_parts(world: &mut World) -> Result<Vec<u32>> {
    let mut numbers = Vec::new();
    world.for_each::<&Health>(|health| numbers.push(health.0))?;
    numbers.sort_unstable();
    Ok(numbers)
}

#[test]
fn f17_an_instance_has_each_part_once_and_ends_without_its_prefab() -> TestResult {
    let makers: [fn(&mut World, Entity) -> Result<Entity>; 3] = [
        |world, root| world.instantiate(root),
        |world, root| Ok(world.instantiate_many(root, 1)?[0]),
        |world, root| Ok(play(world, |commands| commands.instantiate(root))?[0]),
    ];
    let enders: [fn(&mut World, Entity) -> Result<()>; 4] = [
        |world, root| world.destroy_entity(root).map(drop),
        |world, root| world.each(&[root]).destroy(),
        |world, root| play(world, |commands| commands.destroy_entity(root)).map(drop),
        |world, _| {
            let instances = world.query().all::<Health>().build()?;
            world.each(&instances).destroy()
        },
    ];
    for (shape, by_hand) in SHAPES.into_iter().flat_map(|shape| [(shape, false), (shape, true)]) {
        let mut world = World::new();
        let parts = prefab(&mut world, shape, by_hand)?;
        for (make, end) in makers.into_iter().flat_map(|make| enders.map(|end| (make, end))) {
            let instance = make(&mut world, parts[0])?;
            assert_eq!(active_parts(&mut world)?, [0, 1, 2, 3], "{shape:?}");
            let Target(last) = world.get_component(instance)?;
            assert!(last != parts[3] && world.get_component::<Health>(last)? == Health(3));

            end(&mut world, instance)?;
            assert!(world.entity_count() == 4 && parts.iter().all(|&part| world.exists(part)));
        }
        world.check_invariants()?;
    }
    Ok(())
}

#[test]
fn f17_every_part_is_disabled_and_enabled_with_its_root() -> TestResult {
    for shape in SHAPES {
        let mut world = World::new();
        let parts = prefab(&mut world, shape, true)?;
        let instance = world.instantiate(parts[0])?;

        world.set_entity_enabled(instance, false)?;
        assert!(active_parts(&mut world)?.is_empty());
        assert!(parts.iter().all(|&part| !world.has_component::<Disabled>(part)));
        play(&mut world, |commands| commands.set_entity_enabled(instance, true))?;
        assert_eq!(active_parts(&mut world)?, [0, 1, 2, 3]);
    }
    Ok(())
}

#[test]
fn f17_a_long_chain_that_links_back_is_cloned_once() -> TestResult {
    let mut world = World::new();
    let chain = world.create_entities(vec![Prefab; 5000])?;
    for (place, pair) in chain.windows(2).enumerate() {
        world.link(pair[0], &[pair[1], chain[place / 2]])?;
    }
    let instances = world.instantiate_many(chain[0], 2)?;
    assert_eq!(world.entity_count(), 15_000);
    world.each(&instances).destroy()?;
    assert!(world.entity_count() == 5000 && chain.iter().all(|&part| world.exists(part)));
    Ok(())
}

#[test]
fn f17_a_faulty_inner_group_is_refused_by_the_name_of_its_owner() -> TestResult {
    let mut world = World::new();
    let parts = prefab(&mut world, SHAPES[0], false)?;
    world.get_buffer_mut::<LinkedEntityGroup>(parts[1])?.remove_at(0)?;
    assert_refused!(world.instantiate(parts[0]), Error::RootNotFirst { root, .. } if root == parts[1]);

    world.link(parts[1], &[])?;
    world.destroy_entity(parts[3])?;
    assert_refused!(world.instantiate(parts[0]), Error::DeadLink { root, member, .. } if [root, member] == [parts[1], parts[3]]);
    assert_eq!(world.entity_count(), 3);
    Ok(())
}

#[test]
fn f17_a_clone_of_some_parts_is_not_linked_to_the_others() -> TestResult {
    for clone in [EntityManager::instantiate_set, EntityManager::copy_entities] {
        let mut world = World::new();
        let parts = prefab(&mut world, SHAPES[0], false)?;
        let clones = clone(&mut world, &parts[..3])?;
        world.destroy_entity(clones[0])?;
        assert!(world.entity_count() == 4 && parts.iter().all(|&part| world.exists(part)));
    }
    Ok(())
}

#[test]
fn f17_disabling_a_root_leaves_a_residue_to_be_cleaned_up() -> TestResult {
    let mut world = World::new();
    let (root, member) = (world.create_entity(())?, world.create_entity(Grave(1))?);
    world.link(root, &[member])?;
    world.destroy_entity(member)?;

    world.set_entity_enabled(root, false)?;
    assert_eq!(world.query().all::<Grave>().build()?.to_entity_array(&world)?, [member]);
    Ok(())
}

/// Records a chain of three parts. Each group is staged before its member is created.
fn record_chain(commands: &mut CommandWriter) -> Entity {
    let root = commands.create_entity(Health(0));
    (1..3).fold(root, |owner, number| {
        let group = commands.add_buffer(owner).id();
        let member = commands.create_entity(Health(number));
        commands.reopen_buffer(group).unwrap().extend([owner, member].map(LinkedEntityGroup));
        member
    });
    root
}

#[test]
fn f17_a_group_can_be_used_in_the_playback_that_builds_it() -> TestResult {
    type Use = fn(&mut CommandWriter, Entity);
    let uses: [(Use, &[u32]); 4] = [
        (|commands, root| _ = commands.instantiate(root), &[0, 0, 1, 1, 2, 2]),
        (|commands, root| commands.destroy_entity(root), &[]),
        (|commands, root| commands.each(&[root]).destroy(), &[]),
        (|commands, root| commands.set_entity_enabled(root, false), &[]),
    ];
    for (use_root, expected) in uses {
        let mut world = World::new();
        play(&mut world, |commands| {
            let root = record_chain(commands);
            use_root(commands, root);
        })?;
        assert_eq!(active_parts(&mut world)?, expected);
    }
    Ok(())
}

#[test]
fn f17_a_clone_never_keeps_a_placeholder() -> TestResult {
    let mut world = World::new();
    let created = play(&mut world, |commands| {
        let original = commands.create_entity(());
        commands.add_buffer(original).push(Follower(original));
        commands.instantiate(original);
    })?;
    assert_eq!(world.get_buffer::<Follower>(created[1])?, [Follower(created[1])]);

    let too_early = play(&mut world, |commands| {
        let followers = commands.set_buffer(created[0]).id();
        commands.instantiate(created[0]);
        let late = commands.create_entity(());
        commands.reopen_buffer(followers).unwrap().push(Follower(late));
    });
    assert_refused!(too_early, Error::Command { cause, .. } if matches!(*cause, Error::UnresolvedPlaceholder));
    Ok(())
}
