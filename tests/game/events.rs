//! Events (G13).

mod replicated;

use std::sync::{Arc, Mutex};

use ashlar_ecs::*;
use ashlar_tests::{TestResult, assert_refused, with_workers};

#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(name = "Ping")]
struct Ping(u32);

#[derive(Event, Clone)]
#[event(backlog = 10)]
struct Drip(u32);

#[derive(Event, Clone, Debug, PartialEq)]
enum Hit {
    Blow { target: Entity, weapon: String },
    Miss,
}

#[derive(Event)]
#[event(local)]
struct Sound(std::time::Instant);

/// What the reader `N` has seen, and how many it has lost.
#[derive(Resource, Clone, Default)]
struct Seen<const N: usize>(Vec<u32>, u64);

#[derive(Resource, Default)]
#[resource(local)]
struct Heard(Vec<u32>, u64);

#[derive(Component, Clone, Copy)]
struct Health(u32);

fn ping(mut pings: EventWriter<Ping>, frame: FrameNumber) {
    pings.write(Ping(frame.0 as u32));
}

fn see<const N: usize>(mut pings: EventReader<Ping>, mut seen: ResMut<Seen<N>>) {
    seen.0.extend(pings.read().map(|ping| ping.0));
    seen.1 = pings.lost();
}

/// It declares nothing.
fn see_by_borrowing<const N: usize>(state: &mut SystemState) -> SystemResult {
    let (pings, seen) = state.borrow::<(EventReader<Ping>, ResMut<Seen<N>>)>()?;
    see(pings, seen);
    Ok(())
}

fn hear(mut pings: EventReader<Ping>, mut heard: ResMut<Heard>) {
    heard.0.extend(pings.read().map(|ping| ping.0));
    heard.1 = pings.lost();
}

fn drip(mut drips: EventWriter<Drip>, frame: FrameNumber) {
    drips.write(Drip(frame.0 as u32));
}

fn see_drips(mut drips: EventReader<Drip>, mut seen: ResMut<Seen<0>>) {
    seen.0.extend(drips.read().map(|drip| drip.0));
    seen.1 = drips.lost();
}

fn world_with(workers: usize) -> Result<World> {
    let mut world = with_workers(workers);
    world.insert_resource(Seen::<0>::default())?;
    world.insert_resource(Seen::<1>::default())?;
    world.insert_resource(Heard::default())?;
    Ok(world)
}

fn run(world: &mut World, frames: u32) -> Result<()> {
    (0..frames).try_for_each(|_| world.update())
}

fn seen<const N: usize>(world: &World) -> (Vec<u32>, u64) {
    let seen = world.resource::<Seen<N>>().unwrap();
    (seen.0.clone(), seen.1)
}

fn heard(world: &World) -> (Vec<u32>, u64) {
    let heard = world.resource::<Heard>().unwrap();
    (heard.0.clone(), heard.1)
}

fn all(numbers: std::ops::Range<u32>) -> (Vec<u32>, u64) {
    (numbers.collect(), 0)
}

fn host_reads<E: Event>(world: &mut World) -> Result<Vec<E>> {
    Ok(world.borrow::<EventReader<E>>()?.read().cloned().collect())
}

#[test]
fn g13_a_reader_sees_each_event_once_before_or_after_the_writer() -> TestResult {
    let mut world = world_with(0)?;
    world.add_system(ping)?;
    world.add_system(see::<0>.before(ping))?;
    world.add_system(see::<1>.after(ping))?;
    run(&mut world, 5)?;
    assert_eq!((seen::<0>(&world), seen::<1>(&world)), (all(0..4), all(0..5)));
    Ok(())
}

#[test]
fn g13_an_interval_loses_nothing_even_beyond_the_backlog() -> TestResult {
    let mut world = world_with(0)?;
    world.add_system(drip)?;
    world.add_system(see_drips.after(drip).with_interval(1024).with_offset(1023))?;
    run(&mut world, 2048)?;
    assert_eq!(seen::<0>(&world), all(0..2048));
    Ok(())
}

#[test]
fn g13_a_system_that_only_borrows_gets_what_came_before_its_first_turn() -> TestResult {
    let mut world = world_with(0)?;
    world.add_system(ping)?;
    world.add_system(see_by_borrowing::<0>.after(ping).with_interval(16).with_offset(15))?;
    run(&mut world, 32)?;
    assert_eq!(seen::<0>(&world), all(0..32));
    Ok(())
}

#[test]
fn g13_a_run_condition_delays_events_and_can_look_at_them() -> TestResult {
    let mut world = world_with(0)?;
    world.add_system(ping)?;
    world.add_system(see::<0>.after(ping).run_if(|frame: FrameNumber| frame.0 == 999))?;
    world.add_system(see::<1>.after(ping).run_if(|pings: EventReader<Ping>| pings.len() == 300))?;
    run(&mut world, 1000)?;
    assert_eq!((seen::<0>(&world), seen::<1>(&world)), (all(0..1000), all(0..900)));
    Ok(())
}

#[test]
fn g13_a_fixed_step_group_may_tick_never_or_often_in_a_frame() -> TestResult {
    fn tick(mut drips: EventWriter<Drip>, mut ticks: Own<u32>) {
        drips.write(Drip(*ticks));
        *ticks += 1;
    }
    let mut world = world_with(0)?;
    world.add_system(ping.in_group::<InitializationSystemGroup>())?;
    world.add_system(see::<1>.in_group::<FixedStepSimulationSystemGroup>())?;
    world.add_system(tick.in_group::<FixedStepSimulationSystemGroup>())?;
    world.add_system(see_drips.in_group::<PresentationSystemGroup>())?;
    let mut ticks_by_frame = Vec::new();
    for sixtieths in [0.0, 0.1, 0.1, 0.1, 5.0, 0.1, 0.1, 0.1, 5.0] {
        world.advance_time(sixtieths / 60.0)?;
        world.update()?;
        ticks_by_frame.push(seen::<0>(&world).0.len());
    }
    assert_eq!(ticks_by_frame, [1, 1, 1, 1, 6, 6, 6, 6, 11]);
    assert_eq!((seen::<0>(&world), seen::<1>(&world)), (all(0..11), all(0..9)));
    Ok(())
}

#[test]
fn g13_what_a_reader_does_not_come_to_stays_unread() -> TestResult {
    let mut world = World::new();
    world.borrow::<EventWriter<Ping>>()?.extend((0..6).map(Ping));
    let mut pings = world.borrow::<EventReader<Ping>>()?;
    assert_eq!(pings.read().find(|ping| ping.0 == 1), Some(&Ping(1)));
    assert_eq!((pings.peek().nth(2), pings.len()), (Some(&Ping(4)), 4));
    run(&mut world, 5)?;
    let mut pings = world.borrow::<EventReader<Ping>>()?;
    assert_eq!(pings.read().nth(1), Some(&Ping(3)));
    assert_eq!(pings.read().map(|ping| ping.0).sum::<u32>(), 9);
    assert!(pings.is_empty());
    world.write_event(Ping(6))?;
    world.borrow::<EventReader<Ping>>()?.clear();
    assert_eq!(host_reads::<Ping>(&mut world)?, []);
    Ok(())
}

#[test]
fn g13_a_later_reader_starts_with_the_frame_before_the_last_that_began() -> TestResult {
    let mut world = world_with(0)?;
    world.add_system(ping)?;
    run(&mut world, 10)?;
    world.add_system(see::<0>.after(ping))?;
    world.add_system(see_by_borrowing::<1>.after(ping))?;
    world.update()?;
    assert_eq!((seen::<0>(&world), seen::<1>(&world)), (all(8..11), (vec![8, 9, 10], 8)));
    world.update()?;
    assert_eq!(host_reads::<Ping>(&mut world)?, [Ping(10), Ping(11)]);
    Ok(())
}

#[test]
fn g13_a_disabled_reader_keeps_its_backlog_and_counts_the_rest() -> TestResult {
    // The backlog is full when frame 10 begins, and 256 turns later it is cut.
    for (frames, lost) in [(266, 0), (267, 256), (1000, 989)] {
        let mut world = world_with(0)?;
        world.add_system(drip)?;
        let reader = world.add_system(see_drips.before(drip))?;
        world.set_system_enabled(reader, false)?;
        run(&mut world, frames)?;
        world.set_system_enabled(reader, true)?;
        world.update()?;
        assert_eq!(seen::<0>(&world), (Vec::from_iter(lost..frames), lost.into()));
    }
    Ok(())
}

#[test]
fn g13_a_reader_that_takes_one_at_a_time_loses_nothing() -> TestResult {
    let mut world = world_with(0)?;
    world.add_system(|mut drips: EventReader<Drip>, mut seen: ResMut<Seen<0>>| {
        seen.0.extend(drips.read().next().map(|drip| drip.0));
    })?;
    world.borrow::<EventWriter<Drip>>()?.extend((0..600).map(Drip));
    run(&mut world, 600)?;
    assert_eq!(seen::<0>(&world), all(0..600));
    Ok(())
}

#[test]
fn g13_a_frame_of_a_million_events_loses_none() -> TestResult {
    let mut world = world_with(0)?;
    world.add_system(see::<0>.run_if(|frame: FrameNumber| frame.0 == 100))?;
    world.borrow::<EventWriter<Ping>>()?.extend((0..1_000_000).map(Ping));
    run(&mut world, 101)?;
    assert!(seen::<0>(&world) == all(0..1_000_000));
    Ok(())
}

/// Each holds a clone of one `Arc`, whose count is thus that of the living events.
#[derive(Event, Clone)]
#[event(backlog = 10)]
#[expect(dead_code, reason = "it is only counted")]
struct Counted(#[state(skip)] Arc<()>);

#[test]
fn g13_memory_is_bounded_whoever_does_not_read() -> TestResult {
    let (mut world, count) = (World::new(), Arc::new(()));
    let alive_after = |world: &mut World, frames| {
        for _ in 0..frames {
            world.write_event(Counted(Arc::clone(&count))).unwrap();
            world.update().unwrap();
        }
        Arc::strong_count(&count) - 1
    };
    assert_eq!(alive_after(&mut world, 50), 1, "with no reader");
    let idler = world.add_system(|_: EventReader<Counted>| {})?;
    assert_eq!(alive_after(&mut world, 400), 10, "with one that never reads");
    world.destroy_system(idler)?;
    assert_eq!(alive_after(&mut world, 1), 1, "once that is destroyed");

    let reader = |mut events: EventReader<Counted>| events.clear();
    world.add_system(reader.in_group::<LateSimulationSystemGroup>())?;
    let group = world.get_or_create_system::<LateSimulationSystemGroup>()?;
    world.set_system_enabled(group, false)?;
    world.borrow::<EventReader<Counted>>()?;
    assert_eq!(alive_after(&mut world, 400), 10, "in a disabled group, and for the host");
    Ok(())
}

#[test]
fn g13_a_local_reader_stalls_however_often_the_game_rolls_back() -> TestResult {
    let (mut world, count) = (World::new(), Arc::new(()));
    world.add_system((|_: EventReader<Counted>| {}).local_system())?;
    for _ in 0..200 {
        world.write_event(Counted(Arc::clone(&count)))?;
        let snapshot = world.snapshot()?;
        world.update()?;
        world.restore(&snapshot)?;
        world.update()?;
    }
    assert_eq!(Arc::strong_count(&count) - 1, 10);
    Ok(())
}

#[test]
fn g13_a_snapshot_copies_no_event_that_only_a_local_reader_keeps() -> TestResult {
    let (mut world, count) = (World::new(), Arc::new(()));
    world.borrow::<EventReader<Counted>>()?;
    world.write_event(Counted(Arc::clone(&count)))?;
    run(&mut world, 2)?;
    let _snapshot = world.snapshot()?;
    assert_eq!(Arc::strong_count(&count), 2);
    assert_eq!(world.borrow::<EventReader<Counted>>()?.len(), 1);
    Ok(())
}

fn ping_in_jobs(state: &mut SystemState) -> SystemResult {
    state.job(ticket::<EventWriter<Ping>>()).schedule_parallel(1000, 7, |pings, index| {
        pings.extend([Ping(2 * index as u32), Ping(2 * index as u32 + 1)]);
    })?;
    state
        .entity_job::<&Health>()
        .with(ticket::<EventWriter<Ping>>())
        .schedule_parallel(|health, pings| pings.write(Ping(health.0)))?;
    Ok(())
}

fn see_in_a_job(state: &mut SystemState) -> SystemResult {
    let views = ticket::<(EventReader<Ping>, ResMut<Seen<0>>)>();
    state.job(views).schedule(|(pings, seen)| see(pings, seen))?;
    Ok(())
}

#[test]
fn g13_jobs_write_in_one_order_on_any_schedule() -> TestResult {
    let workers = [0, 1, 3].map(|workers| Scheduler::with_workers(workers).unwrap());
    let mut hashes = Vec::new();
    for scheduler in workers.into_iter().chain((0..4).map(Scheduler::with_chaos)) {
        let mut world = World::with_scheduler(scheduler);
        world.insert_resource(Seen::<0>::default())?;
        world.create_entities((2000..3000).map(Health))?;
        world.add_system(ping_in_jobs)?;
        world.add_system(see_in_a_job.after(ping_in_jobs))?;
        run(&mut world, 3)?;
        assert!(seen::<0>(&world).0 == Vec::from_iter((0..3000).cycle().take(9000)));
        hashes.push(world.state_hash()?);
    }
    assert!(hashes.iter().all(|&hash| hash == hashes[0]));
    Ok(())
}

#[test]
fn g13_an_event_may_have_no_fields() -> TestResult {
    #[derive(Event, Clone)]
    struct Knock;

    let mut world = with_workers(2);
    let job = world.job(ticket::<EventWriter<Knock>>());
    job.schedule_parallel(100, 3, |knocks, _| knocks.write(Knock))?;
    let save = world.save()?;
    world.load(&save)?;
    assert_eq!(host_reads::<Knock>(&mut world)?.len(), 100);
    Ok(())
}

#[test]
fn g13_a_container_in_an_event_is_rolled_back() -> TestResult {
    #[derive(Event, Clone)]
    struct Parcel(NativeList<u32>);

    let (mut world, contents) = (World::new(), NativeList::new(vec![1]));
    world.write_event(Parcel(contents.clone()))?;
    let (snapshot, hash) = (world.snapshot()?, world.state_hash()?);
    contents.write()?.push(2);
    assert_ne!(world.state_hash()?, hash);
    world.restore(&snapshot)?;
    assert_eq!(*host_reads::<Parcel>(&mut world)?[0].0.read()?, [1]);
    Ok(())
}

#[test]
fn g13_a_job_that_fails_writes_nothing() -> TestResult {
    let mut world = with_workers(2);
    let job =
        world.job(ticket::<EventWriter<Ping>>()).schedule_parallel(9, 1, |pings, index| {
            pings.write(Ping(0));
            assert_ne!(index, 4);
        })?;
    assert!(job.complete().is_err());
    assert_eq!(host_reads::<Ping>(&mut world)?, []);
    Ok(())
}

#[test]
fn g13_batches_start_at_one_event_and_the_furthest_counts() -> TestResult {
    let (mut world, firsts) = (with_workers(2), NativeArray::filled(4, 0));
    world.borrow::<EventWriter<Ping>>()?.extend((10..16).map(Ping));
    let tickets = (ticket::<EventReader<Ping>>(), firsts.per_batch());
    world.job(tickets).schedule_parallel(4, 1, |(pings, firsts), batch| {
        firsts[batch] = pings.read().nth([1, 3, 0, 2][batch]).unwrap().0;
    })?;
    assert_eq!(host_reads::<Ping>(&mut world)?, [Ping(14), Ping(15)]);
    assert_eq!(*firsts.complete_and_read()?, [11, 13, 10, 12]);
    Ok(())
}

#[test]
fn g13_conflicts_are_refused_as_for_a_component() -> TestResult {
    let mut world = World::new();
    let both = world.borrow::<(EventReader<Ping>, EventWriter<Ping>)>().map(drop);
    assert_refused!(both, Error::BorrowedTwice { .. });
    let writing = world.job(ticket::<EventWriter<Ping>>()).schedule(|_| {})?;
    assert_refused!(world.job(ticket::<EventReader<Ping>>()).schedule(|_| {}), Error::Job(_));
    world.job(ticket::<EventReader<Ping>>()).after(&writing).schedule(|_| {})?;
    // Two jobs of one reader would race for its events.
    let second = world.job(ticket::<EventReader<Ping>>()).after(&writing).schedule(|_| {});
    assert_refused!(second, Error::Job(_));
    Ok(())
}

#[test]
fn g13_a_system_reads_and_writes_one_type() -> TestResult {
    fn count_down(mut pings: EventReaderWriter<Ping>) {
        while let Some(&Ping(left)) = pings.read_one() {
            if left > 0 {
                pings.write(Ping(left - 1));
            }
        }
    }
    let mut world = world_with(0)?;
    world.add_system(count_down)?;
    world.add_system(see::<0>.after(count_down))?;
    world.write_event(Ping(3))?;
    run(&mut world, 3)?;
    assert_eq!(seen::<0>(&world).0, [3, 2, 1, 0]);
    Ok(())
}

#[test]
fn g13_an_observer_writes_events_but_cannot_read_them() -> TestResult {
    let mut world = World::new();
    world.on_add::<Health>(|world, _| {
        assert_refused!(world.borrow::<EventReader<Ping>>().map(drop), Error::ReaderInObserver);
        Ok(world.write_event(Ping(7))?)
    })?;
    world.create_entity(Health(1))?;
    assert_eq!(host_reads::<Ping>(&mut world)?, [Ping(7)]);
    Ok(())
}

/// It has a slow reader, one that joins late, and one that stalls.
fn game() -> Result<World> {
    let mut world = world_with(0)?;
    world.add_system(ping)?;
    world.add_system(drip)?;
    world.add_system(see::<0>.after(ping).with_interval(8).with_offset(7))?;
    world.add_system(see_by_borrowing::<1>.after(ping).with_interval(8).with_offset(5))?;
    world.add_system(|_: EventReader<Drip>| {})?;
    Ok(world)
}

fn hashes_over(world: &mut World, frames: u32) -> Result<Vec<StateHash>> {
    (0..frames).map(|_| world.update().and_then(|()| world.state_hash())).collect()
}

#[test]
fn g13_unread_events_and_readers_places_are_hashed() -> TestResult {
    let hash = |number, reads| -> Result<StateHash> {
        let mut world = World::new();
        let reader = move |mut pings: EventReader<Ping>| pings.read().take(reads).for_each(drop);
        world.add_system(reader.local_captures())?;
        world.write_event(Ping(number))?;
        world.update().and_then(|()| world.state_hash())
    };
    assert_eq!(hash(1, 0)?, hash(1, 0)?);
    assert_ne!(hash(1, 0)?, hash(2, 0)?);
    assert_ne!(hash(1, 0)?, hash(1, 1)?);
    Ok(())
}

#[test]
fn g13_a_restore_and_a_load_replay_alike() -> TestResult {
    for frames in [0, 3, 12, 100, 280] {
        let mut world = game()?;
        run(&mut world, frames)?;
        let (snapshot, save, hash) = (world.snapshot()?, world.save()?, world.state_hash()?);
        let first_run = hashes_over(&mut world, 200)?;
        world.restore(&snapshot)?;
        assert_eq!(world.state_hash()?, hash);
        assert!(hashes_over(&mut world, 200)? == first_run);
        for world in [&mut world, &mut game()?] {
            world.load(&save)?;
            assert_eq!(world.state_hash()?, hash);
            assert!(hashes_over(world, 200)? == first_run);
        }
    }
    Ok(())
}

#[test]
fn g13_a_restore_forgets_a_type_that_was_met_later() -> TestResult {
    let mut world = World::new();
    let (snapshot, hash) = (world.snapshot()?, world.state_hash()?);
    world.write_event(Ping(1))?;
    world.restore(&snapshot)?;
    assert_eq!((world.state_hash()?, host_reads::<Ping>(&mut world)?), (hash, vec![]));
    Ok(())
}

#[test]
fn g13_a_save_loads_into_a_program_with_other_readers() -> TestResult {
    let mut old = world_with(0)?;
    old.add_system(ping)?;
    old.add_system(see::<0>.after(ping).with_interval(8).with_offset(7))?;
    run(&mut old, 6)?;
    let save = old.save()?;

    let mut more = world_with(0)?;
    more.add_system(see::<1>.after(ping))?;
    more.add_system(see::<0>.after(ping).with_interval(8).with_offset(7))?;
    more.add_system(ping)?;
    more.load(&save)?;
    run(&mut more, 2)?;
    assert_eq!((seen::<0>(&more), seen::<1>(&more)), (all(0..8), all(4..8)));

    let mut fewer = world_with(0)?;
    fewer.add_system(ping)?;
    fewer.load(&save)?;
    fewer.update()?;
    assert_eq!(host_reads::<Ping>(&mut fewer)?, [Ping(5), Ping(6)]);
    Ok(())
}

#[test]
fn g13_a_load_needs_the_type_or_an_option() -> TestResult {
    #[derive(Event, Clone, Debug, PartialEq)]
    #[event(name = "Pong")]
    struct Pong {
        number: u32,
    }
    let (mut old, mut new) = (World::new(), World::new());
    let hit = Hit::Blow { target: old.create_entity(Health(1))?, weapon: "axe".into() };
    old.write_event(hit.clone())?;
    old.write_event(Ping(5))?;
    let save = old.save()?;
    new.register_components::<Health>()?;
    new.register_event::<Hit>()?;
    new.register_event::<Pong>()?;
    assert_refused!(new.load(&save), Error::Unknown { what: "event", .. });
    new.load_with(&save, &LoadOptions::new().discard("Ping"))?;
    let options = LoadOptions::new().rename("Ping", "Pong").rename_field("Ping", "0", "number");
    let mut new_too = World::new();
    new_too.register_components::<Health>()?;
    new_too.register_event::<Hit>()?;
    new_too.register_event::<Pong>()?;
    new_too.load_with(&save, &options)?;
    assert_eq!(host_reads::<Pong>(&mut new)?, []);
    assert_eq!(host_reads::<Pong>(&mut new_too)?, [Pong { number: 5 }]);
    assert_eq!(host_reads::<Hit>(&mut new_too)?, [hit]);
    Ok(())
}

#[test]
fn g13_local_readers_change_neither_the_hash_nor_the_save() -> TestResult {
    let (mut plain, mut watched) = (game()?, game()?);
    watched.add_system(hear.local_system().after(ping).with_interval(64).with_offset(63))?;
    watched.add_system((|_: EventReader<Hit>| {}).local_system())?;
    watched.borrow::<EventReader<Drip>>()?;
    assert!(hashes_over(&mut plain, 320)? == hashes_over(&mut watched, 320)?);
    assert!(plain.save()?.as_bytes() == watched.save()?.as_bytes());
    assert_eq!(heard(&watched), all(0..320));
    Ok(())
}

#[test]
fn g13_a_local_reader_is_rewound_no_further_than_the_world() -> TestResult {
    for (interval, expected) in
        [(1, [&[0, 1, 2, 3, 4, 5, 6][..], &[5, 6, 7]]), (8, [&[0, 1, 2, 3], &[4, 5, 6, 7]])]
    {
        let mut world = world_with(0)?;
        world.add_system(ping)?;
        let reader = hear.local_system().in_group::<PresentationSystemGroup>();
        world.add_system(reader.with_interval(interval).with_offset(interval - 1))?;
        run(&mut world, 5)?;
        let snapshot = world.snapshot()?;
        run(&mut world, 2)?;
        world.restore(&snapshot)?;
        run(&mut world, 3)?;
        assert_eq!(heard(&world), (expected.concat(), 0));
    }
    Ok(())
}

#[test]
fn g13_after_a_load_a_local_reader_gets_only_new_events() -> TestResult {
    let mut world = world_with(0)?;
    world.add_system(ping)?;
    world.add_system(hear.local_system().before(ping))?;
    run(&mut world, 2)?;
    let save = world.save()?;
    run(&mut world, 2)?;
    world.load(&save)?;
    run(&mut world, 2)?;
    assert_eq!(heard(&world), (vec![0, 1, 2, 2], 1));
    Ok(())
}

#[test]
fn g13_a_local_system_writes_only_local_events() -> TestResult {
    let mut world = World::new();
    let refusal = world.add_system(ping.local_system()).unwrap_err().to_string();
    assert!(refusal.contains("local") && refusal.contains("Ping"), "{refusal}");

    let refusals = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&refusals);
    let writer = move |state: &mut SystemState| {
        let job = state.job(ticket::<EventWriter<Ping>>()).schedule(|_| {}).map(drop);
        noted.lock().unwrap().extend([job, state.write_event(Ping(0))]);
        state.write_event(Sound(std::time::Instant::now()))
    };
    world.add_system(writer.local_system())?;
    let (snapshot, mut other) = (world.snapshot()?, World::new());
    world.update()?;
    other.update()?;
    assert_eq!(world.state_hash()?, other.state_hash()?);
    assert!(matches!(
        refusals.lock().unwrap()[..],
        [Err(Error::NotLocal { .. }), Err(Error::NotLocal { .. })]
    ));
    world.restore(&snapshot)?;
    let mut sounds = world.borrow::<EventReader<Sound>>()?;
    assert_eq!(sounds.read().filter(|sound| sound.0 <= std::time::Instant::now()).count(), 1);
    Ok(())
}
