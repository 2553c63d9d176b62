//! Why a command did not finish.

use std::io;
use std::process::ExitCode;

use ashlar_sim::scenario::{ScenarioError, printable};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    #[error("--events {} would overwrite the scenario; name another file", printable(.0))]
    LogIsScenario(String),
    #[error("cannot write {}: {cause}", printable(.destination))]
    Output { destination: String, cause: io::Error },
    #[error("cannot start the worker threads: {0}; ask for fewer with --workers")]
    Workers(io::Error),
    #[error(transparent)]
    Engine(#[from] ashlar_ecs::Error),
}

impl Failure {
    pub fn exit_code(&self) -> ExitCode {
        match self {
            Self::Scenario(_) | Self::LogIsScenario(_) => ExitCode::from(2),
            Self::Output { .. } | Self::Workers(_) | Self::Engine(_) => ExitCode::FAILURE,
        }
    }

    /// A reader such as `head` has seen enough, which needs no message.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}
