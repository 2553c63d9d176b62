//! How much memory a bad save can cost.

use ashlar_ecs::{Error, LoadOptions, Resource, Save, State, World};
use ashlar_tests::*;

use crate::refusals::resealed;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn a_damaged_or_cut_file_is_refused_without_being_read_into_memory() -> TestResult {
    let (mut world, folder) = (World::new(), tempfile::tempdir()?);
    world.create_entities(vec![Health(1); 200_000])?;
    let (mut bytes, path) = (world.save()?.into_bytes(), folder.path().join("save"));
    bytes[1_000_000] ^= 1;
    for len in [bytes.len(), bytes.len() - 1] {
        std::fs::write(&path, &bytes[..len])?;
        let allocated = allocated_by(|| assert_refused!(Save::read(&path), Error::BadSave { .. }));
        assert!((1..65 << 10).contains(&allocated), "{allocated}");
    }
    Ok(())
}

#[test]
fn a_false_count_or_capacity_costs_little() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_buffer::<Item>(entity)?.push(Item(1));
    let (bytes, mut over_the_limit) = (world.save()?.into_bytes(), 0);
    let column =
        bytes.windows(7).position(|window| window == [6, 0, 4, 1, 0, 0, 0]).expect("it is there");
    for place in 20..bytes.len() - 8 {
        let mut forged = bytes.clone();
        forged.splice(place..=place, [0xff, 0xff, 0xff, 0xff, 0x0f]);
        forged[column] += if place > column && place < column + 7 { 4 } else { 0 };
        let allocated = allocated_by(|| {
            let outcome = Save::from_bytes(resealed(forged)).and_then(|save| world.load(&save));
            over_the_limit += usize::from(matches!(outcome, Err(Error::MemoryLimit { .. })));
        });
        assert!(allocated < 1 << 20, "{allocated} for byte {place}");
    }
    assert_eq!(over_the_limit, 1, "the buffer's capacity");
    Ok(())
}

#[test]
fn the_limit_can_be_set() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_buffer::<Item>(entity)?.set_capacity(1 << 20)?;
    let (save, limit) = (world.save()?, |bytes| LoadOptions::new().memory_limit(bytes));
    assert_refused!(world.load_with(&save, &limit(4 << 20)), Error::MemoryLimit { .. });
    Ok(world.load_with(&save, &limit(5 << 20))?)
}

#[test]
fn the_limit_covers_elements_whose_fields_are_all_blank() -> TestResult {
    #[derive(State, Clone)]
    struct Empty {}
    #[derive(State, Clone)]
    struct Page {
        bytes: [u8; 4096],
    }
    #[derive(Resource, Clone)]
    #[resource(name = "Book")]
    struct Old(Vec<Empty>);
    #[derive(Resource, Clone)]
    #[resource(name = "Book")]
    struct New(Vec<Page>);

    let (mut before, mut world) = (World::new(), World::new());
    before.insert_resource(Old(vec![Empty {}; 10_000]))?;
    world.register_resource::<New>()?;
    let save = Save::from_bytes(before.save()?.into_bytes())?;
    let options = LoadOptions::new().memory_limit(1 << 20);
    let allocated = allocated_by(|| {
        assert_refused!(world.load_with(&save, &options), Error::MemoryLimit { .. })
    });
    assert!(allocated < 1 << 20);
    Ok(world.load(&save)?)
}
