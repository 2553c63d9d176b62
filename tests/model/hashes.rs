//! A hash that is renewed from kept digests equals the first hash of an equal world.

use ashlar_ecs::{StateHash, World};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use crate::model::lockstep::{Pair, Sequence};
use crate::model::{engine, generate, runner};

/// The hash of a copy that has never been hashed.
pub fn fresh_hash(world: &World, sequence: &Sequence) -> Result<StateHash, TestCaseError> {
    let mut copy = Pair::new(sequence).world;
    engine::register_all(&mut copy)?;
    copy.load(&world.save()?)?;
    Ok(copy.state_hash()?)
}

/// Some steps are left unhashed, so that a hash also follows several changes to one chunk.
fn hash_along_the_way(sequence: &Sequence, is_hashed: &[bool]) -> TestCaseResult {
    let mut pair = Pair::new(sequence);
    engine::register_all(&mut pair.world)?;
    for (step, &is_hashed) in sequence.steps.iter().zip(is_hashed.iter().cycle()) {
        pair.take(step)?;
        if is_hashed {
            let fresh = fresh_hash(&pair.world, sequence)?;
            prop_assert_eq!(pair.world.state_hash()?, fresh, "after {:?}", step);
        }
    }
    pair.compare()
}

#[test]
fn a_renewed_hash_equals_a_fresh_one() {
    let cases = (generate::sequence(), vec(proptest::bool::weighted(0.8), 1..12));
    runner(4).run(&cases, |(sequence, hashed)| hash_along_the_way(&sequence, &hashed)).unwrap();
}
