//! M1, M2 and M9.

use ashlar_ecs::mods::{ComponentType, Link, Off, name_hash};
use ashlar_ecs::{Component, Error, World};
use ashlar_tests::{Log, TestResult, assert_refused};

use crate::mods::game::*;

#[test]
fn m1_a_name_that_does_not_resolve_gives_off_with_the_nearest() {
    let (mut world, _) = game(0, Healing::default());
    type Resolve = fn(&mut ashlar_ecs::mods::Loader) -> Result<(), Off>;
    let cases: [(Resolve, &str, &str); _] = [
        (|loader| loader.system("healing").map(drop), "healing", "Healing"),
        (|loader| loader.system("Healing")?.query("livng").map(drop), "livng", "living"),
        (|loader| ComponentType::resolve(loader, "Health").map(drop), "Health", "game::Health"),
        (|loader| health_field(loader).component().field::<u32>("new").map(drop), "new", "now"),
    ];
    for (init, name, nearest) in cases {
        let off = world.load_mod(&mod_of("typo", init)).unwrap_err();
        assert_eq!((off.name(), off.nearest()[0].as_str()), (Some(name), nearest));
        assert!(off.to_string().contains(&format!("`{name}`; the nearest: `{nearest}`")), "{off}");
    }
}

#[test]
fn m1_a_mod_whose_init_fails_or_panics_is_off_as_a_whole() -> TestResult {
    for panics in [false, true] {
        let (mut world, _) = game(0, Healing::default());
        let before = world.state_hash()?;
        let half = mod_of("half", |loader| {
            loader.hook(&loader.system("Healing")?, Link::default().exclusive(), |_, _| Ok(()))?;
            loader.query().all::<Health>().build()?;
            assert!(!panics, "no luck");
            Err(Off::new("no luck"))
        });
        assert!(world.load_mod(&half).unwrap_err().to_string().ends_with("no luck"));
        assert_eq!((world.loaded_mods().count(), world.state_hash()?), (0, before));

        world.update()?;
        assert_eq!(healths(&mut world)[0], 1);
        hook(&mut world, ("half", "Healing", Link::default()), |_, _| Ok(()))?;
    }
    Ok(())
}

#[test]
fn m1_init_runs_once_and_a_name_is_loaded_once() -> TestResult {
    let ((mut world, _), inits) = (game(0, Healing::default()), Log::default());
    let counted = mod_of("counted", |_| {
        inits.push(());
        Ok(())
    });
    world.load_mod(&counted)?;
    world.update()?;
    assert!(world.load_mod(&counted).unwrap_err().to_string().contains("loaded already"));
    assert_eq!(inits.take().len(), 1);
    Ok(())
}

#[test]
fn m2_the_loader_lists_every_system_with_its_queries() -> TestResult {
    let (mut world, _) = game(0, Healing::default());
    let gone = world.create_system(RollCall(Log::default()))?;
    world.destroy_system(gone)?;
    world.load_mod(&mod_of("lister", |loader| {
        let all = loader.systems();
        let names = Vec::from_iter(all.iter().map(|system| system.name()));
        assert!(names.contains(&"SimulationSystemGroup") && !names.contains(&"RollCall"));
        assert_eq!(Vec::from_iter(loader.system("Healing")?.query_names()), ["living", "query 2"]);
        Ok(())
    }))?;
    Ok(())
}

#[test]
fn m9_a_types_hash_follows_from_its_name_alone() -> TestResult {
    let (world, _) = game(0, Healing::default());
    let health = ComponentType::resolve(&world, "game::Health")?;
    assert_eq!((health.name(), health.hash()), ("game::Health", 0xea24_8f51));
    // FNV-1a's published value.
    assert_eq!(name_hash("a"), 0xe40c_292c);
    assert_eq!(health.field_type().to_string(), "{ now: u32 }");
    Ok(())
}

#[test]
fn m9_a_collision_is_refused_at_registration() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(name = "game::Type525878")]
    struct First;
    #[derive(Component, Clone, Copy)]
    #[component(name = "game::Type1409634")]
    struct Second;

    let mut world = World::new();
    world.create_entity(First)?;
    assert_refused!(world.create_entity(Second), Error::HashTaken { .. });
    assert!(ComponentType::resolve(&world, "game::Type1409634").is_err());
    Ok(())
}

#[test]
fn m9_a_barriers_stand_in_is_no_component() -> TestResult {
    let (mut world, _) = game(0, Healing::default());
    let before = ComponentType::all(&world);
    hook_on(&mut world, "Healing", |context, _| {
        Ok(context.create_command_buffer::<ashlar_ecs::barriers::EndSimulation>().map(drop)?)
    });
    world.update()?;
    assert_eq!((faults(&mut world).len(), ComponentType::all(&world)), (0, before));
    Ok(())
}
