//! Programs that the compiler must refuse. Each is named after its rule or hazard.
//!
//! After a change to the API or the compiler, `TRYBUILD=overwrite` renews the pinned messages.
//! Check that each program is still refused for the reason that it gives.

use std::io::{self, Write};
use std::process::Command;
use std::{env, fs};

/// How `rustc --version` begins for the compiler whose messages are pinned.
const PINNED_COMPILER: &str = "rustc 1.95.";

#[test]
fn misuse_does_not_compile() -> io::Result<()> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(rustc).arg("--version").output()?;
    let version = String::from_utf8_lossy(&output.stdout);

    // `trybuild` cannot check a failure without comparing its wording, which varies by release.
    if !version.starts_with(PINNED_COMPILER) {
        // Not `eprintln!`, which the harness hides when a test passes.
        return writeln!(
            io::stderr(),
            "skipping the compile-fail cases: their messages are those of {PINNED_COMPILER}x, not {}",
            version.trim()
        );
    }
    trybuild::TestCases::new().compile_fail("compile_fail/cases/*.rs");
    Ok(())
}

/// Such a message would differ with and without the `rust-src` component.
#[test]
fn no_pinned_message_cites_the_standard_library() -> io::Result<()> {
    for entry in fs::read_dir("compile_fail/cases")? {
        let path = entry?.path();
        assert!(!fs::read_to_string(&path)?.contains("$RUST"), "{}", path.display());
    }
    Ok(())
}
