//! A world that is loaded is the one that was saved, and so is its future.

use ashlar_ecs::{EntityCommandBufferSystem, Save, SystemHandle, World};
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use crate::model::language::Refusal;
use crate::model::lockstep::{Pair, Sequence, Step};
use crate::model::picks::resolve_recording;
use crate::model::{engine, generate, runner};

fn assert_alike(loaded: &World, original: &World) -> TestCaseResult {
    loaded.check_invariants()?;
    let differences = loaded.save()?.diff(&original.save()?, 3)?;
    prop_assert!(differences.is_empty(), "{:#?}", differences);
    prop_assert_eq!(loaded.state_hash()?, original.state_hash()?);
    Ok(())
}

/// The loading world has a past of its own, and so has met types and archetypes in another order.
fn load_in_the_middle(sequence: &Sequence, others: &Sequence, middle: usize) -> TestCaseResult {
    let (before, after) = sequence.steps.split_at(middle % (sequence.steps.len() + 1));
    let others = &Sequence { game: sequence.game.clone(), ..others.clone() };
    let (mut original, mut loaded) = (Pair::new(sequence), Pair::new(others));
    before.iter().try_for_each(|step| original.take(step))?;
    others.steps.iter().take(middle).try_for_each(|step| loaded.take(step))?;
    engine::register_all(&mut original.world)?;
    engine::register_all(&mut loaded.world)?;

    loaded.world.load(&Save::from_bytes(original.world.save()?.into_bytes())?)?;
    loaded.model.load(&original.model);
    assert_alike(&loaded.world, &original.world)?;
    loaded.compare()?;
    for step in after {
        original.take(step)?;
        loaded.take(step)?;
    }
    assert_alike(&loaded.world, &original.world)?;
    loaded.compare()
}

#[test]
fn wld_7_save_then_load_equals_the_original() {
    let cases = (generate::sequence(), generate::sequence(), 0..60usize);
    runner(2)
        .run(&cases, |(sequence, others, middle)| load_in_the_middle(&sequence, &others, middle))
        .unwrap();
}

fn with_barrier(world: &mut World) -> ashlar_ecs::Result<SystemHandle> {
    engine::register_all(world)?;
    world.create_manual_system(EntityCommandBufferSystem::<()>::default())
}

fn play(world: &mut World, barrier: SystemHandle) -> Result<(), Refusal> {
    world.update_system(barrier).map_err(engine::refusal_of)
}

fn without_local_parts(sequence: &Sequence) -> Sequence {
    let mut sequence = sequence.clone();
    sequence.game.observers.retain(|observer| !observer.is_local());
    sequence.game.systems.retain(|system| !system.is_local());
    sequence.steps.retain(|(_, step)| !matches!(step, Step::HostReads(_)));
    sequence
}

/// Each of the sequence's command buffers waits at a barrier while the world is saved and copied.
/// The model does not follow those playbacks, so nothing local may see them.
fn interrupt_each_playback(sequence: &Sequence) -> TestCaseResult {
    let sequence = &without_local_parts(sequence);
    let mut pair = Pair::new(sequence);
    let barrier = with_barrier(&mut pair.world)?;
    for step in &sequence.steps {
        if let (_, Step::Deferred(recording)) = step {
            let (world, mut loaded) = (&mut pair.world, Pair::new(sequence).world);
            let (before, loaded_barrier) = (world.snapshot()?, with_barrier(&mut loaded)?);
            let buffer = world.system_mut::<EntityCommandBufferSystem>()?.create_command_buffer();
            engine::record(world, &buffer, &resolve_recording(&pair.model, recording));
            let waiting = world.snapshot()?;
            loaded.load(&world.save()?)?;
            assert_alike(&loaded, world)?;

            let outcome = play(&mut loaded, loaded_barrier);
            for _ in 0..2 {
                prop_assert_eq!(play(world, barrier), outcome);
                assert_alike(&loaded, world)?;
                world.restore(&waiting)?;
            }
            world.restore(&before)?;
        }
        pair.take(step)?;
    }
    pair.compare()
}

#[test]
fn commands_that_wait_at_a_barrier_play_the_same_after_a_load_or_a_restore() {
    runner(4).run(&generate::sequence(), |sequence| interrupt_each_playback(&sequence)).unwrap();
}
