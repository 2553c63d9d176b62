//! Whatever is rolled back, and through whichever snapshots, leaves no trace.

use std::collections::BTreeMap;

use ashlar_ecs::{Snapshot, SnapshotRing, World};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use crate::model::hashes::fresh_hash;
use crate::model::lockstep::{Pair, Sequence};
use crate::model::naive::Model;
use crate::model::{engine, generate, runner};

/// Two rings and a single snapshot share the world, so each must notice the others' restores.
const RING_CAPACITIES: [usize; 2] = [6, 2];

#[derive(Clone, Copy, Debug)]
enum Move {
    Advance(usize),
    Push {
        ring: usize,
    },
    /// With `replays` the same steps are taken again, and otherwise the next ones.
    RollBack {
        ring: usize,
        choice: usize,
        replays: bool,
    },
    Take,
    Restore {
        replays: bool,
    },
    Compare,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        6 => (1..5usize).prop_map(Move::Advance),
        5 => (0..2usize).prop_map(|ring| Move::Push { ring }),
        3 => (0..2usize, 0..6usize, any::<bool>())
            .prop_map(|(ring, choice, replays)| Move::RollBack { ring, choice, replays }),
        1 => Just(Move::Take),
        1 => any::<bool>().prop_map(|replays| Move::Restore { replays }),
        1 => Just(Move::Compare),
    ];
    vec(one, 0..50)
}

/// How the world got to where it is.
#[derive(Clone, Default)]
struct Past {
    /// The places of the steps that it has taken.
    path: Vec<usize>,
    model: Model,
}

fn new_pair(sequence: &Sequence) -> Result<Pair<'_>, TestCaseError> {
    let mut pair = Pair::new(sequence);
    engine::register_all(&mut pair.world)?;
    Ok(pair)
}

/// A save has all that the state hash covers, and managed values too.
fn state_of(world: &World) -> Result<(String, Vec<u8>), TestCaseError> {
    world.check_invariants()?;
    Ok((world.state_hash()?.to_string(), world.save()?.into_bytes()))
}

fn run(sequence: &Sequence, moves: &[Move]) -> TestCaseResult {
    let (mut pair, mut path, mut next) = (new_pair(sequence)?, Vec::new(), 0);
    let mut rings =
        RING_CAPACITIES.map(|capacity| (SnapshotRing::new(capacity), BTreeMap::<u64, Past>::new()));
    let mut single: Option<(Snapshot, Past)> = None;
    let mut states = BTreeMap::new();
    for &chosen in moves {
        let now = Past { path: path.clone(), model: pair.model.clone() };
        let mut restored = None;
        match chosen {
            Move::Advance(count) => {
                for place in (next..sequence.steps.len()).take(count) {
                    pair.take(&sequence.steps[place])?;
                    pair.update()?;
                    path.push(place);
                    next = place + 1;
                }
            }
            Move::Push { ring } => {
                rings[ring].0.push(&mut pair.world)?;
                rings[ring].1.insert(pair.world.frame(), now);
            }
            Move::RollBack { ring, choice, replays } => {
                let (ring, pasts) = &mut rings[ring];
                let frame = ring.frames().nth(choice % ring.frames().len().max(1));
                if let Some(frame) = frame {
                    ring.restore(&mut pair.world, frame)?;
                    restored = Some((pasts[&frame].clone(), replays));
                }
            }
            Move::Take => single = Some((pair.world.snapshot()?, now)),
            Move::Restore { replays } => {
                if let Some((snapshot, past)) = &single {
                    pair.world.restore(snapshot)?;
                    restored = Some((past.clone(), replays));
                }
            }
            Move::Compare => pair.compare()?,
        }
        if let Some((past, replays)) = restored {
            prop_assert_eq!(pair.world.state_hash()?, fresh_hash(&pair.world, sequence)?);
            pair.model.restore(&past.model);
            path = past.path;
            next = if replays { path.last().map_or(0, |last| last + 1) } else { next };
        }
        let state = state_of(&pair.world)?;
        prop_assert!(
            *states.entry(path.clone()).or_insert(state.clone()) == state,
            "after {:?}",
            chosen
        );
    }

    let mut unbroken = new_pair(sequence)?;
    for &place in &path {
        unbroken.take(&sequence.steps[place])?;
        unbroken.update()?;
    }
    let differences = pair.world.save()?.diff(&unbroken.world.save()?, 3)?;
    prop_assert!(differences.is_empty(), "{:#?}", differences);
    pair.compare()
}

#[test]
fn restore_then_replay_equals_the_first_run() {
    runner(2)
        .run(&(generate::sequence(), moves()), |(sequence, moves)| run(&sequence, &moves))
        .unwrap();
}
