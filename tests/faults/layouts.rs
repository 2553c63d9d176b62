//! Layouts: capacities that are the same on every target, and tables that leave no byte out.
//!
//! These run on one target. `tests/targets` compares several.

use ashlar_ecs::reflect::TypeDescription;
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
