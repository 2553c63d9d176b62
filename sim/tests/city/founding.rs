//! The city that a scenario's counts and seed give.

use std::collections::BTreeSet;
use std::path::Path;

use ashlar_ecs::Scheduler;
use ashlar_sim::components::*;
use ashlar_sim::vocabulary::*;
use ashlar_sim::{City, Scenario};

use crate::audit::audit;
use crate::village::*;

#[test]
fn the_counts_are_the_scenarios_and_no_two_buildings_share_a_plot() {
    let mut city = village(&[], "");
    let census = city.statistics().unwrap().census;
    assert_eq!((census.population(), census.homeless, census.homes), (900, 0, [200, 0, 270]));
    assert_eq!(all::<Company>(&mut city).len(), 40);
    assert_eq!([all::<School>(&mut city).len(), all::<College>(&mut city).len()], [2, 1]);

    let buildings = all::<Building>(&mut city).into_iter();
    let plots =
        BTreeSet::from_iter(buildings.map(|one| get::<CurrentTransform>(&city, one).position));
    assert_eq!(plots.len(), 200 + 30 + 40 + 3 + 20);
}

#[test]
fn settlers_lack_a_place_only_when_none_is_free() {
    for population in ["= 1", "= 2", "= 900", "= 3001"] {
        let mut city = village(&[("= 900", population)], "");
        let census = city.statistics().unwrap().census;
        assert_eq!(format!("= {}", census.population()), population);
        assert!(census.homeless == 0 || census.free_homes == [0; 3]);
        assert!(census.unemployed == 0 || census.free_workplaces == 0);
        assert!(all::<SeeksSchool>(&mut city).is_empty() || census.free_study_places[1] == 0);
        audit(&mut city);
    }
}

#[test]
fn only_a_last_household_that_cannot_fit_lacks_members() {
    let sizes = |edits: &[(&str, &str)]| {
        let mut city = village(edits, "");
        let households = all::<Household>(&mut city).into_iter();
        Vec::from_iter(
            households.map(|one| city.world().get_buffer::<HouseholdCitizen>(one).unwrap().len()),
        )
    };
    assert_eq!(sizes(&[("= 900", "= 3")]), [1, 1, 1]);
    assert_eq!(sizes(&[("= 900", "= 10"), ("weight = 3", "weight = 0")]), [4, 4, 2]);
}

#[test]
fn the_seed_decides_where_buildings_stand() {
    let plants = |seed| {
        let mut city = village(&[("seed = 5", seed)], "");
        let plants = all::<UtilityPlant>(&mut city).into_iter();
        Vec::from_iter(plants.map(|plant| get::<CurrentTransform>(&city, plant)))
    };
    assert_eq!(plants("seed = 5"), plants("seed = 5"));
    assert_ne!(plants("seed = 5"), plants("seed = 6"));
}

#[test]
fn an_empty_scenario_runs() {
    let mut city =
        City::new(&Scenario::parse("empty", b"").unwrap(), Scheduler::default()).unwrap();
    let after = run_turns(&mut city, 2);
    assert_eq!((after.population, after.household_demand), (0, 0));
}

#[test]
fn the_bundled_cities_start_with_everyone_housed() {
    for (file, population) in
        [("town.toml", 12_000), ("coast.toml", 20_000), ("million.toml", 1_000_000)]
    {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios").join(file);
        let scenario = Scenario::load(&path).unwrap();
        assert_eq!(scenario.starting_population() as i32, population, "{file}");
        // Founding the largest takes ten seconds in a debug build.
        if population == 1_000_000 && !crate::is_exhaustive() {
            continue;
        }
        let city = City::new(&scenario, Scheduler::default()).unwrap();
        let start = city.statistics().unwrap();
        assert_eq!((start.population, start.census.homeless), (population, 0), "{file}");
        assert!(start.household_demand > 0, "{file}");
    }
}
