//! Running the `ashlar` command as a process.

use std::fs;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// A directory to run in, with a scenario called `s.toml`.
pub struct Folder(pub TempDir);

/// Without the summary's line on speed, which differs between runs.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| {
            let text = String::from_utf8(bytes).unwrap();
            text.split_inclusive('\n').filter(|line| !line.starts_with("speed: ")).collect()
        });
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }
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
        self.command(arguments).stdout(stdout).output().unwrap().into()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ashlar"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).env("NO_COLOR", "1");
        command
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn write_bytes(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    pub fn hash(&self, arguments: &str) -> String {
        self.succeed(arguments).stdout.lines().last().unwrap().to_owned()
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
