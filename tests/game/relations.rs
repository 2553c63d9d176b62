//! Relations (G16). `check_invariants` compares the two sides of each.

mod replicated;

use std::time::{Duration, Instant};

use ashlar_ecs::reflect::ComponentType;
use ashlar_ecs::*;
use ashlar_tests::TestResult;
use proptest::prelude::*;

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(hierarchy, destroy_source)]
#[component(name = "ChildOf")]
struct ChildOf(Entity);

/// As Unity's.
#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(hierarchy, no_parts)]
struct Parent(Entity);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
struct Hunts(Entity, u32);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(many)]
struct Likes(Entity, u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Id(u32);

#[derive(Component, Clone, Copy)]
#[component(cleanup)]
struct Kept;

fn entities<const N: usize>(world: &mut World) -> [Entity; N] {
    std::array::from_fn(|id| world.create_entity(Id(id as u32)).unwrap())
}

#[track_caller]
fn sources<R: Relation>(world: &World, target: Entity) -> Vec<Entity> {
    world.check_invariants().unwrap();
    world.related::<R>().unwrap().sources(target).collect()
}

/// The `Id` of each descendant.
#[track_caller]
fn tree(world: &World, root: Entity) -> Vec<u32> {
    world.check_invariants().unwrap();
    let below = world.related::<ChildOf>().unwrap().descendants(root);
    below.map(|own| world.get_component::<Id>(own).unwrap().0).collect()
}

/// Entity 0 has the children 3 and 1, and 3 has the child 2.
fn ship(world: &mut World) -> Result<[Entity; 4]> {
    let all = entities(world);
    for (child, parent) in [(3, 0), (1, 0), (2, 3)] {
        world.add_component(all[child], ChildOf(all[parent]))?;
    }
    Ok(all)
}

#[test]
fn g16_sources_keep_the_order_of_their_linking() -> TestResult {
    let mut world = World::new();
    let [deer, boar, a, b, c] = entities(&mut world);
    for wolf in [c, a, b] {
        world.add_component(wolf, Hunts(deer, 0))?;
    }
    world.set_component(c, Hunts(deer, 7))?;
    assert_eq!(sources::<Hunts>(&world, deer), [c, a, b]);
    world.set_component(c, Hunts(boar, 0))?;
    world.add_component(a, (Hunts(boar, 0), Id(9)))?;
    assert_eq!(sources::<Hunts>(&world, boar), [c, a]);
    world.remove_component::<Hunts>(b)?;
    assert!(!world.has_component::<Sources<Hunts>>(deer));
    assert!(!world.unrelate::<Hunts>(c, deer)? && world.unrelate::<Hunts>(c, boar)?);
    world.destroy_entity(a)?;
    assert_eq!(sources::<Hunts>(&world, boar), []);
    Ok(())
}

#[test]
fn g16_no_archetype_is_made_for_each_target() -> TestResult {
    let mut world = World::new();
    let targets = world.create_entities([(); 100])?;
    world.create_entities(targets.iter().copied().map(ChildOf))?;
    assert_eq!(world.archetypes().count(), 3);
    Ok(())
}

#[test]
fn g16_a_dead_target_drops_the_link_or_destroys_the_source() -> TestResult {
    let mut world = World::new();
    let [root, turret, barrel, _] = ship(&mut world)?;
    let [wolf, fan] = entities(&mut world);
    world.add_component(wolf, Hunts(barrel, 0))?;
    world.add_component(fan, buffer([Likes(turret, 1), Likes(wolf, 2), Likes(root, 3)]))?;
    world.add_component(root, Kept)?;
    world.destroy_entity(root)?;
    assert_eq!(world.entity_count(), 3, "the wolf, the fan and a residue");
    assert!(!world.has_component::<Hunts>(wolf));
    assert_eq!(world.get_buffer::<Likes>(fan)?, [Likes(wolf, 2)]);
    Ok(world.check_invariants()?)
}

#[test]
fn g16_a_link_to_null_stays_and_one_to_the_dead_gets_the_policy() -> TestResult {
    let mut world = World::new();
    let [dead, child, wolf] = entities(&mut world);
    world.destroy_entity(dead)?;
    world.add_zeroed::<ChildOf>(child)?;
    assert_eq!(world.related::<ChildOf>()?.target(child), None);
    world.add_component(wolf, Hunts(dead, 0))?;
    world.set_component(child, ChildOf(dead))?;
    assert!(!world.exists(child) && !world.has_component::<Hunts>(wolf));
    Ok(world.check_invariants()?)
}

#[test]
fn g16_many_targets_with_data() -> TestResult {
    let mut world = World::new();
    let [ada, bo, cy] = entities(&mut world);
    assert!(world.relate(ada, Likes(bo, 1))? && world.relate(ada, Likes(cy, 2))?);
    assert!(world.relate(bo, Likes(bo, 3))? && !world.relate(ada, Likes(bo, 4))?);
    assert_eq!(world.related::<Likes>()?.links(ada), [Likes(bo, 4), Likes(cy, 2)]);
    assert_eq!(sources::<Likes>(&world, bo), [ada, bo]);
    world.add_component(ada, buffer([Likes(ada, 0), Likes(bo, 0), Likes(ada, 1)]))?;
    assert_eq!((sources::<Likes>(&world, ada), sources::<Likes>(&world, cy)), (vec![ada], vec![]));
    world.unrelate::<Likes>(ada, ada)?;
    assert!(world.related::<Likes>()?.targets(ada).eq([bo]));
    assert_eq!(sources::<Likes>(&world, bo), [ada, bo]);
    Ok(())
}

#[test]
fn g16_a_cycle_is_refused_with_nothing_changed() -> TestResult {
    let mut world = World::new();
    let [root, sibling, leaf, _] = ship(&mut world)?;
    let before = world.state_hash()?;
    let commands = EntityCommandBuffer::new();
    commands.record()?.add_component(root, ChildOf(leaf));
    let refusals = [
        world.add_component(root, ChildOf(leaf)).map(drop),
        world.add_component(root, (Kept, ChildOf(leaf))).map(drop),
        world.set_component(leaf, ChildOf(leaf)),
        world.each(&[sibling, root]).add_component(ChildOf(leaf)),
        commands.playback(&mut world).map(drop),
    ];
    for refusal in refusals {
        assert!(refusal.unwrap_err().to_string().contains("its own ancestor"));
    }
    assert_eq!(world.state_hash()?, before);
    Ok(())
}

#[test]
fn g16_a_cycle_of_foreseen_ids_loses_a_link() -> TestResult {
    let [a, b] = entities(&mut World::new());
    let mut world = World::new();
    let refusal = world.create_entities([Parent(b), Parent(a)]);
    assert!(matches!(refusal, Err(Error::RelationCycle { source, .. }) if source == b));
    assert_eq!(sources::<Parent>(&world, b), [a]);
    Ok(())
}

#[test]
fn g16_neither_side_can_be_borrowed_for_writing() -> TestResult {
    let mut world = World::new();
    let [root, child, ..] = ship(&mut world)?;
    let reflected = ComponentType::resolve(&world, "ChildOf")?;
    let links = [
        world.get_component_mut::<ChildOf>(child).map(drop),
        world.get_mut::<&mut ChildOf>(child).map(drop),
        world.iter_mut::<&mut ChildOf>().map(drop),
        world.entity_job::<&mut ChildOf>().schedule(|_, _| {}).map(drop),
        world.job(WriteLookup::<ChildOf>::new()).schedule(|_| {}).map(drop),
        world.job(WriteBufferLookup::<Likes>::new()).schedule(|_| {}).map(drop),
        world.component_lookup_mut::<ChildOf>().map(drop),
        world.borrow::<ComponentLookupMut<ChildOf>>().map(drop),
        world.component_mut(child, &reflected).map(drop),
        world.add_buffer::<Likes>(child).map(drop),
    ];
    for (route, refusal) in links.into_iter().enumerate() {
        assert!(matches!(refusal, Err(Error::LinkBorrowed { .. })), "{route}: {refusal:?}");
    }
    assert!(!world.has_component::<Likes>(child));
    let list = world.get_buffer_mut::<Sources<ChildOf>>(root).map(drop);
    assert!(matches!(list, Err(Error::SourcesBorrowed { .. })));
    Ok(())
}

#[test]
fn g16_data_is_edited_in_place_and_a_target_is_not() -> TestResult {
    let mut world = World::new();
    let [wolf, deer] = entities(&mut world);
    world.add_component(wolf, Hunts(deer, 1))?;
    world.job(ticket::<RelatedMut<Hunts>>()).schedule(move |mut hunts| {
        hunts.edit(wolf, |hunt| hunt.1 += 1).unwrap();
    })?;
    let refusal = world.borrow::<RelatedMut<Hunts>>()?.edit(wolf, |hunt| *hunt = Hunts(wolf, 9));
    assert!(matches!(refusal, Err(Error::TargetEdited { .. })));
    assert_eq!(world.get_component::<Hunts>(wolf)?, Hunts(deer, 2));
    Ok(())
}

#[test]
fn g16_a_written_list_only_sets_the_order_and_a_removed_one_unlinks() -> TestResult {
    let mut world = World::new();
    let [root, one, leaf, three] = ship(&mut world)?;
    let mut reversed = world.get_buffer::<Sources<ChildOf>>(root)?.to_vec();
    reversed.reverse();
    world.add_component(root, buffer(reversed.clone()))?;
    world.add_component(leaf, buffer(reversed))?;
    assert_eq!(tree(&world, root), [1, 3, 2]);
    assert!(!world.has_component::<Sources<ChildOf>>(leaf));
    world.remove_component::<Sources<ChildOf>>(root)?;
    assert!(world.exists(one) && !world.has_component::<ChildOf>(one));
    assert_eq!(tree(&world, three), [2]);
    Ok(())
}

#[test]
fn g16_links_are_recorded_with_placeholders() -> TestResult {
    let (mut world, commands) = (World::new(), EntityCommandBuffer::new());
    let mut writer = commands.record()?;
    let root = writer.create_entity(());
    let likes = writer.add_buffer::<Likes>(root).id();
    let child = writer.create_entity(ChildOf(root));
    writer.reopen_buffer(likes).unwrap().push(Likes(child, 1));
    writer.relate(child, Likes(child, 2));
    writer.append_to_buffer(child, Likes(root, 3));
    writer.unrelate::<Likes>(child, child);
    writer.try_relate(Entity::NULL, Likes(root, 4));
    drop(writer);
    let [root, child] = commands.playback(&mut world)?[..] else { panic!("it creates two") };
    assert_eq!(sources::<ChildOf>(&world, root), [child]);
    assert_eq!(sources::<Likes>(&world, root), [child]);
    assert_eq!(sources::<Likes>(&world, child), [root]);
    Ok(())
}

#[test]
fn g16_a_parallel_job_walks_both_ways() -> TestResult {
    let mut world = World::with_scheduler(Scheduler::with_workers(2)?);
    let all = ship(&mut world)?;
    world.entity_job::<(Entity, &mut Id)>().with(ticket::<Related<ChildOf>>()).schedule_parallel(
        |(entity, id), family| {
            id.0 =
                (10 * family.ancestors(entity).count() + family.descendants(entity).count()) as u32;
        },
    )?;
    assert_eq!(all.map(|own| world.get_component::<Id>(own).unwrap().0), [3, 10, 20, 11]);
    Ok(())
}

#[test]
fn g16_the_state_is_the_same_at_any_worker_count_and_beside_a_local_system() -> TestResult {
    struct Draw;
    impl System for Draw {
        fn is_local(&self) -> bool {
            true
        }

        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            assert!(state.borrow::<Related<ChildOf>>().is_ok());
            assert!(state.borrow::<RelatedMut<ChildOf>>().is_err());
            Ok(())
        }
    }
    fn breed(state: &mut SystemState) -> SystemResult {
        let commands = state.create_command_buffer::<barriers::EndSimulation>()?;
        let job = state.entity_job::<(Entity, &Id)>().with(commands.parallel_writer());
        job.schedule_parallel(|(entity, id), commands| match id.0 % 7 {
            0 => commands.in_order().destroy_entity(entity),
            _ => _ = commands.in_order().create_entity((ChildOf(entity), Id(id.0 + 1))),
        })?;
        Ok(())
    }
    let play = |workers, draws: bool| -> TestResult<_> {
        let mut world = World::with_scheduler(Scheduler::with_workers(workers)?);
        world.create_entities((0..300).map(Id))?;
        world.add_system(breed)?;
        draws.then(|| world.add_system(Draw)).transpose()?;
        (0..4).try_for_each(|_| world.update())?;
        world.check_invariants()?;
        Ok(world.state_hash()?)
    };
    assert_eq!(play(0, false)?, play(3, true)?);
    Ok(())
}

#[test]
fn g16_a_links_data_needs_no_zero_value() -> TestResult {
    #[derive(Relation, Clone, Copy)]
    #[relation(many)]
    struct Owes(Entity, std::num::NonZeroU32);

    let mut world = World::new();
    let [ada, bank, inn] = entities(&mut world);
    world.relate(ada, Owes(bank, 5.try_into()?))?;
    world.relate(ada, Owes(inn, 6.try_into()?))?;
    world.destroy_entity(bank)?;
    assert!(matches!(world.get_buffer(ada)?, [Owes(_, coins)] if coins.get() == 6));
    Ok(())
}

#[test]
fn g16_a_target_with_no_room_for_its_list_refuses_the_link() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Huge([u8; 16_200]);

    let mut world = World::new();
    let (full, child) = (world.create_entity(Huge([0; 16_200]))?, world.create_entity(())?);
    let refusal = world.add_component(child, Parent(full));
    assert!(matches!(refusal, Err(Error::ArchetypeTooLarge { .. })));
    assert!(!world.has_component::<Parent>(child));
    Ok(world.check_invariants()?)
}

#[test]
fn g16_a_playback_is_the_same_whether_or_not_the_relation_was_registered() -> TestResult {
    let hash_after_playback = |mut world: World| {
        let commands = EntityCommandBuffer::new();
        let target = commands.record()?.create_entity(Id(0));
        commands.record()?.add_zeroed::<Sources<Hunts>>(target);
        commands.playback(&mut world)?;
        world.state_hash()
    };
    let mut registered = World::new();
    registered.register_components::<(Hunts, Sources<Hunts>)>()?;
    assert_eq!(hash_after_playback(registered)?, hash_after_playback(World::new())?);
    Ok(())
}

#[test]
fn g16_owned_sources_are_parts() -> TestResult {
    let mut world = World::new();
    let all = ship(&mut world)?;
    let (root, leaf) = (all[0], all[2]);
    let follower = world.create_entity(Parent(root))?;
    world.each(&all).add_component(Prefab)?;
    for clone in world.instantiate_many(root, 2)? {
        assert_eq!(tree(&world, clone), [3, 2, 1]);
        assert_eq!(sources::<Parent>(&world, clone), []);
        assert!(world.related::<ChildOf>()?.descendants(clone).all(|own| !all.contains(&own)));
    }
    world.copy_entities(&[all[3]])?;
    assert_eq!(tree(&world, root), [3, 2, 1, 3]);
    let instance = world.instantiate(root)?;
    let branch = sources::<ChildOf>(&world, instance)[0];
    world.instantiate(branch)?;
    assert_eq!(tree(&world, instance), [3, 2, 1, 3, 3, 2]);
    world.set_entity_enabled(root, false)?;
    assert!(world.has_component::<Disabled>(leaf) && !world.has_component::<Disabled>(follower));
    Ok(())
}

#[test]
fn g16_a_hierarchy_has_parts_whatever_becomes_of_them_when_the_target_dies() -> TestResult {
    #[derive(Relation, Clone, Copy)]
    #[relation(hierarchy)]
    struct HeldBy(Entity);

    let mut world = World::new();
    let prefab = world.create_entity(Prefab)?;
    let original = world.create_entity((Prefab, HeldBy(prefab), Id(7)))?;
    let goblin = world.instantiate(prefab)?;
    let [knife] = sources::<HeldBy>(&world, goblin)[..] else { panic!("it holds one thing") };
    assert!(knife != original && !world.has_component::<Prefab>(knife));
    for enabled in [false, true] {
        world.set_entity_enabled(goblin, enabled)?;
        assert_eq!(world.has_component::<Disabled>(knife), !enabled);
    }
    world.destroy_entity(goblin)?;
    assert_eq!((world.get_component(knife)?, world.has_component::<HeldBy>(knife)), (Id(7), false));
    Ok(())
}

#[test]
fn g16_an_instance_of_a_prefabs_part_does_not_join_the_prefab() -> TestResult {
    let mut world = World::new();
    let prefab = world.create_entity(Prefab)?;
    let part = world.create_entity((Prefab, ChildOf(prefab), Hunts(prefab, 1)))?;
    for instance in [world.instantiate(part)?, world.instantiate_set(&[part])?[0]] {
        assert_eq!(world.get_component::<ChildOf>(instance)?, ChildOf(Entity::NULL));
        assert_eq!(world.get_component::<Hunts>(instance)?, Hunts(prefab, 1));
    }
    let copy = world.copy_entities(&[part])?[0];
    assert_eq!(sources::<ChildOf>(&world, prefab), [part, copy]);
    Ok(())
}

#[test]
fn g16_copies_and_moves_keep_both_worlds_right() -> TestResult {
    let (mut from, mut to) = (World::new(), World::new());
    let all = ship(&mut from)?;
    let copies = to.copy_entities_from(&from, &all)?;
    assert_eq!(tree(&to, copies[0]), [3, 2, 1]);
    let alone = to.copy_entities_from(&from, &all[3..])?[0];
    assert_eq!((tree(&to, alone), to.get_component(alone)?), (vec![], ChildOf(Entity::NULL)));

    let wolf = from.create_entity(Hunts(all[0], 0))?;
    let query = from.query().all::<Id>().build()?;
    let moved = to.move_entities_from(&mut from, &query)?;
    let root = moved.iter().find(|(old, _)| *old == all[0]).unwrap().1;
    assert_eq!((tree(&to, root), sources::<Hunts>(&to, root)), (vec![3, 2, 1], vec![]));
    assert!(!from.has_component::<Hunts>(wolf));
    Ok(from.check_invariants()?)
}

#[test]
fn g16_both_sides_are_rolled_back_and_saved() -> TestResult {
    let mut world = World::new();
    let root = world.create_entity(())?;
    let children = world.create_entities((0..400).map(|id| (ChildOf(root), Id(id))))?;
    world.destroy_entity(children[7])?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    let go_on = |world: &mut World| {
        children.iter().step_by(3).try_for_each(|&child| world.destroy_entity(child).map(drop))?;
        world.create_entity((ChildOf(root), Id(1000)))?;
        Ok::<_, Error>((tree(world, root), world.state_hash()?))
    };
    let expected = go_on(&mut world)?;
    world.restore(&snapshot)?;
    assert_eq!(go_on(&mut world)?, expected);
    let mut loaded = World::new();
    loaded.register_components::<(ChildOf, Id)>()?;
    loaded.load(&save)?;
    assert_eq!(go_on(&mut loaded)?, expected);
    Ok(())
}

#[test]
fn g16_recorded_links_are_saved() -> TestResult {
    fn matchmake(
        hunters: Query<(Entity, &Hunts)>,
        hunts: Related<Hunts>,
        mut commands: CommandsAt<barriers::BeginSimulation>,
    ) {
        for (hunter, &Hunts(prey, _)) in hunters {
            commands.relate(hunter, Likes(prey, hunts.sources(prey).count() as u32));
            commands.unrelate::<Hunts>(hunter, prey);
        }
    }
    let start = || {
        let mut world = World::new();
        let [a, b] = entities(&mut world);
        world.register_components::<Likes>()?;
        world.add_component(a, Hunts(b, 0))?;
        world.add_system(matchmake).map(|_| (world, a, b))
    };
    let ((mut world, a, b), (mut loaded, ..)) = (start()?, start()?);
    world.update()?;
    loaded.load(&world.save()?)?;
    loaded.update()?;
    assert_eq!((sources::<Likes>(&loaded, b), sources::<Hunts>(&loaded, b)), (vec![a], vec![]));
    Ok(())
}

#[test]
fn g16_a_saved_component_can_become_a_relation() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(name = "ChildOf")]
    struct Older(Entity);

    let mut old = World::new();
    let [root, dead] = entities(&mut old);
    let children = old.create_entities([Older(root), Older(dead), Older(root)])?;
    old.destroy_entity(dead)?;
    let mut world = World::new();
    world.register_components::<Id>()?;
    world.on_remove::<ChildOf>(|_, _, _| Err("a load runs no observer".into()))?;
    world.load(&old.save()?)?;
    assert_eq!(sources::<ChildOf>(&world, root), [children[0], children[2]]);
    assert!(!world.exists(children[1]));
    Ok(())
}

#[test]
fn h16_an_observer_finds_both_sides_right() -> TestResult {
    let mut world = World::new();
    world.on_add::<ChildOf>(|world, child| {
        let parent = world.get_component::<ChildOf>(child)?.0;
        assert!(world.related::<ChildOf>()?.sources(parent).any(|own| own == child));
        world.destroy_entity(parent)?;
        assert!(!world.exists(child));
        Ok(world.check_invariants()?)
    })?;
    let [parent, child] = entities(&mut world);
    world.add_component(child, ChildOf(parent))?;
    assert_eq!(world.entity_count(), 0);
    Ok(())
}

/// Refuses work that grows with the square of its size, which would take 64 times as long.
fn assert_linear(work: impl Fn(usize) -> TestResult) -> TestResult {
    let time = |size| {
        let start = Instant::now();
        work(size).map(|()| start.elapsed())
    };
    let (small, large) = (time(5_000)?, time(40_000)?);
    assert!(large < small * 32 + Duration::from_secs(2), "{small:?}, then {large:?}");
    Ok(())
}

#[test]
fn g16_deep_chains_take_linear_time_and_no_stack() -> TestResult {
    assert_linear(|size| {
        for is_from_the_top in [true, false] {
            let mut world = World::new();
            let all = world.create_entities((0..size as u32).map(Id))?;
            let mut pairs = Vec::from_iter(all.windows(2));
            if is_from_the_top {
                pairs.reverse();
            }
            pairs
                .iter()
                .try_for_each(|pair| world.add_component(pair[0], ChildOf(pair[1])).map(drop))?;
            let copy = world.copy_entities(&all)?[size - 1];
            assert_eq!(world.related::<ChildOf>()?.descendants(copy).count(), size - 1);
            world.each(&[copy, all[size - 1]]).destroy()?;
            assert_eq!(world.entity_count(), 0);
        }
        Ok(())
    })
}

#[test]
fn g16_many_sources_leave_in_linear_time() -> TestResult {
    assert_linear(|size| {
        let mut world = World::new();
        let root = world.create_entity(())?;
        let all = world.create_entities(vec![ChildOf(root); size])?;
        all.iter().rev().step_by(4).try_for_each(|&own| world.destroy_entity(own).map(drop))?;
        while let Some(first) = { world.related::<ChildOf>()?.sources(root).next() } {
            world.destroy_entity(first)?;
        }
        assert_eq!(world.entity_count(), 1);
        Ok(())
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    /// The list crosses the length at which it begins to have gaps, in both directions.
    #[test]
    fn g16_a_long_list_keeps_its_order(toggles in prop::collection::vec(0..260_usize, 0..900)) {
        let mut world = World::new();
        let root = world.create_entity(())?;
        let all = world.create_entities([Parent(root); 260])?;
        let mut expected = all.clone();
        for child in toggles.into_iter().map(|which| all[which]) {
            if world.remove_component::<Parent>(child)? {
                expected.retain(|&own| own != child);
            } else {
                world.add_component(child, Parent(root))?;
                expected.push(child);
            }
            prop_assert!(world.related::<Parent>()?.sources(root).eq(expected.iter().copied()));
        }
        world.check_invariants()?;
    }

    #[test]
    fn g16_no_series_of_changes_parts_the_two_sides(
        steps in prop::collection::vec((0..14_u8, 0..16_usize, 0..16_usize), 0..150),
    ) {
        let mut world = World::new();
        let mut all = world.create_entities((0..16).map(Id))?;
        let bare = world.create_archetype::<(Id, Parent)>()?;
        for (step, one, other) in steps {
            let (a, b) = (all[one], all[other]);
            // Dead entities and cycles are refused, which is part of the test.
            _ = match step {
                0 | 1 => world.add_component(a, ChildOf(b)).map(drop),
                2 => world.add_component(a, (Parent(b), Hunts(b, 0))).map(drop),
                3 => world.each(&all[one..]).add_component(Parent(b)),
                4 => world.relate(a, Likes(b, 0)).map(drop),
                5 => world.unrelate::<Likes>(a, b).map(drop),
                6 => world.each(&[a, b]).destroy(),
                7 => world.instantiate(a).map(|new| all[other] = new),
                8 => world.instantiate_set(&[a, b, a]).map(|new| all[other] = new[0]),
                9 => world.set_archetype(a, bare),
                10 => world.add_component(a, Kept).map(drop),
                11 => world.link(a, &[b]),
                12 => world.remove_component::<(Kept, Sources<Likes>, ChildOf)>(a).map(drop),
                _ => world.create_entity((ChildOf(a), buffer([Likes(a, 0), Likes(b, 0)]))).map(|new| all[one] = new),
            };
            world.check_invariants()?;
        }
    }
}
