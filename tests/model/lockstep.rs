//! Runs a sequence on the engine and on the model, and compares them after each step.

use ashlar_ecs::{EntityQuery, Version, World};
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use crate::model::engine;
use crate::model::language::{Op, Query, Recording};
use crate::model::naive::Model;
use crate::model::picks::{Pick, resolve_op, resolve_recording};

#[derive(Clone, Debug)]
pub struct Sequence {
    pub first_version: u32,
    /// Built before the first step, so that they have to keep up with the world (QRY-6).
    pub probes: Vec<Query>,
    /// Each with whether the global version advances before it.
    pub steps: Vec<(bool, Step)>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Direct(Op<Pick>),
    Deferred(Recording<Pick>),
    /// Sets the global version back, so that stamps count as newer than it, as very old ones do.
    Rewind,
}

pub fn run(sequence: &Sequence) -> TestCaseResult {
    let mut pair = Pair::new(sequence);
    for step in &sequence.steps {
        pair.take(step)?;
        pair.compare()?;
    }
    Ok(())
}

/// A world and its model.
pub struct Pair<'a> {
    pub world: World,
    pub model: Model,
    probes: Vec<(&'a Query, EntityQuery)>,
}

impl<'a> Pair<'a> {
    pub fn new(sequence: &'a Sequence) -> Self {
        Self::in_world(World::new(), sequence)
    }

    /// The world has no entities yet.
    pub fn in_world(mut world: World, sequence: &'a Sequence) -> Self {
        let mut model = Model::default();
        model.now = sequence.first_version;
        let build = |probe| (probe, engine::build_query(&mut world, probe));
        let probes = sequence.probes.iter().map(build).collect();
        Self { world, model, probes }
    }

    /// Takes the step on both sides, and compares their answers.
    pub fn take(&mut self, (advances, step): &(bool, Step)) -> TestCaseResult {
        let Self { world, model, .. } = self;
        model.now = model.now.wrapping_add(u32::from(*advances)).max(1); // VER-1
        world.set_global_system_version(Version::new(model.now));
        match step {
            Step::Rewind => model.now = model.now.wrapping_sub(4).max(1),
            Step::Direct(op) => {
                let op = resolve_op(model, op);
                let (actual, expected) = (engine::apply(world, &op), model.apply(&op));
                prop_assert_eq!(actual, expected, "the engine and the model, on {:?}", op);
            }
            Step::Deferred(recording) => {
                let recording = resolve_recording(model, recording);
                let actual = engine::record_and_play(world, &recording);
                let expected = model.record_and_play(&recording);
                prop_assert_eq!(actual, expected, "the engine and the model, on {:?}", recording);
            }
        }
        Ok(())
    }

    /// It dirties every buffer, which could hide a write that does not.
    pub fn compare(&mut self) -> TestCaseResult {
        let Self { world, model, probes } = self;
        world.check_invariants()?;
        compare_contents(world, model)?;
        probes.iter().try_for_each(|(probe, query)| compare_matches(world, query, model, probe))
    }
}

fn compare_contents(world: &mut World, model: &Model) -> TestCaseResult {
    let chunks = engine::chunks(world)?;
    for (place, (actual, expected)) in chunks.iter().zip(model.chunks()).enumerate() {
        prop_assert_eq!(actual, expected, "the engine and the model, in chunk {}", place);
    }
    prop_assert_eq!(chunks.len(), model.chunks().count());
    prop_assert_eq!(
        world.entity_count(),
        model.chunks().map(|chunk| chunk.rows.len()).sum::<usize>()
    );
    for id in model.destroyed() {
        prop_assert!(!world.exists(engine::entity_of(id)), "{:?} still exists", id);
    }
    Ok(())
}

fn compare_matches(
    world: &World,
    query: &EntityQuery,
    model: &Model,
    probe: &Query,
) -> TestCaseResult {
    let actual: Vec<_> = query.to_entity_array(world)?.into_iter().map(engine::id_of).collect();
    prop_assert_eq!(query.count(world)?, actual.len());
    prop_assert_eq!(actual, model.matches(probe), "the engine and the model, on {:?}", probe);
    Ok(())
}
