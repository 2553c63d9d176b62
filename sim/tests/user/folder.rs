//! Running the `ashlar` command as a process.

use std::fs;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A directory to run in, with a scenario called `s.toml`.
pub struct Folder(pub TempDir);

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with(scenario: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("s.toml", scenario);
        folder
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn ashlar(&self, arguments: &str) -> Outcome {
        self.ashlar_into(Stdio::piped(), arguments)
    }

    pub fn ashlar_into(&self, stdout: impl Into<Stdio>, arguments: &str) -> Outcome {
        let output = Command::new(env!("CARGO_BIN_EXE_ashlar"))
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .env("NO_COLOR", "1")
            .stdout(stdout)
            .output()
            .unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn succeed(&self, arguments: &str) -> Outcome {
        let outcome = self.ashlar(arguments);
        assert_eq!(outcome.status, 0, "{arguments}: {}", outcome.stderr);
        outcome
    }
}

#[track_caller]
pub fn assert_failed(outcome: &Outcome, status: i32, message: &str) {
    assert_eq!((outcome.status, outcome.stdout.as_str()), (status, ""), "{outcome:?}");
    assert!(outcome.stderr.contains(message), "{outcome:?} lacks {message:?}");
}
