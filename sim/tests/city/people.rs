//! Arriving, settling and leaving.

use ashlar_sim::EventKind;
use ashlar_sim::calendar::FRAMES_PER_TURN;
use ashlar_sim::components::*;

use crate::audit::audit;
use crate::village::*;

#[test]
fn no_reference_dangles_and_no_household_goes_missing() {
    let mut city = village(&[], "household_demand = 200");
    let mut came = u64::from(city.statistics().unwrap().census.households);
    audit(&mut city);
    for frame in 0..64 * FRAMES_PER_TURN {
        city.step().unwrap();
        let came_in = |kind| matches!(kind, EventKind::Household { connection: Some(_), .. });
        came += city.events().unwrap().iter().filter(|event| came_in(event.kind)).count() as u64;
        if frame % FRAMES_PER_TURN == 0 {
            audit(&mut city);
        }
    }
    let Chronicle { moved_away, gave_up, displaced, .. } = city.statistics().unwrap().chronicle;
    assert!(moved_away > 0 && gave_up > 0 && displaced > 0);
    assert_eq!(
        came - moved_away - gave_up,
        all::<(Household, CurrentBuilding)>(&mut city).len() as u64
    );
}

#[test]
fn a_newcomer_gets_its_prefabs_citizens_then_a_home_and_jobs() {
    let mut city = village(&[("= 900", "= 0"), NO_WEATHER, NOBODY_LEAVES], "");
    run_turns(&mut city, 8);
    let arrived = all::<(Household, CurrentBuilding)>(&mut city);
    assert!(arrived.len() > 10);
    run_turns(&mut city, 2);

    for household in arrived {
        let data: HouseholdData = get(&city, get::<PrefabRef>(&city, household).0);
        let members = city.world().get_buffer::<HouseholdCitizen>(household).unwrap();
        let ages = Vec::from_iter(members.iter().map(|member| get::<Citizen>(&city, member.0).age));
        let count = |age| ages.iter().filter(|&&one| one == age).count() as i32;
        assert_eq!(Age::ALL.map(count), [data.children, data.students, data.adults, data.elders]);

        let CurrentBuilding(home) = get(&city, household);
        assert!(city.world().has_component::<Residential>(home));
        for (member, age) in members.iter().zip(ages) {
            assert_eq!(
                city.world().exists(get::<Occupation>(&city, member.0).0),
                age != Age::Elder
            );
        }
    }
    audit(&mut city);
}

#[test]
fn a_household_without_a_home_leaves_when_its_patience_ends() {
    let no_homes =
        [("count = 200", "count = 0"), ("count = 30", "count = 0"), NOBODY_COMES, NO_WEATHER];
    let mut city = village(&no_homes, "");
    let households = city.statistics().unwrap().census.households;
    run_frames(&mut city, 1024);
    assert_eq!(all::<Deleted>(&mut city), []);
    run_frames(&mut city, 1);
    assert_eq!(all::<Deleted>(&mut city).len(), households as usize);

    let after = run_turns(&mut city, 1);
    assert_eq!((after.population, after.chronicle.gave_up), (0, households.into()));
    assert_eq!(after.census.free_workplaces, 40 * 12);
    audit(&mut city);
}

#[test]
fn a_household_that_found_no_connection_is_gone_after_the_next_turn() {
    let mut city =
        village(&[("road = 0.9", "air = 1"), NOBODY_LEAVES, NO_WEATHER], "household_demand = 900");
    run_turns(&mut city, 1);
    let born_deleted = all::<Deleted>(&mut city);
    assert!(born_deleted.len() > 10);
    let after = run_frames(&mut city, 1);
    assert!(born_deleted.iter().all(|&household| !city.world().exists(household)));
    assert_eq!((after.population, after.chronicle.gave_up), (900, 0));
}

#[test]
fn households_move_away_at_the_scenarios_rate_and_three_times_as_fast_in_a_shortage() {
    let share_that_leaves = |supplies| {
        let edits = [
            ("= 900", "= 20_000"),
            ("count = 30", "count = 1000"),
            ("count = 40", "count = 0"),
            ("output = 3000", supplies),
            ("output = 4000", "output = 400_000"),
            NOBODY_COMES,
            NO_WEATHER,
        ];
        let mut city = village(&edits, "");
        let households = city.statistics().unwrap().census.households;
        run_turns(&mut city, 33).chronicle.moved_away as f32 / households as f32
    };
    // 32 turns are a 32nd of a day.
    assert!((0.026..0.036).contains(&share_that_leaves("output = 300_000")));
    assert!((0.080..0.100).contains(&share_that_leaves("output = 0")));
}

#[test]
fn a_city_at_its_limit_turns_newcomers_away() {
    let mut city = village(&[NO_WEATHER, NOBODY_LEAVES], "household_demand = 900");
    run_turns(&mut city, 1);
    let newcomers = all::<Household>(&mut city).len() - all::<HouseholdCitizen>(&mut city).len();
    city.world_mut().get_singleton_mut::<Census>().unwrap().citizens = [0, 0, 9_999_999, 0];
    assert!(newcomers > 10);
    assert_eq!(run_frames(&mut city, 1).population, 900);
}
