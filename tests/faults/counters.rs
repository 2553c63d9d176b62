//! A world that stays up for years behaves as on its first day.

use ashlar_ecs::*;
use ashlar_tests::*;

/// Lets so many steps of the global system version pass.
fn let_pass(world: &mut World, steps: u32) {
    let now = world.global_system_version().get();
    world.set_global_system_version(Version::new(now.wrapping_add(steps)));
}

/// Logs the seats in the chunks that were written, or entered or left, since its last update.
fn watch(world: &mut World) -> Result<(SystemHandle, Log<Vec<u32>>)> {
    let log = Log::default();
    let seen = log.clone();
    let watcher = world.create_system(Script::new(move |state| {
        let (query, mut seats) = (state.query().all::<Seat>().build()?, Vec::new());
        query.set_changed_filter::<Seat>(state)?;
        query.add_order_filter(state)?;
        query.for_each::<&Seat>(state, |seat| seats.push(seat.0))?;
        seen.push(seats);
        Ok(())
    }))?;
    Ok((watcher, log))
}

/// Three entities, each in a chunk of its own.
fn three_chunks(world: &mut World) -> Result<[Entity; 3]> {
    Ok([
        world.create_entity(Seat(0))?,
        world.create_entity((Seat(1), Undead))?,
        world.create_entity((Seat(2), Armor(0)))?,
    ])
}

#[test]
fn f14_filters_see_exactly_what_changed_however_long_ago() -> TestResult {
    for (jump, jumps) in [(1 << 28, 40), (999_999_937, 9), (3_000_000_000, 1), (1 << 31, 4)] {
        let mut world = World::new();
        let [_, second, third] = three_chunks(&mut world)?;
        let [steady, early, late] = [watch(&mut world)?, watch(&mut world)?, watch(&mut world)?];
        world.update_system(early.0)?;
        world.set_component(second, Seat(1))?;
        world.update_system(late.0)?;
        world.set_component(third, Seat(2))?;
        world.update_system(steady.0)?;

        for _ in 0..jumps {
            let_pass(&mut world, jump);
            world.update_system(steady.0)?;
        }
        world.update_system(early.0)?;
        world.update_system(late.0)?;
        assert_eq!(steady.1.take()[1..], vec![[]; jumps], "{jump}");
        assert_eq!(early.1.take()[1], [1, 2], "{jump}");
        assert_eq!(late.1.take()[1], [2], "{jump}");
    }
    Ok(())
}

#[test]
fn f14_updates_renumber_old_versions_by_themselves() -> TestResult {
    let mut world = World::new();
    let [first, ..] = three_chunks(&mut world)?;
    world.add_system(Script::new(|state| Ok(schedule_reader::<Seat>(state).map(drop)?)))?;
    let_pass(&mut world, (3 << 29) - 100);
    let age = |world: &World| -> Result<u32> {
        Ok(world.global_system_version().get() - world.change_version::<Seat>(first)?.get())
    };
    let before = age(&world)?;
    (0..100).try_for_each(|_| world.update())?;
    assert!(age(&world)? < before);
    Ok(())
}

#[test]
fn f14_renumbering_is_the_same_after_a_restore_or_a_load() -> TestResult {
    let new_world = || -> Result<World> {
        let mut world = World::new();
        let [first, ..] = three_chunks(&mut world)?;
        world.update()?;
        world.set_component(first, Seat(0)).map(|()| world)
    };
    let (mut world, mut ring) = (new_world()?, SnapshotRing::new(4));
    // It leaves stamps behind that a save does not have.
    let dead = world.create_entity(Health(0))?;
    world.update()?;
    world.destroy_entity(dead)?;
    let_pass(&mut world, (3 << 29) - 100);
    let (frame, save) = (world.frame(), world.save()?);
    ring.push(&mut world)?;

    let run = |world: &mut World| {
        (0..50).try_for_each(|_| world.update()).and_then(|()| world.state_hash())
    };
    let (before, after) = (world.state_hash()?, run(&mut world)?);
    let later = world.frame();
    ring.push(&mut world)?;
    for (frame, hash) in [(frame, before), (later, after), (frame, before)] {
        ring.restore(&mut world, frame)?;
        assert_eq!(world.state_hash()?, hash);
    }
    assert_eq!(run(&mut world)?, after);

    let mut loaded = new_world()?;
    loaded.create_archetype::<Health>()?;
    loaded.load(&save)?;
    assert_eq!(run(&mut loaded)?, after);
    Ok(())
}
