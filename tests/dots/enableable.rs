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
