//! The tables of fields that the derives make, and stable names.

use std::mem::offset_of;

use ashlar_ecs::*;
use ashlar_tests::*;

fn structure<const N: usize>(fields: [(&str, usize, FieldType); N]) -> FieldType {
    FieldType::Struct(fields.map(|(name, offset, of)| FieldInfo::new(name, offset, of)).into())
}

const BYTE: FieldType = FieldType::Unsigned { size: 1 };

#[test]
fn a_table_gives_each_fields_offset_and_leaves_out_padding() {
    #[derive(Component, Clone, Copy)]
    #[repr(C)]
    struct Padded {
        flag: bool,
        amount: i32,
        r#type: u8,
        ratio: f64,
    }

    let expected = [
        ("flag", 0, FieldType::Bool),
        ("amount", 4, FieldType::Signed { size: 4 }),
        ("type", 8, BYTE),
        ("ratio", 16, FieldType::Float { size: 8 }),
    ];
    assert_eq!(Padded::field_type(), structure(expected));
}

#[test]
fn fields_are_listed_as_declared_wherever_the_compiler_puts_them() {
    #[derive(Component, Clone, Copy)]
    struct Shuffled(u8, Entity, u8);

    let expected = [
        ("0", offset_of!(Shuffled, 0), BYTE),
        ("1", offset_of!(Shuffled, 1), FieldType::Entity),
        ("2", offset_of!(Shuffled, 2), BYTE),
    ];
    assert_eq!(Shuffled::field_type(), structure(expected));
}

#[test]
fn an_enum_lists_its_valid_values() {
    #[derive(Field, Clone, Copy)]
    #[repr(i16)]
    enum Slope {
        Down = -1,
        Flat,
        Cliff = 300,
    }

    let variants = [("Down", -1), ("Flat", 0), ("Cliff", 300)]
        .map(|(name, value)| EnumVariant::new(name, value));
    assert_eq!(Slope::field_type(), FieldType::Enum { size: 2, variants: variants.into() });
}

#[derive(Field, Clone, Copy)]
#[repr(C)]
struct Stop {
    minutes: u8,
    station: Entity,
}

#[derive(Component, Clone, Copy)]
struct Route {
    stops: [Stop; 2],
}

#[test]
fn a_table_describes_nested_structs_and_arrays() {
    let stop = structure([("minutes", 0, BYTE), ("station", 4, FieldType::Entity)]);
    let stops = FieldType::Array { element: Box::new(stop), len: 2, stride: 12 };
    assert_eq!(Route::field_type(), structure([("stops", 0, stops)]));
}

#[derive(Component, Clone, Copy)]
#[repr(C, packed)]
struct Packed(u8, Entity);

#[test]
fn a_packed_struct_has_unaligned_offsets() {
    assert_eq!(Packed::field_type(), structure([("0", 0, BYTE), ("1", 1, FieldType::Entity)]));
}

#[test]
fn placeholders_are_found_in_nested_and_packed_fields() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let station = buffer.record()?.create_entity(());
    let stops = [Stop { minutes: 1, station: Entity::NULL }, Stop { minutes: 2, station }];
    buffer.record()?.create_entity((Packed(3, station), Route { stops }));

    let created = buffer.playback(&mut world)?;
    let stops = world.get_component::<Route>(created[1])?.stops;
    assert_eq!(
        stops.map(|stop| (stop.minutes, stop.station)),
        [(1, Entity::NULL), (2, created[0])]
    );
    let Packed(byte, station) = world.get_component(created[1])?;
    assert_eq!((byte, station), (3, created[0]));
    Ok(())
}

#[test]
fn a_pod_field_is_opaque_bytes() -> TestResult {
    #[derive(bytemuck::Pod, bytemuck::Zeroable, Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Foreign([f32; 3]);

    #[derive(Component, Clone, Copy)]
    struct Position(#[field(pod)] Foreign);

    assert_eq!(Position::field_type(), structure([("0", 0, FieldType::Pod { size: 12 })]));
    let mut world = World::new();
    let entity = world.create_entity(Position(Foreign([1.0, 2.0, 3.0])))?;
    assert_eq!(world.get_component::<Position>(entity)?.0, Foreign([1.0, 2.0, 3.0]));
    Ok(())
}

#[test]
fn each_instance_of_a_generic_component_has_its_own_table_and_name() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(name = "Several")]
    struct Several<T: Field, const N: usize>([T; N]);

    let bytes = FieldType::Array { element: Box::new(BYTE), len: 3, stride: 1 };
    assert_eq!(Several::<u8, 3>::field_type(), structure([("0", 0, bytes)]));
    assert_eq!(Several::<u8, 3>::stable_name(), "Several<u8, 3>");

    let mut world = World::new();
    let entity = world.create_entity((Several([1_u8]), Several([true])))?;
    assert!(!world.has_component::<Several<u8, 2>>(entity));
    assert_eq!(world.get_component::<Several<u8, 1>>(entity)?.0, [1]);
    Ok(())
}

#[test]
fn an_archetype_can_be_a_field_and_is_invalid_while_zero() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Spawner(EntityArchetype);
    assert_eq!(Spawner::field_type(), structure([("0", 0, FieldType::Archetype)]));

    let mut world = World::new();
    let archetype = world.create_archetype::<Health>()?;
    let spawner = world.create_entity(())?;
    world.add_zeroed::<Spawner>(spawner)?;
    let unset = world.get_component::<Spawner>(spawner)?.0;
    assert_refused!(world.create_entity_of(unset), Error::WrongWorld { .. });

    world.set_component(spawner, Spawner(archetype))?;
    let set = world.get_component::<Spawner>(spawner)?.0;
    let spawned = world.create_entity_of(set)?;
    assert!(world.has_component::<Health>(spawned));
    Ok(())
}

#[test]
fn a_stable_name_is_the_types_path_and_unique_in_a_world() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(name = "suite::engine::fields::Packed")]
    struct Impostor;
    assert_eq!(Packed::stable_name(), "suite::engine::fields::Packed");

    let mut world = World::new();
    world.create_archetype::<Packed>()?;
    assert_refused!(world.create_entity(Impostor), Error::NameTaken { .. });
    Ok(())
}
