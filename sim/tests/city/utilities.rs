//! Electricity and water.

use ashlar_ecs::Entity;
use ashlar_sim::City;
use ashlar_sim::components::*;
use ashlar_sim::ports::renter_consumption_multiplier;

use crate::audit::audit;
use crate::village::*;

fn multiplier_by_the_port(city: &City, building: Entity) -> f32 {
    let world = city.world();
    renter_consumption_multiplier(
        get::<PrefabRef>(city, building).0,
        world.get_buffer(building).unwrap(),
        &world.buffer_lookup().unwrap(),
        &world.buffer_lookup().unwrap(),
        &world.component_lookup().unwrap(),
        &world.component_lookup().unwrap(),
    )
}

#[test]
fn a_buildings_demand_is_the_ports_multiplier_at_the_weathers_rate() {
    for (temperature, rates) in [(15, [10.0, 10.0]), (-5, [13.0, 10.0]), (35, [10.0, 13.0])] {
        let mut city = village(&[], &format!("temperature = {temperature}"));
        for building in all::<Consumption>(&mut city) {
            let multiplier = multiplier_by_the_port(&city, building);
            for (demand, rate) in get::<Consumption>(&city, building).demand.into_iter().zip(rates)
            {
                assert!((demand as f32 - rate * multiplier).abs() <= 1.0);
            }
        }
    }
}

/// The job takes renters in blocks, and short lists in a way of their own.
#[test]
fn the_job_counts_odd_renters_exactly_as_the_port_does() {
    let mut city = village(&[], "temperature = 15");
    let (buildings, mut people) = (all::<Consumption>(&mut city), all::<Citizen>(&mut city));
    let world = city.world_mut();
    people.truncate(9);
    people.extend([Entity::NULL, buildings[0]]);
    let mut people = people.into_iter().cycle();

    let mut renters = vec![Entity::NULL];
    for size in 0..8 {
        for (has_members, has_workers) in [(true, false), (false, true), (true, true)] {
            let renter = world.create_entity(()).unwrap();
            if has_members {
                let mut members = world.add_buffer(renter).unwrap();
                people.by_ref().take(size).for_each(|one| members.push(HouseholdCitizen(one)));
            }
            if has_workers {
                let mut workers = world.add_buffer(renter).unwrap();
                people.by_ref().take(7 - size).for_each(|one| workers.push(Employee(one)));
            }
            renters.push(renter);
        }
    }
    let mut renters = renters.into_iter().cycle();
    for (&building, count) in buildings.iter().zip([256, 0, 1, 255, 700, 3].into_iter().cycle()) {
        let mut list = world.get_buffer_mut(building).unwrap();
        list.clear();
        renters.by_ref().take(count).for_each(|renter| list.push(Renter(renter)));
    }

    let system = world.systems().into_iter().find(|system| system.name() == "ConsumptionSystem");
    world.update_system(system.unwrap().handle()).unwrap();
    for building in buildings {
        let expected = (10.0 * multiplier_by_the_port(&city, building)) as i32;
        assert_eq!(get::<Consumption>(&city, building).demand, [expected; 2]);
    }
}

#[test]
fn any_supply_is_shared_out_whole_and_fairly() {
    for output in [0, 1, 7, 500, 1999, 2400, 3000, i32::MAX] {
        let mut city = village(&[("output = 3000", &format!("output = {output}"))], "");
        audit(&mut city);
        let met = 1.0 - city.statistics().unwrap().grid.shortage(Utility::Electricity);
        for building in all::<Consumption>(&mut city) {
            let Consumption { demand: [demand, _], delivered: [delivered, _], .. } =
                get(&city, building);
            // The port rounds down, and the last buildings of a district get what that leaves.
            assert!(delivered as f32 >= 0.9 * met * demand as f32 - 2.0, "{output}");
        }
    }
}

#[test]
fn a_city_past_the_ports_safe_range_is_still_supplied_exactly() {
    // Such cold takes every building with renters to the most that one may ask for.
    for output in ["output = 4_000_000", "output = 2_147_483_647"] {
        let mut city =
            village(&[("output = 3000", output), ("= 900", "= 3000")], "temperature = -3e38");
        assert!(run_turns(&mut city, 1).grid.demand[0] > 2 * 21_474_836);
        audit(&mut city);
    }
}
