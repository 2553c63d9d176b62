//! What must hold of any city after any frame, checked entity by entity.

use std::collections::BTreeSet;

use ashlar_ecs::{BufferElement, Component, Enableable, Entity};
use ashlar_sim::City;
use ashlar_sim::components::*;
use ashlar_sim::vocabulary::*;

use crate::village::{all, get};

pub fn audit(city: &mut City) {
    city.world().check_invariants().unwrap();
    references_go_both_ways(city);
    seekers_are_those_without_a_place(city);
    containers_are_in_households(city);
    levels_follow_experience(city);
    the_census_is_true(city);
    deliveries_fit_demand_and_supply(city);
}

/// Each holder and occupant, from the holders' side. No holder may be over its capacity.
fn listed<T: BufferElement>(city: &mut City, named: fn(T) -> Entity) -> BTreeSet<(Entity, Entity)> {
    let mut pairs = BTreeSet::new();
    for holder in all::<T>(city) {
        let occupants = city.world().get_buffer::<T>(holder).unwrap();
        if let Ok(Capacity(places)) = city.world().get_component(holder) {
            assert!(occupants.len() <= places as usize);
        }
        assert!(occupants.iter().all(|&one| pairs.insert((holder, named(one)))), "listed twice");
    }
    pairs
}

/// The same from the occupants' side.
fn linked<T: Component>(city: &mut City, named: fn(T) -> Entity) -> BTreeSet<(Entity, Entity)> {
    let pairs = all::<T>(city).into_iter().map(|occupant| (named(get(city, occupant)), occupant));
    let is_a_place = |holder| !city.world().has_component::<OutsideConnection>(holder);
    pairs.filter(|&(holder, _)| holder != Entity::NULL && is_a_place(holder)).collect()
}

fn references_go_both_ways(city: &mut City) {
    assert_eq!(listed(city, |Renter(one)| one), linked(city, |CurrentBuilding(home)| home));
    let members = listed(city, |HouseholdCitizen(one)| one);
    assert_eq!(members, linked(city, |HouseholdMember(household)| household));
    assert_eq!(members.len(), all::<Citizen>(city).len());
    let occupied = &listed(city, |Employee(one)| one) | &listed(city, |Pupil(one)| one);
    assert_eq!(occupied, linked(city, |Occupation(place)| place));
}

fn is_on<T: Enableable>(city: &City, entity: Entity) -> bool {
    city.world().is_component_enabled::<T>(entity).unwrap()
}

fn seekers_are_those_without_a_place(city: &mut City) {
    for household in all::<HouseholdCitizen>(city) {
        let CurrentBuilding(home) = get(city, household);
        let has_home = city.world().has_component::<Residential>(home);
        assert_eq!(is_on::<Homeless>(city, household), !has_home);
        assert!(!has_home || !is_on::<Damaged>(city, home));
    }
    for citizen in all::<Citizen>(city) {
        let (Citizen { age, .. }, Occupation(place)) = (get(city, citizen), get(city, citizen));
        let world = city.world();
        for (suited, seeks, has) in [
            (Age::Adult, is_on::<SeeksJob>(city, citizen), world.has_component::<Company>(place)),
            (Age::Child, is_on::<SeeksSchool>(city, citizen), world.has_component::<School>(place)),
            (
                Age::Student,
                is_on::<SeeksCollege>(city, citizen),
                world.has_component::<College>(place),
            ),
        ] {
            assert_eq!(u8::from(seeks) + u8::from(has), u8::from(age == suited));
        }
    }
}

fn containers_are_in_households(city: &mut City) {
    for inventory in all::<Slot>(city) {
        let root = slot_root(city.world(), SlotId { inventory, index: 0 }).unwrap();
        assert!(city.world().has_component::<Household>(root));
        let slots = city.world().get_buffer::<Slot>(inventory).unwrap();
        assert!(
            slots
                .iter()
                .all(|slot| city.world().exists(slot.container) == (slot.item == Item::Container))
        );
    }
}

fn levels_follow_experience(city: &mut City) {
    for citizen in all::<Citizen>(city) {
        let experience = get::<Experience>(city, citizen).0.value(Attribute::EXPERIENCE).unwrap();
        assert_eq!(get::<Level>(city, citizen), Level::for_experience(experience));
    }
    assert_eq!(all::<Earnings>(city), []);
}

fn the_census_is_true(city: &mut City) {
    fn free<T: BufferElement>(city: &City, holder: Entity) -> u32 {
        get::<Capacity>(city, holder).0 - city.world().get_buffer::<T>(holder).unwrap().len() as u32
    }
    let mut counted = Census::default();
    for citizen in all::<Citizen>(city) {
        counted.citizens[get::<Citizen>(city, citizen).age as usize] += 1;
    }
    for building in all::<Building>(city).into_iter().filter(|&one| !is_on::<Damaged>(city, one)) {
        if let Ok(Residential(density)) = city.world().get_component(building) {
            counted.homes[density as usize] += get::<Capacity>(city, building).0;
            counted.free_homes[density as usize] += free::<Renter>(city, building);
        }
        if let Ok(StudyLevel(level)) = city.world().get_component(building) {
            counted.free_study_places[usize::from(level)] += free::<Pupil>(city, building);
        }
    }
    let companies = all::<Company>(city).into_iter();
    counted.free_workplaces = companies.map(|company| free::<Employee>(city, company)).sum();
    counted.unemployed = all::<SeeksJob>(city).len() as u32;
    counted.households = all::<HouseholdCitizen>(city).len() as u32;
    counted.homeless = all::<Homeless>(city).len() as u32;
    counted.damaged_buildings = all::<Damaged>(city).len() as u32;
    counted.weather_events = all::<Duration>(city).len() as u32;
    assert_eq!(city.statistics().unwrap().census, counted);
}

fn deliveries_fit_demand_and_supply(city: &mut City) {
    let grid = city.statistics().unwrap().grid;
    for utility in Utility::ALL {
        let (at, mut demand, mut delivered, mut supply) = (utility as usize, 0, 0, 0);
        for building in all::<Consumption>(city) {
            let consumption = get::<Consumption>(city, building);
            assert!(
                (0..=consumption.demand[at]).contains(&consumption.delivered[at]),
                "{consumption:?}"
            );
            demand += consumption.demand[at] as u64;
            delivered += consumption.delivered[at] as u64;
        }
        for building in all::<UtilityPlant>(city) {
            let plant = get::<UtilityPlant>(city, building);
            if plant.utility == utility && !is_on::<Damaged>(city, building) {
                supply += u64::from(plant.output);
            }
        }
        assert_eq!(delivered, demand.min(supply));
        assert_eq!(
            [grid.demand[at], grid.supply[at], grid.delivered(utility)],
            [demand, supply, delivered]
        );
    }
}
