//! The changed and order filters.

use ashlar_ecs::*;
use ashlar_tests::*;

type SetFilter = fn(&EntityQuery, &EntityManager) -> Result<()>;

/// Three chunks of seats, 0 to 3, 4 to 7 and 8 to 11, and a system with a filtered query of them.
struct Watch {
    world: World,
    seats: Vec<Entity>,
    passed: Log<Vec<usize>>,
}

impl Watch {
    fn new(filter: SetFilter) -> Result<Self> {
        Self::starting_at(1, filter)
    }

    fn starting_at(version: u32, filter: SetFilter) -> Result<Self> {
        let mut world = World::new();
        world.set_global_system_version(Version::new(version));
        let seats =
            world.create_entities((0..12).map(|number| (Seat(number), Health(0), Armor(0))))?;
        let passed = observe(&mut world, move |state| {
            let (query, mut passed) =
                (state.query().all::<(Seat, Health, Armor)>().build()?, Vec::new());
            filter(&query, state)?;
            state.chunk_job(&query, ()).run(|(), chunk| passed.push(chunk.unfiltered_index()))?;
            Ok(passed)
        })?;
        Ok(Self { world, seats, passed })
    }

    /// Updates the world, and gives the chunks that passed the filter.
    fn update(&mut self) -> Result<Vec<usize>> {
        self.world.update()?;
        Ok(self.passed.take().remove(0))
    }

    fn write<T: Component>(&mut self, seat: usize) -> Result<()> {
        self.world.get_component_mut::<T>(self.seats[seat]).map(drop)
    }
}

#[test]
fn ver_9_a_changed_filter_passes_a_chunk_if_either_type_changed() -> TestResult {
    let mut watch = Watch::new(|query, world| query.set_changed_filter::<(Health, Armor)>(world))?;
    watch.update()?;

    watch.write::<Health>(0)?;
    watch.write::<Seat>(4)?;
    watch.write::<Armor>(8)?;
    assert_eq!(watch.update()?, [0, 2]);
    Ok(())
}

#[test]
fn ver_9_one_write_passes_every_entity_of_its_chunk() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..8).map(Seat))?;
    let seen = observe(&mut world, |state| {
        let query = state.query().all::<Seat>().build()?;
        query.set_changed_filter::<Seat>(state)?;
        Ok(query.to_entity_array(state)?)
    })?;

    world.update()?;
    world.set_component(entities[5], Seat(5))?;
    world.update()?;
    assert_eq!(seen.take()[1], entities[4..]);
    Ok(())
}

/// Unity allows two.
#[test]
fn ver_9_a_changed_filter_takes_any_number_of_types() -> TestResult {
    let mut watch = Watch::new(|query, world| {
        query.set_changed_filter::<(Health, Armor)>(world)?;
        query.add_changed_filter::<Seat>(world)
    })?;
    watch.update()?;

    watch.write::<Health>(0)?;
    watch.write::<Seat>(4)?;
    assert_eq!(watch.update()?, [0, 1]);
    Ok(())
}

#[test]
fn ver_9_an_order_filter_passes_only_chunks_that_entities_entered_or_left() -> TestResult {
    let mut watch = Watch::new(|query, world| query.set_order_filter(world))?;
    watch.update()?;

    watch.write::<Health>(0)?;
    watch.world.destroy_entity(watch.seats[4])?;
    assert_eq!(watch.update()?, [1]);
    Ok(())
}

#[test]
fn ver_9_the_order_filter_is_ored_with_the_changed_filter() -> TestResult {
    let mut watch = Watch::new(|query, world| {
        query.set_order_filter(world)?;
        query.add_changed_filter::<Health>(world)
    })?;
    watch.update()?;

    watch.write::<Health>(0)?;
    watch.world.destroy_entity(watch.seats[8])?;
    assert_eq!(watch.update()?, [0, 2]);
    Ok(())
}

#[test]
fn ver_10_a_systems_query_passes_what_changed_since_its_last_update() -> TestResult {
    let mut watch = Watch::new(EntityQuery::set_changed_filter::<Health>)?;
    assert_eq!(watch.update()?, [0, 1, 2]);
    assert!(watch.update()?.is_empty());

    watch.write::<Health>(4)?;
    assert_eq!(watch.update()?, [1]);
    assert!(watch.update()?.is_empty());
    Ok(())
}

#[test]
fn ver_10_a_later_systems_write_is_seen_in_the_next_frame() -> TestResult {
    let mut watch = Watch::new(EntityQuery::set_changed_filter::<Health>)?;
    let entity = watch.seats[8];
    watch.world.add_system(Script::new(move |state| {
        state
            .job(WriteLookup::<Health>::new())
            .schedule(move |mut health| health[entity].0 += 1)?;
        Ok(())
    }))?;

    watch.update()?;
    assert_eq!(watch.update()?, [2]);
    Ok(())
}

#[test]
fn ver_10_a_query_made_outside_a_system_takes_no_version_filter() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Health>().build()?;
    assert_refused!(query.set_order_filter(&world), Error::FilterOutsideSystem);

    let refusals = observe(&mut world, move |state| Ok(query.set_changed_filter::<Health>(state)))?;
    world.update()?;
    assert!(
        matches!(refusals.take()[..], [Err(Error::FilterOutsideSystem)]),
        "even when a system uses it"
    );
    Ok(())
}

/// The starts put the wrap-around at every point of a frame.
#[test]
fn h10_no_change_is_missed_or_invented_when_the_version_wraps() -> TestResult {
    for start in u32::MAX - 70..=u32::MAX {
        let mut watch = Watch::starting_at(start, EntityQuery::set_changed_filter::<Health>)?;
        assert_eq!(watch.update()?, [0, 1, 2]);

        for chunk in [1, 2, 1, 2, 1] {
            watch.write::<Health>(chunk * 4)?;
            assert_eq!(watch.update()?, [chunk], "starting at {start}");
        }
        assert!(watch.world.global_system_version().get() < start, "it has wrapped");
    }
    Ok(())
}
