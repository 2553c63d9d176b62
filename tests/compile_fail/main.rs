//! Programs that the compiler must refuse. Each is named after its rule or hazard.
//!
//! Beside each case, a `.stderr` file has the errors that Rust 1.95 gives. That compiler must give
//! exactly those. Any other must give the same error codes, since its wording may differ.
//!
//! `ASHLAR_WRITE_ERRORS=1 cargo test --test compile_fail` writes those files again. Check that each
//! program is still refused for the reason that it gives.

mod compiler;

use std::collections::BTreeSet;
use std::{env, fs};

use ashlar_tests::TestResult;

use compiler::Compiler;

/// How `rustc --version` begins for the compiler whose wording is pinned.
const PINNED_COMPILER: &str = "rustc 1.95.";

/// Such as `error[E0502]`, or plain `error` for one that has no code.
fn codes(errors: &str) -> BTreeSet<&str> {
    let headlines = errors.lines().filter(|line| line.starts_with("error"));
    headlines.filter_map(|line| line.split(':').next()).collect()
}

#[test]
fn misuse_does_not_compile() -> TestResult {
    let compiler = Compiler::new()?;
    let is_pinned = compiler.version.starts_with(PINNED_COMPILER);
    let rewrites = env::var_os("ASHLAR_WRITE_ERRORS").is_some();
    assert!(is_pinned || !rewrites, "only {PINNED_COMPILER}x may write the expected errors");

    let (mut cases, mut failures) = (0, Vec::new());
    for entry in fs::read_dir("compile_fail/cases")? {
        let case = entry?.path();
        if case.extension() != Some("rs".as_ref()) {
            continue;
        }
        cases += 1;
        let (found, expected_file) = (compiler.errors_in(&case)?, case.with_extension("stderr"));
        if found.is_empty() {
            failures.push(format!("{} compiles, but must not\n", case.display()));
            continue;
        }
        if rewrites {
            fs::write(&expected_file, &found)?;
        }
        let expected = fs::read_to_string(expected_file).unwrap_or_default();
        let agrees = if is_pinned { found == expected } else { codes(&found) == codes(&expected) };
        if !agrees {
            failures.push(format!("{} gives\n{found}instead of\n{expected}", case.display()));
        }
    }
    assert!(cases > 0, "no case was found");
    assert!(
        failures.is_empty(),
        "{}\nIf the new errors are right, run this with ASHLAR_WRITE_ERRORS=1.",
        failures.join("\n")
    );
    Ok(())
}
