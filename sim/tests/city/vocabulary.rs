//! Attributes and inventories, and the city's use of them.

use std::sync::{Arc, Mutex};

use ashlar_ecs::mods::{ComponentType, Loader, Mod, Off, name_hash};
use ashlar_ecs::{Entity, World};
use ashlar_sim::components::*;
use ashlar_sim::vocabulary::*;

use crate::audit::audit;
use crate::mods::with_mods;
use crate::village::*;

/// So many inventories, each in the second slot of the one before it.
fn nested(world: &mut World, count: usize) -> Vec<Entity> {
    let all = world.create_entities(vec![Chest; count]).unwrap();
    all.iter().for_each(|&one| world.add_buffer(one).unwrap().push(Slot::of(Item::Coins, 1)));
    all.windows(2).for_each(|pair| put(world, pair[1], pair[0]));
    all
}

fn put(world: &mut World, container: Entity, inventory: Entity) {
    let mut slots = world.get_buffer_mut(inventory).unwrap();
    slots.push(Slot::holding(container));
    let index = slots.len() as u32 - 1;
    world.add_component(container, InSlot(SlotId { inventory, index })).unwrap();
}

fn root_of(world: &World, inventory: Entity) -> Option<Entity> {
    slot_root(world, SlotId { inventory, index: 0 })
}

#[test]
fn m10_a_slots_root_is_its_outermost_holder_at_any_depth() {
    let mut world = World::new();
    let all = nested(&mut world, 70);
    assert!(all.iter().all(|&one| root_of(&world, one) == Some(all[0])));
}

#[test]
fn m10_a_dangling_chain_gives_nothing() {
    let mut world = World::new();
    let [destroyed, emptied, shortened] = [(); 3].map(|()| nested(&mut world, 3));
    assert_eq!(slot_root(&world, SlotId { inventory: destroyed[2], index: 1 }), None);
    world.destroy_entity(destroyed[0]).unwrap();
    world.get_buffer_mut(emptied[0]).unwrap()[1] = Slot::of(Item::Nothing, 0);
    world.get_buffer_mut::<Slot>(shortened[0]).unwrap().resize(1);
    for inventory in [destroyed[2], emptied[2], shortened[2], Entity::NULL] {
        assert_eq!(root_of(&world, inventory), None);
    }
}

#[test]
fn m10_a_circle_gives_nothing_from_on_it_or_below_it() {
    for (circle, below) in [(1, 0), (1, 5), (2, 1), (7, 0), (33, 40)] {
        let mut world = World::new();
        let all = nested(&mut world, circle + below);
        put(&mut world, all[0], all[circle - 1]);
        assert!(all.iter().all(|&one| root_of(&world, one).is_none()));
    }
}

#[test]
fn m12_a_set_has_only_its_own_attributes_and_only_once_it_is_initialised() {
    let [level, experience] =
        ["level", "experience"].map(|name| AttributeRegistry::GAME.find(name_hash(name)).unwrap());
    let (Level(mut set), mut blank) = (Level::for_experience(399), AttributeSet::default());
    assert_eq!(
        [level, Attribute::NEXT_LEVEL_AT, experience].map(|one| set.value(one)),
        [Some(2), Some(400), None]
    );
    assert_eq!(
        [set.set(level, 9), set.set(experience, 5), blank.set(level, 5)],
        [true, false, false]
    );
    assert_eq!([set.value(level), blank.value(level)], [Some(9), None]);
    assert_eq!(set.add(level, i32::MAX), Some(i32::MAX));

    assert_eq!(AttributeRegistry::GAME.find(name_hash("luck")), None);
    assert_eq!(
        AttributeRegistry::GAME.resolve("experiance").unwrap_err().nearest()[0],
        "experience"
    );
    assert!(
        AttributeRegistry::GAME
            .iter()
            .all(|one| AttributeRegistry::GAME.find(one.hash()) == Some(one))
    );
}

#[test]
fn m12_a_subscriber_is_handed_each_earners_row_and_may_change_the_earnings() {
    struct Tutor(Arc<Mutex<Vec<Entity>>>);

    impl Mod for Tutor {
        fn name(&self) -> &str {
            "tutor"
        }

        fn init(&self, loader: &mut Loader) -> Result<(), Off> {
            let earned =
                ComponentType::resolve(loader, "city::Earnings")?.field::<i32>("experience")?;
            let seen = Arc::clone(&self.0);
            subscribe_to_experience(loader, move |mut row| {
                seen.lock().unwrap().push(row.entity());
                Ok(row.set(&earned, 900)?)
            })
        }
    }

    let tutor = Tutor(Arc::default());
    let mut city = with_mods(village(&[NO_WEATHER, NOBODY_COMES, NOBODY_LEAVES], ""), &[&tutor]);
    let coins_before = city.fortunes().unwrap().loose_coins;
    run_turns(&mut city, 256);

    let (mut seen, mut workers) = (tutor.0.lock().unwrap().clone(), all::<Citizen>(&mut city));
    workers.retain(|&one| city.world().has_component::<Company>(get::<Occupation>(&city, one).0));
    seen.sort();
    assert_eq!(seen, workers);
    let (fortunes, count) = (city.fortunes().unwrap(), workers.len());
    assert_eq!((fortunes.experience, fortunes.promoted), (900 * count as i64, count as u32));
    assert_eq!(fortunes.loose_coins - coins_before, 40 * count as u64);
    audit(&mut city);
}

#[test]
fn a_storm_takes_the_loose_coins_of_those_it_turns_out() {
    let edits = [
        ("probability = 2.5", "probability = 9"),
        ("= 90,", "= 1e9,"),
        ("radius = 200", "radius = 9000"),
        NOBODY_COMES,
    ];
    let mut city = with_mods(village(&edits, ""), &[&ashlar_sim::mods::PersonalSafes]);
    run_frames(&mut city, 512);
    let before = city.fortunes().unwrap();
    run_frames(&mut city, 1);
    let after = city.fortunes().unwrap();
    assert!(before.loose_coins > 20_000 && after.loose_coins < 200, "{before:?} {after:?}");
    assert!(after.stored_coins > before.stored_coins * 9 / 10);
}
