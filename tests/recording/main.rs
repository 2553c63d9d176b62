//! What a recorder gets of a world's frames, systems and sync points, and its Chrome trace.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::recording::{Interval, Recorder, SyncReason};
use ashlar_ecs::{AnyComponent, System, SystemResult, SystemState, World};
use ashlar_tests::{Armor, Health, Script, TestResult, with_workers};
use serde_json::{Value, json};

const ODD_NAME: &str = "\"odd\" \\ name\n\u{7}é";

/// Its clock ticks a microsecond for each reading.
fn record(world: &World) -> TestResult<Recorder> {
    let ticks = AtomicU64::new(0);
    let clock = move || Duration::from_micros(ticks.fetch_add(1, Ordering::SeqCst));
    Ok(world.scheduler().record_with_clock(clock)?)
}

struct Healing;

impl System for Healing {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let job = state.entity_job::<&mut Health>().named(ODD_NAME);
        job.schedule_parallel(|health, _| health.0 += 1)?;
        Ok(())
    }
}

struct Recruiting;

impl System for Recruiting {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        state.entity_job::<&Health>().named("count").schedule(|_, _| {})?;
        let commands = state.create_command_buffer::<EndSimulation>()?;
        let job = state.job(commands.writer()).named("recruit");
        job.schedule(|mut commands| _ = commands.create_entity(Health(0)))?;
        Ok(())
    }
}

fn army(workers: usize) -> TestResult<World> {
    let mut world = with_workers(workers);
    world.create_entities((0..1000).map(Health))?;
    world.add_system(Healing)?;
    world.add_system(Recruiting)?;
    Ok(world)
}

fn contains(outer: Interval, inner: Interval) -> bool {
    outer.thread == inner.thread && outer.start < inner.start && inner.end < outer.end
}

#[test]
fn systems_nest_in_groups_and_frames_and_own_their_jobs() -> TestResult {
    let mut world = army(2)?;
    let idle = world.add_system(Script::new(|_| Ok(())))?;
    world.set_system_enabled(idle, false)?;
    world.update()?;
    let recorder = record(&world)?;
    world.update()?;
    let recording = recorder.stop();

    let update = |name: &str| recording.system_updates.iter().find(|own| &*own.system == name);
    let [group, healing, barrier] = ["SimulationSystemGroup", "Healing", "EndSimulationBarrier"]
        .map(|name| update(name).expect(name));
    let ([frame], [sync]) = (&recording.frames[..], &recording.sync_points[..]) else {
        panic!("{recording:?}");
    };
    assert_eq!((frame.number, group.depth, healing.depth), (1, 0, 1));
    assert!(contains(frame.interval, group.interval) && contains(group.interval, healing.interval));
    assert!(update(world.system_name(idle)?).is_none());

    let owners = recording.jobs.iter().map(|job| (job.system.as_deref().unwrap(), job.frame));
    assert!(owners.eq(["Healing", "Recruiting", "Recruiting"].map(|name| (name, Some(1)))));
    assert_eq!(recording.jobs[1].dependencies, [recording.jobs[0].id]);
    assert_eq!((&sync.reason, sync.jobs.len()), (&SyncReason::Barrier, 3));
    assert!(sync.system.as_ref() == Some(&barrier.system));
    assert!(contains(barrier.interval, sync.interval));
    Ok(())
}

#[test]
fn a_sync_point_says_why_it_waited() -> TestResult {
    let mut world = with_workers(1);
    let knight = world.create_entity((Health(1), Armor(1)))?;
    world.add_system(Healing)?;
    let recorder = record(&world)?;
    let mut reasons_after_a_frame = |action: &dyn Fn(&mut World) -> ashlar_ecs::Result<()>| {
        world.update()?;
        action(&mut world)?;
        let reasons =
            Vec::from_iter(recorder.drain().sync_points.into_iter().map(|own| own.reason));
        world.complete_all_jobs()?;
        recorder.drain();
        TestResult::Ok(reasons)
    };
    let read = reasons_after_a_frame(&|world| world.get_component::<Health>(knight).map(drop))?;
    assert_eq!(read, [SyncReason::Read(Health::stable_name())]);
    let write = reasons_after_a_frame(&|world| world.set_component(knight, Health(2)))?;
    assert_eq!(write, [SyncReason::Write(Health::stable_name())]);
    let creation = reasons_after_a_frame(&|world| world.create_entity(()).map(drop))?;
    assert_eq!(creation, [SyncReason::StructuralChange]);
    let hash = reasons_after_a_frame(&|world| world.state_hash().map(drop))?;
    assert_eq!(hash, [SyncReason::WholeWorld]);
    assert_eq!(reasons_after_a_frame(&World::update)?, [SyncReason::PreviousUpdate]);
    assert_eq!(reasons_after_a_frame(&|world| world.complete_all_jobs())?, [SyncReason::Explicit]);
    assert_eq!(reasons_after_a_frame(&|world| world.set_component(knight, Armor(2)))?, []);
    Ok(())
}

#[test]
fn a_system_that_panics_is_recorded_and_owns_no_later_job() -> TestResult {
    let mut world = with_workers(0);
    let failing = world.add_system(Script::new(|_| panic!("on purpose")))?;
    let recorder = record(&world)?;
    assert!(world.update().is_err());
    world.job(()).run(|()| {})?;

    let (recording, name) = (recorder.stop(), world.system_name(failing)?);
    assert!(recording.system_updates.iter().any(|update| &*update.system == name));
    assert_eq!((&recording.jobs[0].system, recording.jobs[0].frame), (&None, None));
    Ok(())
}

#[test]
fn worlds_on_two_threads_share_a_recorder() -> TestResult {
    let mut ours = army(1)?;
    let mut theirs = World::with_scheduler(ours.scheduler().clone());
    theirs.add_system(Recruiting)?;
    let recorder = record(&ours)?;
    let other = std::thread::spawn(move || (0..50).try_for_each(|_| theirs.update()));
    (0..50).try_for_each(|_| ours.update())?;
    other.join().unwrap()?;

    let recording = recorder.stop();
    assert_eq!((recording.frames.len(), &*recording.threads[2]), (100, "thread 2"));
    let healing = recording.jobs.iter().filter(|job| job.system.as_deref() == Some("Healing"));
    assert!(healing.map(|job| (job.scheduled_on, job.frame)).eq((0..50).map(|n| (0, Some(n)))));
    Ok(())
}

#[test]
fn recording_changes_no_result() -> TestResult {
    for workers in [0, 3] {
        let (mut plain, mut recorded) = (army(workers)?, army(workers)?);
        let recorder = recorded.scheduler().record()?;
        (0..20).try_for_each(|_| plain.update().and_then(|()| recorded.update()))?;
        assert_eq!(plain.state_hash()?, recorded.state_hash()?);
        assert_eq!(recorder.stop().jobs.len(), 60);
    }
    Ok(())
}

#[test]
fn a_chrome_trace_has_threads_slices_and_arrows() -> TestResult {
    let mut world = army(0)?;
    let recorder = record(&world)?;
    world.update()?;
    let (recording, mut bytes) = (recorder.stop(), Vec::new());
    recording.write_chrome_trace(&mut bytes)?;

    let trace: Value = serde_json::from_slice(&bytes)?;
    let events = trace["traceEvents"].as_array().unwrap();
    let with = |key, value| Vec::from_iter(events.iter().filter(|event| event[key] == value));
    assert_eq!(with("name", "thread_name")[0]["args"]["name"], *recording.threads[0]);
    assert_eq!(with("cat", "system").len(), recording.system_updates.len());
    assert_eq!(with("cat", "sync")[0]["args"]["jobs"], json!([0, 1, 2]));

    let jobs = with("cat", "job");
    assert!(jobs.iter().map(|job| &job["name"]).eq([ODD_NAME, "count", "recruit"]));
    assert_eq!(jobs[0]["ts"], recording.stretches[0].interval.start.as_micros() as f64);
    let slice_at = |end: &Value| {
        let number = |event: &Value, key| event[key].as_f64().unwrap();
        let since = |job| number(end, "ts") - number(job, "ts");
        jobs.iter().position(|job| (0.0..number(job, "dur")).contains(&since(job))).unwrap()
    };
    let arrows = with("ph", "s").into_iter().zip(with("ph", "f"));
    let arrows = arrows.map(|(from, to)| (slice_at(from), slice_at(to), from["id"] == to["id"]));
    assert_eq!(Vec::from_iter(arrows), [(0, 1, true), (1, 2, true)]);

    assert!(recording.write_chrome_trace(&mut [0; 100][..]).is_err());
    Ok(())
}
