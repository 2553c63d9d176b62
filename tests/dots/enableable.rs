//! ENB: enableable components.

use ashlar_ecs::*;
use ashlar_tests::*;

/// A world with three entities, whose `Shield` is enabled, disabled and absent.
fn shields() -> Result<(World, [Entity; 3])> {
    let mut world = World::new();
    let enabled = world.create_entity(Shield(1))?;
    let disabled = world.create_entity(Shield(2))?;
    let absent = world.create_entity(())?;
    world.set_component_enabled::<Shield>(disabled, false)?;
    Ok((world, [enabled, disabled, absent]))
}

fn bits(world: &World, entities: impl IntoIterator<Item = Entity>) -> Result<Vec<bool>> {
    entities.into_iter().map(|entity| world.is_component_enabled::<Shield>(entity)).collect()
}

#[test]
fn enb_1_components_tags_and_buffers_start_enabled() -> TestResult {
    let mut world = World::new();
    let archetype = world.create_archetype::<(Shield, Stunned, Quest)>()?;
    let (created, grown) = (world.create_entity_of(archetype)?, world.create_entity(())?);
    world.add_component(grown, Shield(1))?;
    world.add_component(grown, Stunned)?;
    world.add_buffer::<Quest>(grown)?;

    for entity in [created, grown] {
        assert!(world.is_component_enabled::<Shield>(entity)?);
        assert!(world.is_component_enabled::<Stunned>(entity)?);
        assert!(world.is_component_enabled::<Quest>(entity)?);
    }
    Ok(())
}

#[test]
fn enb_1_adding_a_present_type_leaves_its_bit_alone() -> TestResult {
    let (mut world, [_, disabled, _]) = shields()?;
    world.add_zeroed::<Shield>(disabled)?;
    world.add_component(disabled, Shield(9))?;
    assert!(!world.is_component_enabled::<Shield>(disabled)?);

    world.remove_component::<Shield>(disabled)?;
    world.add_zeroed::<Shield>(disabled)?;
    assert!(world.is_component_enabled::<Shield>(disabled)?);
    Ok(())
}

#[test]
fn enb_1_a_type_added_to_whole_chunks_starts_enabled_and_present_ones_keep_their_bits() -> TestResult
{
    let (mut world, [enabled, disabled, absent]) = shields()?;
    let everything = world.universal_query();
    world.each(&everything).add_zeroed::<Stunned>()?;
    world.each(&everything).add_component(Shield(9))?;

    assert_eq!(world.query().all::<Stunned>().build()?.count(&world)?, 3);
    assert_eq!(bits(&world, [enabled, disabled, absent])?, [true, false, true]);
    Ok(world.check_invariants()?)
}

#[test]
fn enb_2_toggling_is_not_structural() -> TestResult {
    let (mut world, [first, second, _]) = shields()?;
    let unrelated = schedule_writer::<Health>(&mut world)?;

    world.set_component_enabled::<Shield>(first, false)?;
    assert_eq!(world.chunk_of(first)?.entities, [first, second]);
    assert!(unrelated.is_pending());
    Ok(())
}

#[test]
fn enb_2_a_disabled_component_can_still_be_found_read_and_written() -> TestResult {
    let (mut world, [_, disabled, _]) = shields()?;
    assert!(world.has_component::<Shield>(disabled));
    assert!(world.component_lookup::<Shield>()?.has_component(disabled));

    world.set_component(disabled, Shield(5))?;
    world.component_lookup_mut::<Shield>()?[disabled].0 += 1;
    assert_eq!(world.get_component::<Shield>(disabled)?, Shield(6));
    assert!(!world.is_component_enabled::<Shield>(disabled)?);
    Ok(())
}

#[test]
fn enb_3_an_absent_type_or_a_dead_entity_has_no_bit() -> TestResult {
    let (mut world, [dead, _, absent]) = shields()?;
    world.destroy_entity(dead)?;

    assert_refused!(world.is_component_enabled::<Shield>(absent), Error::MissingComponent { .. });
    assert_refused!(
        world.set_component_enabled::<Shield>(absent, true),
        Error::MissingComponent { .. }
    );
    assert_refused!(world.is_component_enabled::<Shield>(dead), Error::DeadEntity { .. });
    assert_refused!(world.set_component_enabled::<Shield>(dead, true), Error::DeadEntity { .. });

    let mut lookup = world.component_lookup_mut::<Shield>()?;
    assert_refused!(lookup.is_component_enabled(absent), Error::MissingComponent { .. });
    assert_refused!(lookup.set_component_enabled(dead, true), Error::DeadEntity { .. });
    Ok(())
}

#[test]
fn enb_4_all_needs_enabled_none_accepts_disabled_and_present_ignores_the_bit() -> TestResult {
    let (mut world, [enabled, disabled, absent]) = shields()?;
    let all = world.query().all::<Shield>().build()?;
    let none = world.query().none::<Shield>().build()?;
    let present = world.query().present::<Shield>().build()?;

    assert_eq!(all.to_entity_array(&world)?, [enabled]);
    assert_eq!(none.to_entity_array(&world)?, [disabled, absent]);
    assert_eq!(present.to_entity_array(&world)?, [enabled, disabled]);
    Ok(())
}

#[test]
fn enb_4_disabled_needs_the_type_switched_off_and_absent_needs_it_gone() -> TestResult {
    let (mut world, [_, disabled, absent]) = shields()?;
    assert_eq!(world.query().disabled::<Shield>().build()?.to_entity_array(&world)?, [disabled]);
    assert_eq!(world.query().absent::<Shield>().build()?.to_entity_array(&world)?, [absent]);
    Ok(())
}

#[test]
fn enb_4_only_an_enableable_type_can_be_asked_for_as_disabled() {
    assert_refused!(World::new().query().disabled::<Health>().build(), Error::NotEnableable { .. });
}

#[test]
fn enb_4_a_loop_over_values_skips_the_disabled_and_one_over_bits_does_not() -> TestResult {
    let (mut world, _) = shields()?;
    let (mut values, mut bits) = (Vec::new(), Vec::new());
    world.for_each::<&Shield>(|shield| values.push(*shield))?;
    world.for_each::<EnabledMut<Shield>>(|bit| bits.push(bit.get()))?;

    assert_eq!(values, [Shield(1)]);
    assert_eq!(bits, [true, false]);
    Ok(())
}

#[test]
fn enb_5_any_needs_a_member_that_is_present_and_not_disabled() -> TestResult {
    let (mut world, [enabled, _, _]) = shields()?;
    let armored = world.create_entity((Shield(3), Armor(1)))?;
    world.set_component_enabled::<Shield>(armored, false)?;

    let query = world.query().any::<(Shield, Armor)>().build()?;
    assert_eq!(query.to_entity_array(&world)?, [enabled, armored]);
    Ok(())
}

#[test]
fn enb_5_one_enabled_member_of_several_is_enough() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(Shield(0), Stunned); 3])?;
    world.set_component_enabled::<Shield>(entities[0], false)?;
    world.set_component_enabled::<Stunned>(entities[1], false)?;
    world.set_component_enabled::<Shield>(entities[2], false)?;
    world.set_component_enabled::<Stunned>(entities[2], false)?;

    let query = world.query().any::<(Shield, Stunned)>().build()?;
    assert_eq!(query.to_entity_array(&world)?, entities[..2]);
    Ok(())
}

#[test]
fn enb_6_ignoring_the_bits_matches_by_archetype_alone() -> TestResult {
    let (mut world, [enabled, disabled, _]) = shields()?;
    let ignore = QueryOptions::IGNORE_COMPONENT_ENABLED_STATE;

    for query in [
        world.query().all::<Shield>().options(ignore).build()?,
        world.query().any::<Shield>().options(ignore).build()?,
        world.query().disabled::<Shield>().options(ignore).build()?,
    ] {
        assert_eq!(query.to_entity_array(&world)?, [enabled, disabled]);
    }
    Ok(())
}

#[test]
fn enb_6_with_the_bits_ignored_none_excludes_nothing_but_absent_does() -> TestResult {
    let (mut world, all @ [_, _, lacking]) = shields()?;
    let ignore = QueryOptions::IGNORE_COMPONENT_ENABLED_STATE;
    let none = world.query().none::<Shield>().options(ignore).build()?;
    let absent = world.query().absent::<Shield>().options(ignore).build()?;

    assert_eq!(none.to_entity_array(&world)?, all);
    assert_eq!(absent.to_entity_array(&world)?, [lacking]);
    Ok(())
}

#[test]
fn enb_7_a_bit_follows_its_entity_through_swap_back() -> TestResult {
    let (mut world, [enabled, disabled, _]) = shields()?;
    world.destroy_entity(enabled)?;
    assert!(!world.is_component_enabled::<Shield>(disabled)?);

    let last = world.create_entity(Shield(3))?;
    world.destroy_entity(disabled)?;
    assert!(world.is_component_enabled::<Shield>(last)?);
    Ok(())
}

#[test]
fn enb_7_a_vacated_row_keeps_no_bit() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Stunned; 3])?;
    world.destroy_entity(entities[0])?;

    let (query, mut masks) = (world.query().all::<Stunned>().build()?, Vec::new());
    let bits = Columns::<Enabled<Stunned>>::new();
    world.chunk_job(&query, bits).run(|mask, _| masks.push(mask.to_bits()))?;
    assert_eq!(masks, [0b11]);
    Ok(())
}

#[test]
fn enb_7_a_bit_follows_its_entity_to_another_archetype() -> TestResult {
    let (mut world, [enabled, disabled, _]) = shields()?;
    world.add_component(disabled, Undead)?;
    world.add_component(enabled, Undead)?;

    assert!(!world.is_component_enabled::<Shield>(disabled)?);
    assert!(world.is_component_enabled::<Shield>(enabled)?);
    Ok(())
}

#[test]
fn enb_7_a_bit_follows_its_entity_to_another_shared_value() -> TestResult {
    let (mut world, [enabled, disabled, _]) = shields()?;
    world.each(&[enabled, disabled]).add_shared_component(Team(1))?;

    world.set_shared_component(disabled, Team(2))?;
    world.set_shared_component(enabled, Team(2))?;
    assert_eq!(bits(&world, [enabled, disabled])?, [true, false]);
    Ok(())
}

#[test]
fn enb_7_bits_follow_long_runs_of_rows() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..300).map(Shield))?;
    world.for_each::<(&Shield, EnabledMut<Shield>)>(|(shield, bit)| bit.set(shield.0 % 3 == 0))?;

    world.each(&entities[10..50]).add_component(Undead)?;
    world.each(&entities[60..270]).add_component(Undead)?;
    assert_eq!(bits(&world, entities)?, Vec::from_iter((0..300).map(|number| number % 3 == 0)));
    Ok(world.check_invariants()?)
}

#[test]
fn enb_7_a_bit_follows_its_entity_to_another_world() -> TestResult {
    let (mut source, [enabled, disabled, _]) = shields()?;
    let mut world = World::new();

    let copies = world.copy_entities_from(&source, &[disabled, enabled])?;
    assert_eq!(bits(&world, copies)?, [false, true]);
    let moved = move_all(&mut source, &mut world)?;
    assert_eq!(bits(&world, [moved[0], moved[1]])?, [true, false]);
    Ok(())
}

#[test]
fn enb_8_a_chunk_job_skips_unmatched_chunks_and_gets_a_mask_for_the_rest() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..12).map(|number| (Seat(number), Stunned)))?;
    for index in [4, 5, 6, 7, 8, 10] {
        world.set_component_enabled::<Stunned>(entities[index], false)?;
    }

    let (query, mut seen) = (world.query().all::<(Seat, Stunned)>().build()?, Vec::new());
    world.chunk_job(&query, ReadColumn::<Seat>::new()).run(|seats, chunk| {
        seen.push((seats.len(), chunk.all_rows_match(), chunk.matching_rows().to_bits()));
    })?;
    assert_eq!(seen, [(4, true, 0b1111), (4, false, 0b1010)]);
    Ok(())
}

#[test]
fn enb_8_the_mask_has_128_rows() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Stunned; 128])?;
    for row in [0, 63, 64, 127] {
        world.set_component_enabled::<Stunned>(entities[row], false)?;
    }

    let (query, mut rows) = (world.query().none::<Stunned>().build()?, Vec::new());
    world.chunk_job(&query, ()).run(|(), chunk| rows.extend(chunk.matching_rows()))?;
    assert_eq!(rows, [0, 63, 64, 127]);
    Ok(())
}

#[test]
fn enb_9_a_query_sets_the_bit_even_in_rows_that_it_does_not_match() -> TestResult {
    let (mut world, [enabled, disabled, _]) = shields()?;
    let query = world.query().all::<Shield>().build()?;

    query.set_component_enabled::<Shield>(&mut world, false)?;
    assert_eq!(bits(&world, [enabled, disabled])?, [false, false]);
    query.set_component_enabled::<Shield>(&mut world, true)?;
    assert_eq!(bits(&world, [enabled, disabled])?, [true, true]);
    Ok(world.check_invariants()?)
}

#[test]
fn enb_9_chunks_that_fail_a_filter_keep_their_bits() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Shield(0); 2])?;
    world.add_shared_component(entities[0], Team(1))?;
    world.add_shared_component(entities[1], Team(2))?;
    let query = world.query().all::<(Shield, Team)>().build()?;
    query.set_shared_filter(&mut world, Team(2))?;

    query.set_component_enabled::<Shield>(&mut world, false)?;
    assert_eq!(bits(&world, entities)?, [true, false]);
    Ok(())
}

#[test]
fn enb_9_the_query_must_require_the_type() -> TestResult {
    let (mut world, _) = shields()?;
    for query in [world.universal_query(), world.query().none::<Shield>().build()?] {
        assert_refused!(
            query.set_component_enabled::<Shield>(&mut world, true),
            Error::NotRequired { .. }
        );
    }
    Ok(())
}

/// Unity allows eight.
#[test]
fn enb_10_a_query_may_name_more_than_eight_enableable_types() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(enableable)]
    struct Flag<const N: usize>;
    type Nine = (Flag<1>, Flag<2>, Flag<3>, Flag<4>, Flag<5>, Flag<6>, Flag<7>, Flag<8>, Flag<9>);

    let mut world = World::new();
    let archetype = world.create_archetype::<Nine>()?;
    let entities = world.create_entities_of(archetype, 2)?;
    world.set_component_enabled::<Flag<9>>(entities[0], false)?;

    let query = world.query().all::<Nine>().build()?;
    assert_eq!(query.to_entity_array(&world)?, [entities[1]]);
    Ok(())
}
