//! A loop in C beside the same loop in Rust: in turns, over the same entities, with the same
//! instruction set. Run it with `cargo bench -p ashlar-capi`.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ashlar_capi::SharedMod;
use ashlar_ecs::{Component, EntityQuery, System, SystemResult, SystemState, World};

/// In each frame, so that the frame's own cost does not show.
const PASSES: usize = 50;
const ROUNDS: usize = 101;

#[derive(Component, Clone, Copy)]
#[component(name = "Position")]
struct Position([f32; 3]);

#[derive(Component, Clone, Copy)]
#[component(name = "Velocity")]
struct Velocity([f32; 3]);

#[derive(Default)]
struct Move(EntityQuery);

impl System for Move {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.0 = state.query().all::<(Position, Velocity)>().named("movers").build()?;
        Ok(())
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        for _ in 0..PASSES {
            self.0.for_each::<(&mut Position, &Velocity)>(state, |(position, velocity)| {
                position.0 = [0, 1, 2].map(|axis| position.0[axis] + velocity.0[axis]);
            })?;
        }
        Ok(())
    }
}

/// Both languages get AVX2 where the processor has it.
fn instruction_set() -> Option<&'static str> {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2").then_some("-mavx2");
    #[cfg(not(target_arch = "x86_64"))]
    None
}

fn build_the_c_half() -> Result<SharedMod, Box<dyn Error>> {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libiteration.so");
    let status = Command::new(env::var("CC").as_deref().unwrap_or("cc"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(["-O3", "-shared", "-fPIC", "-Iinclude", &format!("-DPASSES={PASSES}")])
        .args(instruction_set())
        .args(["benches/iteration.c", "-o"])
        .arg(&library)
        .status()?;
    assert!(status.success());
    #[allow(unsafe_code)]
    // SAFETY: it is the file beside this one, which keeps the header's rules.
    Ok(unsafe { SharedMod::open(library)? })
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> Result<(), Box<dyn Error>> {
    ashlar_ecs::VectorWidth::pin(Some(ashlar_ecs::VectorWidth::Avx2));
    let c_half = build_the_c_half()?;
    println!("| entities | Rust | C | C over Rust |\n| --- | --- | --- | --- |");
    for count in [1_000, 10_000, 100_000, 1_000_000] {
        let mut world = World::new();
        let mover = (Position([0.0; 3]), Velocity([1.0; 3]));
        let last = world.create_entities(std::iter::repeat_n(mover, count))?[count - 1];
        world.add_system(Move::default())?;
        world.load_mod(&c_half)?;

        let mut times = [Vec::new(), Vec::new()];
        for turn in 0..2 * ROUNDS {
            world.set_mod_enabled("c", turn % 2 == 1)?;
            let start = Instant::now();
            world.update()?;
            times[turn % 2].push(start.elapsed().as_secs_f64() * 1e6 / PASSES as f64);
        }
        assert!(world.take_mod_faults().is_empty());
        assert_eq!(world.get_component::<Position>(last)?.0, [(2 * ROUNDS * PASSES) as f32; 3]);
        let [rust, c] = times.map(median);
        println!("| {count} | {rust:.2} µs | {c:.2} µs | {:.2} |", c / rust);
    }
    Ok(())
}
