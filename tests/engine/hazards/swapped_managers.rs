//! H11 where safe code has swapped two worlds' managers, and so each world's systems face the
//! other's types and queries.

use std::mem::swap;

use ashlar_ecs::*;
use ashlar_tests::*;

/// Builds a query for `Team(7)`, and walks it by cursor.
struct Filtering;

impl System for Filtering {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        let query = state.query().all::<Team>().named("team").build()?;
        Ok(query.set_shared_filter(state, Team(7))?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        Ok(state.cursor().map(drop)?)
    }
}

/// The first type that its world meets, as `Team` is in the other.
#[derive(Component, Clone, Copy)]
struct Large([u64; 64]);

fn swapped_worlds() -> TestResult<(World, World)> {
    let (mut world, mut other) = (World::new(), World::new());
    world.add_system(Filtering)?;
    other.query().all::<Large>().build()?;
    swap(&mut *world, &mut *other);
    Ok((world, other))
}

#[test]
fn h11_a_systems_named_query_stays_with_its_manager() -> TestResult {
    let (world, other) = swapped_worlds()?;
    let query = world.systems().pop().unwrap().query("team")?;
    assert_refused!(query.count(&world), Error::WrongWorld { .. });
    assert_eq!(query.count(&other)?, 0);
    Ok(())
}

#[test]
fn h11_a_filters_value_is_not_read_as_another_worlds_type() -> TestResult {
    struct Keeper {
        query: EntityQuery,
    }

    impl System for Keeper {
        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }

        state_fields!(query);
    }

    let (swapped, _other) = swapped_worlds()?;
    assert_refused!(swapped.state_hash(), Error::WrongWorld { .. });
    let (mut world, query) = (World::new(), swapped.systems().pop().unwrap().query("team")?);
    world.query().all::<Large>().build()?;
    world.add_system(Keeper { query })?;
    assert_refused!(world.state_hash(), Error::ForeignHandle { .. });
    Ok(())
}

#[test]
fn h11_a_systems_cursor_refuses_another_manager() -> TestResult {
    let (mut world, _other) = swapped_worlds()?;
    assert_refused!(
        world.update(),
        Error::System { cause, .. } if matches!(cause.downcast_ref(), Some(Error::WrongWorld { .. }))
    );
    Ok(())
}

#[test]
fn h11_a_systems_own_queries_decide_nothing_for_another_manager() -> TestResult {
    let (mut world, mut other) = (World::new(), World::new());
    world.create_entity(Health(1))?;
    let frames = observe(&mut world, |state| {
        match state.frame() {
            0 => drop(state.query().all::<Health>().build()?),
            // Its place among that manager's queries is one that the system's own has not.
            1 => state.for_each::<(&Armor, &Seat)>(|_| {})?,
            _ => state.require_matching_queries_for_update(),
        }
        Ok(state.frame())
    })?;
    other.query().all::<Armor>().build()?;
    other.query().all::<Seat>().build()?;
    world.update()?;
    swap(&mut *world, &mut *other);
    world.update()?;
    world.update()?;
    assert_refused!(world.update(), Error::WrongWorld { .. });

    swap(&mut *world, &mut *other);
    world.update()?;
    let all = world.universal_query();
    world.each(&all).destroy()?;
    world.update()?;
    assert_eq!(frames.take(), [0, 1, 2, 4]);
    Ok(())
}

#[test]
fn h11_a_restore_stops_if_a_later_system_swaps_the_manager_as_it_goes() -> TestResult {
    struct Swapper(World);

    impl System for Swapper {
        state_fields!(local: 0);

        fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
            Ok(())
        }

        fn on_destroy(&mut self, state: &mut SystemState) -> SystemResult {
            swap(&mut **state, &mut *self.0);
            Ok(())
        }
    }

    let mut world = World::new();
    let snapshot = world.snapshot()?;
    world.add_system(Swapper(World::new()))?;
    assert_refused!(world.restore(&snapshot), Error::WrongWorld { .. });
    Ok(world.check_invariants()?)
}
