//! Looking up a list or a stream of entities (G7). A large world takes the path that prefetches.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use ashlar_ecs::*;
use ashlar_tests::*;

const SMALL: usize = 0;
const LARGE: usize = 140_000;
/// Around each bound of the ring, and long enough for a query to fetch every chunk beforehand.
const LENGTHS: [usize; 14] = [0, 1, 8, 9, 32, 63, 64, 65, 127, 128, 129, 192, 257, 6000];

/// A world with so many bystanders, and ids of every sort, which repeat.
fn mixed(bystanders: usize) -> Result<(World, Vec<Entity>)> {
    let (mut world, mut ids) = (World::new(), vec![Entity::NULL]);
    world.create_entities(vec![(); bystanders])?;
    for number in 0..600 {
        let entity = world.create_entity((Health(number), Shield(number)))?;
        match number % 8 {
            0 => _ = world.add_component(entity, Armor(number))?,
            1 => _ = world.remove_component::<Health>(entity)?,
            2 => _ = world.add_component(entity, Prefab)?,
            3 => _ = world.add_component(entity, Disabled)?,
            4 => world.set_component_enabled::<Shield>(entity, false)?,
            5 => _ = world.destroy_entity(entity)?,
            _ => world.add_buffer(entity)?.extend((0..number % 5).map(Item)),
        }
        if number % 24 == 7 {
            world.set_component_enabled::<Shield>(entity, false)?;
        }
        ids.push(entity);
    }
    // A free slot under its present version, and a slot that does not exist.
    let last = world.create_entity(Health(0))?;
    world.destroy_entity(last)?;
    ids.extend([1 << 32, 1 << 20].map(|change| Entity::from_bits(last.to_bits() + change)));
    Ok((world, (0..6000).map(|place| ids[place * 37 % ids.len()]).collect()))
}

/// Compares `next`, a fold, and a fold after some calls of `next`.
fn assert_gives<I: Iterator<Item: PartialEq + std::fmt::Debug>>(
    stream: impl Fn() -> I,
    expected: &[I::Item],
) {
    for stepped in [0, 3, 130, usize::MAX] {
        let (mut stream, mut found) = (stream(), Vec::new());
        while found.len() < stepped {
            let (least, most) = stream.size_hint();
            assert!((least..=most.unwrap_or(usize::MAX)).contains(&(expected.len() - found.len())));
            let Some(item) = stream.next() else { break };
            found.push(item);
        }
        stream.for_each(|item| found.push(item));
        assert_eq!(found, expected);
    }
}

/// Compares a view's streams with one lookup after another.
macro_rules! assert_streams {
    ($view:expr, $ids:expr, |$id:ident| $one:expr) => {
        let expected: Vec<_> = $ids.iter().map(|&$id| $one).enumerate().collect();
        let numbered = || $view.join($ids.iter().enumerate(), |(_, id)| **id);
        assert_gives(|| numbered().map(|((place, _), found)| (place, found)), &expected);
        let found: Vec<_> = expected.into_iter().filter_map(|(_, found)| found).collect();
        assert_gives(|| $view.iter_many($ids), &found);
        assert_gives(|| $view.iter_many($ids.chunks(3).flatten().copied()), &found);
    };
}

#[test]
fn g7_a_stream_finds_what_single_lookups_do() -> TestResult {
    type Unfiltered<'w> = Query<'w, (Entity, &'static Health, Option<&'static Armor>)>;
    type Masked<'w> = Query<'w, (&'static Shield, Option<&'static [Item]>), Without<Armor>>;
    type Prefabs<'w> = Query<'w, &'static Health, With<Prefab>>;
    for bystanders in [SMALL, LARGE] {
        let (mut world, ids) = mixed(bystanders)?;
        let (healths, items, unfiltered, masked, prefabs) = world.borrow::<(
            ComponentLookup<Health>,
            BufferLookup<Item>,
            Unfiltered,
            Masked,
            Prefabs,
        )>()?;
        for ids in LENGTHS.map(|len| &ids[..len]) {
            assert_streams!(healths, ids, |id| healths.try_get(id));
            assert_streams!(items, ids, |id| items.try_get(id));
            assert_streams!(unfiltered, ids, |id| unfiltered.get(id).ok());
            assert_streams!(masked, ids, |id| masked.get(id).ok());
            assert_streams!(prefabs, ids, |id| prefabs.get(id).ok());
        }
        let distinct = &ids[..603];
        assert_eq!(healths.iter_many(distinct).count(), 450);
        assert_eq!(unfiltered.iter_many(distinct).count(), 300);
    }
    Ok(())
}

#[test]
fn lkp_3_a_stream_writes_and_stamps_as_single_lookups_do() -> TestResult {
    type Worn<'w> = Query<'w, (&'static mut Health, EnabledMut<Shield>), With<Shield>>;
    // A buffer moves while its entity waits in the ring again, and a visit hides the entity from the next.
    let lengthen = |mut items: DynamicBuffer<Item>| items.push(Item(items.len() as u32));
    let wear = |(health, shield): (&mut Health, EnabledBit)| {
        health.0 += 1;
        shield.set(!health.0.is_multiple_of(3));
    };
    for bystanders in [SMALL, LARGE] {
        let ((mut streamed, ids), (mut single, _)) = (mixed(bystanders)?, mixed(bystanders)?);
        for len in [2, 65, 129, 6000] {
            let ids: Vec<_> = ids[..len].iter().flat_map(|&id| [id; 2]).collect();
            advance_version(&mut streamed)?;
            streamed
                .component_lookup_mut::<Armor>()?
                .for_each_many(&ids, |armor| armor.0 = armor.0.wrapping_mul(3));
            streamed.buffer_lookup_mut::<Item>()?.for_each_many(&ids, lengthen);
            streamed.borrow::<Worn>()?.for_each_many(&ids, wear);

            advance_version(&mut single)?;
            let (mut armors, mut items, mut worn) =
                single.borrow::<(ComponentLookupMut<Armor>, BufferLookupMut<Item>, Worn)>()?;
            for &id in &ids {
                _ = armors.try_get_mut(id).map(|armor| armor.0 = armor.0.wrapping_mul(3));
                _ = items.try_get_mut(id).map(lengthen);
                _ = worn.get_mut(id).map(wear);
            }
            // The hash covers change versions.
            assert_eq!(streamed.state_hash()?, single.state_hash()?);
        }
    }
    Ok(())
}

#[test]
fn g7_a_join_for_writing_gives_every_item_and_stamps_no_chunk_that_does_not_match() -> TestResult {
    let (mut world, ids) = mixed(LARGE)?;
    let unarmored = world.create_entity(Health(1))?;
    let mut visited = Vec::new();
    let is_stamped = stamps::<Health>(&mut world, unarmored, |world| {
        let mut armored = world.borrow::<Query<(&mut Health, &Armor)>>()?;
        let ids = ids.iter().copied().chain([unarmored]);
        armored.join_mut(ids, |&id| id, |id, found| visited.push((id, found.is_some())));
        Ok(())
    })?;
    assert!(!is_stamped);
    let expected = ids.iter().chain([&unarmored]).map(|&id| (id, world.has_component::<Armor>(id)));
    assert!(expected.eq(visited));
    Ok(())
}

#[test]
fn g7_a_stream_is_lazy_reads_at_most_128_ahead_and_stops_at_its_end() -> TestResult {
    let (world, ids) = mixed(LARGE)?;
    let (healths, taken) = (world.component_lookup::<Health>()?, Cell::new(0));
    let source = std::iter::from_fn(|| {
        assert!(taken.replace(taken.get() + 1) <= 300, "it was asked again after its end");
        ids[..300].get(taken.get() - 1).copied()
    });
    let stream = healths.join(source, |&id| id);
    assert_eq!(taken.get(), 0);
    let ahead: Vec<_> = stream.enumerate().map(|(place, _)| taken.get() - place - 1).collect();
    assert_eq!((ahead.len(), ahead.iter().max()), (300, Some(&128)));
    Ok(())
}

#[test]
fn h7_a_stream_that_is_left_or_panics_drops_each_item_once() -> TestResult {
    let (world, ids) = mixed(LARGE)?;
    let (healths, token) = (world.component_lookup::<Health>()?, Rc::new(()));
    let items = || ids[..400].iter().enumerate().map(|(place, &id)| (place, id, Rc::clone(&token)));
    for place in [0, 50, 128, 200, 399] {
        let check = |own| assert_ne!(own, place);
        let in_source =
            || healths.join(items().inspect(|item| check(item.0)), |item| item.1).count();
        let in_key = || healths.join(items(), |item| (check(item.0), item.1).1).count();
        let in_visit =
            || healths.join(items(), |item| item.1).inspect(|(item, _)| check(item.0)).count();
        for run in [&in_source as &dyn Fn() -> usize, &in_key, &in_visit] {
            assert!(catch_unwind(AssertUnwindSafe(run)).is_err());
        }
        assert!(healths.join(items(), |item| item.1).nth(place).is_some());
        assert_eq!(Rc::strong_count(&token), 1);
    }
    Ok(())
}

#[test]
fn g7_prefetching_takes_any_id_and_changes_nothing() -> Result<()> {
    #[derive(BufferElement, Clone, Copy)]
    #[component(internal_capacity = 0)]
    struct OnTheHeap(u32);

    for bystanders in [SMALL, LARGE] {
        let (mut world, mut ids) = mixed(bystanders)?;
        for len in [0, 1, 1000] {
            let entity = world.create_entity(())?;
            world.add_buffer(entity)?.extend((0..len).map(OnTheHeap));
            ids.push(entity);
        }
        let before = world.state_hash()?;
        world.component_lookup::<Health>()?.prefetch(&ids);
        world.buffer_lookup::<Item>()?.prefetch(&ids);
        world.buffer_lookup::<OnTheHeap>()?.prefetch(ids.iter().copied());
        assert_eq!(world.state_hash()?, before);
    }
    Ok(())
}

#[test]
fn g7_a_stream_of_large_items_fits_a_small_stack() -> TestResult {
    let count_found = || {
        let (world, ids) = mixed(LARGE).unwrap();
        let healths = world.component_lookup::<Health>().unwrap();
        let items = ids[..300].iter().map(|&id| [id; 1024]);
        let found = healths.join(items, |item| item[0]).filter_map(|(_, found)| found).count();
        assert_eq!(found, healths.iter_many(&ids[..300]).count());
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(count_found).unwrap().join().unwrap();
    Ok(())
}

#[test]
fn g7_a_chunks_buffers_come_in_row_order_wherever_their_elements_lie() -> TestResult {
    let mut world = World::new();
    let lists = Vec::from_iter((0..300).map(|len| Vec::from_iter((0..len).map(Item))));
    for list in &lists {
        let entity = world.create_entity(())?;
        world.add_buffer(entity)?.extend(list.iter().copied());
    }
    let (query, mut seen) = (world.query().all::<Item>().build()?, Vec::new());
    world.chunk_job(&query, Columns::<&[Item]>::new()).run(|buffers, _| {
        seen.extend(buffers.iter().map(<[Item]>::to_vec));
    })?;
    assert_eq!(seen, lists);
    Ok(())
}
