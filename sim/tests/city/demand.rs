//! What the services report, simulated and pinned.

use ashlar_sim::City;
use ashlar_sim::scenario::DEMAND_FACTORS;
use ashlar_sim::services::{CountStudyPositionsSystem, ResidentialDemandSystem};

use crate::village::*;

fn demand(edits: &[(&str, &str)]) -> i32 {
    village(edits, "").statistics().unwrap().household_demand
}

/// The factors of low, medium and high density, and the study positions, as a job sees them.
fn arrays(city: &mut City) -> [Vec<i32>; 4] {
    let world = city.world_mut();
    let residential = world.system::<ResidentialDemandSystem>().unwrap();
    let outputs = [
        residential.low_density_factors(),
        residential.medium_density_factors(),
        residential.high_density_factors(),
        world.system::<CountStudyPositionsSystem>().unwrap().study_positions(),
    ];
    outputs.map(|(array, written)| {
        world.job(array).after(&written).run(|array| array.to_vec()).unwrap()
    })
}

fn factor(factors: &[i32], name: &str) -> i32 {
    factors[DEMAND_FACTORS.iter().position(|known| *known == name).unwrap()]
}

#[test]
fn demand_needs_free_homes_and_rises_with_jobs_and_study_places() {
    let ample = [("count = 40", "count = 80"), ("output = 3000", "output = 9000")];
    assert_eq!(demand(&ample), 125);
    assert_eq!(demand(&[ample[0], ample[1], ("count = 30", "count = 3")]), 0);
    assert_eq!(demand(&[("count = 40", "count = 4"), ample[1]]), 35);
    assert_eq!(
        demand(&[ample[0], ample[1], ("= 250", "= 1"), ("places = 200", "places = 1")]),
        100
    );
}

#[test]
fn a_shortage_of_either_utility_lowers_demand() {
    for plants in ["output = 3000", "output = 4000"] {
        let [ample, short, none] = ["output = 9000", "output = 2200", "output = 0"]
            .map(|output| demand(&[(plants, output)]));
        assert!(ample > short && short > 0 && none == 0, "{ample} {short} {none}");
    }
}

#[test]
fn factors_and_study_positions_follow_the_census() {
    let mut city = village(&[("count = 40", "count = 4"), ("output = 4000", "output = 0")], "");
    let census = run_frames(&mut city, 1).census;
    let [low, medium, high, positions] = arrays(&mut city);
    assert_eq!(positions, census.free_study_places.map(|places| places as i32));
    assert!(positions[4] > 0);
    assert_eq!(
        [&low, &medium, &high].map(|factors| factor(factors, "empty_buildings")),
        [100, 0, 100]
    );
    let named = ["free_workplaces", "unemployment", "students", "happiness", "homelessness"];
    assert_eq!(named.map(|name| factor(&high, name)), [0, -40, 25, -100, 0]);
}

#[test]
fn each_pinned_key_fixes_its_own_output_and_leaves_the_others_simulated() {
    let outputs = |pinned| {
        let mut city = village(&[], pinned);
        let now = run_frames(&mut city, 1);
        let [low, medium, high, positions] = arrays(&mut city);
        let [low, medium, high] =
            [low, medium, high].map(|factors| factor(&factors, "free_workplaces"));
        let integers = [now.population, now.household_demand, low, medium, high, positions[0]];
        [&integers.map(|integer| integer as f32)[..], &[now.temperature, now.precipitation]]
            .concat()
    };
    let pins = [
        "population = 7",
        "household_demand = 7",
        "low_density_factors = { free_workplaces = 7 }",
        "medium_density_factors = { free_workplaces = 7 }",
        "high_density_factors = { free_workplaces = 7 }",
        "study_positions = [7, 500, 0, 0, 0]",
        "temperature = 7",
        "precipitation = 7",
    ];
    for (place, pin) in pins.into_iter().enumerate() {
        let mut expected = outputs("");
        assert_ne!(std::mem::replace(&mut expected[place], 7.0), 7.0);
        assert_eq!(outputs(pin), expected, "{pin}");
    }
}
