//! What a recorder costs for each empty job and for each empty system.
//!
//! Run it with `cargo bench -p ashlar-ecs --bench recording`. Under callgrind, add
//! `--toggle-collect='*::measured'` and name one case, such as `jobs-off`.

use std::time::Instant;

use ashlar_ecs::recording::Recording;
use ashlar_ecs::{Result, System, SystemResult, SystemState, World};

const ITEMS_A_PASS: u32 = 100;
const PASSES: u32 = 2000;

type Pass = fn(&mut World) -> Result<()>;

struct Idle;

impl System for Idle {
    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        Ok(())
    }
}

fn jobs(world: &mut World) -> Result<()> {
    (0..ITEMS_A_PASS).try_for_each(|_| world.job(()).schedule(|()| {}).map(drop))?;
    world.complete_all_jobs()
}

#[inline(never)]
fn measured(pass: &mut dyn FnMut() -> Result<()>) -> Result<()> {
    (0..PASSES).try_for_each(|_| pass())
}

fn nanoseconds_an_item(pass: Pass, is_on: bool) -> Result<f64> {
    let (mut world, mut drained) = (World::new(), Recording::default());
    (0..ITEMS_A_PASS).try_for_each(|_| world.add_system(Idle).map(drop))?;
    let recorder = is_on.then(|| world.scheduler().record()).transpose()?;
    let start = Instant::now();
    measured(&mut || {
        recorder.as_ref().inspect(|recorder| recorder.drain_into(&mut drained));
        drained.clear();
        pass(&mut world)
    })?;
    Ok(start.elapsed().as_nanos() as f64 / f64::from(PASSES * ITEMS_A_PASS))
}

fn main() -> Result<()> {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let cases: [(_, Pass, _); 4] = [
        ("jobs-off", jobs, false),
        ("jobs-on", jobs, true),
        ("systems-off", World::update, false),
        ("systems-on", World::update, true),
    ];
    for (name, pass, is_on) in cases {
        if wanted.as_ref().is_none_or(|wanted| wanted == name) {
            println!("{name:<12} {:6.1} ns", nanoseconds_an_item(pass, is_on)?);
        }
    }
    Ok(())
}
