//! F5 and F6: which mods are on is state, and a save knows its mods.

use ashlar_ecs::mods::{Link, Loader, Mod, Off};
use ashlar_ecs::*;
use ashlar_tests::*;

use crate::faults::common::*;

struct Tick;

impl System for Tick {
    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        Ok(())
    }
}

/// Creates an entity with this health in each frame, until its hook or its job fails on frame 5.
struct Spawns(&'static str, u32);

impl Mod for Spawns {
    fn name(&self) -> &str {
        self.0
    }

    fn init(&self, loader: &mut Loader) -> Result<(), Off> {
        let (tick, health) = (loader.system("Tick")?, self.1);
        loader.register_components::<Health>()?;
        loader.hook(&tick, Link::default(), move |context, next| {
            match (context.frame(), health) {
                (5, 1) => return Err("a bug".into()),
                (5, _) => _ = context.job(()).schedule(|()| panic!("a bug"))?,
                _ => _ = context.create_entity(Health(health))?,
            }
            next.run(context);
            Ok(())
        })
    }
}

const WOLVES: Spawns = Spawns("wolves", 1);
const BEARS: Spawns = Spawns("bears", 2);

fn modded(mods: &[Spawns]) -> Result<World> {
    let mut world = World::new();
    world.add_system(Tick)?;
    mods.iter().for_each(|one| world.load_mod(one).expect("it resolves"));
    Ok(world)
}

#[test]
fn f5_a_replay_across_a_mods_fault_equals_the_first_run() -> TestResult {
    assert_exact(|| modded(&[WOLVES, BEARS]))
}

#[test]
fn f5_a_mod_that_is_off_is_restored_and_saved_as_off() -> TestResult {
    let mut world = modded(&[WOLVES])?;
    let on = world.snapshot()?;
    world.set_mod_enabled("wolves", false)?;
    let (off, save) = (world.snapshot()?, world.save()?);
    let is_on = |world: &World| world.loaded_mods().all(|own| own.is_enabled);
    world.restore(&on)?;
    assert!(is_on(&world));
    world.restore(&off)?;
    assert!(!is_on(&world));
    let mut other = modded(&[WOLVES])?;
    other.load(&save)?;
    assert!(!is_on(&other));
    Ok(())
}

#[test]
fn f5_a_restore_across_the_loading_or_unloading_of_a_mod_is_refused() -> TestResult {
    let mut world = modded(&[WOLVES])?;
    let snapshot = world.snapshot()?;
    world.load_mod(&BEARS)?;
    assert_says(world.restore(&snapshot), &["`bears` was loaded"]);
    world.unload_mod("bears")?;
    world.restore(&snapshot)?;
    world.unload_mod("wolves")?;
    assert_says(world.restore(&snapshot), &["`wolves` was unloaded"]);
    Ok(())
}

#[test]
fn f6_leaving_out_a_saves_mod_must_be_asked_for() -> TestResult {
    let (save, mut world) = (modded(&[WOLVES, BEARS])?.save()?, modded(&[WOLVES])?);
    assert_says(world.load(&save), &["`bears`", "discard"]);
    world.load_with(&save, &LoadOptions::new().discard("bears"))?;
    Ok(())
}

#[test]
fn f6_a_load_gives_the_mods_the_order_that_they_were_saved_in() -> TestResult {
    let (mut world, mut other) = (modded(&[WOLVES, BEARS])?, modded(&[BEARS, WOLVES])?);
    other.load(&world.save()?)?;
    assert_eq!(play(&mut other, 2)?, play(&mut world, 2)?);
    Ok(())
}

#[test]
fn f6_a_system_that_is_made_again_keeps_its_hooks() -> TestResult {
    let mut world = World::new();
    let tick = world.add_system(Tick)?;
    world.load_mod(&WOLVES)?;
    world.destroy_system(tick)?;
    world.add_system(Tick)?;
    world.update()?;
    assert_eq!(world.entity_count(), 1);
    Ok(())
}

#[test]
fn f8_a_mod_must_tell_namesakes_apart() -> TestResult {
    struct Hooks(&'static str);

    impl Mod for Hooks {
        fn name(&self) -> &str {
            "hooks"
        }

        fn init(&self, loader: &mut Loader) -> Result<(), Off> {
            loader.hook(&loader.system(self.0)?, Link::default(), |_, _| Ok(()))
        }
    }

    struct Tick;

    impl System for Tick {
        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            Ok(state.create_entity(()).map(drop)?)
        }
    }

    let mut world = modded(&[])?;
    world.add_system(Tick)?;
    let (refusal, path) =
        (world.load_mod(&Hooks("Tick")).unwrap_err(), std::any::type_name::<Tick>());
    assert!(refusal.to_string().contains(path), "{refusal}");
    world.load_mod(&Hooks(path))?;
    world.update()?;
    assert_eq!(world.entity_count(), 0);
    Ok(())
}
