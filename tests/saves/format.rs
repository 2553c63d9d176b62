//! The bytes themselves.

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::additions;
use crate::everything::{self, *};

/// Written by the first release. It stays here for good.
const FORMAT_1: &[u8] = include_bytes!("format-1.save");
const FORMAT_2: &[u8] = include_bytes!("format-2.save");

#[test]
fn wld_7_a_file_of_format_1_loads_whole() -> TestResult {
    let (mut world, hero) = (everything::empty()?, entity(0, 3));
    world.load(&Save::from_bytes(FORMAT_1.into())?)?;
    world.check_invariants()?;

    assert_eq!((world.frame(), world.time().elapsed, world.entity_count()), (1, 0.5, 4));
    assert_eq!(world.get_component::<Numbers>(entity(3, 1))?, NUMBERS);
    assert!(world.has_component::<CleanupEntity>(entity(4, 1)));
    let Ids(friend, archetype) = world.get_component(hero)?;
    assert_eq!(
        (friend, world.type_names_of(archetype)?),
        (entity(1, 1), vec!["all::Extent", "all::Friend"])
    );
    assert!(!world.is_component_enabled::<Ids>(hero)?);
    assert_eq!(world.get_buffer::<Friend>(hero)?, [friend, entity(2, 1), hero].map(Friend));
    assert_eq!(
        (world.get_shared_component(hero)?, world.get_chunk_component(hero)?),
        (Side(3), Extent(-4))
    );
    assert_eq!(*world.get_component_ref::<Name>(hero)?, Name("Ærø".into(), Some(hero)));
    assert_eq!(*world.get_component_ref::<Image>(hero)?, Image(vec![0, 255]));
    assert_eq!(
        *world.resource::<Ledger>()?,
        Ledger { entries: [("a".into(), vec![Mood::Cross])].into(), count: 2 }
    );
    assert_eq!(world.system::<Ticker>()?.ticks, 1);

    world.update()?;
    let (first, second) = (entity(2, 3), entity(5, 1));
    assert_eq!(world.get_buffer::<Friend>(first)?, [second, hero].map(Friend));
    assert_eq!(world.get_component_ref::<Name>(second)?.0, "new");
    assert_eq!(world.get_singleton::<Extent>()?, Extent(9));
    Ok(())
}

#[test]
fn wld_7_a_file_of_format_1_gives_the_state_of_the_world_that_it_was_saved_from() -> TestResult {
    let (mut loaded, original) = (everything::empty()?, everything::filled()?);
    loaded.load(&Save::from_bytes(FORMAT_1.into())?)?;
    // Format 1 has no count of a group's ticks.
    let differences = loaded.save()?.diff(&original.save()?, 9)?;
    assert!(differences.iter().all(|own| own.field == "group.ticks"), "{differences:?}");
    Ok(())
}

#[test]
fn wld_7_a_file_of_format_2_loads_whole() -> TestResult {
    let (mut loaded, original) = (additions::empty()?, additions::filled()?);
    loaded.load(&Save::from_bytes(FORMAT_2.into())?)?;
    assert_eq!(loaded.state_hash()?, original.state_hash()?);
    assert!(loaded.loaded_mods().all(|own| !own.is_enabled));
    Ok(())
}

/// When the format changes, this test goes with a new file, and those above stay.
#[test]
fn what_is_written_today_is_format_2() -> TestResult {
    assert_eq!(additions::filled()?.save()?.diff(&Save::from_bytes(FORMAT_2.into())?, 3)?, []);
    Ok(())
}

/// The example in `docs/save-format.md`.
#[test]
fn the_bytes_are_as_the_manual_says() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(name = "P")]
    #[repr(C)]
    struct Padded {
        a: u8,
        b: u32,
    }

    let mut world = World::new();
    world.create_entity(Padded { a: 7, b: 0x0102_0304 })?;
    let bytes = world.save()?.into_bytes();
    let expected: [&[u8]; 7] = [
        b"ASHLAR\r\n\x02\0\0\0",
        &(bytes.len() as u64).to_le_bytes(),
        &[1],
        &[1, 1, b'P', 0, 0, 0, 0, 18, 2, 1, b'a', 1, 1, b'b', 3],
        &[1, 1, 0, 1, 0x80, 1, 16, 1, 1],
        &[1, 1],
        &[1, 0, 0, 0, 0, 0, 1, 1, 5, 7, 4, 3, 2, 1],
    ];
    assert_eq!(bytes[..expected.concat().len()], expected.concat());
    let (checked, checksum) = bytes.split_at(bytes.len() - 8);
    assert_eq!(checksum, xxhash_rust::xxh3::xxh3_64(checked).to_le_bytes());
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn equal_worlds_give_equal_bytes_whatever_their_padding_workers_and_unused_types() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[repr(C)]
    struct Padded(u8, u32);

    let save = |variant: u8| -> Result<Vec<u8>> {
        let mut world = with_workers(variant.into());
        if variant > 0 {
            world.register_components::<(Undead, Target, Armor)>()?;
            world.snapshot()?;
        }
        let entity = world.create_entities([Padded(1, 2); 300])?[0];
        let padded = std::ptr::from_mut(world.get_component_mut::<Padded>(entity)?);
        // SAFETY: the byte is the value's padding, which may hold anything.
        unsafe { padded.cast::<u8>().add(1).write(variant) };
        let stray = EntityCommandBuffer::new().record()?.create_entity(());
        world.create_entity(Target(stray))?;

        let buffer = world
            .system_mut::<EntityCommandBufferSystem<barriers::EndSimulation>>()?
            .create_command_buffer();
        world.job(buffer.parallel_writer()).schedule_parallel(
            64,
            1 + usize::from(variant),
            |commands, index| {
                let mut commands = commands.with_key(index % 3);
                let placeholder = commands.create_entity(Health(index as u32));
                commands.add_component(placeholder, Target(placeholder));
            },
        )?;
        Ok(world.save()?.into_bytes())
    };
    assert_eq!(save(0)?, save(3)?);
    Ok(())
}

#[test]
fn wld_7_versions_of_any_length_come_back() -> TestResult {
    for reuses in [63, 64, 9000] {
        let (mut world, mut loaded) = (World::new(), World::new());
        let first = world.create_entity(())?;
        for _ in 0..reuses {
            let passing = world.create_entity(())?;
            world.destroy_entity(passing)?;
        }
        let last = world.create_entity(())?;
        loaded.load(&Save::from_bytes(world.save()?.into_bytes())?)?;
        assert!(last.version() == 2 * reuses + 1 && loaded.exists(first) && loaded.exists(last));
    }
    Ok(())
}
