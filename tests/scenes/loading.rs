//! What a scene gives.

use std::sync::atomic::{AtomicUsize, Ordering};

use ashlar_ecs::*;
use ashlar_tests::{TestResult, assert_refused};

use crate::game::Format::*;
use crate::game::*;

#[test]
fn g17_every_kind_loads_with_references_links_overrides_and_defaults() -> TestResult {
    let mut world = world()?;
    let old = world.create_entities([Length(0); 3])?;
    world.each(&old[..2]).destroy()?;
    let level = Toml.load(&mut world, Toml.sample())?;
    let [wolf, alpha, tail, sheep] =
        ["wolf", "alpha", "alpha/tail", "sheep"].map(|name| level[name]);
    assert_eq!((level.entities.len(), level.names.len(), world.entity_count()), (8, 5, 9));

    assert!(world.has_component::<Prefab>(wolf) && !world.has_component::<Prefab>(tail));
    assert!(world.has_component::<Ash>(wolf) && !world.has_component::<Ash>(alpha));
    assert_eq!(world.get_component::<Health>(wolf)?, Health { now: 10.0, most: 20 });
    assert_eq!(world.get_component::<Health>(alpha)?, Health { now: 3.0, most: 20 });
    assert_eq!(world.get_component::<Mood>(alpha)?, Mood::Chase { prey: sheep, speed: 0.1 });
    assert!(!world.is_component_enabled::<Stunned>(alpha)?);
    assert_eq!(world.get_shared_component::<Pack>(alpha)?, Pack(alpha));
    assert_eq!(world.get_buffer::<LinkedEntityGroup>(alpha)?, [alpha, tail].map(LinkedEntityGroup));
    assert_eq!(world.get_buffer::<Stop>(alpha)?, [Stop { at: tail, wait: 0 }]);
    assert_eq!(world.get_component::<Owner>(tail)?, Owner(Some(alpha)));
    assert_eq!(world.get_component::<Length>(tail)?, Length(-7));

    let (other, its_tail) = (level.entities[4], level.entities[5]);
    assert!(!world.has_component::<Mood>(other));
    assert_eq!(world.get_shared_component::<Biome>(other)?.0, "forêt");
    assert_eq!(world.get_component::<Owner>(its_tail)?, Owner(Some(other)));
    assert_eq!(world.get_component::<Length>(its_tail)?, Length(4));

    let stops = [Stop { at: tail, wait: 2 }, Stop { at: sheep, wait: 1 }];
    assert_eq!(world.get_buffer::<Stop>(sheep)?, stops);
    assert_eq!(world.get_chunk_component::<Length>(sheep)?, Length(9));
    let mind = Mind {
        debts: [(alpha, 5)].into(),
        words: [("baa".into(), Some("hello".into())), ("moo".into(), None)].into(),
        plan: Plan::Then(Plan::Rest.into(), Plan::Visit(alpha).into()),
    };
    assert_eq!(*world.get_component_ref::<Mind>(sheep)?, mind);
    assert_eq!(*world.resource::<Rules>()?, Rules { hero: alpha, lives: 3 });

    let instance = world.instantiate(wolf)?;
    assert_eq!(world.get_buffer::<LinkedEntityGroup>(instance)?.len(), 2);
    Ok(world.check_invariants()?)
}

#[test]
fn g17_every_format_gives_one_state_also_as_windows_saves_it() -> TestResult {
    let hash = |format: Format, text: &str| {
        let mut world = world()?;
        format.load(&mut world, text).and_then(|_| world.state_hash())
    };
    let expected = hash(Toml, Toml.sample())?;
    for format in FORMATS {
        let from_windows = format!("\u{feff}{}", format.sample().replace('\n', "\r\n"));
        assert_eq!(hash(format, format.sample())?, expected, "{format:?}");
        assert_eq!(hash(format, &format.sample().replace("0.1", "\"0.1\""))?, expected);
        assert_eq!(hash(format, &from_windows)?, expected, "{format:?}");
    }
    Ok(())
}

#[test]
fn g17_prefabs_nest_and_inherit_in_any_order() -> TestResult {
    let text = r#"
        entities = [{ name = "boss", prefab = "giant", parts."arm/hand".Length = 3 }]
        prefabs = [
            { name = "giant", prefab = "body", group = ["club"], parts.arm.Length = 2 },
            { name = "body", group = ["arm"], Owner = "arm/hand" },
            { name = "arm", prefab = "limb", Length = 1 },
            { name = "limb", group = ["hand"] },
            { name = "hand", Owner = "limb" },
            { name = "club", Owner = "giant/arm" },
        ]"#;
    let mut world = world()?;
    let level = Toml.load(&mut world, text)?;
    let [boss, arm, hand, club] =
        ["boss", "boss/arm", "boss/arm/hand", "boss/club"].map(|name| level[name]);
    for (entity, owner) in [(boss, hand), (hand, arm), (club, arm)] {
        assert_eq!(world.get_component::<Owner>(entity)?, Owner(Some(owner)));
    }
    assert_eq!(
        [world.get_component::<Length>(arm)?, world.get_component(hand)?],
        [2, 3].map(Length)
    );
    world.destroy_entity(boss)?;
    assert_eq!(world.entity_count(), level.entities.len() - 4);
    Ok(())
}

#[test]
fn g17_a_bound_name_leads_into_the_world() -> TestResult {
    let mut world = world()?;
    let player = world.create_entity(())?;
    let mut scene = Json.parse(r#"{ "entities": [{ "Owner": "player" }] }"#)?;
    let level = world.load_scene(scene.bind("player", player))?;
    assert_eq!(world.get_component::<Owner>(level.entities[0])?, Owner(Some(player)));
    world.destroy_entity(player)?;
    assert_refused!(world.load_scene(&scene), Error::Scene { problem, .. } if problem.contains("does not exist"));
    Ok(())
}

#[test]
fn g17_chunk_values_that_differ_get_different_chunks() -> TestResult {
    let mut world = world()?;
    let entity = |length| format!("[[entities]]\n'ChunkComponent<Length>' = {length}\n");
    let level = Toml.load(&mut world, &[1, 1, 2, 1].map(entity).concat())?;
    for (&entity, length) in level.entities.iter().zip([1, 1, 2, 1]) {
        assert_eq!(world.get_chunk_component::<Length>(entity)?, Length(length));
    }
    Ok(world.check_invariants()?)
}

#[test]
fn g17_short_names_serve_only_where_they_are_unambiguous() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(name = "other::Length")]
    struct OtherLength(u8);

    #[derive(Component, Clone, Copy)]
    #[component(name = "group")]
    struct LikeAKey;

    let mut world = world()?;
    world.register_components::<(OtherLength, LikeAKey)>()?;
    let short = Json.load(&mut world, r#"{"entities":[{"Length":1}]}"#);
    assert_refused!(short, Error::Scene { problem, .. } if problem.contains("`other::Length` or `scenes::game::Length`"));
    let text = r#"{"entities":[{"::group":{},"other::Length":1}]}"#;
    let level = Json.load(&mut world, text)?;
    assert_eq!(Json.print(&world.scene_of(&level.entities, &level.names)?), text);
    Ok(())
}

#[test]
fn g17_observers_see_the_whole_scene_and_none_of_a_failed_one() -> TestResult {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let mut world = world()?;
    world.on_add::<Pack>(|world, entity| {
        assert_eq!((world.entity_count(), world.resource::<Rules>()?.hero), (8, entity));
        CALLS.fetch_add(1, Ordering::Relaxed);
        Ok(())
    })?;
    assert_refused!(
        Toml.load(&mut world, &Toml.sample().replace("Visit", "Vist")),
        Error::Scene { .. }
    );
    assert_eq!(CALLS.load(Ordering::Relaxed), 0);
    Toml.load(&mut world, Toml.sample())?;
    assert_eq!(CALLS.load(Ordering::Relaxed), 1);
    Ok(())
}

#[test]
fn g17_a_local_system_can_write_a_scene_but_not_load_one() -> TestResult {
    struct Editor;

    impl System for Editor {
        fn is_local(&self) -> bool {
            true
        }

        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            let scene = state.to_scene(&Default::default())?;
            assert_refused!(state.load_scene(&scene), Error::NotLocal { .. });
            Ok(())
        }
    }

    let (mut with, mut without) = (world()?, world()?);
    with.add_system(Editor)?;
    for world in [&mut with, &mut without] {
        Toml.load(world, Toml.sample())?;
        world.update()?;
    }
    assert_eq!(with.state_hash()?, without.state_hash()?);
    Ok(())
}

#[test]
fn g17_a_load_is_rolled_back_and_saved_like_any_change() -> TestResult {
    let (mut original, mut copy) = (world()?, world()?);
    let (before, snapshot) = (original.state_hash()?, original.snapshot()?);
    Ron.load(&mut original, Ron.sample())?;
    let after = original.state_hash()?;
    copy.load(&original.save()?)?;
    original.restore(&snapshot)?;
    assert_eq!((original.state_hash()?, copy.state_hash()?), (before, after));
    Ron.load(&mut original, Ron.sample())?;
    assert_eq!(original.state_hash()?, after);
    Ok(())
}

#[test]
fn g17_ron_may_be_written_as_rust_is() -> TestResult {
    let ron = r#"Scene(
        resources: (Rules: Rules(lives: 1)),
        prefabs: [(name: "ship", Title: Title("x"), Stunned: Stunned), (ChildOf: ChildOf("ship"))],
        entities: [
            (name: "a", prefab: "ship", Length: (3), Owner: Owner(Some("a")), Health: ()),
            (Mood: Wait(Duration(secs: 1, nanos: 2)), Stop: [Stop(at: "a")], Owner: Owner(None)),
        ],
    )"#;
    let toml = r#"
        resources.Rules.lives = 1
        prefabs = [{ name = "ship", Title = "x", Stunned = {} }, { ChildOf = "ship" }]
        entities = [
            { name = "a", prefab = "ship", Length = 3, Owner = "a", Health = {} },
            { Mood.Wait = { secs = 1, nanos = 2 }, Stop = [{ at = "a" }], Owner = {} },
        ]"#;
    let (mut from_ron, mut from_toml) = (world()?, world()?);
    assert_eq!(Ron.load(&mut from_ron, ron)?.entities.len(), 5);
    Toml.load(&mut from_toml, toml)?;
    assert_eq!(from_ron.state_hash()?, from_toml.state_hash()?);
    Ok(())
}

#[test]
fn g17_an_option_may_be_left_out_and_a_variant_may_be_named_like_its_type() -> TestResult {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    enum Item {
        Item { uses: Option<u8>, weight: u8 },
    }

    let mut world = world()?;
    world.register_components::<Item>()?;
    let level = Ron.load(&mut world, "(entities: [(Item: Item(weight: 2))])")?;
    assert_eq!(
        world.get_component::<Item>(level.entities[0])?,
        Item::Item { uses: None, weight: 2 }
    );
    Ok(())
}
