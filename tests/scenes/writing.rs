//! What is written reads back the same.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::time::Duration;

use ashlar_ecs::*;
use ashlar_tests::{TestResult, assert_refused};

use crate::game::Format::*;
use crate::game::*;

#[test]
fn g17_a_whole_world_round_trips_through_every_format() -> TestResult {
    let mut original = world()?;
    let level = Toml.load(&mut original, Toml.sample())?;
    for format in FORMATS {
        let (mut copy, text) = (world()?, format.print(&original.to_scene(&level.names)?));
        assert_eq!(format.load(&mut copy, &text)?.names["alpha/tail"], level["alpha/tail"]);
        assert_eq!(copy.state_hash()?, original.state_hash()?, "{text}");
    }
    Ok(())
}

#[test]
fn g17_awkward_values_round_trip() -> TestResult {
    let mut original = world()?;
    let first = original.create_entity(Mood::Wait(Duration::new(5, 7)))?;
    let kind = original.create_archetype::<Mood>()?;
    let odd = Odd {
        count: NonZero::<u8>::MAX,
        letter: '\0',
        wide: (u128::MAX, i64::MIN, u64::MAX),
        floats: [f32::NAN, f32::NEG_INFINITY, -0.0],
        exact: 0.1 + 0.2,
        nested: Some(None),
        kind,
        bytes: [0, 255],
    };
    let words = [("None".into(), Some("None".into())), ("Some".into(), None)].into();
    let mind = Mind { debts: [(first, 1), (Entity::NULL, 2)].into(), words, plan: Plan::Rest };
    let any =
        Value::List(vec![Value::U8(1), Plan::Visit(first).to_state(), Some(0.5_f32).to_state()]);
    let chain = Chain(Some(Chain(Some(Chain(None).into())).into()));
    original.create_entity((odd, mind, Notes { any, list: NativeBox::new(vec![first]), chain }))?;
    let floats = [f32::MAX, f32::MIN_POSITIVE, 7.038531e-26];
    original.create_entity(Odd { floats, nested: None, kind: Default::default(), ..odd })?;

    for format in FORMATS {
        let (mut copy, text) = (world()?, format.print(&original.to_scene(&BTreeMap::new())?));
        format.load(&mut copy, &text)?;
        assert_eq!(copy.state_hash()?, original.state_hash()?, "{text}");
    }
    Ok(())
}

#[test]
fn g17_chosen_entities_bring_their_groups_and_name_what_is_outside() -> TestResult {
    let mut world = world()?;
    let [player, dead] = [world.create_entity(())?, world.create_entity(Ash)?];
    let tail = world.create_entity(Owner(Some(player)))?;
    let wolf = world.create_entity((Health { now: 0.1, most: 2 }, Pack(dead)))?;
    world.link(wolf, &[tail])?;
    world.destroy_entity(dead)?;

    let unnamed = world.scene_of(&[wolf], &BTreeMap::new());
    assert_refused!(unnamed, Error::Scene { problem, .. } if problem.contains("give it a name"));
    assert_refused!(world.scene_of(&[dead], &BTreeMap::new()), Error::DeadEntity { .. });
    let scene = world.scene_of(&[wolf], &[("player".into(), player)].into())?;
    let expected = r#"{"entities":[{"group":["entity-1"],"Health":{"now":0.1,"most":2},"Pack":"None"},{"name":"entity-1","Owner":"player"}]}"#;
    assert_eq!(Json.print(&scene), expected);
    Ok(())
}

#[test]
fn g17_managed_types_go_by_their_state_their_codec_or_their_default() -> TestResult {
    #[derive(ManagedComponent, Clone, Default)]
    #[component(local)]
    struct Sprite(Option<std::sync::Arc<u8>>);

    #[derive(ManagedComponent, Clone)]
    struct Script(std::sync::Arc<str>);

    #[derive(ManagedComponent, Clone)]
    struct Seconds(u64);

    impl State for Seconds {
        fn to_state(&self) -> Value {
            self.0.to_state()
        }

        fn from_state(value: &Value) -> Result<Self, Mismatch> {
            u64::from_state(value).map(Self)
        }

        fn blank_state() -> Self {
            Self(0)
        }
    }

    #[derive(ManagedComponent, Clone)]
    struct Watch(EntityQuery);

    let mut world = world()?;
    world.register_components::<(Sprite, Script, Seconds, Watch)>()?;
    let text = r#"{"entities":[{"Script":"hi","Seconds":4,"Sprite":{}}]}"#;
    assert_refused!(Json.load(&mut world, text), Error::Scene { problem, .. } if problem.contains("register_codec"));
    world.register_codec(
        |script: &Script| Ok(script.0.as_bytes().into()),
        |bytes| Ok(Script(str::from_utf8(bytes)?.into())),
    )?;
    let level = Json.load(&mut world, text)?;
    assert_eq!(Json.print(&world.to_scene(&level.names)?), text.replace(r#""hi""#, "[104,105]"));

    let query = world.query().all::<Seconds>().build()?;
    world.create_entity(Watch(query))?;
    assert_refused!(world.to_scene(&level.names), Error::Scene { place, .. } if place.ends_with("Watch"));
    Ok(())
}

#[test]
fn g17_what_no_load_would_take_is_not_written() -> TestResult {
    let mut world = world()?;
    let plan = (0..20).fold(Plan::Rest, |plan, _| Plan::Then(plan.into(), Plan::Rest.into()));
    world.create_entity(Mind { debts: BTreeMap::new(), words: BTreeMap::new(), plan })?;
    assert_refused!(world.to_scene(&BTreeMap::new()), Error::Scene { problem, .. } if problem.contains("nested"));
    Ok(())
}
