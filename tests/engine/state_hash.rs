//! The state hash sees all that shapes the future, and nothing else.

use std::collections::BTreeMap;

use ashlar_ecs::*;
use ashlar_tests::*;

fn hash_of<R>(build: impl FnOnce(&mut World) -> Result<R>) -> StateHash {
    let mut world = World::new();
    build(&mut world).unwrap();
    world.state_hash().unwrap()
}

/// Whether the hash tells apart the worlds that `build` makes from `false` and from `true`.
fn tells_apart<R>(build: impl Fn(&mut World, bool) -> Result<R>) -> bool {
    let hash = |variant| hash_of(|world| build(world, variant));
    assert_eq!(hash(true), hash(true), "equal worlds have equal hashes");
    hash(false) != hash(true)
}

/// Entities breed, die and change archetype, all through a parallel command writer.
fn breed(state: &mut SystemState) -> SystemResult {
    let buffer = state.system_mut::<EntityCommandBufferSystem>()?.create_command_buffer();
    let job = state.entity_job::<(Entity, &mut Seat)>().with(buffer.parallel_writer());
    let job = job.schedule_parallel(|(entity, seat), commands| {
        seat.0 = seat.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        // Few keys, so that most commands tie with those of other threads.
        let mut commands = commands.with_key(seat.0 as usize % 3);
        match seat.0 >> 30 {
            0 => commands.destroy_entity(entity),
            1 => commands.add_component(entity, Undead),
            2 => commands.remove_component::<Undead>(entity),
            _ => {
                let child = commands.create_entity((Seat(!seat.0), Target(entity)));
                commands.add_zeroed::<Follower>(entity);
                commands.append_to_buffer(entity, Follower(child));
            }
        }
    })?;
    state.system_mut::<EntityCommandBufferSystem>()?.add_job_handle_for_producer(&job);
    Ok(())
}

#[test]
fn it_is_the_same_at_any_number_of_workers() -> TestResult {
    let history = |workers| -> Result<Vec<StateHash>> {
        let mut world = with_workers(workers);
        world.create_entities((0..2000).map(|number| Seat(number * 7919)))?;
        world.add_system(Script::new(breed))?;
        world.add_system(EntityCommandBufferSystem::<()>::default())?;
        let hashes = (0..8).map(|_| world.update().and_then(|()| world.state_hash())).collect();
        assert!(world.query().all::<Follower>().build()?.count(&world)? > 100);
        hashes
    };

    let alone = history(0)?;
    assert_eq!(history(1)?, alone);
    assert_eq!(history(3)?, alone);
    Ok(())
}

/// Sets a byte of `value` that no field covers.
#[allow(unsafe_code)]
fn scribble<T>(value: &mut T, padding: usize, byte: u8) {
    assert!(padding < size_of::<T>());
    // SAFETY: the byte lies within the value, and padding may hold anything.
    unsafe { std::ptr::from_mut(value).cast::<u8>().add(padding).write(byte) }
}

#[test]
fn it_is_blind_to_padding() {
    #[derive(Component, Clone, Copy)]
    #[repr(C)]
    struct Padded(u8, u32);
    #[derive(BufferElement, Clone, Copy)]
    struct Element(Padded);
    #[derive(Resource, Clone)]
    struct Kept(Padded);

    assert!(!tells_apart(|world, variant| {
        let entity = world.create_entity(Padded(1, 2))?;
        world.add_buffer(entity)?.push(Element(Padded(1, 2)));
        world.insert_resource(Kept(Padded(1, 2)))?;

        scribble(world.get_component_mut::<Padded>(entity)?, 1, variant.into());
        scribble(&mut world.get_buffer_mut::<Element>(entity)?[0].0, 1, variant.into());
        scribble(&mut world.resource_mut::<Kept>()?.0, 1, variant.into());
        Ok(())
    }));
}

/// Storing a placeholder is a mistake (ECB-2), but it must be the same mistake on every run.
#[test]
fn it_is_blind_to_how_many_command_buffers_the_process_has_made() {
    let with_stray_placeholder = |world: &mut World| {
        let placeholder = EntityCommandBuffer::new().record()?.create_entity(());
        world.create_entity(Target(placeholder))
    };
    assert_eq!(hash_of(with_stray_placeholder), hash_of(with_stray_placeholder));
}

#[test]
fn it_is_blind_to_the_order_in_which_types_were_first_used() {
    assert!(!tells_apart(|world, variant| {
        if variant {
            world.query().any::<(Undead, Shield, Armor, Health)>().build()?;
        }
        world.create_entity((Health(1), Armor(2), Shield(3)))
    }));
}

#[test]
fn it_is_blind_to_dirty_epochs_and_to_the_order_of_inserting_resources() {
    #[derive(Resource, Clone)]
    struct Numbered<const N: u8>;

    assert!(!tells_apart(|world, variant| {
        if variant {
            // Taking a snapshot begins a dirty epoch.
            world.snapshot()?;
            world.insert_resource(Numbered::<2>)?;
        }
        world.insert_resource(Numbered::<1>)?;
        world.insert_resource(Numbered::<2>)?;
        world.create_entity(Health(1))
    }));
}

#[test]
fn it_sees_types_values_elements_and_enable_bits() {
    assert!(tells_apart(|world, variant| world.create_entity(Health(variant.into()))));
    assert!(tells_apart(|world, variant| if variant {
        world.create_entity(Health(1))
    } else {
        world.create_entity(Armor(1))
    }));
    assert!(tells_apart(|world, variant| {
        let entity = world.create_entity(Stunned)?;
        world.set_component_enabled::<Stunned>(entity, variant)
    }));
    assert!(tells_apart(|world, variant| {
        let entity = world.create_entity(())?;
        world.add_buffer(entity)?.extend([Item(0), Item(0), Item(variant.into())]);
        Ok(())
    }));
}

#[test]
fn it_sees_shared_values_and_chunk_values() {
    assert!(tells_apart(|world, variant| {
        let entity = world.create_entity(())?;
        world.add_shared_component(entity, Team(variant.into()))
    }));
    assert!(tells_apart(|world, variant| {
        let entity = world.create_entity(())?;
        world.each(&[entity]).add_chunk_component(Radius(variant.into()))
    }));
}

#[test]
fn it_is_blind_to_shared_values_that_nothing_holds_any_more() {
    assert!(!tells_apart(|world, variant| {
        let entity = world.create_entity(())?;
        world.add_shared_component(entity, Team(1 + u32::from(variant)))?;
        world.set_shared_component(entity, Team(9))
    }));
}

#[test]
fn it_sees_whether_an_entity_is_a_residue() {
    assert!(tells_apart(|world, variant| {
        let entities = world.create_entities([Grave(1); 2])?;
        world.destroy_entity(entities[usize::from(variant)])
    }));
}

#[test]
fn it_sees_who_has_a_managed_component_and_its_value() {
    #[derive(ManagedComponent, Clone)]
    struct Note(String);

    assert!(tells_apart(|world, variant| {
        let entities = world.create_entities([(); 2])?;
        world.add_component(entities[usize::from(variant)], Note(String::new()))
    }));
    assert!(tells_apart(|world, variant| {
        let entity = world.create_entity(())?;
        world.add_component(entity, Note(variant.to_string()))
    }));
}

#[test]
fn it_is_blind_to_the_past_of_the_world_that_entities_came_from() {
    assert!(!tells_apart(|world, variant| {
        let mut source = World::new();
        if variant {
            source.create_archetype::<(Team, Armor)>()?;
            let earlier = source.create_entity(())?;
            source.destroy_entity(earlier)?;
            advance_version(&mut source)?;
        }
        let entity = source.create_entity(Health(1))?;
        source.add_component(entity, Target(entity))?;
        source.add_shared_component(entity, Team(1))?;
        world.copy_entities_from(&source, &[entity])?;
        move_all(&mut source, world)
    }));
}

/// It decides when the buffer next grows (BUF-3).
#[test]
fn it_sees_a_buffers_capacity() {
    assert!(tells_apart(|world, variant| {
        let entity = world.create_entity(())?;
        world.add_buffer::<Item>(entity)?.set_capacity(8 + usize::from(variant))
    }));
}

#[test]
fn it_sees_which_buffer_an_element_is_in() {
    assert!(tells_apart(|world, variant| {
        let archetype = world.create_archetype::<Item>()?;
        let entities = world.create_entities_of(archetype, 2)?;
        world.get_buffer_mut(entities[usize::from(variant)])?.push(Item(1));
        Ok(())
    }));
}

#[test]
fn it_sees_an_archetype_field_as_its_set_of_types() {
    #[derive(Component, Clone, Copy)]
    struct Spawner(EntityArchetype);

    assert!(tells_apart(|world, variant| {
        let archetypes = [world.create_archetype::<Health>()?, world.create_archetype::<Armor>()?];
        world.create_entity(Spawner(archetypes[usize::from(variant)]))
    }));
}

#[test]
fn it_sees_the_versions_of_free_slots() {
    assert!(tells_apart(|world, variant| {
        for _ in 0..=u8::from(variant) {
            let entity = world.create_entity(())?;
            world.destroy_entity(entity)?;
        }
        Ok(())
    }));
}

#[test]
fn it_sees_the_order_of_archetypes_and_of_rows() {
    assert!(tells_apart(|world, variant| {
        if variant {
            world.create_archetype::<Armor>()?;
        }
        world.create_archetype::<Health>()?;
        world.create_archetype::<Armor>()
    }));
    assert!(tells_apart(|world, variant| {
        let entities = world.create_entities([(); 2])?;
        world.add_component(entities[usize::from(variant)], Undead)?;
        world.add_component(entities[usize::from(!variant)], Undead)
    }));
}

#[test]
fn it_sees_which_chunk_is_filled_next() {
    assert!(tells_apart(|world, variant| {
        let entities = world.create_entities([Seat(0); 8])?;
        for index in if variant { [3, 7] } else { [7, 3] } {
            world.destroy_entity(entities[index])?;
        }
        Ok(())
    }));
}

#[test]
fn it_sees_change_versions() {
    assert!(tells_apart(|world, variant| {
        let entity = world.create_entity(Health(1))?;
        advance_version(world)?;
        if variant { world.set_component(entity, Health(1)) } else { Ok(()) }
    }));
}

#[test]
fn it_sees_order_versions() {
    assert!(tells_apart(|world, early| {
        let entities = world.create_entities([(); 2])?;
        if early {
            world.destroy_entity(entities[1])?;
        }
        advance_version(world)?;
        world.destroy_entity(entities[1])
    }));
}

#[test]
fn it_sees_the_frame_and_whether_systems_are_enabled() {
    assert!(tells_apart(|world, variant| if variant { world.update() } else { Ok(()) }));
    assert!(tells_apart(|world, variant| {
        let system = world.add_system(Script::new(|_| Ok(())))?;
        world.set_system_enabled(system, variant)
    }));
}

#[test]
fn it_sees_each_field_of_a_resource_unless_that_is_skipped() {
    #[derive(State, Clone, Default)]
    struct Entry {
        words: Vec<String>,
        author: Option<Entity>,
    }

    #[derive(Resource, Clone, Default)]
    struct Journal {
        entries: BTreeMap<u32, Entry>,
        #[state(skip)]
        cache: u32,
    }

    let hash = |day, words: [&str; 2], author, cache| {
        let entry = Entry { words: words.map(String::from).into(), author };
        let journal = Journal { entries: [(day, entry)].into(), cache };
        hash_of(|world| {
            world.insert_resource(journal)?;
            assert_eq!(world.resource::<Journal>()?.cache, cache);
            Ok(())
        })
    };
    let usual = hash(1, ["ab", "c"], None, 0);
    assert_ne!(hash(2, ["ab", "c"], None, 0), usual);
    assert_ne!(hash(1, ["a", "bc"], None, 0), usual);
    assert_ne!(hash(1, ["ab", "c"], Some(Entity::NULL), 0), usual);
    assert_eq!(hash(1, ["ab", "c"], None, 9), usual);
}
