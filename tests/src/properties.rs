//! Runs properties from a fixed seed.

use std::str::FromStr;

use proptest::test_runner::{Config, RngSeed, TestRunner};

/// A runner of `cases / share` cases from seed 0. The environment variables `{prefix}_CASES` and
/// `{prefix}_SEED` override the count and the seed.
pub fn seeded_runner(prefix: &str, cases: u32, share: u32) -> TestRunner {
    TestRunner::new(Config {
        cases: setting(&format!("{prefix}_CASES"), cases).div_ceil(share),
        rng_seed: RngSeed::Fixed(setting(&format!("{prefix}_SEED"), 0)),
        failure_persistence: None,
        max_shrink_iters: 20_000,
        ..Config::default()
    })
}

fn setting<T: FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a number"));
    std::env::var(name).map_or(default, parse)
}
