//! Two worlds on a host's rayon pool. Ashlar starts no thread, and the host owns the loop and the clock.

use std::sync::Arc;

use ashlar_ecs::{
    Component, Scheduler, StateHash, SystemResult, SystemState, Task, ThreadPool, World,
};

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

struct Rayon(Arc<rayon::ThreadPool>);

impl ThreadPool for Rayon {
    fn threads(&self) -> usize {
        self.0.current_num_threads()
    }

    fn spawn(&self, task: Task) {
        self.0.spawn(|| task.run());
    }
}

#[derive(Component, Clone, Copy)]
struct Temperature(f32);

fn cool(state: &mut SystemState) -> SystemResult {
    let kept = 1.0 - state.time().delta;
    state.entity_job::<&mut Temperature>().schedule_parallel(move |heat, _| heat.0 *= kept)?;
    Ok(())
}

fn play(scheduler: Scheduler) -> Fallible<StateHash> {
    let mut world = World::with_scheduler(scheduler);
    world.create_entities((0..10_000).map(|n| Temperature(n as f32)))?;
    world.add_system(cool)?;
    for _ in 0..60 {
        world.advance_time(1.0 / 60.0)?;
        world.update()?;
    }
    Ok(world.state_hash()?)
}

fn main() -> Fallible<()> {
    let without_threads = play(Scheduler::default())?;
    for threads in [1, 4] {
        let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?);
        let scheduler = Scheduler::with_pool(Rayon(Arc::clone(&pool)));

        // The worlds run on the pool's own threads. Even one is enough, since a thread that waits for
        // a job runs it.
        let (first, second) = pool.join(|| play(scheduler.clone()), || play(scheduler.clone()));
        assert_eq!([first?, second?], [without_threads; 2]);
        println!("a pool of {threads}: both worlds end at {without_threads}");
    }
    Ok(())
}
