//! Runs a sequence on the engine and on the model, and compares them after each step.

use ashlar_ecs::{EntityQuery, SystemHandle, Version, World};
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use crate::model::engine;
use crate::model::game::{Entry, Feed, Game};
use crate::model::language::{Op, Query, Recording};
use crate::model::naive::Model;
use crate::model::picks::{Pick, resolve_op, resolve_recording};
use crate::model::types::RELATIONS;

#[derive(Clone, Debug)]
pub struct Sequence {
    pub first_version: u32,
    pub game: Game,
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
    Frames(usize),
    /// The system's number is taken modulo how many there are.
    SetSystemEnabled(usize, bool),
    HostReads(Feed),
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
    systems: Vec<SystemHandle>,
    probes: Vec<(&'a Query, EntityQuery)>,
}

impl<'a> Pair<'a> {
    pub fn new(sequence: &'a Sequence) -> Self {
        Self::in_world(World::new(), sequence)
    }

    /// The world has no entities yet.
    pub fn in_world(mut world: World, sequence: &'a Sequence) -> Self {
        let mut model = Model::new(&sequence.game);
        let systems =
            engine::set_up(&mut world, &sequence.game).expect("generated games are valid");
        model.now = sequence.first_version;
        let build = |probe| (probe, engine::build_query(&mut world, probe));
        let probes = sequence.probes.iter().map(build).collect();
        Self { world, model, systems, probes }
    }

    /// Takes the step on both sides, and compares their answers.
    pub fn take(&mut self, (advances, step): &(bool, Step)) -> TestCaseResult {
        let Self { world, model, systems, .. } = self;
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
            Step::Frames(count) => (0..*count).try_for_each(|_| self.update())?,
            Step::SetSystemEnabled(number, enabled) => {
                if let Some(place) = number.checked_rem(systems.len()) {
                    world.set_system_enabled(systems[place], *enabled)?;
                    model.set_system_enabled(place, *enabled);
                }
            }
            Step::HostReads(feed) => {
                engine::read_as_host(world, *feed)?;
                model.read_as_host(*feed);
            }
        }
        self.compare_journals()
    }

    /// One frame on both sides.
    pub fn update(&mut self) -> TestCaseResult {
        // Steps set the version back, and a system's turns are told apart by their versions.
        let version = self.model.now.wrapping_add(64 * self.world.frame() as u32);
        self.world.set_global_system_version(Version::new(version));
        self.world.update()?;
        self.model.update();
        self.compare_journals()
    }

    /// Compares what observers and readers have seen and done since the last call.
    pub fn compare_journals(&mut self) -> TestCaseResult {
        let (expected, model) = (self.model.take_journal(), &self.model);
        let is_known = |entry: &Entry| !matches!(entry, Entry::Read { reader, .. } if model.is_adrift(*reader));
        let expected =
            Vec::from_iter(expected.iter().filter(|it| is_known(it)).map(|it| format!("{it:?}")));
        let actual = engine::take_journal(&mut self.world, is_known)?;
        for place in 0..actual.len().max(expected.len()) {
            let (actual, expected) = (actual.get(place), expected.get(place));
            prop_assert_eq!(actual, expected, "the engine and the model, in entry {}", place);
        }
        Ok(())
    }

    /// It dirties every buffer, which could hide a write that does not.
    pub fn compare(&mut self) -> TestCaseResult {
        let Self { world, model, probes, .. } = self;
        world.check_invariants()?;
        compare_contents(world, model)?;
        compare_hierarchies(world, model)?;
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

fn compare_hierarchies(world: &World, model: &Model) -> TestCaseResult {
    for relation in RELATIONS.into_iter().filter(|relation| relation.is_hierarchy) {
        for id in [model.having(relation.link), model.having(relation.list)].concat() {
            let walks = (model.ancestors(id, relation.link), model.descendants(id, relation.list));
            prop_assert_eq!(engine::walks(world, id, relation.link)?, walks, "from {:?}", id);
        }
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
