//! Loops and jobs over entities.

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::miri::zoo::*;

#[test]
fn a_loop_writes_values_buffers_and_bits() -> TestResult {
    let (mut world, entities) = zoo(0)?;
    world.for_each::<(&Seat, EnabledMut<Stunned>, Option<&Armor>)>(|(seat, bit, armor)| {
        bit.set(seat.0 % 2 == 0 && armor.is_none());
    })?;
    world.for_each::<(&Stunned, &mut Animal, DynamicBuffer<Item>)>(|(_, animal, mut items)| {
        animal.weight += 10;
        items.push(Item(9));
    })?;

    let seated = world.query().all::<Animal>().build()?;
    assert_eq!(seated.to_component_array::<Animal>(&world)?, [10, 1, 12, 3, 14].map(animal));
    assert_eq!(world.get_buffer::<Item>(entities[2])?, [0, 1, 9].map(Item));
    Ok(())
}

#[test]
fn chunk_jobs_write_columns_while_the_world_meets_new_types() -> TestResult {
    let (mut world, entities) = zoo(2)?;
    let seated = world.query().all::<Seat>().build()?;
    world.each(&seated).add_chunk_component(Radius(0))?;
    let columns = Columns::<(&mut Animal, DynamicBuffer<Item>, ChunkComponentMut<Radius>)>::new();
    let whole = world.query().all::<(Seat, Animal, Item, ChunkComponent<Radius>)>().build()?;
    let job = world.chunk_job(&whole, (ReadColumn::<Seat>::new(), columns));
    job.schedule_parallel(|(seats, (animals, mut buffers, radius)), _| {
        animals.iter_mut().zip(seats).for_each(|(animal, seat)| animal.weight *= seat.0);
        buffers.iter_mut().for_each(|mut items| items.push(Item(9)));
        radius.0 = seats.len() as u32;
    })?;
    world.create_archetype::<(Health, Shield, Quest)>()?;

    assert_eq!(world.get_component::<Animal>(entities[4])?.weight, 16);
    assert_eq!(world.get_buffer::<Item>(entities[2])?, [0, 1, 9].map(Item));
    assert_eq!(world.get_chunk_component::<Radius>(entities[0])?, Radius(4));
    Ok(())
}

#[test]
fn the_jobs_of_systems_follow_one_another_and_use_lookups() -> TestResult {
    let (mut world, entities) = zoo(2)?;
    world.add_system(Script::new(|state| {
        let job = state.entity_job::<(&mut Name, &Keeper)>().with(ReadLookup::<Animal>::new());
        job.schedule_parallel(|(name, keeper), animals| {
            name.0 += &animals[keeper.1].weight.to_string();
        })?;
        Ok(())
    }))?;
    let last = entities[4];
    world.add_system(Script::new(move |state| {
        let tickets = (WriteLookup::<Animal>::new(), WriteBufferLookup::<Item>::new());
        state.job(tickets).schedule(move |(mut animals, mut buffers)| {
            animals[last].weight += 1;
            buffers.get_mut(last).unwrap().push(Item(9));
        })?;
        Ok(())
    }))?;
    (0..2).try_for_each(|_| world.update())?;

    assert_eq!(world.get_component_ref::<Name>(last)?.0, "445");
    assert_eq!(world.get_buffer::<Item>(last)?.len(), 6);
    let seated = world.query().all::<Seat>().build()?;
    let (seats, gathering) = seated.to_component_list_async::<Seat>(&mut world)?;
    gathering.complete()?;
    assert_eq!(*seats.read()?, [0, 1, 2, 3, 4].map(Seat));
    Ok(())
}
