//! Structural changes, buffers, and access by entity and by name.

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::miri::zoo::*;

#[test]
fn rows_keep_their_values_while_they_move_and_others_end() -> TestResult {
    let (mut world, entities) = zoo(0)?;
    let seated = world.query().all::<Seat>().build()?;
    world.each(&seated).add_component(Undead)?;
    world.each(&seated).add_chunk_component(Radius(3))?;
    assert_eq!(world.get_chunk_component::<Radius>(entities[4])?, Radius(3));
    world.each(&seated).add_component(Armor(2))?;
    world.remove_component::<(Armor, Undead)>(entities[1])?;

    world.destroy_entity(entities[0])?;
    world.add_component(entities[3], Grave(8))?;
    world.destroy_entity(entities[3])?;
    assert_eq!(world.get_component::<Grave>(entities[3])?, Grave(8));
    world.remove_component::<Grave>(entities[3])?;
    assert_eq!((census(&mut world)?, world.entity_count()), (vec![1, 2, 4], 3));
    assert_eq!(world.get_component::<Armor>(entities[4])?, Armor(2));
    Ok(())
}

#[test]
fn managed_values_enter_and_leave_rows_without_a_box() -> TestResult {
    let (mut world, name) = (World::new(), |text: &str| Name(text.into()));
    let first = world.create_entity((name("first"), buffer([Item(1); 3]), Team(1)))?;
    let second = world.create_entity((buffer([Item(2)]), Team(1)))?;
    world.add_component(second, name("second"))?;
    world.destroy_entity(first)?;
    assert_eq!(world.get_component_ref::<Name>(second)?.0, "second");
    assert!(world.remove_component::<Name>(second)?);
    assert_eq!(world.get_buffer::<Item>(second)?, [Item(2)]);
    Ok(())
}

#[test]
fn new_entities_are_zeroed_in_rows_that_were_used() -> TestResult {
    let mut world = World::new();
    let first = world.create_entity(animal(1))?;
    let clone = world.instantiate(first)?;
    world.destroy_entity(first)?;
    let archetype = world.create_archetype::<Animal>()?;
    let zeroed = world.create_entities_of(archetype, 2)?;

    let blank = Animal { mood: Mood::Calm, is_fed: false, weight: 0 };
    assert_eq!(world.get_component::<Animal>(zeroed[0])?, blank);
    assert_eq!(world.get_component::<Animal>(clone)?, animal(1));
    Ok(())
}

#[test]
fn a_buffer_spills_to_the_heap_and_returns_to_its_row() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    let mut items = world.add_buffer(entity)?;
    items.extend_from_slice(&[1, 2].map(Item));
    items.insert(0, Item(9))?;
    items.resize(10);
    assert_eq!((items.capacity(), items[2], items[9]), (16, Item(2), Item(0)));

    items.remove_range(2..10)?;
    items.trim_excess();
    assert_eq!((items.capacity(), &*items), (2, &[9, 1].map(Item)[..]));
    Ok(())
}

#[test]
fn clones_and_moved_entities_own_their_values_and_refer_to_themselves() -> TestResult {
    let ((mut world, entities), mut other) = (zoo(0)?, World::new());
    link(&mut world, [entities[3], entities[4]])?;
    world.instantiate_many(entities[3], 2)?;
    other.copy_entities_from(&world, &entities[..2])?;
    world.destroy_entity(entities[3])?;
    move_all(&mut world, &mut other)?;
    drop(world);
    assert_eq!(census(&mut other)?, [0, 0, 1, 1, 2, 3, 3, 4, 4]);
    Ok(())
}

#[test]
fn lookups_lend_several_rows_at_once() -> TestResult {
    let (mut world, entities) = zoo(0)?;
    let pair = [entities[1], entities[4]];
    let mut names = world.component_lookup_mut::<Name>()?;
    let [first, second] = names.get_disjoint_mut(pair)?;
    std::mem::swap(first, second);
    let mut buffers = world.buffer_lookup_mut::<Item>()?;
    let [mut short, long] = buffers.get_disjoint_mut(pair)?;
    short.extend_from_slice(&long);

    assert_eq!(world.component_lookup::<Name>()?[pair[0]].0, "4");
    assert_eq!(world.buffer_lookup::<Item>()?[pair[0]], [0, 0, 1, 2, 3].map(Item));
    assert_eq!(world.get_shared_component::<Team>(pair[0])?, Team(1));
    Ok(())
}

#[test]
fn fields_and_elements_are_reached_by_name() -> TestResult {
    let (mut world, entities) = zoo(1)?;
    let animals = mods::ComponentType::resolve(&world, "zoo::Animal")?;
    let items = mods::ComponentType::resolve(&world, &Item::stable_name())?;
    let (weight, number) = (animals.field::<u32>("weight")?, items.field::<u32>("0")?);

    world.set_field(entities[2], &weight, 20)?;
    let mut buffer = world.component_mut(entities[2], &items)?.unwrap();
    buffer.push()?.set(&number, 5)?;
    buffer.remove_at(0)?;
    assert_eq!(buffer.to_value(), vec![Item(1), Item(5)].to_state());

    let (seated, field) = (world.query().all::<Animal>().build()?, weight.clone());
    let job = world.chunk_job(&seated, (animals.write_column(), items.read_lookup()));
    job.schedule_parallel(move |(mut animals, items), chunk| {
        for (row, &entity) in chunk.entities().iter().enumerate() {
            let load = items.component(entity).unwrap().elements().len() as u32;
            let mut animal = animals.component_mut(row).unwrap();
            animal.set(&field, animal.get(&field).unwrap() + load).unwrap();
        }
    })?;
    assert_eq!(world.get_field(entities[2], &weight)?, 22);
    Ok(())
}
