//! Relations in scenes.

use ashlar_ecs::*;
use ashlar_tests::{TestResult, assert_refused};

use crate::game::Format::*;
use crate::game::*;
use crate::refusals::refusal;

fn children(world: &World, parent: Entity) -> Result<Vec<Entity>> {
    Ok(world.related::<ChildOf>()?.sources(parent).collect())
}

#[test]
fn g17_sources_are_in_the_scenes_order_whatever_their_ids() -> TestResult {
    let text = r#"entities = [
        { name = "a", ChildOf = "root", Owes = [{ to = "c", coins = 1 }, { to = "root", coins = 0 }] },
        { name = "b", ChildOf = "root", Owes = [["c", 2], ["c", 3]] },
        { name = "c", ChildOf = "root", sources.Owes = ["b"] },
        { name = "root" },
    ]"#;
    let mut world = world()?;
    for old in world.create_entities([(); 4])? {
        world.destroy_entity(old)?;
    }
    let level = Toml.load(&mut world, text)?;
    let [a, b, c, root] = ["a", "b", "c", "root"].map(|name| level[name]);
    assert_eq!(children(&world, root)?, [a, b, c]);
    assert!(world.related::<Owes>()?.sources(c).eq([b, a]));
    assert_eq!(
        world.get_buffer::<Owes>(a)?,
        [Owes { to: c, coins: 1 }, Owes { to: root, coins: 0 }]
    );
    Ok(world.check_invariants()?)
}

#[test]
fn g17_an_instance_gets_its_prefabs_children() -> TestResult {
    let text = r#"
        prefabs = [
            { name = "ship" },
            { name = "turret", ChildOf = "ship", Length = 1 },
            { ChildOf = "turret" },
            { name = "flagship", prefab = "ship" },
            { name = "flag", ChildOf = "flagship/turret" },
        ]
        entities = [{ name = "argo", prefab = "flagship", parts.turret.Length = 2 }]"#;
    let mut world = world()?;
    let level = Toml.load(&mut world, text)?;
    assert_eq!(children(&world, level["argo"])?, [level["argo/turret"]]);
    assert_eq!(world.get_component::<Length>(level["argo/turret"])?, Length(2));
    assert_eq!(world.get_component::<ChildOf>(level["argo/flag"])?.0, level["argo/turret"]);
    let instance = world.instantiate(level["flagship"])?;
    for root in [level["argo"], instance] {
        assert_eq!(world.related::<ChildOf>()?.descendants(root).count(), 3);
    }
    Ok(world.check_invariants()?)
}

#[test]
fn g17_a_cycle_in_a_hierarchy_is_refused_before_anything_is_made() -> TestResult {
    let text = r#"entities = [
        { ChildOf = "a" }, { name = "a", ChildOf = "b" }, { name = "b", ChildOf = "a" },
    ]"#;
    let (place, problem) = refusal(Toml, text)?;
    assert_eq!(place, "entities[a].ChildOf");
    assert!(problem.contains("its own ancestor"), "{problem}");
    Ok(())
}

#[test]
fn g17_a_target_with_no_room_for_its_list_is_refused_before_anything_is_made() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Full([u8; 16_256]);

    impl Default for Full {
        fn default() -> Self {
            Self([0; 16_256])
        }
    }

    let mut world = world()?;
    let (full, small) = (world.create_entity(Full([0; 16_256]))?, world.create_entity(())?);
    let before = world.state_hash()?;
    let mut child = Toml.parse("entities = [{ ChildOf = 'a' }]")?;
    assert_refused!(world.load_scene(child.bind("a", full)), Error::Scene { .. });
    let own = Toml.load(&mut world, "entities = [{ ChildOf = 'a' }, { name = 'a', Full = {} }]");
    assert_refused!(own, Error::Scene { place, .. } if place.ends_with("ChildOf"));
    assert_eq!(world.state_hash()?, before);
    let level = world.load_scene(child.bind("a", small))?;
    assert_eq!(children(&world, small)?, level.entities);
    Ok(())
}

#[test]
fn g17_children_are_written_with_their_parent_and_keep_their_order() -> TestResult {
    let mut original = world()?;
    let (parent, made) =
        (original.create_entity(())?, original.create_entities((0..3).map(Length))?);
    for place in [2, 0, 1] {
        original.add_component(made[place], ChildOf(parent))?;
    }
    let names = [("parent".into(), parent)].into();
    for scene in [original.to_scene(&names)?, original.scene_of(&[parent], &names)?] {
        let mut copy = world()?;
        let level = Toml.load(&mut copy, &Toml.print(&scene))?;
        let lengths =
            children(&copy, level["parent"])?.into_iter().map(|own| copy.get_component(own));
        assert_eq!(lengths.collect::<Result<Vec<Length>>>()?, [2, 0, 1].map(Length));
    }
    Ok(())
}

#[test]
fn g17_sources_nest_in_entities_and_prefabs() -> TestResult {
    let text = r#"
        prefabs = [
            { name = "coin", Length = 1 },
            { name = "chest", sources.HeldBy = [
                { name = "bag", Length = 2, sources.HeldBy = [{ prefab = "coin", Length = 3 }] },
                { prefab = "coin" },
            ] },
        ]
        [[entities]]
        name = "hoard"
        prefab = "chest"
        parts.bag.Length = 4
        sources.HeldBy = [{ Length = 5 }]
        sources.Owes = [{ name = "thief", Owes = [{ coins = 6 }] }]"#;
    let mut world = world()?;
    let level = Toml.load(&mut world, text)?;
    let later = world.instantiate(level["chest"])?;
    for (root, expected) in [(level["hoard"], &[4, 3, 1, 5][..]), (later, &[2, 3, 1])] {
        let held = Vec::from_iter(world.related::<HeldBy>()?.descendants(root));
        assert!(held.iter().all(|&own| !world.has_component::<Prefab>(own)));
        let lengths = held.iter().map(|&own| Ok(world.get_component::<Length>(own)?.0));
        assert_eq!(lengths.collect::<Result<Vec<_>>>()?, expected);
    }
    assert_eq!(world.get_buffer::<Owes>(level["thief"])?, [Owes { to: level["hoard"], coins: 6 }]);
    Ok(world.check_invariants()?)
}

#[test]
fn g17_sources_that_would_not_be_what_they_seem_are_refused() -> TestResult {
    let mistakes = [
        ("entities = [{ name = 'a' }, { sources.HeldBy = ['a'] }]", "has no `HeldBy` that leads"),
        ("entities = [{ sources.HeldBy = [{ HeldBy = 'None' }] }]", "has no `HeldBy` that leads"),
        ("entities = [{ sources.Owes = [{}] }]", "the field `coins` is left out"),
        ("entities = [{ sources.Length = [{}] }]", "only a relation has sources"),
        ("entities = [{ 'Sources<HeldBy>' = [] }]", "under `sources`"),
        ("prefabs = [{ sources.Owes = [{ Owes = [{ coins = 1 }] }] }]", "would get no copy"),
        (
            "prefabs = [{ name = 'p', sources.HeldBy = [{}] }]
             entities = [{ prefab = 'p', without = ['Sources<HeldBy>'] }]",
            "gets all of its prefab's parts",
        ),
    ];
    for (text, expected) in mistakes {
        let (_, problem) = refusal(Toml, text)?;
        assert!(problem.contains(expected), "{problem}");
    }
    Ok(())
}

#[test]
fn g17_a_prefab_and_an_entity_are_never_parts_of_each_other() -> TestResult {
    let (changes, vanishes) = ("an entity a part of a prefab", "a prefab a part of an entity");
    let mistakes = [
        ("", "HeldBy = 'p'", changes),
        ("group = ['e']", "", changes),
        ("}, { name = 'knife', HeldBy = 'p'", "prefab = 'knife'", changes),
        ("ChildOf = 'e'", "", vanishes),
        ("", "group = ['p']", vanishes),
    ];
    let text = |prefab, entity| {
        format!("prefabs = [{{ name = 'p', {prefab} }}]\nentities = [{{ name = 'e', {entity} }}]")
    };
    for (prefab, entity, expected) in mistakes {
        let (_, problem) = refusal(Toml, &text(prefab, entity))?;
        assert!(problem.contains(expected), "{problem}");
    }

    let mut world = world()?;
    let level = Toml.load(&mut world, &text("Owner = 'e'", "Owner = 'p', Owes = [['p', 1]]"))?;
    let mut bound = Toml.parse("entities = [{ HeldBy = 'p' }]")?;
    assert_refused!(world.load_scene(bound.bind("p", level["p"])), Error::Scene { problem, .. } if problem.contains(changes));
    world.add_component(level["e"], HeldBy(level["p"]))?;
    assert_refused!(world.to_scene(&level.names), Error::Scene { problem, .. } if problem.contains(changes));
    Ok(())
}
