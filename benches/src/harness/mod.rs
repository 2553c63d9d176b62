//! Measures contestants in turns, so that the machine's changes of pace hit all alike.

pub mod entry;
pub mod memory;
pub mod outcome;
pub mod process;

use std::thread::sleep;
use std::time::Duration;

use crate::options::Options;
use entry::Entry;
use outcome::Record;

/// Long enough for the last contestant's idle workers to stop spinning and go to sleep.
const PAUSE_FOR_WORKERS: Duration = Duration::from_millis(3);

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
    pub enter: fn() -> Entry,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Time,
    TimeWithWorkers,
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

    /// Runs the workload in this process.
    pub fn run(&self, options: &Options) -> Vec<Record> {
        let rounds = if self.method == Method::Memory {
            1
        } else {
            memory::set_policy(options.memory);
            options.rounds.unwrap_or(self.rounds)
        };
        let mut entries: Vec<_> =
            self.chosen_runners(options).map(|runner| (runner.name, (runner.enter)())).collect();
        let mut figures = vec![Vec::with_capacity(rounds); entries.len()];
        for round in 0..rounds {
            for place in order_of_turns(round, entries.len()) {
                if self.method == Method::TimeWithWorkers {
                    sleep(PAUSE_FOR_WORKERS);
                }
                figures[place].push(entries[place].1.take_turn(self.passes));
            }
        }
        let record = |((name, entry), figures): (&mut (&str, Entry), _)| Record {
            runner: name.to_string(),
            checksum: entry.checksum(),
            units: entry.units,
            figures,
        };
        entries.iter_mut().zip(figures).map(record).collect()
    }
}

/// Who goes first rotates. Every other lap runs backwards, so nobody always follows the same rival.
fn order_of_turns(round: usize, runners: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..runners).map(|turn| (round + turn) % runners).collect();
    if runners > 0 && round / runners % 2 == 1 {
        order[1..].reverse();
    }
    order
}
