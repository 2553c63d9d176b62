//! A hash reads only what has been written since the last one, and is never stale.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering};

use ashlar_ecs::*;
use ashlar_tests::*;

/// It is written through a shared borrow, and cannot be hashed while it is `u32::MAX`.
struct Meter(AtomicU32);

impl Clone for Meter {
    fn clone(&self) -> Self {
        Self(self.0.load(Ordering::Relaxed).into())
    }
}

impl State for Meter {
    fn to_state(&self) -> Value {
        Value::U32(self.0.load(Ordering::Relaxed))
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        u32::from_state(value).map(|number| Self(number.into()))
    }

    fn blank_state() -> Self {
        Self(0.into())
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        let number = self.0.load(Ordering::Relaxed);
        assert_ne!(number, u32::MAX);
        number.hash_state(hasher);
    }
}

#[derive(ManagedComponent, Clone)]
struct Gauge(Meter);

#[derive(Resource, Clone)]
struct Dial(Meter);

#[derive(ManagedComponent, Clone)]
struct Pouch(NativeBox<u32>);

#[derive(Resource, Clone)]
struct Vault(NativeBox<u32>);

#[derive(ManagedComponent, State, Clone)]
struct Name(String);

#[derive(Resource, Clone)]
struct Tiles(VecDeque<f32>);

fn new_world() -> Result<World> {
    let mut world = World::new();
    world.register_components::<(Health, Armor, Gauge, Pouch, Name)>()?;
    world.register_resource::<Dial>()?;
    world.register_resource::<Vault>()?;
    world.register_resource::<Tiles>()?;
    Ok(world)
}

/// Checks that `write` changes the hash, to that of a copy which has never been hashed.
#[track_caller]
fn assert_seen<R>(world: &mut World, write: impl FnOnce(&mut World) -> Result<R>) {
    let (before, mut copy) = (world.state_hash().unwrap(), new_world().unwrap());
    write(world).unwrap();
    copy.load(&world.save().unwrap()).unwrap();
    assert_eq!(world.state_hash().unwrap(), copy.state_hash().unwrap());
    assert_ne!(world.state_hash().unwrap(), before);
}

#[test]
fn writes_through_a_shared_borrow_are_seen() -> TestResult {
    let (mut world, [pouch, vault]) = (new_world()?, [0, 0].map(NativeBox::new));
    let holder = world.create_entity(Health(1))?;
    world.add_component(holder, Gauge(Meter::blank_state()))?;
    world.add_component(holder, Pouch(pouch.clone()))?;
    world.insert_resource(Dial(Meter::blank_state()))?;
    world.insert_resource(Vault(vault.clone()))?;

    let bump = |meter: &Meter| meter.0.fetch_add(1, Ordering::Relaxed);
    assert_seen(&mut world, |world| Ok(bump(&world.get_component_ref::<Gauge>(holder)?.0)));
    assert_seen(&mut world, |world| Ok(bump(&world.resource::<Dial>()?.0)));
    for container in [pouch, vault] {
        assert_seen(&mut world, |_| Ok(container.write().map(|mut number| *number += 1)?));
    }
    Ok(())
}

#[test]
fn each_write_to_a_resource_is_seen() -> TestResult {
    let mut world = new_world()?;
    assert_seen(&mut world, |world| world.insert_resource(Tiles([1.0].into())));
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    for _ in 0..2 {
        assert_seen(&mut world, |world| world.resource_mut::<Tiles>().map(|own| own.0[0] += 1.0));
    }
    assert_seen(&mut world, |world| world.restore(&snapshot));
    assert_seen(&mut world, |world| Ok(world.remove_resource::<Tiles>()));
    assert_seen(&mut world, |world| world.insert_resource(Tiles([5.0].into())));
    assert_seen(&mut world, |world| world.load(&save));
    Ok(())
}

#[test]
fn dead_slots_are_seen_as_pages_come_and_go() -> TestResult {
    let mut world = new_world()?;
    let (empty, entities) = (world.snapshot()?, world.create_entities([Health(1); 2000])?);
    assert_seen(&mut world, |world| world.destroy_entity(entities[1500]));
    let with_a_gap = world.snapshot()?;
    assert_seen(&mut world, |world| world.restore(&empty));
    assert_seen(&mut world, |world| world.create_entities([Armor(1); 2000]));
    assert_seen(&mut world, |world| world.restore(&with_a_gap));

    // The page goes and comes back between two hashes.
    assert_seen(&mut world, |world| {
        world.restore(&empty)?;
        world.create_entities([Health(1); 2000])
    });
    Ok(())
}

#[test]
fn a_new_codec_is_seen() -> TestResult {
    let hash = |is_hashed_before: bool| -> Result<StateHash> {
        let mut world = new_world()?;
        let ship = world.create_entity(())?;
        world.add_component(ship, Name("Argo".into()))?;
        world.register_codec(|_: &Name| Ok(vec![]), |_| Ok(Name(String::new())))?;
        is_hashed_before.then(|| world.state_hash()).transpose()?;
        world.register_derived_codec::<Name>()?;
        world.state_hash()
    };
    assert_eq!(hash(true)?, hash(false)?);
    Ok(())
}

#[test]
fn a_hash_that_panics_leaves_nothing_stale() -> TestResult {
    let mut world = new_world()?;
    let (first, second) = (world.create_entity(Health(1))?, world.create_entity(Armor(1))?);
    world.add_component(first, Gauge(Meter::blank_state()))?;
    assert_seen(&mut world, |world| {
        world.set_component(second, Armor(2))?;
        world.get_component_ref::<Gauge>(first)?.0.0.store(u32::MAX, Ordering::Relaxed);
        assert!(catch_unwind(AssertUnwindSafe(|| world.state_hash())).is_err());
        world.get_component_ref::<Gauge>(first).map(|own| own.0.0.store(0, Ordering::Relaxed))
    });
    Ok(())
}

#[test]
fn f18_a_list_hashes_alike_wherever_it_is_split_and_whatever_its_nans() -> TestResult {
    let hash = |len: usize, split: usize, nan: f32| -> Result<StateHash> {
        let tile = |place: usize| if place % 5000 == 3 { nan } else { place as f32 };
        let mut tiles = VecDeque::with_capacity(len);
        tiles.extend((split..len).map(tile));
        (0..split).rev().for_each(|place| tiles.push_front(tile(place)));
        assert!(split == 0 || tiles.as_slices().0.len() == split);
        let mut world = World::new();
        world.insert_resource(Tiles(tiles))?;
        world.state_hash()
    };
    for len in [9, 100, 30_000] {
        for split in [0, 5, len / 2, len - 1] {
            assert_eq!(hash(len, split, -f32::NAN)?, hash(len, 0, f32::NAN)?, "{split} of {len}");
        }
        assert_ne!(hash(len, 0, 0.0)?, hash(len, 0, f32::NAN)?);
    }
    Ok(())
}
