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
        { name = "a", ChildOf = "root", Owes = [{ to = "c", coins = 1 }, { to = "root" }] },
        { name = "b", ChildOf = "root", Owes = [{ to = "c" }, { to = "c" }] },
        { name = "c", ChildOf = "root", "Sources<Owes>" = ["root", "b"] },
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

    let mut world = world()?;
    let (full, small) = (world.create_entity(Full([0; 16_256]))?, world.create_entity(())?);
    let before = world.state_hash()?;
    let mut child = Toml.parse("entities = [{ ChildOf = 'a' }]")?;
    assert_refused!(world.load_scene(child.bind("a", full)), Error::Scene { .. });
    let own = Toml.load(&mut world, "entities = [{ ChildOf = 'a' }, { name = 'a', Full = {} }]");
    assert_refused!(own, Error::Scene { .. });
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
