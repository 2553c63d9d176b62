//! Runs properties from a fixed seed.

use std::str::FromStr;

use proptest::test_runner::{Config, RngSeed, TestRunner};

/// How many cases a property gets in a run that is not [exhaustive](is_exhaustive).
const SAMPLED_CASES: u32 = 40;

/// Whether `ASHLAR_EXHAUSTIVE` is set. Without it, the longest sweeps run a sample of their cases.
pub fn is_exhaustive() -> bool {
    std::env::var_os("ASHLAR_EXHAUSTIVE").is_some()
}

/// A runner of `cases / share` cases from seed 0, where `cases` counts in an exhaustive run. The
/// environment variables `{prefix}_CASES` and `{prefix}_SEED` override the count and the seed.
pub fn seeded_runner(prefix: &str, cases: u32, share: u32) -> TestRunner {
    let cases = if is_exhaustive() { cases } else { SAMPLED_CASES };
    TestRunner::new(Config {
        cases: setting(&format!("{prefix}_CASES"), cases).div_ceil(share),
        rng_seed: RngSeed::Fixed(setting(&format!("{prefix}_SEED"), 0)),
        failure_persistence: None,
        max_shrink_iters: 20_000,
        max_shrink_time: 120_000,
        ..Config::default()
    })
}

fn setting<T: FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a number"));
    std::env::var(name).map_or(default, parse)
}
