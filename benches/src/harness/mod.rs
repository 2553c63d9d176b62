//! What a workload is to the harness, and how it is measured.

pub mod contest;
pub mod entry;
pub mod memory;
pub mod outcome;
pub mod process;

use crate::options::Options;
use entry::Entry;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Its figure is the top of the ratio.
    Subject,
    /// The best of these is the bottom of the ratio.
    Rival,
    /// It is only shown.
    Bystander,
}

/// One column of a workload's row.
pub struct Runner {
    pub name: &'static str,
    pub role: Role,
    pub enter: Box<dyn Fn() -> Entry>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Time,
    TimeWithWorkers,
    /// The time for which any thread was running.
    ProcessorTime,
    /// Each runner has a process to itself, where no other has left freed memory behind.
    Memory,
}

pub struct Workload {
    pub name: &'static str,
    /// The highest acceptable ratio.
    pub target: Option<f64>,
    pub runners: Vec<Runner>,
    pub method: Method,
    /// The timed passes of one turn. They are fixed, so that instruction counts can be compared.
    pub passes: usize,
    pub rounds: usize,
}

impl Workload {
    pub fn new(name: &'static str, target: impl Into<Option<f64>>, runners: Vec<Runner>) -> Self {
        Self { name, target: target.into(), runners, method: Method::Time, passes: 1, rounds: 21 }
    }

    pub fn passes(self, passes: usize) -> Self {
        Self { passes, ..self }
    }

    pub fn rounds(self, rounds: usize) -> Self {
        Self { rounds, ..self }
    }

    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    pub fn chosen_runners(&self, options: &Options) -> impl Iterator<Item = &Runner> {
        self.runners.iter().filter(|runner| options.wants_runner(runner.name))
    }
}
