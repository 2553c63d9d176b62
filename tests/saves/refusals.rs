//! What is not saved or not loaded, and that the world is then as it was.

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::everything;

/// Makes the length and the checksum right again.
pub fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let len = bytes.len();
    bytes[12..20].copy_from_slice(&(len as u64).to_le_bytes());
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[..len - 8]);
    bytes[len - 8..].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

#[test]
fn every_cut_and_every_damaged_byte_is_refused() -> TestResult {
    let bytes = everything::filled()?.save()?.into_bytes();
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 1 << (place % 8);
        assert_refused!(Save::from_bytes(damaged), Error::BadSave { .. } | Error::NewerSave { .. });
        assert_refused!(Save::from_bytes(bytes[..place].into()), Error::BadSave { .. });
    }
    assert_refused!(Save::from_bytes([&bytes[..], &[0]].concat()), Error::BadSave { .. });
    Ok(())
}

#[test]
fn a_newer_format_is_refused_as_such() -> TestResult {
    let mut bytes = World::new().save()?.into_bytes();
    bytes[8] = 3;
    assert_refused!(Save::from_bytes(bytes), Error::NewerSave { format: 3, newest_known: 2, .. });
    Ok(())
}

#[test]
fn past_the_checksum_a_load_gives_a_valid_world_or_changes_nothing() -> TestResult {
    let mut world = crate::additions::filled()?;
    let (original, start, hash) = (world.save()?, world.snapshot()?, world.state_hash()?);
    let (mut loaded, mut refused) = (0, 0);
    for place in (20..original.as_bytes().len() - 8).step_by(if is_exhaustive() { 1 } else { 13 }) {
        let own = original.as_bytes()[place];
        // Letters are mostly names, of which a few changes show enough.
        let bytes = if own.is_ascii_lowercase() {
            vec![own ^ 1]
        } else {
            vec![0, own.wrapping_add(1), own ^ 2, 0xff]
        };
        for byte in bytes {
            let mut forged = original.as_bytes().to_vec();
            forged[place] = byte;
            let Ok(save) = Save::from_bytes(resealed(forged)) else { continue };
            save.entities().for_each(|entity| _ = save.components_of(entity));
            if let Ok(differences) = save.diff(&original, 2) {
                assert_eq!(differences.is_empty(), byte == own);
            }
            if world.load(&save).is_err() {
                assert_eq!(world.state_hash()?, hash, "byte {place} as {byte}");
                refused += 1;
                continue;
            }
            // Saving reads every value by its table, and so would meet one that is not valid.
            let again = world.save()?;
            again.entities().try_for_each(|entity| again.components_of(entity).map(drop))?;
            _ = world.update();
            world.check_invariants()?;
            world.restore(&start)?;
            loaded += 1;
        }
    }
    assert!(loaded > 100 && refused > 100, "{loaded} and {refused}");
    Ok(())
}

#[test]
fn a_failed_load_leaves_no_archetype_and_no_command_behind() -> TestResult {
    let mut world = everything::empty()?;
    world.create_entity(Health(1))?;
    let before = world.save()?;
    let late_failure = LoadOptions::new().migrate("Ticker", |_| Err("no".into()));
    assert_refused!(
        world.load_with(&everything::filled()?.save()?, &late_failure),
        Error::Conversion { .. }
    );
    assert_eq!(world.save()?.diff(&before, 1)?, []);
    Ok(())
}

#[test]
fn wld_8_a_managed_component_without_a_codec_is_an_error_that_names_it() -> TestResult {
    #[derive(ManagedComponent)]
    #[component(name = "Socket", no_clone)]
    struct Socket(std::sync::Arc<u8>);

    let (mut world, mut other) = (World::new(), World::new());
    let entity = world.create_entity(())?;
    world.add_component(entity, Socket(4.into()))?;
    assert_refused!(world.save(), Error::NoCodec { component, .. } if component == "Socket");

    world.register_codec(
        |socket: &Socket| Ok(vec![*socket.0]),
        |bytes| Ok(Socket((bytes[0] + 1).into())),
    )?;
    other.register_components::<Socket>()?;
    assert_refused!(other.load(&world.save()?), Error::NoCodec { component, .. } if component == "Socket");
    world.load(&world.save()?)?;
    assert_eq!(*world.get_component_ref::<Socket>(entity)?.0, 5, "it need not be `Clone`");

    world.register_codec(|_: &Socket| Err("it is open".into()), |_| Err("unused".into()))?;
    assert_refused!(world.save(), Error::Conversion { name, .. } if name == "Socket");
    Ok(())
}

#[test]
fn what_would_be_too_deep_to_load_is_not_saved() -> TestResult {
    #[derive(Resource, Clone)]
    #[resource(name = "Tree")]
    struct Tree(Vec<Tree>);

    let mut world = World::new();
    world.insert_resource((0..100).fold(Tree(vec![]), |tree, _| Tree(vec![tree])))?;
    world.load(&world.save()?)?;
    world.insert_resource((0..200).fold(Tree(vec![]), |tree, _| Tree(vec![tree])))?;
    assert_refused!(world.save(), Error::Conversion { name, .. } if name == "Tree");
    Ok(())
}

#[test]
fn a_fixed_step_that_is_lost_in_rounding_does_not_hang() -> TestResult {
    let mut world = World::new();
    world.advance_time(1e15)?;
    let far_ahead = LoadOptions::new().migrate("FixedStepSimulationSystemGroup", |fields| {
        fields
            .field_mut("rate")
            .ok_or("it has none")?
            .set_field("last_tick", Some(5.7e14).to_state());
        Ok(())
    });
    world.load_with(&world.save()?, &far_ahead)?;
    world.update()?;
    assert_eq!(world.frame(), 1);
    Ok(())
}

#[test]
fn a_world_whose_manager_was_swapped_for_anothers_is_not_saved() {
    let (mut world, mut other) = (World::new(), World::new());
    std::mem::swap(&mut *world, &mut *other);
    assert_refused!(world.save(), Error::WrongWorld { .. });
}

#[test]
fn each_living_slot_of_a_save_has_exactly_one_row() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Health(0); 3])?;
    world.destroy_entity(entities[2])?;
    let bytes = world.save()?.into_bytes();
    // The three versions, and then the chunk's two indices.
    let slots_and_rows = [3, 1, 1, 2, 2, 0, 0, 0, 0, 1, 0, 0, 0];
    let start = bytes.windows(13).position(|part| part == slots_and_rows).unwrap();
    for (offset, byte, cause) in [
        (3, 3, "a living entity has no row"),
        (9, 0, "has another row"),
        (9, 2, "a row's entity is dead"),
        (9, 3, "a row's entity is dead"),
    ] {
        let mut forged = bytes.clone();
        forged[start + offset] = byte;
        let error = Save::from_bytes(resealed(forged)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    Ok(())
}
