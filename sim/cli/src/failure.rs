//! Why a command did not finish.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use ashlar_sim::scenario::{ScenarioError, printable};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    #[error("{flag} {} would overwrite {victim}; name another file", printable(.path))]
    WouldOverwrite { flag: &'static str, path: String, victim: &'static str },
    #[error("{}", printable(.0))]
    BadSave(String),
    #[error("{} and {} are both named `{}`; leave one out, or rename it", printable(.first), printable(.second), printable(.name))]
    ModsClash { first: String, second: String, name: String },
    #[error("the save is at frame {saved}, so it cannot go on to --frames {frames}")]
    PastTheEnd { saved: u64, frames: u64 },
    #[error("--trace-frames has none of the run's frames, which are {frames:?}")]
    NothingToTrace { frames: Range<u64> },
    #[error("cannot write {}: {cause}", printable(.destination))]
    Output { destination: String, cause: io::Error },
    #[error("the client differs from the server: {}", printable(.0))]
    Disagreement(String),
    #[error("cannot start the worker threads: {0}; ask for fewer with --workers")]
    Workers(io::Error),
    #[error("cannot catch Ctrl-C: {0}")]
    Interrupts(ctrlc::Error),
    #[error("{}", .0.to_string().lines().map(printable).collect::<Vec<_>>().join("\n"))]
    Engine(#[from] ashlar_ecs::Error),
}

impl Failure {
    pub fn bad_save(path: &Path, cause: impl Display) -> Self {
        Self::BadSave(format!("{}: {cause}", path.display()))
    }

    pub fn report(&self) {
        if !self.is_closed_pipe() {
            note(format_args!("error: {self}"));
        }
    }

    pub fn exit_code(&self) -> ExitCode {
        match self {
            Self::Scenario(_)
            | Self::WouldOverwrite { .. }
            | Self::BadSave(_)
            | Self::ModsClash { .. }
            | Self::PastTheEnd { .. }
            | Self::NothingToTrace { .. } => ExitCode::from(2),
            Self::Output { .. }
            | Self::Disagreement(_)
            | Self::Workers(_)
            | Self::Interrupts(_)
            | Self::Engine(_) => ExitCode::FAILURE,
        }
    }

    /// A reader such as `head` has seen enough, which needs no message.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// A line on standard error. If even that cannot be written, the exit status is all that is left.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
