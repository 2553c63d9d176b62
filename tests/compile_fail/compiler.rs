//! Runs `rustc` on one file, against the libraries that Cargo has built for the tests.
//!
//! `trybuild` would build them a second time, and can only compare an error's whole wording.

use std::env;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use ashlar_tests::TestResult;
use serde_json::Value;

/// The crates that a case may use.
const LIBRARIES: [&str; 2] = ["ashlar_ecs", "ashlar_tests"];

pub struct Compiler {
    /// What `rustc --version` prints.
    pub version: String,
    library_flags: Vec<String>,
}

impl Compiler {
    pub fn new() -> TestResult<Self> {
        // Cargo lists the files of this test's libraries. With `--workspace` it chooses the same
        // features as `cargo test` does, so it has nothing to build.
        let listing = Command::new(env!("CARGO"))
            .args(["test", "--no-run", "--workspace", "--test", env!("CARGO_CRATE_NAME")])
            .arg("--message-format=json")
            .output()?;
        assert!(listing.status.success(), "{}", String::from_utf8_lossy(&listing.stderr));

        let mut library_flags = Vec::new();
        for artifact in json_lines(&listing.stdout)? {
            let name = text(&artifact["target"]["name"]);
            if artifact["reason"] == "compiler-artifact" && LIBRARIES.contains(&name) {
                let file = Path::new(text(&artifact["filenames"][0]));
                library_flags.push(format!("--extern={name}={}", file.display()));
                library_flags.push(format!("-Ldependency={}", file.with_file_name("").display()));
            }
        }
        let version = String::from_utf8(rustc().arg("--version").output()?.stdout)?;
        Ok(Self { version, library_flags })
    }

    /// Each error with its labels and notes, or nothing if the file compiles. No other file's path
    /// or source is quoted, so the text stays the same when code moves inside the engine.
    pub fn errors_in(&self, case: &Path) -> TestResult<String> {
        let output = rustc()
            .args(["--edition=2024", "--emit=metadata", "--error-format=json", "-Awarnings"])
            // `--verbose` keeps long type names whole, rather than writing them to a file.
            .args(["--verbose", "--out-dir", env!("CARGO_TARGET_TMPDIR")])
            .args(&self.library_flags)
            .arg(case)
            .output()?;

        let mut errors = String::new();
        for error in json_lines(&output.stderr)? {
            let message = text(&error["message"]);
            if error["level"] == "failure-note" || message.starts_with("aborting due to") {
                continue;
            }
            let code = error["code"]["code"].as_str().map(|code| format!("[{code}]"));
            writeln!(errors, "{}{}: {message}", text(&error["level"]), code.unwrap_or_default())?;
            for span in list(&error["spans"]) {
                if Path::new(text(&span["file_name"])) == case {
                    let (line, column) = (&span["line_start"], &span["column_start"]);
                    let label = format!("  at {line}:{column} {}", text(&span["label"]));
                    writeln!(errors, "{}", label.trim_end())?;
                }
            }
            for note in list(&error["children"]) {
                // Further lines list a trait's implementors, which vary with the features.
                let first_line = text(&note["message"]).lines().next().unwrap_or_default();
                writeln!(errors, "  {}: {first_line}", text(&note["level"]))?;
            }
        }
        assert_eq!(errors.is_empty(), output.status.success(), "{}: {errors}", case.display());
        Ok(errors.replace(&*case.to_string_lossy(), "$CASE"))
    }
}

fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

fn json_lines(bytes: &[u8]) -> TestResult<Vec<Value>> {
    let values = serde_json::Deserializer::from_slice(bytes).into_iter().collect::<Result<_, _>>();
    Ok(values.map_err(|_| String::from_utf8_lossy(bytes))?)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
