//! Looking into saves, and finding where two differ.

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::everything::{self, *};

/// The first differences that `change` makes to the world of everything.
fn differences<R>(change: impl FnOnce(&mut World) -> Result<R>) -> Vec<String> {
    let mut world = everything::filled().unwrap();
    let before = world.save().unwrap();
    change(&mut world).unwrap();
    before.diff(&world.save().unwrap(), 2).unwrap().iter().map(Difference::to_string).collect()
}

#[test]
fn a_difference_names_the_entity_the_component_and_the_field() {
    let (hero, plain) = (entity(0, 3), entity(3, 1));
    let first = |change: &dyn Fn(&mut World) -> Result<()>| differences(change).remove(0);
    assert_eq!(
        first(&|world| world.set_component(plain, Numbers { unsigned: [1, 4], ..NUMBERS })),
        "Entity(3:1) all::Numbers, unsigned.1: 515 | 4"
    );
    assert_eq!(
        first(&|world| world.set_component_enabled::<Ids>(hero, true)),
        "Entity(0:3) all::Ids, (enabled): false | true"
    );
    assert_eq!(
        first(&|world| world.get_buffer_mut(hero).map(|mut friends| friends.push(Friend(plain)))),
        "Entity(0:3) all::Friend, 3: (absent) | (Entity(3:1))"
    );
    assert_eq!(
        first(&|world| world.set_component(hero, Name("x\n".into(), Some(hero)))),
        r#"Entity(0:3) all::Name, 0: "Ærø" | "x\n""#
    );
    assert_eq!(
        first(&|world| world.remove_component::<Side>(hero).map(drop)),
        "Entity(0:3) ChunkComponent<all::Extent>, 0: -4 | 0"
    );
    assert_eq!(
        first(&|world| world.destroy_entity(plain).map(drop)),
        r#"Entity(3:1): ["all::Numbers"] | (absent)"#
    );
}

#[test]
fn resources_systems_order_and_versions_are_compared_too() {
    assert!(differences(|_| Ok(())).is_empty());
    assert_eq!(
        differences(|world| world.resource_mut::<Ledger>().map(|ledger| ledger.count = 3)),
        ["resource all::Ledger, count: 2 | 3"]
    );
    assert_eq!(
        differences(|world| world.system_mut::<Ticker>().map(|ticker| ticker.ticks = 7)),
        ["system Ticker, fields.ticks: 1 | 7"]
    );
    assert_eq!(
        differences(|world| world.set_time(Time { elapsed: 1.0, delta: 0.5 })),
        ["world, elapsed: 0.5 | 1.0"]
    );
    assert_eq!(
        differences(|world| world.create_archetype::<Extent>()),
        ["archetype (all::Extent), place: (absent) | 10"]
    );

    let same_value = differences(|world| world.set_component(entity(3, 1), NUMBERS));
    assert!(
        same_value[0].starts_with("archetype (all::Numbers), chunks.1.change_versions.0: "),
        "{same_value:?}"
    );
    let reused =
        differences(|world| world.create_entity(NUMBERS).and_then(|new| world.destroy_entity(new)));
    assert_eq!(reused[0], "free slot 2, version: 2 | 4");
}

#[test]
fn a_save_shows_its_archetypes_and_entities_without_their_types() -> TestResult {
    let save = everything::filled()?.save()?;
    assert!(
        save.entities()
            .eq([(0, 3), (1, 1), (3, 1), (4, 1)].map(|(index, version)| entity(index, version)))
    );
    assert!(save.resource_names().eq(["all::Ledger"]));

    let occupied =
        Vec::from_iter(save.archetypes().filter(|archetype| !archetype.chunk_lengths.is_empty()));
    let SavedArchetype { components, capacity: 2, chunk_lengths: chunks, chunk_bytes, .. } =
        &occupied[0]
    else {
        panic!()
    };
    assert_eq!((&components[..], &chunks[..]), (&["all::Numbers"][..], &[1, 1][..]));
    assert_eq!(*chunk_bytes as usize, 2 * 2 * (8 + size_of::<Numbers>()));
    assert_eq!(occupied[1].buffer_bytes, 8 * 8);

    let components = save.components_of(entity(0, 3))?;
    let ids =
        components.iter().find(|component| component.name == "all::Ids").expect("it has them");
    assert_eq!(
        (ids.enabled, ids.value.to_string().as_str()),
        (false, r#"(Entity(1:1), ["all::Extent", "all::Friend"])"#)
    );
    assert_refused!(save.components_of(entity(0, 1)), Error::DeadEntity { .. });
    Ok(())
}
