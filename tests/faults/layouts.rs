//! Layouts: capacities that are the same on every target, and tables that leave no byte out.
//!
//! These run on one target. `tests/targets` compares several.

use std::ptr::NonNull;

use ashlar_ecs::reflect::{ComponentType, TypeDescription};
use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Field, Clone, Copy)]
struct Reordered(u8, u64, u8);

#[derive(Field, Clone, Copy)]
#[repr(C)]
struct InOrder(u8, u64, u8);

#[derive(Field, Clone, Copy)]
#[repr(C)]
struct TailPadded(u64, u32);

/// So many that their size limits a chunk.
#[derive(Component, Clone, Copy)]
struct Row<T: Field>([T; 32]);

fn capacity<T: Component>() -> Result<usize> {
    let mut world = World::new();
    let archetype = world.create_archetype::<T>()?;
    let entity = world.create_entity_of(archetype)?;
    Ok(world.chunk_of(entity)?.capacity)
}

fn described_capacity(description: &TypeDescription) -> Result<usize> {
    let mut world = World::new();
    let (component, entity) = (world.register_described(description)?, world.create_entity(())?);
    world.add_type(entity, &component)?;
    Ok(world.chunk_of(entity)?.capacity)
}

/// CHK-3, for one column.
fn capacity_for(row_bytes: usize) -> usize {
    let column = |size: usize, rows: usize| (size * rows).next_multiple_of(64);
    (1..=128).rfind(|&rows| column(8, rows) + column(row_bytes, rows) <= 16_320).unwrap()
}

#[test]
#[cfg(target_arch = "x86_64")]
fn f18_a_derived_type_counts_as_its_size_on_x86_64() -> TestResult {
    #[derive(Field, Clone, Copy)]
    #[repr(C, packed)]
    struct Packed(u8, u64, u16);
    #[derive(Field, Clone, Copy)]
    #[repr(C, packed(2))]
    struct HalfPacked(u8, u64, u8);
    #[derive(Field, Clone, Copy)]
    #[repr(Rust, packed(4))]
    struct PackedAndReordered(u8, u64, u8);
    #[derive(Field, Clone, Copy)]
    #[repr(align(32))]
    struct Aligned(u8);
    #[derive(Field, Clone, Copy)]
    #[repr(u64)]
    enum Wide {
        Zero,
    }
    #[derive(Field, Clone, Copy)]
    enum Only {
        One,
    }
    #[derive(Field, Clone, Copy)]
    struct Pair<A: Field, B: Field>(A, B);

    fn check<T: Field>() -> TestResult {
        let name = std::any::type_name::<T>();
        assert_eq!(capacity::<Row<T>>()?, capacity_for(32 * size_of::<T>()), "{name}");
        Ok(())
    }
    check::<Reordered>()?;
    check::<InOrder>()?;
    check::<TailPadded>()?;
    check::<Packed>()?;
    check::<HalfPacked>()?;
    check::<PackedAndReordered>()?;
    check::<Pair<bool, Aligned>>()?;
    check::<Pair<Wide, u8>>()?;
    check::<Pair<Only, u64>>()?;
    check::<Pair<u32, Entity>>()?;
    check::<Pair<u8, u128>>()?;
    check::<Pair<[u64; 0], u32>>()?;
    check::<Pair<Pair<bool, f64>, [u16; 3]>>()
}

#[test]
fn f18_a_pod_field_counts_as_aligned_to_at_most_4_bytes() -> TestResult {
    #[derive(Field, Clone, Copy)]
    struct Opaque(#[field(pod)] u64, u8);
    #[derive(BufferElement, Clone, Copy)]
    struct Element(Opaque);

    assert_eq!(capacity::<Row<Opaque>>()?, capacity_for(32 * 12));
    assert_eq!(Element::INTERNAL_CAPACITY, 128 / 12);
    Ok(())
}

#[derive(ManagedComponent, Clone)]
struct Large<const N: usize>([u8; N], String);

#[test]
fn f18_a_managed_component_counts_as_4_bytes() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Row([0_u64; 32]); 200])?;
    for (&entity, number) in entities.iter().zip(0..) {
        world.add_component(entity, Large([number; 40_000], number.to_string()))?;
    }
    // 60 rows need 512 + 15,360 + 256 bytes, and 61 need 512 + 15,616 + 256.
    assert_eq!(world.chunk_of(entities[0])?.capacity, 60);

    world.each(&entities[..100]).destroy()?;
    for (&entity, number) in entities.iter().zip(0..).skip(100) {
        let Large(bytes, text) = world.get_component_ref::<Large<40_000>>(entity)?;
        assert!(*bytes == [number; 40_000] && *text == number.to_string());
    }
    Ok(())
}

/// Saves from when a managed value counted with its size have such chunks.
#[test]
fn f18_a_save_with_other_capacities_loads_whole() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    #[component(name = "Page", max_chunk_capacity = 1)]
    struct Alone(u16);
    #[derive(ManagedComponent, Clone)]
    #[component(name = "Page")]
    struct Together([u16; 8000]);

    let (mut before, mut after) = (World::new(), World::new());
    let number = |bytes: &[u8]| bytes.try_into().map(u16::from_le_bytes);
    before.register_codec(
        |page: &Alone| Ok(page.0.to_le_bytes().into()),
        move |bytes| Ok(Alone(number(bytes)?)),
    )?;
    after.register_codec(
        |page: &Together| Ok(page.0[7999].to_le_bytes().into()),
        move |bytes| Ok(Together([number(bytes)?; 8000])),
    )?;
    let entities = before.create_entities([(); 600])?;
    for (&entity, number) in entities.iter().zip(0..) {
        before.add_component(entity, Alone(number))?;
    }

    after.load(&before.save()?)?;
    assert_eq!(after.chunk_of(entities[0])?.capacity, 128);
    before.load(&after.save()?)?;
    for (&entity, number) in entities.iter().zip(0..) {
        assert_eq!(before.get_component_ref::<Alone>(entity)?.0, number);
    }
    Ok(())
}

#[test]
fn f18_a_row_above_a_mebibyte_is_refused() {
    let mut world = World::new();
    assert!(world.create_archetype::<Large<1_000_000>>().is_ok());
    assert_refused!(
        world.create_archetype::<Large<{ 1 << 20 }>>(),
        Error::ArchetypeTooLarge { .. }
    );
}

#[test]
fn f18_a_described_type_has_the_layout_of_c_and_the_capacity_of_its_twin() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[repr(C)]
    struct Twin<T: Field>(u8, T, u8, [T; 16], u32);

    fn check<T: Field>() -> TestResult {
        let FieldType::Struct(fields) = Twin::<T>::field_type() else { unreachable!() };
        let (new, name) = (TypeDescription::new("Described"), std::any::type_name::<T>());
        let placed = (fields.iter())
            .fold(new.clone(), |all, field| all.field(&field.name, field.field_type.clone()));
        let component = World::new().register_described(&placed)?;
        assert_eq!(*component.field_type(), Twin::<T>::field_type(), "{name}");
        assert_eq!(component.size(), size_of::<Twin<T>>(), "{name}");

        // A table from C may list the members in any order.
        let given = [1, 3, 0, 2, 4]
            .map(|place| &fields[place])
            .into_iter()
            .fold(new.layout(size_of::<Twin<T>>(), align_of::<Twin<T>>()), |all, field| {
                all.field_at(&field.name, field.offset, field.field_type.clone())
            });
        for description in [placed, given] {
            assert_eq!(described_capacity(&description)?, capacity::<Twin<T>>()?, "{name}");
        }
        Ok(())
    }
    check::<u64>()?;
    check::<u128>()?;
    check::<Entity>()?;
    check::<Reordered>()?;
    check::<InOrder>()?;
    check::<TailPadded>()
}

#[test]
fn a_type_knows_whether_it_holds_ids() {
    #[derive(Field, Clone, Copy)]
    struct Holder<T: Field>(u8, #[field(pod)] u32, [T; 2]);

    let found = [
        Holder::<Reordered>::HAS_IDS,
        Holder::<Holder<Entity>>::HAS_IDS,
        Holder::<EntityArchetype>::HAS_IDS,
    ];
    assert_eq!(found, [false, true, true]);
}

#[test]
fn f18_shared_values_that_differ_in_a_nans_bits_are_one() -> TestResult {
    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Scale(u8, [f32; 2], f64);

    let mut world = World::new();
    let scales = [
        Scale(1, [1.0, f32::NAN], f64::NAN),
        Scale(1, [1.0, -f32::NAN], f64::from_bits(f64::NAN.to_bits() | 1)),
        Scale(1, [2.0, f32::NAN], f64::NAN),
        Scale(1, [1.0, f32::INFINITY], f64::NAN),
    ];
    for (entity, scale) in world.create_entities((0..4).map(Seat))?.into_iter().zip(scales) {
        world.add_shared_component(entity, scale)?;
    }
    assert_eq!(chunks(&mut world)?, [vec![0, 1], vec![2], vec![3]]);
    Ok(())
}

/// Unsigned integers, by their offsets and sizes.
fn integers(places: &[(usize, usize)]) -> Vec<FieldInfo> {
    let field = |&(offset, size): &(usize, usize)| {
        FieldInfo::new(&format!("at_{offset}"), offset, FieldType::Unsigned { size })
    };
    places.iter().map(field).collect()
}

fn c_struct(fields: Vec<FieldInfo>, size: usize, align: usize) -> TypeDescription {
    let empty = TypeDescription::new("Struct").layout(size, align);
    fields
        .into_iter()
        .fold(empty, |all, field| all.field_at(&field.name, field.offset, field.field_type))
}

#[test]
fn f19_a_gap_that_alignment_does_not_explain_is_refused() {
    let holding = |field_type| TypeDescription::new("Struct").field("inner", field_type);
    let array = |element, stride| FieldType::Array { element: Box::new(element), len: 2, stride };
    let gapped = || FieldType::Struct(integers(&[(0, 4), (8, 4)]));
    for (description, gap) in [
        (c_struct(integers(&[(4, 4)]), 8, 4), "0..4 before `at_4`"),
        (c_struct(integers(&[(0, 4), (8, 4), (12, 4), (16, 8)]), 24, 8), "4..8 before `at_8`"),
        (c_struct(integers(&[(0, 1), (2, 1), (4, 4)]), 8, 4), "1..2 before `at_2`"),
        (c_struct(integers(&[(0, 1), (4, 4)]), 8, 1), "1..4 before `at_4`"),
        (c_struct(integers(&[(0, 4), (4, 4)]), 16, 8), "8..16 at its end"),
        (holding(gapped()), "field `inner`: bytes 4..8 before `at_8`"),
        (holding(array(gapped(), 12)), "field `inner`: bytes 4..8 before `at_8`"),
        (holding(array(u32::field_type(), 8)).buffer(1), "4..8 of each element"),
    ] {
        assert_refused!(
            World::new().register_described(&description),
            Error::UnsupportedType { reason, .. } if reason.contains(gap)
        );
    }
}

#[test]
fn f19_padding_is_accepted() -> TestResult {
    let bytes = FieldInfo::new("bytes", 4, FieldType::pod::<[u32; 3]>());
    for description in [
        // As on x86-64, as on i686, packed to 2 bytes, and with `alignas(16)` on the second.
        c_struct(integers(&[(0, 1), (8, 8), (16, 1)]), 24, 8),
        c_struct(integers(&[(0, 1), (4, 8), (12, 1)]), 16, 4),
        c_struct(integers(&[(0, 1), (2, 8), (10, 1)]), 12, 2),
        c_struct(integers(&[(0, 4), (16, 4)]), 32, 16),
        c_struct([integers(&[(0, 1)]), vec![bytes]].concat(), 16, 4),
    ] {
        World::new().register_described(&description)?;
    }
    Ok(())
}

/// The bytes of an entity's value, or of its buffer's elements, as foreign code sees them.
#[allow(unsafe_code)]
fn stored_bytes(world: &World, entity: Entity, of: &ComponentType) -> TestResult<Vec<u8>> {
    let data = world.component(entity, of)?.ok_or("it has none")?;
    let count = if of.is_buffer() { data.elements().len() } else { 1 };
    // SAFETY: so many values are there, and the engine has written every byte of them.
    Ok(unsafe { std::slice::from_raw_parts(data.as_ptr().as_ptr(), count * of.size()) }.to_vec())
}

#[test]
#[allow(unsafe_code)]
fn f19_a_described_types_padding_is_zero_on_every_route() -> TestResult {
    let padded = c_struct(integers(&[(0, 1), (4, 4), (8, 1)]), 12, 4);
    for (description, count) in [(padded.clone(), 1), (padded.buffer(2), 20)] {
        let (mut world, mut loaded) = (World::new(), World::new());
        let of = world.register_described(&description)?;
        loaded.register_described(&description)?;
        let mut foreign = vec![7_u8; 12 * count];
        let expected = [7, 0, 0, 0, 7, 7, 7, 7, 7, 0, 0, 0].repeat(count);
        // SAFETY: it has the bytes of so many values.
        let values = unsafe { of.values_at(NonNull::from(&mut *foreign).cast(), count)? };

        let [direct, recorded] = [world.create_entity(())?, world.create_entity(())?];
        world.add_type(direct, &of)?;
        world.component_mut(direct, &of)?.unwrap().assign(&values)?;
        let commands = EntityCommandBuffer::new();
        commands.record()?.add_values(recorded, &values);
        commands.playback(&mut world)?;

        let (snapshot, save) = (world.snapshot()?, world.save()?);
        world.destroy_entity(direct)?;
        world.restore(&snapshot)?;
        // So that memory which is not written is not zero by chance.
        drop((1..200).map(|size| vec![7_u8; 4 * size]).collect::<Vec<_>>());
        loaded.load(&save)?;
        for world in [&world, &loaded] {
            assert_eq!(stored_bytes(world, direct, &of)?, expected);
            assert_eq!(stored_bytes(world, recorded, &of)?, expected);
        }
    }
    Ok(())
}

#[test]
fn f19_a_replicas_padding_is_zero() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[repr(C)]
    struct Padded(u8, [u32; 7]);

    let (mut world, mut mirror) = (World::new(), World::new());
    let mut server = ReplicationServer::new::<Padded>(&mut world)?;
    let mut client = ReplicationClient::new::<Padded>(&mut mirror)?;
    let entity = world.create_entity(Padded(7, [0; 7]))?;
    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;

    let of = ComponentType::resolve(&mirror, &Padded::stable_name())?;
    let bytes = stored_bytes(&mirror, client.replica_of(entity).unwrap(), &of)?;
    assert_eq!(bytes[..4], [7, 0, 0, 0]);
    Ok(())
}
