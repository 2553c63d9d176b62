//! Weather events, their damage, and unlocking.

use ashlar_ecs::Entity;
use ashlar_sim::components::*;
use ashlar_sim::vocabulary::*;
use ashlar_sim::{City, EventKind};

use crate::audit::audit;
use crate::village::*;

/// A village with one event, which begins on frame 256 and lasts until frame 1,280.
fn village_with_one_event(severity: &str, seed: u32) -> (City, Entity) {
    let seed = format!("seed = {seed}");
    let edits = [
        ("probability = 2.5", "probability = 2.9297"),
        ("= 90,", severity),
        ("seed = 5", &seed),
        NOBODY_LEAVES,
        NOBODY_COMES,
    ];
    let mut city = village(&edits, "temperature = 10");
    run_frames(&mut city, 257);
    let [event] = all::<Duration>(&mut city)[..] else { panic!("not one event") };
    (city, event)
}

#[test]
fn an_event_lasts_for_its_duration_and_a_harmless_one_hits_nothing() {
    for severity in ["= 0,", "= -500,"] {
        let (mut city, event) = village_with_one_event(severity, 5);
        assert_eq!(run_frames(&mut city, 1023).census.weather_events, 1);
        let after = run_frames(&mut city, 1);
        assert!(!city.world().exists(event));
        assert_eq!((after.census.weather_events, after.chronicle.buildings_hit), (0, 0));
    }
}

#[test]
fn a_storm_hits_just_the_buildings_within_its_radius_and_turns_their_households_out() {
    (0..12).for_each(check_storm);
}

fn check_storm(seed: u32) {
    let (mut city, event) = village_with_one_event("= 1e9,", seed);
    let place = |city: &City, entity| transform_position(&get(city, entity));
    let centre = place(&city, event);
    let mut near = all::<Building>(&mut city);
    near.retain(|&building| {
        let [east, _, north] = place(&city, building);
        (east - centre[0]).hypot(north - centre[2]) < 200.0
    });
    let mut living_near = all::<Household>(&mut city);
    living_near.retain(|&household| near.contains(&get::<CurrentBuilding>(&city, household).0));
    assert!((1..200).contains(&near.len()));

    let chronicle = run_turns(&mut city, 1).chronicle;
    assert_eq!(all::<Damaged>(&mut city), near);
    assert_eq!(
        [chronicle.buildings_hit, chronicle.displaced],
        [near.len(), living_near.len()].map(|count| count as u64)
    );
    audit(&mut city);
}

#[test]
fn a_building_is_whole_again_after_the_repair_time() {
    let (mut city, _) = village_with_one_event("= 1e9,", 5);
    let hit = run_turns(&mut city, 1).census.damaged_buildings;
    let mut damaged = all::<Damaged>(&mut city);
    assert!(hit > 0);
    // No second storm may come.
    let prefab = all::<WeatherPhenomenonData>(&mut city)[0];
    city.world_mut().set_component_enabled::<Locked>(prefab, true).unwrap();

    run_frames(&mut city, 2047);
    assert_eq!(all::<Damaged>(&mut city), damaged);
    run_frames(&mut city, 1);
    damaged.clear();
    assert_eq!(all::<Damaged>(&mut city), damaged);
}

#[test]
fn a_phenomenon_unlocks_when_the_city_reaches_its_population_and_stays_so() {
    let edits = [
        ("probability = 2.5", "probability = 9, unlock_population = 1000"),
        ("= 90,", "= 9000,"),
        ("radius = 200", "radius = 9000"),
    ];
    let mut city = village(&edits, "household_demand = 100");
    let (mut peak, mut events_below_it) = (0, 0);
    for frame in 0..16_384 {
        let population = run_frames(&mut city, 1).population;
        peak = population.max(peak);
        let is_weather = |kind| matches!(kind, EventKind::Weather { .. });
        let has_event = city.events().unwrap().iter().any(|event| is_weather(event.kind));
        assert_eq!(has_event, peak >= 1000 && frame % 2048 == 0, "frame {frame}");
        events_below_it += u32::from(has_event && population < 1000);
    }
    assert!(events_below_it > 0);
}
