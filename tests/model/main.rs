//! The engine against a naive model of the same rules.
//!
//! The run is seeded. `ASHLAR_MODEL_CASES` sets the number of sequences, and `ASHLAR_MODEL_SEED`
//! chooses other ones.

mod engine;
mod generate;
mod language;
mod lockstep;
mod naive;
mod picks;
mod regressions;
mod types;

use std::cell::Cell;
use std::panic::catch_unwind;
use std::str::FromStr;

use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

use lockstep::Sequence;

fn setting<T: FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a number"));
    std::env::var(name).map_or(default, parse)
}

#[test]
fn the_engine_agrees_with_the_model() {
    let (cases, seed) = (setting("ASHLAR_MODEL_CASES", 400), setting("ASHLAR_MODEL_SEED", 0));
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 20_000,
        ..Config::default()
    });
    let steps = Cell::new(0);
    let outcome = runner.run(&generate::sequence(), |sequence| {
        steps.set(steps.get() + sequence.steps.len());
        lockstep::run(&sequence)
    });
    match outcome {
        Ok(()) => println!("seed {seed}: {cases} sequences, {} steps", steps.get()),
        Err(TestError::Abort(reason)) => panic!("{reason}"),
        Err(TestError::Fail(_, sequence)) => {
            let sequence = without_needless_steps(sequence);
            let Sequence { first_version, probes, steps } = &sequence;
            println!("seed {seed}, {} steps from version {first_version}:", steps.len());
            steps.iter().for_each(|step| println!("  {step:?}"));
            probes.iter().for_each(|probe| println!("  probe: {probe:?}"));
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
