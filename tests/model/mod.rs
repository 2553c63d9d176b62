//! The engine against a naive model of the same rules.
//!
//! The run is seeded. `ASHLAR_MODEL_CASES` sets the number of sequences, and `ASHLAR_MODEL_SEED`
//! chooses other ones.

mod engine;
mod game;
mod generate;
mod hashes;
mod language;
mod lockstep;
mod naive;
mod palette;
mod picks;
mod regressions;
mod replication;
mod rollback;
mod saves;
mod types;

use std::cell::Cell;
use std::panic::catch_unwind;

use proptest::test_runner::{TestError, TestRunner};

use lockstep::Sequence;

/// `share` is how many of the model's own cases one of these stands for.
fn runner(share: u32) -> TestRunner {
    ashlar_tests::seeded_runner("ASHLAR_MODEL", 400, share)
}

#[test]
fn the_engine_agrees_with_the_model() {
    let mut runner = runner(1);
    let (cases, seed) = (runner.config().cases, runner.config().rng_seed);
    let steps = Cell::new(0);
    let outcome = runner.run(&generate::sequence(), |sequence| {
        steps.set(steps.get() + sequence.steps.len());
        lockstep::run(&sequence)
    });
    match outcome {
        Ok(()) => println!("seed {seed:?}: {cases} sequences, {} steps", steps.get()),
        Err(TestError::Abort(reason)) => panic!("{reason}"),
        Err(TestError::Fail(_, sequence)) => {
            let sequence = without_needless_steps(sequence);
            let Sequence { first_version, game, probes, steps } = &sequence;
            println!("seed {seed:?}, {} steps from version {first_version}:", steps.len());
            steps.iter().for_each(|step| println!("  {step:?}"));
            probes.iter().for_each(|probe| println!("  probe: {probe:?}"));
            println!("  {game:?}");
            panic!("{}", lockstep::run(&sequence).unwrap_err());
        }
    }
}

/// Proptest drops steps before it simplifies them, and so keeps those that it has made idle.
fn without_needless_steps(sequence: Sequence) -> Sequence {
    let without = |place| {
        let mut shorter = sequence.clone();
        shorter.steps.remove(place);
        shorter
    };
    let fails =
        |sequence: &Sequence| !matches!(catch_unwind(|| lockstep::run(sequence)), Ok(Ok(())));
    (0..sequence.steps.len()).map(without).find(fails).map_or(sequence, without_needless_steps)
}
