//! The two functions of `FlowUtils`.

use ashlar_ecs::{BufferElement, Entity, World};
use ashlar_sim::components::{
    Age, Citizen, Employee, HouseholdCitizen, Renter, SpawnableBuildingData,
};
use ashlar_sim::ports::{consume_from_total, renter_consumption_multiplier};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde::Deserialize;

use crate::data;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Consumption {
    demand: i32,
    supply: i32,
    total_demand: i32,
    taken: i32,
    supply_after: i32,
    total_demand_after: i32,
}

/// What is taken, and the supply and total demand that are left.
fn consume(demand: i32, mut supply: i32, mut total_demand: i32) -> (i32, i32, i32) {
    (consume_from_total(demand, &mut supply, &mut total_demand), supply, total_demand)
}

#[test]
fn consume_from_total_gives_every_expected_row() {
    for row in data::rows::<Consumption>("consume-from-total.jsonl") {
        let expected = (row.taken, row.supply_after, row.total_demand_after);
        assert_eq!(consume(row.demand, row.supply, row.total_demand), expected, "{row:?}");
    }
}

#[test]
fn consume_from_total_wraps_the_one_quotient_that_overflows() {
    // The ratio is -1, and the supply times 100 wraps to `i32::MIN`.
    let supply = 1 << 29;
    assert_eq!(consume(100, supply, -1), (supply + 101, -101, -101));
}

fn extreme() -> impl Strategy<Value = i32> {
    let edges = &[i32::MIN, -21_474_837, -100, 0, 100, 21_474_836, 1 << 29, i32::MAX];
    let near_an_edge = (select(edges), -1..=1).prop_map(|(edge, step)| edge.wrapping_add(step));
    prop_oneof![4 => near_an_edge, 1 => any::<i32>()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: if ashlar_tests::is_exhaustive() { 20_000 } else { 2_000 },
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn consume_from_total_never_panics_and_keeps_its_books(
        demand in extreme(),
        supply in extreme(),
        total_demand in extreme(),
    ) {
        let (taken, supply_after, total_demand_after) = consume(demand, supply, total_demand);
        prop_assert!(demand > 0 || taken == 0);
        prop_assert_eq!(supply_after.wrapping_add(taken), supply);
        prop_assert_eq!(total_demand_after.wrapping_add(demand.max(0)), total_demand);
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Building {
    level: Option<u8>,
    renters: Vec<Buffers>,
    multiplier_bits: u32,
}

/// Each item is a person's education, or `None` for an entity that is no citizen.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Buffers {
    citizens: Option<Vec<Option<u8>>>,
    employees: Option<Vec<Option<u8>>>,
}

fn add_people<T: BufferElement>(
    world: &mut World,
    renter: Entity,
    educations: Option<&[Option<u8>]>,
    element: fn(Entity) -> T,
) {
    let Some(educations) = educations else { return };
    world.add_buffer::<T>(renter).unwrap();
    for &education in educations {
        let person = world.create_entity(()).unwrap();
        if let Some(education) = education {
            world.add_component(person, Citizen { age: Age::Adult, education }).unwrap();
        }
        world.get_buffer_mut(renter).unwrap().push(element(person));
    }
}

#[test]
fn renter_consumption_multiplier_gives_every_expected_row() {
    let mut world = World::new();
    for row in data::rows::<Building>("renter-multiplier.jsonl") {
        let prefab = world.create_entity(()).unwrap();
        if let Some(level) = row.level {
            world.add_component(prefab, SpawnableBuildingData { level }).unwrap();
        }
        let building = world.create_entity(()).unwrap();
        world.add_buffer::<Renter>(building).unwrap();
        for buffers in &row.renters {
            let renter = world.create_entity(()).unwrap();
            add_people(&mut world, renter, buffers.citizens.as_deref(), HouseholdCitizen);
            add_people(&mut world, renter, buffers.employees.as_deref(), Employee);
            world.get_buffer_mut(building).unwrap().push(Renter(renter));
        }

        let multiplier = renter_consumption_multiplier(
            prefab,
            world.get_buffer(building).unwrap(),
            &world.buffer_lookup().unwrap(),
            &world.buffer_lookup().unwrap(),
            &world.component_lookup().unwrap(),
            &world.component_lookup().unwrap(),
        );
        assert_eq!(multiplier.to_bits(), row.multiplier_bits, "{multiplier} for {row:?}");
    }
}
