//! ENT-11 to ENT-13: destroying and disabling linked groups.

use ashlar_ecs::*;
use ashlar_tests::*;

/// A world with `N` entities, of which only the first has `Health`.
fn crowd<const N: usize>() -> Result<(World, [Entity; N])> {
    let mut world = World::new();
    let entities = world.create_entities([(); N])?;
    world.add_component(entities[0], Health(1))?;
    Ok((world, std::array::from_fn(|index| entities[index])))
}

#[test]
fn ent_11_destroying_by_id_or_list_takes_the_group_and_its_members_groups() -> TestResult {
    for by_list in [false, true] {
        let (mut world, [root, child, grandchild, outsider]) = crowd()?;
        link(&mut world, [root, child])?;
        link(&mut world, [child, grandchild])?;

        if by_list {
            world.each(&[root]).destroy()?;
        } else {
            world.destroy_entity(root)?;
        }
        assert_eq!(world.universal_query().to_entity_array(&world)?, [outsider]);
        world.check_invariants()?;
    }
    Ok(())
}

#[test]
fn ent_11_the_whole_list_goes_before_any_member() -> TestResult {
    let mut world = World::new();
    let rows = world.create_entities([(); 6])?;
    world.each(&rows).add_zeroed::<LinkedEntityGroup>()?;
    link(&mut world, [rows[0], rows[1]])?;

    // 5 replaces 0, 4 replaces 2, and only then 3 replaces 1.
    world.each(&[rows[0], rows[2]]).destroy()?;
    assert_eq!(world.chunk_of(rows[3])?.entities, [rows[5], rows[3], rows[4]]);
    Ok(())
}

#[test]
fn ent_11_element_zero_is_passed_over_whatever_it_names() -> TestResult {
    let (mut world, [root, first, second]) = crowd()?;
    world.add_buffer(root)?.extend([first, second].map(LinkedEntityGroup));

    world.destroy_entity(root)?;
    assert!(world.exists(first) && !world.exists(second));
    Ok(())
}

#[test]
fn ent_11_a_destroyed_member_leaves_a_stale_entry_that_is_skipped() -> TestResult {
    let (mut world, [root, early, late]) = crowd()?;
    link(&mut world, [root, early, late])?;
    world.destroy_entity(early)?;
    let successor = world.create_entity(())?;
    assert_eq!(world.get_buffer::<LinkedEntityGroup>(root)?[1].0, early);

    world.destroy_entity(root)?;
    assert_eq!(world.universal_query().to_entity_array(&world)?, [successor]);
    Ok(())
}

#[test]
fn ent_11_groups_may_overlap_or_form_a_circle() -> TestResult {
    let (mut world, [a, b, c]) = crowd()?;
    link(&mut world, [a, b, c, c])?;
    link(&mut world, [b, a, c])?;

    world.destroy_entity(a)?;
    assert_eq!(world.entity_count(), 0);
    Ok(world.check_invariants()?)
}

#[test]
fn ent_11_a_chain_of_groups_may_be_of_any_depth() -> TestResult {
    let mut world = World::new();
    let chain = world.create_entities(vec![(); 20_000])?;
    for pair in chain.windows(2) {
        link(&mut world, [pair[0], pair[1]])?;
    }

    world.destroy_entity(chain[0])?;
    assert_eq!(world.entity_count(), 0);
    Ok(())
}

#[test]
fn ent_12_a_query_that_misses_a_live_member_destroys_nothing() -> TestResult {
    let (mut world, [_, root, member]) = crowd()?;
    world.add_component(root, Health(2))?;
    link(&mut world, [root, member])?;
    let query = world.query().all::<Health>().build()?;

    assert_refused!(world.each(&query).destroy(), Error::UnmatchedLink { .. });
    assert_eq!(world.entity_count(), 3);

    world.add_component(member, Health(3))?;
    world.each(&query).destroy()?;
    assert_eq!(world.entity_count(), 0);
    Ok(())
}

#[test]
fn ent_12_a_member_can_be_missed_by_its_enable_bit_alone() -> TestResult {
    let (mut world, [root, member]) = crowd()?;
    link(&mut world, [root, member])?;
    let neighbour = world.create_entity(Stunned)?;
    world.each(&[root, member]).add_component(Stunned)?;
    world.set_component_enabled::<Stunned>(member, false)?;

    let query = world.query().all::<Stunned>().build()?;
    assert_refused!(world.each(&query).destroy(), Error::UnmatchedLink { .. });
    assert!(world.exists(neighbour));
    Ok(())
}

#[test]
fn ent_12_dead_members_and_residues_need_not_match() -> TestResult {
    let (mut world, [root, dead, residue]) = crowd()?;
    world.add_component(residue, Grave(1))?;
    link(&mut world, [root, dead, residue])?;
    world.each(&[dead, residue]).destroy()?;

    let query = world.query().all::<Health>().build()?;
    world.each(&query).destroy()?;
    assert_eq!(world.universal_query().to_entity_array(&world)?, [residue]);
    Ok(())
}

#[test]
fn ent_13_an_entity_is_disabled_by_a_tag() -> TestResult {
    let (mut world, [entity]) = crowd()?;
    for enabled in [false, false, true, true] {
        world.set_entity_enabled(entity, enabled)?;
        assert_eq!(world.has_component::<Disabled>(entity), !enabled);
    }
    Ok(())
}

#[test]
fn ent_13_the_members_of_its_group_go_with_it_and_theirs_too() -> TestResult {
    let (mut world, all @ [root, child, grandchild]) = crowd()?;
    link(&mut world, [root, child])?;
    link(&mut world, [child, grandchild])?;

    world.set_entity_enabled(root, false)?;
    assert_eq!(all.map(|entity| world.has_component::<Disabled>(entity)), [true; 3]);
    world.set_entity_enabled(root, true)?;
    assert_eq!(all.map(|entity| world.has_component::<Disabled>(entity)), [false; 3]);
    Ok(())
}

#[test]
fn ent_13_nothing_happens_if_the_root_is_already_as_asked() -> TestResult {
    let (mut world, [root, member]) = crowd()?;
    link(&mut world, [root, member])?;
    world.set_entity_enabled(member, false)?;

    world.set_entity_enabled(root, true)?;
    assert!(world.has_component::<Disabled>(member));
    Ok(())
}

/// As for any add or remove (CMP-4).
#[test]
fn ent_13_a_dead_member_stops_disabling_but_not_enabling() -> TestResult {
    let (mut world, [root, member]) = crowd()?;
    link(&mut world, [root, member])?;
    world.set_entity_enabled(root, false)?;
    world.destroy_entity(member)?;

    world.set_entity_enabled(root, true)?;
    assert_refused!(world.set_entity_enabled(root, false), Error::DeadLink { .. });
    assert!(!world.has_component::<Disabled>(root));
    Ok(())
}
