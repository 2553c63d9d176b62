//! H14: order is lost. H15: the target has died.

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn h14_a_remove_and_an_add_play_in_their_order() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let (renewed, stripped) = (world.create_entity(Health(1))?, world.create_entity(Health(1))?);
    buffer.record()?.remove_component::<Health>(renewed);
    buffer.record()?.add_zeroed::<Health>(renewed);
    buffer.record()?.add_zeroed::<Health>(stripped);
    buffer.record()?.remove_component::<Health>(stripped);

    buffer.playback(&mut world)?;
    assert_eq!(world.get_component::<Health>(renewed)?, Health(0));
    assert!(!world.has_component::<Health>(stripped));
    Ok(())
}

#[test]
fn h14_playback_equals_direct_calls_whatever_the_workers_and_batches() -> TestResult {
    const STEPS: usize = 300;
    let key = |step: usize| step * 7 % 11;

    let mut direct = World::new();
    let entities = direct.create_entities((0..13).map(Seat))?;
    let mut steps = Vec::from_iter(0..STEPS);
    steps.sort_by_key(|&step| key(step));
    for step in steps {
        let entity = entities[step % 13];
        direct.remove_component::<Health>(entity)?;
        direct.add_component(entity, Health(step as u32))?;
        direct.create_entity(Target(entity))?;
    }

    for (workers, batch_size) in [(0, STEPS), (0, 1), (1, 16), (3, 1), (3, 7)] {
        let (mut world, buffer) = (with_workers(workers), EntityCommandBuffer::new());
        let entities = world.create_entities((0..13).map(Seat))?;
        let job = world.job(buffer.parallel_writer()).schedule_parallel(
            STEPS,
            batch_size,
            move |commands, step| {
                let (mut commands, entity) = (commands.with_key(key(step)), entities[step % 13]);
                commands.remove_component::<Health>(entity);
                commands.add_component(entity, Health(step as u32));
                commands.create_entity(Target(entity));
            },
        )?;
        job.complete()?;
        buffer.playback(&mut world)?;
        assert_eq!(world.state_hash()?, direct.state_hash()?, "{workers} workers, by {batch_size}");
    }
    Ok(())
}

#[test]
fn h15_the_new_occupant_of_a_slot_is_untouched() -> TestResult {
    type Record = fn(&mut CommandWriter, Entity);
    let cases: [(Record, bool); 15] = [
        (|commands, target| commands.destroy_entity(target), true),
        (|commands, target| commands.remove_component::<Shield>(target), true),
        (|commands, target| commands.add_component(target, Undead), false),
        (|commands, target| commands.set_component(target, Shield(9)), false),
        (|commands, target| commands.set_component_enabled::<Shield>(target, false), false),
        (|commands, target| commands.append_to_buffer(target, Item(9)), false),
        (|commands, target| commands.set_buffer(target).push(Item(9)), false),
        (|commands, target| commands.add_buffer(target).push(Item(9)), false),
        (|commands, target| commands.add_zeroed::<(Undead, Armor)>(target), false),
        (|commands, target| commands.add_shared_component(target, Team(9)), false),
        (|commands, target| commands.set_entity_enabled(target, false), false),
        (|commands, target| _ = commands.instantiate(target), false),
        (|commands, target| commands.each(&[target; 11]).destroy(), true),
        (|commands, target| commands.each(&[target; 11]).remove_component::<Shield>(), true),
        (|commands, target| commands.each(&[target; 11]).add_component(Shield(9)), false),
    ];

    for (record, succeeds) in cases {
        let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
        let archetype = world.create_archetype::<(Shield, Item)>()?;
        let target = world.create_entity_of(archetype)?;
        record(&mut buffer.record()?, target);
        world.destroy_entity(target)?;
        assert_eq!(world.create_entity_of(archetype)?.index(), target.index());

        let before = world.state_hash()?;
        assert_eq!(buffer.playback(&mut world).is_ok(), succeeds);
        assert_eq!(world.state_hash()?, before);
    }
    Ok(())
}

#[test]
fn h15_the_error_names_the_command_the_entity_and_who_recorded_it() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let target = world.create_entity(Health(1))?;
    buffer.record()?.set_component(target, Health(2));
    let recorded_at = format!("{}:{}", file!(), line!() - 1);
    world.destroy_entity(target)?;

    let report = buffer.playback(&mut world).unwrap_err().to_string();
    for part in ["set_component", &target.to_string(), &recorded_at] {
        assert!(report.contains(part), "{part} is not in: {report}");
    }
    Ok(())
}

/// Playback creates such an entity in its last archetype at once, when the others have no chunk.
#[test]
fn h14_a_creation_and_the_additions_after_it_equal_direct_calls() -> TestResult {
    for residents in 0..4 {
        let [mut direct, mut deferred] = [World::new(), World::new()];
        for world in [&mut direct, &mut deferred] {
            world.query().all::<(Seat, Health, Shield)>().build()?;
            world.create_entities(vec![Seat(0); residents & 1])?;
            world.create_entities(vec![(Seat(0), Health(0)); residents & 2])?;
            advance_version(world)?;
        }
        let buffer = EntityCommandBuffer::new();
        for number in 0..9 {
            let entity = direct.create_entity(Seat(number))?;
            direct.add_component(entity, Health(number))?;
            direct.add_zeroed::<Shield>(entity)?;

            let mut commands = buffer.record()?;
            let placeholder = commands.create_entity(Seat(number));
            commands.add_component(placeholder, Health(number));
            commands.add_zeroed::<Shield>(placeholder);
        }
        buffer.playback(&mut deferred)?;
        assert_eq!(deferred.state_hash()?, direct.state_hash()?);
        let order_version = |world: &World| world.component_order_version::<Seat>();
        assert_eq!(order_version(&deferred), order_version(&direct));
    }
    Ok(())
}

#[test]
fn h14_an_archetype_that_playback_skips_still_takes_its_place_after_a_restore() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let before = world.snapshot()?;
    let skipped = world.create_archetype::<Health>()?;
    world.create_archetype::<Armor>()?;
    world.restore(&before)?;

    let placeholder = buffer.record()?.create_entity_of(skipped);
    buffer.record()?.add_component(placeholder, Armor(1));
    let armoured = buffer.playback(&mut world)?[0];
    let plain = world.create_entity_of(skipped)?;
    assert_eq!(world.universal_query().to_entity_array(&world)?, [plain, armoured]);
    Ok(())
}

#[test]
fn h14_additions_after_a_failing_command_do_not_reach_the_new_entity() -> TestResult {
    type Fail = fn(&mut CommandWriter, Entity);
    let failures: [Fail; 3] = [
        |commands, entity| commands.set_component(entity, Armor(1)),
        |commands, entity| commands.set_component(entity, Undead),
        |commands, entity| {
            let foreign = EntityCommandBuffer::new().record().unwrap().create_entity(());
            commands.add_component(entity, Target(foreign));
        },
    ];
    for fail in failures {
        let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
        world.query().all::<(Health, Armor, Undead, Target)>().build()?;
        let placeholder = buffer.record()?.create_entity(Undead);
        fail(&mut buffer.record()?, placeholder);
        buffer.record()?.add_component(placeholder, Health(1));

        assert!(buffer.playback(&mut world).is_err());
        let entity = world.universal_query().to_entity_array(&world)?[0];
        assert!(!world.has_component::<Health>(entity) && !world.has_component::<Target>(entity));
    }
    Ok(())
}
