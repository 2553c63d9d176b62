//! The bundled mods, and mods that go wrong.

use ashlar_ecs::Scheduler;
use ashlar_ecs::mods::{Link, Loader, Mod, Off};
use ashlar_sim::City;
use ashlar_sim::components::*;
use ashlar_sim::mods::{BUNDLED, PersonalSafes, SharedExperience, StormShelter};
use ashlar_sim::vocabulary::*;

use crate::audit::audit;
use crate::village::*;

pub fn with_mods(mut city: City, mods: &[&dyn Mod]) -> City {
    mods.iter().for_each(|&one| city.world_mut().load_mod(one).unwrap());
    city
}

pub fn every_mod() -> Vec<&'static dyn Mod> {
    BUNDLED.iter().map(|bundled| bundled.code as &dyn Mod).collect()
}

fn quiet_village() -> City {
    village(&[NO_WEATHER, NOBODY_COMES, NOBODY_LEAVES], "")
}

fn experience(city: &City, citizen: ashlar_ecs::Entity) -> i32 {
    get::<Experience>(city, citizen).0.value(Attribute::EXPERIENCE).unwrap()
}

#[test]
fn shared_experience_gives_each_housemate_half_of_what_the_others_earn() {
    let (mut plain, mut modded) =
        (quiet_village(), with_mods(quiet_village(), &[&SharedExperience]));
    run_turns(&mut plain, 200);
    run_turns(&mut modded, 200);
    for household in all::<Household>(&mut plain) {
        let members = plain.world().get_buffer::<HouseholdCitizen>(household).unwrap();
        let earned: i32 = members.iter().map(|member| experience(&plain, member.0)).sum();
        for &HouseholdCitizen(member) in members {
            let own = experience(&plain, member);
            assert_eq!(experience(&modded, member), own + (earned - own) / 2);
        }
    }
    assert!(modded.fortunes().unwrap().promoted > plain.fortunes().unwrap().promoted);
    audit(&mut modded);
}

#[test]
fn storm_shelter_spares_most_buildings_and_changes_no_weather() {
    let (mut plain, mut modded) = (village(&[], ""), with_mods(village(&[], ""), &[&StormShelter]));
    let [unsheltered, sheltered] = [&mut plain, &mut modded].map(|city| run_turns(city, 66));
    assert_eq!(sheltered.census.weather_events, unsheltered.census.weather_events);
    assert!(
        (1..unsheltered.chronicle.buildings_hit / 4).contains(&sheltered.chronicle.buildings_hit)
    );
}

#[test]
fn personal_safes_locks_each_owners_coins_in_their_own_safe() {
    let (mut plain, mut modded) = (quiet_village(), with_mods(quiet_village(), &[&PersonalSafes]));
    run_frames(&mut plain, 1);
    run_frames(&mut modded, 1);
    let slots =
        |city: &City, inventory| city.world().get_buffer::<Slot>(inventory).unwrap().to_vec();
    for household in all::<Household>(&mut plain) {
        let inside = |inventory| slots(&plain, inventory).get(1).map(|slot| slot.container);
        let coins = [&plain, &modded].map(|city| slots(city, household)[0].count);
        match inside(household).and_then(inside) {
            Some(safe) => assert_eq!([coins[1], slots(&modded, safe)[0].count], [0, coins[0]]),
            None => assert_eq!(coins[1], coins[0]),
        }
    }
    assert!(
        modded.fortunes().unwrap().stored_coins > 0 && plain.fortunes().unwrap().stored_coins == 0
    );
}

struct Broken(&'static str);

impl Mod for Broken {
    fn name(&self) -> &str {
        "broken"
    }

    fn init(&self, loader: &mut Loader) -> Result<(), Off> {
        loader.hook(&loader.system(self.0)?, Link::default(), |_, _| panic!("boom"))
    }
}

#[test]
fn a_mod_that_names_a_missing_system_or_panics_in_any_leaves_the_city_as_it_would_be() {
    let end_of = |city: &mut City| {
        run_frames(city, 2050);
        city.world().state_hash().unwrap()
    };
    let mut plain = village(&[], "");
    let systems = plain.world().systems();
    let expected = end_of(&mut plain);

    let mut city = village(&[], "");
    let off = city.world_mut().load_mod(&Broken("WeatherSystem")).unwrap_err();
    assert!(off.nearest().contains(&"WeatherHazardSystem".to_owned()), "{off}");
    assert_eq!(end_of(&mut city), expected);

    for system in systems.iter().step_by(if crate::is_exhaustive() { 1 } else { 4 }) {
        let mut city = with_mods(village(&[], ""), &[&Broken(system.name().to_owned().leak())]);
        assert_eq!(end_of(&mut city), expected, "{}", system.name());
        let faults = city.world_mut().take_mod_faults();
        assert_eq!(Vec::from_iter(faults.iter().map(|fault| fault.system())), [system.name()]);
    }
}

#[test]
fn a_run_with_mods_is_one_at_any_worker_count_and_across_a_save() {
    let start = |workers| {
        let city =
            City::new(&scenario(&[], ""), Scheduler::with_workers(workers).unwrap()).unwrap();
        with_mods(city, &every_mod())
    };
    let hash_at_the_end = |mut city: City| {
        let frames = 9000 - city.world().frame() as u32;
        run_frames(&mut city, frames);
        assert_eq!(city.world_mut().take_mod_faults(), []);
        audit(&mut city);
        city.world().state_hash().unwrap()
    };
    let expected = hash_at_the_end(start(0));
    assert_ne!(hash_at_the_end(village(&[], "")), expected);
    assert_eq!(hash_at_the_end(start(3)), expected);

    let mut first_half = start(1);
    run_frames(&mut first_half, 4097);
    let load_mods = |world: &mut ashlar_ecs::World| {
        every_mod().into_iter().for_each(|one| world.load_mod(one).unwrap())
    };
    let loaded =
        City::load_with(&first_half.world().save().unwrap(), Scheduler::default(), load_mods);
    assert_eq!(hash_at_the_end(loaded.unwrap()), expected);
}
