//! Command buffers, against the naive model, or with awkward values against direct calls.

#![no_main]

mod payloads;

use std::sync::LazyLock;

use ashlar_ecs::{EntityCommandBuffer, EntityCommandBufferSystem, Scheduler, SystemHandle, World};
use ashlar_fuzz::choices::Choices;
use ashlar_fuzz::model::engine;
use ashlar_fuzz::model::language::Recording;
use ashlar_fuzz::model::lockstep::{Pair, Step};
use ashlar_fuzz::model::picks::{Pick, resolve_recording};
use ashlar_fuzz::{Checked, seeds};

/// The model copies itself at each command.
const MOST_ENTITIES: usize = 200;

static WORKERS: LazyLock<Scheduler> =
    LazyLock::new(|| Scheduler::with_workers(2).expect("threads can be started"));

libfuzzer_sys::fuzz_target!(init: seeds::sow(seeds::noises), |input: &[u8]| check(input).unwrap());

fn check(input: &[u8]) -> Checked {
    let choices = &mut Choices(&input[..input.len().min(512)]);
    let scheduler = if choices.one_in(4) { WORKERS.clone() } else { Scheduler::default() };
    let world = World::with_scheduler(scheduler);
    if choices.one_in(3) { payloads::check(world, choices) } else { follow_model(world, choices) }
}

fn follow_model(mut world: World, choices: &mut Choices) -> Checked {
    engine::register_all(&mut world)?;
    let barrier = world.create_manual_system(EntityCommandBufferSystem::<()>::default())?;
    let opening = choices.opening_with_game();
    let pair = &mut Pair::in_world(world, &opening);
    while choices.are_left() && pair.world.entity_count() <= MOST_ENTITIES {
        match choices.below(8) {
            0..4 => pair.take(&choices.direct_step())?,
            4 | 5 => {
                let playbacks = choices.among(&[1, 1, 2, 3]);
                pair.take(&(true, Step::Deferred(choices.recording(playbacks))))?;
                pair.compare()?;
            }
            6 => abandon(pair, &choices.recording(0), choices)?,
            _ => play_at_barrier(pair, barrier, &choices.recording(1), choices)?,
        }
    }
    pair.compare()
}

/// The leak sanitizer sees whether the managed values are dropped.
fn abandon(pair: &mut Pair, recording: &Recording<Pick>, choices: &mut Choices) -> Checked {
    let (recording, buffer) =
        (resolve_recording(&pair.model, recording), EntityCommandBuffer::new());
    engine::record(&mut pair.world, &buffer, &recording);
    pair.model.record_and_play(&recording);
    match choices.below(3) {
        0 => drop(buffer),
        1 => {
            buffer.dispose()?;
            assert!(buffer.playback(&mut pair.world).is_err());
        }
        _ => {
            buffer.set_should_playback(false)?;
            assert!(buffer.playback(&mut pair.world)?.is_empty());
        }
    }
    pair.compare()
}

/// While they wait there, the commands may be copied, or saved and loaded.
fn play_at_barrier(
    pair: &mut Pair,
    barrier: SystemHandle,
    recording: &Recording<Pick>,
    choices: &mut Choices,
) -> Checked {
    let (world, recording) = (&mut pair.world, resolve_recording(&pair.model, recording));
    let buffer = world.system_mut::<EntityCommandBufferSystem>()?.create_command_buffer();
    engine::record(world, &buffer, &recording);
    match choices.below(3) {
        0 => {}
        1 => {
            world.load(&world.save()?)?;
            pair.model.load(&pair.model.clone());
        }
        _ => {
            let waiting = world.snapshot()?;
            let before = pair.model.clone();
            play(pair, barrier, &recording)?;
            pair.world.restore(&waiting)?;
            pair.model.restore(&before);
        }
    }
    play(pair, barrier, &recording)?;
    pair.compare()
}

fn play(pair: &mut Pair, barrier: SystemHandle, recording: &Recording) -> Checked {
    let world = &mut pair.world;
    // The barrier's update raises the version before it plays (VER-2).
    world.set_global_system_version(ashlar_ecs::Version::new(pair.model.now));
    pair.model.now = pair.model.now.wrapping_add(1).max(1);
    let refusal = world.update_system(barrier).map_err(engine::refusal_of).err();
    assert_eq!(refusal, pair.model.record_and_play(recording).remove(0).err(), "{recording:?}");
    pair.compare_journals()
}
