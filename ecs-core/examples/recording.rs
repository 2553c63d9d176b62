//! A recorder shows what a frame did: which system scheduled which job, where each job ran, and why
//! the main thread waited.
//!
//! Run it with `cargo run -p ashlar-ecs --example recording`. Add `-- trace.json` to write a trace
//! for <https://ui.perfetto.dev>.

use ashlar_ecs::recording::SyncReason;
use ashlar_ecs::{Component, Query, Scheduler, SystemResult, SystemState, World};

#[derive(Component, Clone, Copy)]
struct Heat(u32);

fn cooling(state: &mut SystemState) -> SystemResult {
    state.entity_job::<&mut Heat>().named("cool").schedule_parallel(|heat, _| heat.0 /= 2)?;
    Ok(())
}

/// It runs on the main thread, so it has to wait for the job that writes `Heat`.
fn thermometer(heats: Query<&Heat>) {
    println!("the hottest is at {}", heats.iter().map(|heat| heat.0).fold(0, u32::max));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::with_scheduler(Scheduler::with_all_cores()?);
    world.create_entities((0..100_000).map(Heat))?;
    world.add_system(cooling)?;
    world.add_system(thermometer)?;

    let recorder = world.scheduler().record()?;
    world.update()?;
    let recording = recorder.stop();

    for stretch in &recording.stretches {
        let (job, thread) = (&stretch.job, &recording.threads[stretch.interval.thread]);
        println!("`{}` took {:?} on {thread}", job.name, stretch.interval.duration());
        assert_eq!(job.system.as_deref(), Some("cooling"));
    }

    let sync = &recording.sync_points[0];
    println!("the main thread waited {:?} for {}", sync.interval.duration(), sync.reason);
    assert!(matches!(sync.reason, SyncReason::Read(_)));
    assert_eq!(sync.system.as_deref(), Some("thermometer"));

    if let Some(path) = std::env::args_os().nth(1) {
        recording.write_chrome_trace(std::fs::File::create(path)?)?;
    }
    Ok(())
}
