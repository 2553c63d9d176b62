//! A save meets a program that has changed.

use ashlar_ecs::barriers::BeginSimulation;
use ashlar_ecs::*;
use ashlar_tests::*;

/// Declares two versions of a type, which have one stable name.
macro_rules! versions {
    ($derive:ident, $attribute:ident, struct Old $old:tt, struct New $new:tt) => {
        #[derive($derive, Clone, Copy, Debug, PartialEq)]
        #[$attribute(name = "Thing")]
        struct Old $old

        #[derive($derive, Clone, Copy, Debug, PartialEq)]
        #[$attribute(name = "Thing")]
        struct New $new
    };
}

fn world_knowing<S: ComponentSet>() -> Result<World> {
    let mut world = World::new();
    world.register_components::<S>().map(|()| world)
}

/// What an entity with `old` has once it is loaded.
fn converted<New: Component>(old: impl Component, options: &LoadOptions) -> Result<New> {
    let (mut before, mut world) = (World::new(), world_knowing::<New>()?);
    let entity = before.create_entity(old)?;
    world.load_with(&before.save()?, options)?;
    world.get_component(entity)
}

fn complaint<T>(outcome: Result<T>) -> String {
    outcome.err().expect("it is refused").to_string()
}

#[test]
fn fields_may_be_added_removed_and_reordered_at_any_depth() -> TestResult {
    #[derive(Field, Clone, Copy, Debug, PartialEq)]
    struct Flat {
        x: f32,
        y: f32,
    }
    #[derive(Field, Clone, Copy, Debug, PartialEq)]
    struct Deep {
        z: f32,
        y: f32,
        x: f32,
    }
    versions!(
        Component,
        component,
        struct Old {
            kept: u8,
            gone: u64,
            corners: [Flat; 2],
        },
        struct New {
            added: Entity,
            corners: [Deep; 2],
            kept: u8,
        }
    );

    let old = Old { kept: 3, gone: 9, corners: [Flat { x: 1.0, y: 2.0 }; 2] };
    let corners = [Deep { z: 0.0, y: 2.0, x: 1.0 }; 2];
    assert_eq!(
        converted::<New>(old, &LoadOptions::new().discard_field("Thing", "gone"))?,
        New { added: Entity::NULL, corners, kept: 3 }
    );
    Ok(())
}

#[test]
fn variants_go_by_their_names() -> TestResult {
    #[derive(Field, Clone, Copy, Debug, PartialEq)]
    enum Few {
        Calm,
        Cross,
        Sly,
    }
    #[derive(Field, Clone, Copy, Debug, PartialEq)]
    #[repr(u32)]
    enum Many {
        Glad,
        Sad,
        Cross,
        Calm,
    }
    versions!(
        Component,
        component,
        struct Old {
            mood: Few,
        },
        struct New {
            mood: Many,
        }
    );

    assert_eq!(converted::<New>(Old { mood: Few::Cross }, &LoadOptions::new())?.mood, Many::Cross);
    let complaint = complaint(converted::<New>(Old { mood: Few::Sly }, &LoadOptions::new()));
    assert!(
        ["`Thing`", "`mood`", "`Sly`"].iter().all(|name| complaint.contains(name)),
        "{complaint}"
    );
    Ok(())
}

#[test]
fn a_changed_field_type_is_an_error_that_names_it_unless_it_is_migrated() -> TestResult {
    versions!(
        Component,
        component,
        struct Old {
            speeds: [u32; 2],
        },
        struct New {
            speeds: [f32; 2],
        }
    );
    let old = Old { speeds: [3, 4] };
    assert_eq!(
        complaint(converted::<New>(old, &LoadOptions::new())),
        "`Thing` cannot be converted: its field `speeds.0` is `u32`, but the program expects `f32`"
    );

    let options = LoadOptions::new().migrate("Thing", |thing| {
        let speeds = <[u32; 2]>::from_state(thing.field("speeds").ok_or("it has no speeds")?)?;
        thing.set_field("speeds", speeds.map(|speed| speed as f32).to_state());
        Ok(())
    });
    assert_eq!(converted::<New>(old, &options)?.speeds, [3.0, 4.0]);
    let failing = LoadOptions::new().migrate("Thing", |_| Err("too old".into()));
    assert_eq!(complaint(converted::<New>(old, &failing)), "`Thing` cannot be converted: too old");
    Ok(())
}

#[test]
fn a_changed_kind_is_an_error_that_names_the_type() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(name = "Thing")]
    struct Old(u32);
    #[derive(BufferElement, Clone, Copy)]
    #[component(name = "Thing")]
    struct New(u32);

    let mut before = World::new();
    before.create_entity(Old(1))?;
    let complaint = complaint(world_knowing::<New>()?.load(&before.save()?));
    assert_eq!(
        complaint,
        "`Thing` cannot be converted: it was saved as a component, and is now a buffer"
    );
    Ok(())
}

#[test]
fn wld_8_an_unknown_component_is_an_error_that_names_it_unless_it_is_renamed_or_discarded()
-> TestResult {
    let mut before = World::new();
    let entities = [before.create_entity((Health(1), Armor(2)))?, before.create_entity(Armor(3))?];
    let (save, health) = (before.save()?, Health::stable_name());

    let mut world = world_knowing::<(Armor, Radius)>()?;
    assert_refused!(world.load(&save), Error::Unknown { name, .. } if name == health);
    world.load_with(&save, &LoadOptions::new().rename(&health, &Radius::stable_name()))?;
    assert_eq!(world.get_component::<Radius>(entities[0])?, Radius(1));

    world.load_with(&save, &LoadOptions::new().discard(&health))?;
    assert_eq!(world.chunk_of(entities[0])?.archetype, world.chunk_of(entities[1])?.archetype);
    assert_eq!(
        world.query().all::<Armor>().build()?.to_component_array::<Armor>(&world)?,
        [2, 3].map(Armor)
    );
    Ok(world.check_invariants()?)
}

#[test]
fn a_residue_ends_when_its_last_cleanup_component_is_discarded() -> TestResult {
    let (mut before, mut world) = (World::new(), World::new());
    let entity = before.create_entity(Grave(1))?;
    before.destroy_entity(entity)?;
    world.load_with(&before.save()?, &LoadOptions::new().discard(&Grave::stable_name()))?;
    assert_eq!((world.entity_count(), world.create_entity(())?.version()), (0, 3));
    Ok(world.check_invariants()?)
}

#[test]
fn chunks_are_split_or_gain_room_when_a_type_changes_its_size() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(name = "Thing", enableable)]
    struct Small {
        number: u32,
    }
    #[derive(Component, Clone, Copy)]
    #[component(name = "Thing", enableable)]
    struct Large {
        number: u32,
        _added: [u64; 40],
    }

    let (mut small, mut large) = (World::new(), world_knowing::<Large>()?);
    let entities = small.create_entities((0..300).map(|number| Small { number }))?;
    entities
        .iter()
        .step_by(3)
        .try_for_each(|&entity| small.set_component_enabled::<Small>(entity, false))?;
    large.load(&small.save()?)?;
    assert!(large.chunk_of(entities[0])?.capacity < 50);
    let mut numbers = Vec::new();
    large.for_each::<&Large>(|large| numbers.push(large.number))?;
    assert_eq!(numbers, Vec::from_iter((0..300).filter(|number| number % 3 != 0)));
    large.check_invariants()?;

    small.load_with(&large.save()?, &LoadOptions::new().discard_field("Thing", "_added"))?;
    small.create_entities([Small { number: 0 }; 2000])?;
    Ok(small.check_invariants()?)
}

#[test]
fn a_buffers_elements_and_its_room_in_the_chunk_may_change() -> TestResult {
    #[derive(BufferElement, Clone, Copy)]
    #[component(name = "Thing", internal_capacity = 8)]
    struct Old {
        number: u8,
    }
    #[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
    #[component(name = "Thing", internal_capacity = 1)]
    struct New {
        twice: u8,
        number: u8,
    }

    let (mut before, mut world) = (World::new(), world_knowing::<New>()?);
    let entity = before.create_entity(())?;
    before.add_buffer(entity)?.extend([1, 2, 3].map(|number| Old { number }));
    let options = LoadOptions::new().migrate("Thing", |element| {
        element.set_field("twice", Value::U8(2 * Old::from_state(element)?.number));
        Ok(())
    });
    world.load_with(&before.save()?, &options)?;
    assert_eq!(
        world.get_buffer::<New>(entity)?,
        [1, 2, 3].map(|number| New { twice: 2 * number, number })
    );
    Ok(world.check_invariants()?)
}

#[test]
fn waiting_commands_are_converted_too() -> TestResult {
    versions!(
        Component,
        component,
        struct Old {
            a: u8,
            b: u16,
        },
        struct New {
            b: u16,
            c: u8,
        }
    );
    let (mut before, mut world) = (World::new(), world_knowing::<New>()?);
    let buffer =
        before.system_mut::<EntityCommandBufferSystem<BeginSimulation>>()?.create_command_buffer();
    let placeholder = buffer.record()?.create_entity((Old { a: 1, b: 2 }, Armor(1)));
    buffer.record()?.set_component(placeholder, Armor(2));

    let options = LoadOptions::new().discard_field("Thing", "a");
    assert_refused!(world.load_with(&before.save()?, &options), Error::Unknown { name, .. } if name == Armor::stable_name());
    world.load_with(&before.save()?, &options.discard(&Armor::stable_name()))?;
    world.update()?;
    assert_eq!(world.get_singleton::<New>()?, New { b: 2, c: 0 });
    Ok(())
}

#[test]
fn a_resource_changes_as_a_component_does() -> TestResult {
    #[derive(Resource, Clone)]
    #[resource(name = "Scores")]
    struct Old {
        best: u32,
        gone: String,
    }
    #[derive(Resource, Clone, Debug, PartialEq)]
    #[resource(name = "Scores")]
    struct New {
        names: Vec<String>,
        best: u32,
        #[state(skip)]
        cache: u8,
    }
    #[derive(Resource, Clone)]
    #[resource(name = "Scores")]
    struct Retyped {
        best: u64,
    }

    let [mut before, mut world, mut retyped] = [(); 3].map(|()| World::new());
    before.insert_resource(Old { best: 9, gone: "x".into() })?;
    assert_refused!(world.load(&before.save()?), Error::Unknown { what: "resource", .. });
    world.insert_resource(New { names: vec!["y".into()], best: 1, cache: 1 })?;
    let options = LoadOptions::new().discard_field("Scores", "gone");
    world.load_with(&before.save()?, &options)?;
    assert_eq!(*world.resource::<New>()?, New { names: Vec::new(), best: 9, cache: 0 });

    retyped.register_resource::<Retyped>()?;
    assert!(
        complaint(retyped.load_with(&before.save()?, &options))
            .starts_with("`Scores` cannot be converted: its field `best`")
    );
    world.load(&World::new().save()?)?;
    assert_refused!(world.resource::<New>(), Error::MissingResource { .. });
    Ok(())
}

#[test]
fn systems_may_come_and_go_unless_they_have_state() -> TestResult {
    struct Old {
        count: u32,
    }
    struct New {
        count: u32,
        step: u32,
    }
    impl System for Old {
        state_fields!(count);

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }
    }
    impl System for New {
        state_fields!(step, count);

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            self.count += self.step;
            Ok(())
        }
    }

    let (mut before, mut world) = (World::new(), World::new());
    before.add_system(Script::new(|_| Ok(())))?;
    before.add_system(Old { count: 40 })?;
    world.add_system(New { count: 0, step: 2 })?;
    assert_refused!(world.load(&before.save()?), Error::Unknown { what: "system", name, .. } if name == "Old");
    world.load_with(&before.save()?, &LoadOptions::new().rename("Old", "New"))?;
    world.update()?;
    assert_eq!(world.system::<New>()?.count, 42);
    Ok(())
}

#[test]
fn a_components_migration_and_new_name_hold_for_its_chunk_component() -> TestResult {
    let (mut before, mut world) =
        (World::new(), world_knowing::<(Radius, ChunkComponent<Radius>)>()?);
    let (entity, health) = (before.create_entity(Health(1))?, Health::stable_name());
    before.each(&[entity]).add_chunk_component(Health(2))?;
    let options =
        LoadOptions::new().rename(&health, &Radius::stable_name()).migrate(&health, |value| {
            *value = Radius(10 * Health::from_state(value)?.0).to_state();
            Ok(())
        });
    world.load_with(&before.save()?, &options)?;
    assert_eq!(
        (world.get_component(entity)?, world.get_chunk_component(entity)?),
        (Radius(10), Radius(20))
    );
    Ok(())
}

#[test]
fn a_type_that_is_no_longer_cleanup_leaves_residues_and_lost_bits_are_refused() -> TestResult {
    let (mut before, mut world) = (World::new(), world_knowing::<(Health, Armor)>()?);
    let (dead, shielded) = (before.create_entity(Grave(1))?, before.create_entity(Shield(1))?);
    before.destroy_entity(dead)?;
    before.set_component_enabled::<Shield>(shielded, false)?;
    let shield = Shield::stable_name();
    let options = LoadOptions::new()
        .rename(&Grave::stable_name(), &Health::stable_name())
        .rename(&shield, &Armor::stable_name());

    assert_refused!(world.load_with(&before.save()?, &options), Error::Conversion { name, .. } if name == shield);
    world.load_with(&before.save()?, &options.migrate(&shield, |_| Ok(())))?;
    assert_eq!((world.exists(dead), world.get_component(shielded)?), (false, Armor(1)));
    Ok(world.check_invariants()?)
}

#[test]
fn a_world_loads_its_own_save_though_only_a_waiting_command_has_named_a_type() -> TestResult {
    let mut world = World::new();
    let buffer =
        world.system_mut::<EntityCommandBufferSystem<BeginSimulation>>()?.create_command_buffer();
    buffer.record()?.create_entity(Health(1));
    world.load(&world.save()?)?;
    world.update()?;
    assert_eq!(world.get_singleton::<Health>()?, Health(1));
    Ok(())
}
