//! Write groups: a component's way to take the writing of another away from its usual system.

use ashlar_ecs::*;
use ashlar_tests::*;

const FILTER: QueryOptions = QueryOptions::FILTER_WRITE_GROUP;

#[derive(Component, Clone, Copy)]
#[component(write_group(Health))]
struct Poison;

#[derive(Component, Clone, Copy)]
#[component(write_group(Health, Armor), enableable)]
struct Blessing;

/// Entities with `Health`: one with nothing else, one with `Poison` and one with `Blessing`.
fn patients(world: &mut World) -> Result<[Entity; 3]> {
    Ok([
        world.create_entity(Health(1))?,
        world.create_entity((Health(1), Poison))?,
        world.create_entity((Health(1), Blessing))?,
    ])
}

#[test]
fn qry_15_a_writer_excludes_the_members_of_the_group() -> TestResult {
    let mut world = World::new();
    let query = world.query().all_mut::<Health>().options(FILTER).build()?;
    let [plain, ..] = patients(&mut world)?;
    assert_eq!(query.to_entity_array(&world)?, [plain]);
    Ok(())
}

#[test]
fn qry_15_a_member_that_the_query_names_is_not_excluded() -> TestResult {
    let mut world = World::new();
    let [_, poisoned, blessed] = patients(&mut world)?;
    let both = world.create_entity((Health(1), Poison, Blessing))?;

    let all = world.query().all_mut::<Health>().all::<Poison>().options(FILTER).build()?;
    let any =
        world.query().all_mut::<Health>().any::<(Poison, Blessing)>().options(FILTER).build()?;
    assert_eq!(all.to_entity_array(&world)?, [poisoned]);
    assert_eq!(any.to_entity_array(&world)?, [poisoned, blessed, both]);
    Ok(())
}

#[test]
fn qry_15_it_takes_both_the_option_and_write_access() -> TestResult {
    let mut world = World::new();
    patients(&mut world)?;
    assert_eq!(world.query().all_mut::<Health>().build()?.count(&world)?, 3);
    assert_eq!(world.query().all::<Health>().options(FILTER).build()?.count(&world)?, 3);
    Ok(())
}

#[test]
fn qry_15_only_the_written_types_own_group_counts() -> TestResult {
    let mut world = World::new();
    let poisoned = world.create_entity((Armor(1), Poison))?;
    world.create_entity((Armor(1), Blessing))?;

    let query = world.query().all_mut::<Armor>().options(FILTER).build()?;
    assert_eq!(query.to_entity_array(&world)?, [poisoned]);
    Ok(())
}

#[test]
fn qry_15_a_disabled_member_excludes_nothing_as_in_none() -> TestResult {
    let mut world = World::new();
    let [plain, _, blessed] = patients(&mut world)?;
    world.set_component_enabled::<Blessing>(blessed, false)?;

    let query = world.query().all_mut::<Health>().options(FILTER).build()?;
    assert_eq!(query.to_entity_array(&world)?, [plain, blessed]);
    Ok(())
}

#[test]
fn dep_10_a_count_completes_the_writer_of_an_enableable_member() -> TestResult {
    let mut world = World::new();
    let query = world.query().all_mut::<Health>().options(FILTER).build()?;
    let [.., blessed] = patients(&mut world)?;

    world.job(WriteLookup::<Blessing>::new()).schedule(move |mut blessings| {
        blessings.set_component_enabled(blessed, false).unwrap();
    })?;
    assert_eq!(query.count(&world)?, 2);
    Ok(())
}
