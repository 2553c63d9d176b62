//! H5: awkward layouts. H6: a type named twice. H8: construction stops halfway.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Component, Clone, Copy)]
#[repr(align(256))]
struct Aligned(u8);

#[derive(Component, Clone, Copy)]
#[repr(align(1024))]
struct AlignedTag;

#[derive(BufferElement, Clone, Copy)]
#[component(internal_capacity = 1)]
#[repr(align(128))]
struct AlignedElement(u8);

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
#[component(internal_capacity = 3)]
struct OddElement(u8);

/// The compiler assumes that a reference is aligned, so the address is hidden from it.
fn is_aligned<T>(address: *const T) -> bool {
    std::hint::black_box(address).is_aligned()
}

#[test]
fn h5_components_and_tags_are_aligned_in_every_chunk() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..200).map(|n| (Aligned(n), AlignedTag, Health(0))))?;

    let mut numbers = Vec::new();
    world.for_each::<(&Aligned, &mut AlignedTag)>(|(value, tag)| {
        assert!(is_aligned(value) && is_aligned(tag));
        numbers.push(value.0);
    })?;
    assert_eq!(numbers, Vec::from_iter(0..200));
    assert!(is_aligned(&world.component_lookup::<AlignedTag>()?[entities[199]]));
    Ok(())
}

#[test]
fn h5_elements_are_aligned_in_the_chunk_and_on_the_heap() -> TestResult {
    let mut world = World::new();
    let archetype = world.create_archetype::<(AlignedElement, OddElement)>()?;
    for (entity, len) in world.create_entities_of(archetype, 200)?.into_iter().zip((0..5).cycle()) {
        world.get_buffer_mut(entity)?.extend((0..len).map(AlignedElement));
        world.get_buffer_mut(entity)?.extend((0..len).map(OddElement));
    }

    let mut total = 0;
    world.for_each::<(&[AlignedElement], &[OddElement])>(|(aligned, odd)| {
        assert!(is_aligned(aligned.as_ptr()));
        assert!(aligned.iter().map(|element| OddElement(element.0)).eq(odd.iter().copied()));
        total += odd.len();
    })?;
    assert_eq!(total, 400);
    Ok(())
}

#[test]
fn h5_commands_carry_aligned_values_between_odd_ones() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let mut commands = buffer.record()?;
    let entity = commands.create_entity(AlignedTag);
    commands.add_zeroed::<OddElement>(entity);
    commands.append_to_buffer(entity, OddElement(1));
    commands.add_component(entity, Aligned(2));
    commands.add_zeroed::<AlignedElement>(entity);
    commands.append_to_buffer(entity, AlignedElement(3));
    commands.create_entity((Aligned(4), Target(entity)));
    drop(commands);

    let created = buffer.playback(&mut world)?;
    assert_eq!(world.get_component::<Aligned>(created[0])?.0, 2);
    assert_eq!(world.get_buffer::<AlignedElement>(created[0])?[0].0, 3);
    assert_eq!(world.get_component::<Aligned>(created[1])?.0, 4);
    assert_eq!(world.get_component::<Target>(created[1])?.0, created[0]);
    Ok(())
}

#[test]
fn h5_a_layout_that_cannot_be_stored_is_refused() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[repr(align(8192))]
    struct OverAligned;
    #[derive(BufferElement, Clone, Copy)]
    struct Nothing;
    #[derive(BufferElement, Clone, Copy)]
    #[component(internal_capacity = 1_000_000_000)]
    struct Vast(u64);

    let mut world = World::new();
    let entity = world.create_entity(())?;
    assert_refused!(world.add_component(entity, OverAligned), Error::UnsupportedType { .. });
    assert_refused!(world.add_buffer::<Nothing>(entity), Error::UnsupportedType { .. });
    assert_refused!(world.add_buffer::<Vast>(entity), Error::ArchetypeTooLarge { .. });
    Ok(())
}

#[test]
fn h6_a_type_named_twice_through_nesting_is_refused_on_every_path() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let twice = (Health(1), (Armor(1), Health(2)));
    buffer.record()?.create_entity(twice);

    assert_refused!(world.create_entity(twice), Error::RepeatedType { .. });
    assert_refused!(world.create_entities([twice]), Error::RepeatedType { .. });
    assert_refused!(
        world.create_archetype::<(Undead, (Item, Undead))>(),
        Error::RepeatedType { .. }
    );
    assert_refused!(buffer.playback(&mut world), Error::Command { cause, .. } if matches!(*cause, Error::RepeatedType { .. }));
    assert_eq!(world.state_hash()?, World::new().state_hash()?);
    Ok(())
}

#[test]
fn h6_a_type_named_twice_in_a_change_is_refused_on_every_path() -> TestResult {
    type Twice = (Item, (Armor, Item));
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    let before = world.state_hash()?;

    assert_refused!(world.add_zeroed::<Twice>(entity), Error::RepeatedType { .. });
    assert_refused!(world.remove_component::<Twice>(entity), Error::RepeatedType { .. });
    assert_refused!(world.each(&[entity; 11]).add_zeroed::<Twice>(), Error::RepeatedType { .. });
    let records: [fn(&mut CommandWriter, Entity); 3] = [
        |commands, entity| commands.add_zeroed::<Twice>(entity),
        |commands, entity| commands.remove_component::<Twice>(entity),
        |commands, entity| commands.each(&[entity]).add_zeroed::<Twice>(),
    ];
    for record in records {
        let buffer = EntityCommandBuffer::new();
        record(&mut buffer.record()?, entity);
        assert_refused!(buffer.playback(&mut world), Error::Command { cause, .. } if matches!(*cause, Error::RepeatedType { .. }));
    }
    assert_eq!(world.state_hash()?, before);
    Ok(())
}

/// An archetype's types are ordered by the XXH3 of their names. With a tie, a type could be there
/// twice without being its own neighbour, and its buffers would be freed twice.
#[test]
fn h6_a_type_cannot_be_named_twice_around_one_that_sorts_like_it() {
    #[derive(BufferElement, Clone, Copy)]
    #[component(name = "!abc$1a1!abc$1a1 and equal tails")]
    struct First(u64);
    #[derive(BufferElement, Clone, Copy)]
    #[component(name = "\u{578f}v\u{341d3}\u{578f}v\u{341d3} and equal tails")]
    struct Second(u64);

    let hash = |name: String| xxhash_rust::xxh3::xxh3_64(name.as_bytes());
    assert_eq!(hash(First::stable_name()), hash(Second::stable_name()));
    let mut world = World::new();
    assert_refused!(world.create_archetype::<(First, Second, First)>(), Error::HashTaken { .. });
}

#[test]
fn h8_an_iterator_that_lies_about_its_length_creates_what_it_gives() -> TestResult {
    struct Lying(std::ops::Range<u32>, usize);
    impl Iterator for Lying {
        type Item = Seat;

        fn next(&mut self) -> Option<Seat> {
            self.0.next().map(Seat)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }

    for claimed in [0, 1, 1000] {
        let mut world = World::new();
        assert_eq!(world.create_entities(Lying(0..6, claimed))?.len(), 6);
        assert_eq!(chunks(&mut world)?, [vec![0, 1, 2, 3], vec![4, 5]]);
        world.check_invariants()?;
    }
    assert_refused!(World::new().create_entities(Lying(0..6, usize::MAX)), Error::Full { .. });
    Ok(())
}

#[test]
fn h8_a_buffer_whose_size_would_overflow_keeps_its_elements() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    let mut items = world.add_buffer(entity)?;
    items.extend([0, 1, 2].map(Item));
    for len in [usize::MAX, usize::MAX / 4 + 2, isize::MAX as usize / 4] {
        assert!(catch_unwind(AssertUnwindSafe(|| items.resize(len))).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| items.set_capacity(len))).is_err());
    }
    assert_eq!(*items, [0, 1, 2].map(Item));
    Ok(())
}

#[test]
fn h8_a_comparison_of_shared_values_that_panics_moves_nothing() -> TestResult {
    #[derive(SharedComponent, Clone, Copy)]
    struct Touchy(u8);
    impl PartialEq for Touchy {
        fn eq(&self, _: &Self) -> bool {
            panic!("halfway")
        }
    }

    let mut world = World::new();
    let entities = world.create_entities((0..6).map(Seat))?;
    let before = world.state_hash()?;
    let adding = AssertUnwindSafe(|| world.each(&entities).add_shared_component(Touchy(1)));
    assert!(catch_unwind(adding).is_err());
    assert_eq!(world.state_hash()?, before);
    Ok(world.check_invariants()?)
}

#[test]
fn h8_an_iterator_that_panics_leaves_only_whole_entities() -> TestResult {
    let mut world = World::new();
    // It stops just as a new chunk is due.
    let bundles = (0..20).map(|n| (Seat(n), Health(if n < 8 { n } else { panic!("halfway") })));
    assert!(catch_unwind(AssertUnwindSafe(|| world.create_entities(bundles))).is_err());

    let query = world.query().all::<Health>().build()?;
    assert_eq!(chunks(&mut world)?, [[0, 1, 2, 3], [4, 5, 6, 7]]);
    assert_eq!(query.to_component_array::<Health>(&world)?, Vec::from_iter((0..8).map(Health)));
    assert_eq!(world.entity_count(), 8);
    assert_eq!(world.create_entity(())?.index(), 8);
    Ok(())
}

#[test]
fn h8_an_iterator_that_panics_leaves_only_whole_elements() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    let mut buffer = world.add_buffer(entity)?;
    let items = (0..20).map(|n| Item(if n < 3 { n } else { panic!("halfway") }));
    assert!(catch_unwind(AssertUnwindSafe(|| buffer.extend(items))).is_err());

    assert_eq!(world.get_buffer::<Item>(entity)?, [0, 1, 2].map(Item));
    Ok(())
}
