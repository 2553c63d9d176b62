//! F7 to F10: a load drops nothing in silence, and a save is whole and can be loaded.

use ashlar_ecs::reflect::ComponentType;
use ashlar_ecs::*;
use ashlar_tests::*;

use crate::faults::common::*;

/// A version of a game that has the field `$field` wherever a field can be.
macro_rules! version {
    ($version:ident, $field:ident) => {
        mod $version {
            use ashlar_ecs::*;

            #[derive(Component, Clone, Copy, Default)]
            #[component(name = "Purse")]
            pub struct Purse {
                pub $field: u64,
            }

            #[derive(BufferElement, Clone, Copy)]
            #[component(name = "Chest")]
            pub struct Chest(pub [Purse; 1]);

            #[derive(ManagedComponent, Clone)]
            #[component(name = "Vault")]
            pub struct Vault(pub Vec<Option<Purse>>);

            #[derive(Resource, Clone)]
            #[resource(name = "Bank")]
            pub struct Bank(pub NativeBox<Purse>, pub NativeBox<Purse>);

            pub struct Mint {
                pub $field: u64,
            }

            impl System for Mint {
                state_fields!($field);

                fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
                    Ok(())
                }
            }

            pub fn world($field: u64) -> Result<(World, Entity)> {
                let (mut world, purse) = (World::new(), Purse { $field });
                let (hero, shared) = (world.create_entity(purse)?, NativeBox::new(purse));
                world.add_buffer(hero)?.push(Chest([purse]));
                world.add_component(hero, Vault(vec![Some(purse)]))?;
                world.insert_resource(Bank(shared.clone(), shared))?;
                world.add_system(Mint { $field }).map(|_| (world, hero))
            }
        }
    };
}

version!(old, gold);
version!(new, coins);

const GOLD: [(&str, &str); 5] = [
    ("Purse", "gold"),
    ("Chest", "0.gold"),
    ("Vault", "0.gold"),
    ("Bank", "0.gold"),
    ("Mint", "gold"),
];

#[test]
fn f7_a_field_that_the_program_lacks_is_refused_wherever_it_is() -> TestResult {
    let (save, (mut world, _)) = (old::world(9000)?.0.save()?, new::world(1)?);
    let hash = world.state_hash()?;
    for (forgotten, _) in GOLD {
        let others = GOLD.into_iter().filter(|&(owner, _)| owner != forgotten);
        let options =
            others.fold(LoadOptions::new(), |all, (owner, path)| all.discard_field(owner, path));
        assert_says(
            world.load_with(&save, &options),
            &[forgotten, "gold`", "`coins`", "rename_field"],
        );
        assert_eq!(world.state_hash()?, hash);
    }
    Ok(())
}

#[test]
fn f7_a_renamed_field_keeps_its_value_wherever_it_is() -> TestResult {
    let (save, (mut world, _)) = (old::world(9000)?.0.save()?, new::world(1)?);
    let rename = |all: LoadOptions, (owner, path)| all.rename_field(owner, path, "coins");
    world.load_with(&save, &GOLD.into_iter().fold(LoadOptions::new(), rename))?;
    assert_eq!(world.state_hash()?, new::world(9000)?.0.state_hash()?);
    Ok(())
}

#[test]
fn f7_a_rename_never_overwrites_another_saved_field() -> TestResult {
    let (mut world, _) = old::world(1)?;
    let options = LoadOptions::new().rename_field("Bank", "0", "1");
    assert_says(world.load_with(&world.save()?, &options), &["`0` cannot become `1`"]);
    Ok(())
}

#[test]
fn f7_a_misspelt_or_repeated_field_given_to_reflection_is_an_error() -> TestResult {
    let purse = ComponentType::resolve(&new::world(0)?.0, "Purse")?;
    let with = |names: &[&str]| {
        let fields = names.iter().map(|&name| (name.to_owned(), Value::U64(3)));
        purse.values(&[Value::Struct(fields.collect())]).map(drop)
    };
    with(&["coins"])?;
    assert_says(with(&["cions"]), &["`cions`", "`coins`"]);
    assert_says(with(&["coins", "coins"]), &["`coins`"]);
    Ok(())
}

macro_rules! spawners {
    ($($module:ident),+) => {$(
        mod $module {
            use ashlar_ecs::*;

            pub struct Spawner(pub u32);

            impl System for Spawner {
                state_fields!(0);

                fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
                    Ok(())
                }
            }
        }
    )+};
}

spawners!(enemies, pickups, foes, loot);

#[test]
fn f8_namesakes_each_get_their_own_state_or_are_refused() -> TestResult {
    let mut old = World::new();
    old.add_system(enemies::Spawner(500))?;
    old.add_system(pickups::Spawner(3))?;
    let save = old.save()?;

    let mut reordered = World::new();
    reordered.add_system(pickups::Spawner(0))?;
    reordered.add_system(enemies::Spawner(0))?;
    reordered.load(&save)?;
    assert_eq!(reordered.system::<enemies::Spawner>()?.0, 500);

    let mut one_moved = World::new();
    one_moved.add_system(loot::Spawner(0))?;
    one_moved.add_system(enemies::Spawner(0))?;
    one_moved.load(&save)?;
    assert_eq!(one_moved.system::<loot::Spawner>()?.0, 3);

    let mut both_moved = World::new();
    both_moved.add_system(loot::Spawner(0))?;
    both_moved.add_system(foes::Spawner(0))?;
    assert_says(both_moved.load(&save), &["enemies::Spawner", "rename"]);
    let options = LoadOptions::new()
        .rename("suite::faults::saves::enemies::Spawner", "suite::faults::saves::foes::Spawner");
    both_moved.load_with(&save, &options)?;
    assert_eq!(
        (both_moved.system::<foes::Spawner>()?.0, both_moved.system::<loot::Spawner>()?.0),
        (500, 3)
    );
    Ok(())
}

#[test]
fn f9_no_copy_or_hash_is_handed_out_before_a_panic_has_been_reported() -> TestResult {
    let copies: [fn(&mut World) -> Result<()>; 6] = [
        |world| world.state_hash().map(drop),
        |world| world.snapshot().map(drop),
        |world| SnapshotRing::new(1).push(world),
        |world| world.save().map(drop),
        |world| World::new().copy_entities_from(world, &[]).map(drop),
        |world| move_all(world, &mut World::new()).map(drop),
    ];
    for (copy, is_met_earlier) in copies.into_iter().flat_map(|copy| [(copy, false), (copy, true)])
    {
        let mut world = with_workers(1);
        world.create_entities((0..1000).map(Health))?;
        world
            .entity_job::<&mut Health>()
            .schedule(|health, _| assert!(health.0 != 500, "a bug"))?;
        if is_met_earlier {
            world.create_entity(())?;
        }
        assert_says(copy(&mut world), &["a bug"]);
        copy(&mut world)?;
    }
    Ok(())
}

#[test]
fn f10_a_save_that_needs_far_more_memory_than_its_length_loads() -> TestResult {
    let mut world = World::new();
    let hoarder = world.create_entity(())?;
    // The memory is never touched, so the system does not provide it.
    world.add_buffer::<Item>(hoarder)?.set_capacity(300 << 20)?;
    let (save, hash) = (world.save()?, world.state_hash()?);
    world.load(&save)?;
    assert_eq!(world.state_hash()?, hash);
    Ok(())
}

#[test]
fn f10_a_type_that_only_a_waiting_command_named_is_known_to_the_world_that_saved_it() -> TestResult
{
    let mut world = World::new();
    let before = world.snapshot()?;
    let barrier = world.system_mut::<EntityCommandBufferSystem<barriers::EndSimulation>>()?;
    barrier.create_command_buffer().record()?.create_entity(Armor(4));
    let save = world.save()?;
    world.restore(&before)?;
    world.load(&save)?;
    world.update()?;
    assert_eq!(world.get_singleton::<Armor>()?, Armor(4));
    Ok(())
}
