//! Component types that are described at run time. The C library's tests add raw columns and lookups.

use ashlar_ecs::reflect::{ComponentType, RawColumns, TypeDescription};
use ashlar_ecs::{
    Access, AnyComponent as _, Component, Entity, EnumVariant, Field, FieldInfo, FieldType, World,
};
use ashlar_tests::{Shield, Undead, advance_version, change_version};

type Checked = Result<(), Box<dyn std::error::Error>>;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "Homing", enableable)]
struct Homing {
    is_armed: bool,
    speed: f64,
    target: Entity,
}

fn homing() -> TypeDescription {
    TypeDescription::new("Homing")
        .field("is_armed", bool::field_type())
        .field("speed", f64::field_type())
        .field("target", Entity::field_type())
        .enableable()
}

#[test]
fn a_save_goes_from_a_derived_type_to_a_described_one_and_back() -> Checked {
    let (mut derived, mut scripted) = (World::new(), World::new());
    let target = derived.create_entity(())?;
    let missile = derived.create_entity(Homing { is_armed: true, speed: 2.5, target })?;
    let described = scripted.register_described(&homing())?;
    scripted.load(&derived.save()?)?;
    assert_eq!(scripted.get_field(missile, &described.field::<Entity>("target")?)?, target);

    scripted.set_field(missile, &described.field::<f64>("speed")?, 4.0)?;
    derived.load(&scripted.save()?)?;
    assert_eq!(
        derived.get_component::<Homing>(missile)?,
        Homing { is_armed: true, speed: 4.0, target }
    );
    Ok(())
}

#[test]
fn a_described_type_cannot_take_a_derived_ones_name() -> Checked {
    let mut world = World::new();
    world.register_components::<Homing>()?;
    assert!(
        world
            .register_described(&homing())
            .unwrap_err()
            .to_string()
            .contains("both named `Homing`")
    );
    Ok(())
}

#[test]
fn a_description_that_unsafe_code_could_not_rely_on_is_refused() {
    let with = |field_type| TypeDescription::new("Bad").field("it", field_type);
    let variants = |values: &[i128]| {
        let variant = |&value: &i128| EnumVariant::new(&format!("V{value}"), value);
        FieldType::Enum { size: 1, variants: values.iter().map(variant).collect() }
    };
    let array =
        |len, stride| FieldType::Array { element: Box::new(Entity::field_type()), len, stride };
    let nest = |inner, _| FieldType::Struct(vec![FieldInfo::new("inner", 0, inner)]);
    for (description, problem) in [
        (TypeDescription::new(""), "no name"),
        (TypeDescription::new("Bad").layout(4, 4), "no fields"),
        (
            TypeDescription::new("Bad").field_at("it", 4, FieldType::pod::<()>()).buffer(1),
            "no fields",
        ),
        (
            with(FieldType::Struct(vec![FieldInfo::new("in", 4, FieldType::pod::<()>())])),
            "no fields",
        ),
        (with(u32::field_type()).layout(4, 0), "alignment"),
        (with(u32::field_type()).layout(2, 2), "field `it`: it reaches beyond"),
        (
            with(u32::field_type()).field_at("too", 3, u8::field_type()),
            "field `too`: it overlaps `it`",
        ),
        (with(Entity::field_type()).layout(8, 2), "not aligned"),
        (with(variants(&[1, 2])), "no variant that is zero"),
        (with(variants(&[0, 256])), "does not fit"),
        (with(variants(&[0, -1, 255])), "one value"),
        (with(array(2, 4)), "elements overlap"),
        (with(array(2, 10)), "not aligned"),
        (with(array(usize::MAX, 8)), "1 MiB"),
        (with((0..20).fold(FieldType::Bool, nest)), "nested"),
    ] {
        let refusal = World::new().register_described(&description).unwrap_err().to_string();
        assert!(refusal.contains(problem), "{refusal} lacks {problem}");
    }
}

#[test]
fn runs_cover_each_match_once_in_order_and_span_chunks() -> Checked {
    let mut world = World::new();
    let described = world.register_described(&homing())?;
    let mut missiles = Vec::new();
    for _ in 0..1000 {
        missiles.push(world.create_entity(())?);
        world.add_type(missiles[missiles.len() - 1], &described)?;
    }
    let query = world.query().all_types(&[&described]).build()?;
    let (mut columns, mut runs) = (RawColumns::new().with(&described, Access::Read), Vec::new());
    query.for_each_run(&mut world, &mut columns, |run| runs.push(run.entities().to_vec()))?;
    assert_eq!(runs.concat(), missiles);
    assert!(runs.len() < missiles.len().div_ceil(128), "{} runs", runs.len());
    Ok(())
}

#[test]
fn a_written_run_reaches_each_match_and_stamps_each_chunk() -> Checked {
    let mut world = World::new();
    let entities = world.create_entities((0..3000).map(Shield))?;
    // Holes within chunks and at their ends, and a second archetype on the same slabs.
    let is_disabled = |number: u32| [5, 511, 640, 1500].contains(&number);
    for (&entity, number) in entities.iter().zip(0..) {
        world.set_component_enabled::<Shield>(entity, !is_disabled(number))?;
    }
    entities[2000..]
        .iter()
        .try_for_each(|&entity| world.add_component(entity, Undead).map(drop))?;

    let shield = ComponentType::resolve(&world, &Shield::stable_name())?;
    let (query, now) = (world.query().all::<Shield>().build()?, advance_version(&mut world)?);
    query.for_each_run(&mut world, &mut RawColumns::new().with(&shield, Access::Write), |run| {
        let first = run.columns()[0].cast::<u32>();
        #[allow(unsafe_code)]
        // SAFETY: a `Shield` is a `u32`, and the column was asked for writing.
        (0..run.entities().len()).for_each(|row| unsafe { *first.add(row) += 1 });
    })?;

    for (&entity, number) in entities.iter().zip(0..) {
        let expected = number + u32::from(!is_disabled(number));
        assert_eq!(world.get_component::<Shield>(entity)?, Shield(expected));
        assert_eq!(change_version::<Shield>(&world, entity)?, now);
    }
    Ok(())
}
