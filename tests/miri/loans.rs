//! Items that exist side by side: those of an iterator, of two queries, and beside `Others`.

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::miri::zoo::*;

#[test]
fn the_items_of_an_iterator_stay_valid_once_it_has_ended() -> TestResult {
    let (mut world, _) = zoo(0)?;
    let mut rows = world.iter_mut::<(&mut Animal, DynamicBuffer<Item>)>()?;
    // A fold ends the chunk that is begun row by row, and takes the next one whole.
    let first = Vec::from_iter(rows.next());
    let mut kept = rows.fold(first, |mut kept, row| {
        kept.push(row);
        kept
    });
    for (animal, items) in kept.iter_mut().rev() {
        items.push(Item(9));
        animal.weight += items.len() as u32;
    }
    assert_eq!(world.iter::<&Animal>()?.map(|animal| animal.weight).sum::<u32>(), 25);
    Ok(())
}

#[test]
fn two_queries_that_cannot_meet_write_one_type() -> TestResult {
    type Living<'w> = Query<'w, (&'static mut Name, Without<Undead>)>;
    type Risen<'w> = Query<'w, (&'static mut Name, With<Undead>)>;
    let (mut world, entities) = zoo(2)?;
    world.add_component(entities[2], Undead)?;

    let (living, mut risen) = world.borrow::<(Living, Risen)>()?;
    let (ghost, ()) = risen.single_mut()?;
    living.into_iter().for_each(|(name, ())| ghost.0 += &std::mem::take(&mut name.0));

    let job = world.entity_job::<(&mut Name, Without<Undead>)>();
    job.with(ticket::<Query<(&Name, With<Undead>)>>()).schedule_parallel(|(name, ()), risen| {
        name.0.clone_from(&risen.single().unwrap().0.0);
    })?;
    assert!(world.iter::<&Name>()?.all(|name| name.0.len() == 5));
    Ok(())
}

#[test]
fn others_reads_the_rows_beside_the_one_that_is_written() -> TestResult {
    let (mut world, entities) = zoo(0)?;
    world.for_each::<(Entity, &mut Name, Others<Name>)>(|(own, name, others)| {
        assert!(others.try_get(own).is_none());
        name.0 += others.try_get(entities[1]).map_or("", |second| &second.0);
    })?;
    assert_eq!(world.get_component_ref::<Name>(entities[0])?.0, "01");
    Ok(())
}

#[test]
fn the_batches_of_a_job_write_events_through_lanes() -> TestResult {
    #[derive(Event, Clone)]
    struct Called(String);

    let (mut world, _) = zoo(2)?;
    let job = world.entity_job::<&Name>().with(ticket::<EventWriter<Called>>());
    job.schedule_parallel(|name, calls| calls.write(Called(name.0.clone())))?;
    let mut calls = world.borrow::<EventReader<Called>>()?;
    assert_eq!(calls.read().map(|call| call.0.len()).sum::<usize>(), 5);
    Ok(())
}
