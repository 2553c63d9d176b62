//! The save loader. An input is a byte that says how it is used, and then a file or a file's contents.

#![no_main]

mod city;

use std::sync::LazyLock;

use ashlar_ecs::barriers::BeginSimulation;
use ashlar_ecs::{EntityCommandBufferSystem, LoadOptions, Save, World};
use ashlar_fuzz::choices::Choices;
use ashlar_fuzz::model::engine;
use ashlar_fuzz::model::lockstep::Pair;
use ashlar_fuzz::model::picks::resolve_recording;
use ashlar_fuzz::program::{assert_saves_as, attempt, empty_world, entities, validated_save};
use ashlar_fuzz::{Checked, additions, mutate, seeds};
use libfuzzer_sys::Corpus;
use xxhash_rust::xxh3::xxh3_64;

const WHOLE_FILE: u8 = 0;
const CONTENTS: u8 = 1;
const CONTENTS_TO_MIGRATE: u8 = 2;
const CONTENTS_OF_A_CITY: u8 = 3;
const CONTENTS_OF_FORMAT_1: u8 = 4;

const FORMAT_1: &[u8] = include_bytes!("../../../tests/saves/format-1.save");
const FORMAT_2: &[u8] = include_bytes!("../../../tests/saves/format-2.save");
const HEADER_LEN: usize = 20;
const CHECKSUM_LEN: usize = 8;

libfuzzer_sys::fuzz_target!(init: seeds::sow(seeds), |input: &[u8]| -> Corpus { check(input).unwrap() });

libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], len: usize, most: usize, seed: u32| {
    mutate::mostly_numbers(room, len, most, seed)
});

/// A refused save is not kept, since no further mutation is likely to mend it.
fn check(input: &[u8]) -> Checked<Corpus> {
    let Some((&usage, rest)) = input.split_first() else { return Ok(Corpus::Reject) };
    let file = match usage {
        WHOLE_FILE => rest.into(),
        CONTENTS_OF_FORMAT_1 => sealed(FORMAT_1, rest),
        _ => sealed(FORMAT_2, rest),
    };
    let Ok(save) = Save::from_bytes(file) else { return Ok(Corpus::Reject) };
    if usage == CONTENTS_OF_A_CITY {
        return city::check(&save);
    }
    inspect(&save);
    let options = if usage == CONTENTS_TO_MIGRATE { migrations() } else { LoadOptions::new() };
    load(&save, &options.memory_limit(16 << 20))
}

/// A file with the format of `model`.
fn sealed(model: &[u8], contents: &[u8]) -> Vec<u8> {
    let len = (HEADER_LEN + contents.len() + CHECKSUM_LEN) as u64;
    let mut file = [&model[..HEADER_LEN - 8], &len.to_le_bytes(), contents].concat();
    file.extend(xxh3_64(&file).to_le_bytes());
    file
}

fn inspect(save: &Save) {
    static OTHER: LazyLock<Save> = LazyLock::new(|| Save::from_bytes(FORMAT_2.into()).unwrap());

    let rows: usize = save.archetypes().flat_map(|archetype| archetype.chunk_lengths).sum();
    assert_eq!(save.entities().count(), rows);
    // Each may cost as much as the usual memory limit allows, so the first refusal is enough.
    for components in save.entities().map_while(|entity| save.components_of(entity).ok()) {
        assert!(components.is_sorted_by(|a, b| a.name < b.name));
    }
    if let Ok(differences) = save.diff(&OTHER, 40) {
        assert_eq!(differences.is_empty(), save.as_bytes() == FORMAT_2);
        assert!(differences.len() <= 40);
        differences.iter().for_each(|difference| drop(difference.to_string()));
    }
}

/// With a migration, even one that does nothing, values are converted field by field.
fn migrations() -> LoadOptions {
    let migrated = [
        "all::Errand",
        "all::Numbers",
        "all::Ids",
        "all::Friend",
        "all::Side",
        "all::Name",
        "Ticker",
    ];
    let options = LoadOptions::new().discard("all::Marked").discard("all::Extent");
    let options = options.rename("all::Imago", "all::Image").rename("all::Sign", "all::Side");
    migrated.into_iter().fold(options, |options, name| options.migrate(name, |_| Ok(())))
}

fn load(save: &Save, options: &LoadOptions) -> Checked<Corpus> {
    let mut world = additions::filled()?;
    engine::register_all(&mut world)?;
    if let Err(refusal) = world.load_with(save, options) {
        static UNTOUCHED: LazyLock<Save> =
            LazyLock::new(|| additions::filled().unwrap().save().unwrap());
        assert!(!refusal.to_string().is_empty());
        assert_saves_as(&world, &UNTOUCHED);
        return Ok(Corpus::Reject);
    }
    let (again, mut twin) = (validated_save(&world)?, additions::empty()?);
    engine::register_all(&mut twin)?;
    assert!(again.entities().all(|entity| save.entity_at(entity.index()) == Some(entity)));
    twin.load(&Save::from_bytes(again.as_bytes().into())?)?;
    assert_saves_as(&twin, &again);
    assert_eq!(twin.state_hash()?, world.state_hash()?);

    let start = world.snapshot()?;
    [&mut world, &mut twin].into_iter().try_for_each(live_on)?;
    assert_saves_as(&twin, &world.save()?);
    world.restore(&start)?;
    assert_saves_as(&world, &again);
    Ok(Corpus::Keep)
}

fn live_on(world: &mut World) -> Checked {
    // A save may ask for any number of fixed steps in one update, as a program may.
    world.set_maximum_delta_time(0.0)?;
    // Its waiting commands may fail.
    _ = world.update();
    world.check_invariants()?;
    engine::chunks(world)?;

    let (earlier, noise) = (entities(world)?, seeds::noise(0, 60));
    let choices = &mut Choices(&noise);
    while choices.are_left() {
        attempt(world, &choices.direct())?;
    }
    earlier.iter().take(8).for_each(|&entity| _ = world.instantiate(entity));
    Ok(world.each(&earlier[earlier.len() / 2..]).destroy()?)
}

fn seeds() -> Checked<Vec<Vec<u8>>> {
    let contents =
        |usage, file: &[u8]| [&[usage], &file[HEADER_LEN..file.len() - CHECKSUM_LEN]].concat();
    let mut seeds = vec![
        [&[WHOLE_FILE], FORMAT_2].concat(),
        contents(CONTENTS, FORMAT_2),
        contents(CONTENTS_TO_MIGRATE, FORMAT_2),
        contents(CONTENTS_OF_FORMAT_1, FORMAT_1),
        contents(CONTENTS_OF_A_CITY, city::seed()?.as_bytes()),
    ];
    for seed in 0..12 {
        seeds.push(contents(CONTENTS, save_of_the_model(seed)?.as_bytes()));
    }
    Ok(seeds)
}

/// Some have no system, so that mutations fall on their entities. The others have waiting commands.
fn save_of_the_model(seed: u64) -> Checked<Save> {
    let (noise, has_systems) = (seeds::noise(seed, 500), seed.is_multiple_of(2));
    let choices = &mut Choices(&noise);
    let opening = choices.opening();
    let mut pair =
        Pair::in_world(if has_systems { empty_world()? } else { World::new() }, &opening);
    engine::register_all(&mut pair.world)?;
    (0..12).try_for_each(|_| pair.take(&choices.direct_step()))?;
    if has_systems {
        let barrier = pair.world.system_mut::<EntityCommandBufferSystem<BeginSimulation>>()?;
        let buffer = barrier.create_command_buffer();
        engine::record(
            &mut pair.world,
            &buffer,
            &resolve_recording(&pair.model, &choices.recording(1)),
        );
    }
    Ok(pair.world.save()?)
}
