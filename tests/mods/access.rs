//! M8.

use ashlar_ecs::mods::ComponentType;
use ashlar_ecs::{
    AnyComponent as RustType, ChunkComponent, Component, Entity, EntityCommandBuffer, Error, Field,
    ManagedComponent, World,
};
use ashlar_tests::{Item, Radius, Shield, Team, TestResult, Undead, assert_refused};

use crate::mods::game::*;

#[derive(Field, Clone, Copy, Debug, PartialEq)]
enum Mood {
    Calm,
    Cross,
}

#[derive(Field, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Padded {
    wide: u32,
    narrow: u8,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Knight {
    mood: Mood,
    is_awake: bool,
    place: [i64; 3],
    gear: Padded,
    squire: Entity,
    #[field(pod)]
    banner: [u16; 2],
}

const KNIGHT: Knight = Knight {
    mood: Mood::Calm,
    is_awake: true,
    place: [1, 2, 3],
    gear: Padded { wide: 4, narrow: 5 },
    squire: Entity::NULL,
    banner: [0x0707; 2],
};

fn resolved<T: RustType>(world: &mut World) -> ComponentType {
    world.register_components::<T>().unwrap();
    ComponentType::resolve(world, &T::stable_name()).unwrap()
}

#[test]
fn m8_each_kind_of_field_is_read_and_written_by_name_and_its_neighbours_stay() -> TestResult {
    #[derive(Field, Clone, Copy, Debug, PartialEq)]
    enum ModsOwnMood {
        Calm,
        Cross,
    }
    let mut world = World::new();
    let (knights, of) = (world.create_entities([KNIGHT; 3])?, resolved::<Knight>(&mut world));
    let mut data = world.component_mut(knights[1], &of)?.unwrap();
    assert_eq!(data.get(&of.field::<ModsOwnMood>("mood")?)?, ModsOwnMood::Calm);
    assert_eq!(data.get(&of.field::<[i64; 3]>("place")?)?, [1, 2, 3]);
    data.set(&of.field("mood")?, ModsOwnMood::Cross)?;
    data.set(&of.field("place.2")?, -9_i64)?;
    data.set(&of.field("gear.narrow")?, 6_u8)?;
    data.set(&of.field("squire")?, knights[0])?;
    data.set(&of.field("banner")?, [8_u8; 4])?;
    assert!(
        data.to_value().to_string().starts_with("{ mood: Cross, is_awake: true, place: [1, 2, -9]")
    );

    let gear = Padded { narrow: 6, ..KNIGHT.gear };
    let changed = Knight {
        mood: Mood::Cross,
        place: [1, 2, -9],
        gear,
        squire: knights[0],
        banner: [0x0808; 2],
        ..KNIGHT
    };
    let all = world.query().all::<Knight>().build()?;
    assert_eq!(all.to_component_array::<Knight>(&world)?, [KNIGHT, changed, KNIGHT]);
    Ok(())
}

#[test]
fn m8_a_field_of_another_type_is_refused() {
    #[derive(Field, Clone, Copy)]
    enum WiderMood {
        Calm,
        Cross,
        Mad,
    }
    let of = resolved::<Knight>(&mut World::new());
    for (off, ending) in [
        (of.field::<u8>("is_awake").err(), "is `bool`, and not `u8`"),
        (of.field::<u8>("mood").err(), "is `Calm | Cross`, and not `u8`"),
        (of.field::<WiderMood>("mood").err(), "and not `Calm | Cross | Mad`"),
        (of.field::<[i64; 4]>("place").err(), "is `[i64; 3]`, and not `[i64; 4]`"),
        (of.field::<u64>("squire").err(), "is `Entity`, and not `u64`"),
        (of.field::<[bool; 4]>("banner").err(), "is `4 bytes`, and not `[bool; 4]`"),
        (of.field::<Padded>("gear").err(), "has padding; name the fields inside it"),
    ] {
        assert!(off.as_ref().unwrap().to_string().ends_with(ending), "{off:?}");
    }
    for path in ["place.3", "place.-1", "place.", ".place", "gear.wide.0", "squire.index"] {
        assert_eq!(of.field::<i64>(path).unwrap_err().name(), Some(path));
    }
}

#[test]
fn m8_an_entity_that_is_dead_or_lacks_the_type_gives_nothing() -> TestResult {
    let (mut world, entities) = game(0, Healing::default());
    let (field, bare) = (health_field(&world), world.create_entity(())?);
    world.destroy_entity(entities[0])?;
    world.create_entity(Health { now: 1 })?;
    let placeholder = EntityCommandBuffer::new().record()?.create_entity(());

    for entity in [entities[0], bare, Entity::NULL, placeholder] {
        assert!(world.component(entity, field.component())?.is_none());
        assert!(world.component_mut(entity, field.component())?.is_none());
        assert!(!world.mark_changed(entity, field.component())?);
    }
    assert!(World::new().component(entities[1], field.component())?.is_none());
    assert_refused!(world.get_field(entities[0], &field), Error::DeadEntity { .. });
    assert_refused!(world.set_field(bare, &field, 1), Error::MissingComponent { .. });
    Ok(())
}

#[test]
fn m8_a_buffer_is_reached_element_by_element() -> TestResult {
    let mut world = World::new();
    let (entity, of) = (world.create_entity(KNIGHT)?, resolved::<Item>(&mut world));
    let number = of.field::<u32>("0")?;
    assert!(world.add_type(entity, &of)?);

    let mut items = world.component_mut(entity, &of)?.unwrap();
    (0..20).try_for_each(|value| items.push()?.set(&number, value))?;
    (1..18).rev().try_for_each(|index| items.remove_at(index))?;
    items.element_mut(1).unwrap().set(&number, 7)?;
    assert_eq!(Vec::from_iter(items.elements().map(|item| item.get(&number).unwrap())), [0, 7, 19]);

    assert!(items.element(3).is_none());
    assert_refused!(items.remove_at(3), Error::OutOfRange { .. });
    assert_refused!(items.set(&number, 1), Error::WrongKind { .. });
    assert_refused!(items.element_mut(0).unwrap().push(), Error::WrongKind { .. });
    assert_eq!(world.get_buffer::<Item>(entity)?, [Item(0), Item(7), Item(19)]);
    assert!(world.remove_type(entity, &of)? && !world.has_component::<Item>(entity));
    Ok(())
}

#[test]
fn m8_the_other_kinds_of_type_give_what_they_have_and_refuse_the_rest() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Name(String);

    let mut world = World::new();
    let pair = world.create_entities([(Shield(3), Undead); 2])?;
    world.each(&pair).add_shared_component(Team(4))?;
    pair.iter().try_for_each(|&one| world.add_component(one, Name("Kay".into())).map(drop))?;
    let all = world.universal_query();
    world.each(&all).add_chunk_component(Radius(5))?;
    let [shield, undead, team, name, radius] = [
        resolved::<Shield>,
        resolved::<Undead>,
        resolved::<Team>,
        resolved::<Name>,
        resolved::<ChunkComponent<Radius>>,
    ]
    .map(|resolve| resolve(&mut world));

    world.component_mut(pair[1], &shield)?.unwrap().set_enabled(false)?;
    assert!(world.component(pair[0], &shield)?.unwrap().is_enabled());
    assert!(!world.is_component_enabled::<Shield>(pair[1])?);
    assert_refused!(
        world.component_mut(pair[1], &undead)?.unwrap().set_enabled(false),
        Error::NotEnableable { .. }
    );

    assert_eq!(world.get_field(pair[1], &team.field::<u32>("0")?)?, 4);
    assert_refused!(world.set_field(pair[1], &team.field("0")?, 9_u32), Error::WrongKind { .. });
    world.set_field(pair[1], &radius.field("0")?, 6_u32)?;
    assert_eq!(world.get_chunk_component::<Radius>(pair[0])?, Radius(6));

    assert!(name.field::<u8>("0").is_err());
    let foreign = shield.field::<u32>("0")?;
    assert_refused!(
        world.component_mut(pair[1], &name)?.unwrap().set(&foreign, 0),
        Error::ForeignField { .. }
    );
    assert_eq!(world.component(pair[1], &name)?.unwrap().to_value().to_string(), r#"("Kay")"#);
    Ok(world.check_invariants()?)
}

#[test]
fn m8_an_access_first_completes_the_jobs_that_conflict() -> TestResult {
    // With no workers, a job runs only when it is completed.
    let (mut world, entities) = game(0, Healing::default());
    let field = health_field(&world);
    world.update()?;
    assert_eq!(world.get_field(entities[1], &field)?, 11);

    let seen = ashlar_tests::Log::default();
    let log = seen.clone();
    world.entity_job::<&Health>().schedule(move |health, _| log.push(health.now))?;
    world.set_field(entities[0], &field, 77)?;
    assert_eq!(seen.take()[0], 1);
    Ok(())
}
