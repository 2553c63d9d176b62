//! For tests: recordings with known times, from a clock that only the work moves.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ashlar_ecs::recording::{Recorder, Recording};
use ashlar_ecs::{System, SystemResult, SystemState, World};

pub const WORKER: &str = "<worker>'&";
pub const WAITER: &str = "<waiter>'&";

struct Script {
    clock: Arc<AtomicU64>,
    jobs: usize,
    microseconds: u64,
    waits: bool,
}

/// Takes 1 µs to schedule a chain of jobs.
struct Worker;

impl System for Worker {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (script, _) = state.context::<Script>()?;
        script.clock.fetch_add(1, Ordering::Relaxed);
        let microseconds = script.microseconds;
        for clock in vec![Arc::clone(&script.clock); script.jobs] {
            let job = state.job(()).named("<job>'&");
            job.schedule(move |()| _ = clock.fetch_add(microseconds, Ordering::Relaxed))?;
        }
        Ok(())
    }

    fn name(&self) -> String {
        WORKER.to_owned()
    }
}

/// Takes 10 µs, and may complete the jobs.
struct Waiter;

impl System for Waiter {
    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (script, world) = state.context::<Script>()?;
        script.clock.fetch_add(10, Ordering::Relaxed);
        if script.waits {
            world.complete_all_jobs()?;
        }
        Ok(())
    }

    fn name(&self) -> String {
        WAITER.to_owned()
    }
}

pub struct Rehearsal {
    world: World,
    recorder: Recorder,
    clock: Arc<AtomicU64>,
    /// Whether it completes the jobs. If not, the next frame runs them.
    pub waits: bool,
}

impl Rehearsal {
    pub fn new() -> Self {
        let (mut world, clock) = (World::new(), Arc::new(AtomicU64::new(0)));
        world.add_system(Worker).and_then(|_| world.add_system(Waiter)).unwrap();
        let hands = Arc::clone(&clock);
        let now = move || Duration::from_micros(hands.load(Ordering::Relaxed));
        let recorder = world.scheduler().record_with_clock(now).unwrap();
        Self { world, recorder, clock, waits: true }
    }

    /// Runs a frame with so many jobs, each of that length.
    pub fn frame(&mut self, jobs: usize, microseconds: u64) -> Recording {
        let (clock, waits) = (Arc::clone(&self.clock), self.waits);
        self.world.update_with(&mut Script { clock, jobs, microseconds, waits }).unwrap();
        self.recorder.drain()
    }
}
