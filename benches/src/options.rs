//! The command line.

use std::path::PathBuf;

use crate::harness::memory::Policy;

pub const USAGE: &str = "\
usage: ashlar-benches [WORD]... [OPTION]...
  WORD               run only the workloads that have every word in their name or their table's key
                     (game, core, further, gameplay, baseline, rollback, city, shapes, growth)
  --check            exit with 1 unless every target is met
  --chart FILE.svg   draw the ratios
  --only CONTESTANT  run just one, without child processes, for a profiler
  --rounds N         take N turns each, instead of the workload's own number
  --cold             give freed memory back to the system, so that new worlds pay for page faults
  --list             name the workloads, and run none";

pub struct Options {
    /// As they were given, to pass on to a child process.
    pub arguments: Vec<String>,
    pub words: Vec<String>,
    pub check: bool,
    pub list: bool,
    pub help: bool,
    pub chart: Option<PathBuf>,
    pub only: Option<String>,
    pub rounds: Option<usize>,
    pub memory: Policy,
    /// The workload that this process is to run for its parent.
    pub child: Option<String>,
}

impl Options {
    pub fn parse(arguments: Vec<String>) -> Result<Self, String> {
        let mut rest = arguments.clone().into_iter();
        let mut options = Self {
            arguments,
            words: Vec::new(),
            check: false,
            list: false,
            help: false,
            chart: None,
            only: None,
            rounds: None,
            memory: Policy::Reuse,
            child: None,
        };
        while let Some(argument) = rest.next() {
            let mut value = || {
                let value = rest.next().filter(|value| !value.starts_with("--"));
                value.ok_or_else(|| format!("`{argument}` needs a value"))
            };
            match argument.as_str() {
                "--check" => options.check = true,
                "--list" => options.list = true,
                "--help" | "-h" => options.help = true,
                "--cold" => options.memory = Policy::Cold,
                "--chart" => options.chart = Some(value()?.into()),
                "--only" => options.only = Some(value()?),
                "--child" => options.child = Some(value()?),
                "--rounds" => {
                    let rounds = value()?.parse().ok().filter(|&rounds| rounds > 0);
                    options.rounds = Some(rounds.ok_or("`--rounds` needs a number above 0")?);
                }
                flag if flag.starts_with('-') => return Err(format!("unknown option `{flag}`")),
                _ => options.words.push(argument),
            }
        }
        let needs_ratios = options.check || options.chart.is_some();
        if needs_ratios && options.only.is_some() && options.child.is_none() {
            return Err("`--only` leaves no ratio to check or to draw".into());
        }
        Ok(options)
    }

    pub fn wants_workload(&self, table_key: &str, name: &str) -> bool {
        self.words.iter().all(|word| word == table_key || name.contains(word))
    }

    pub fn wants_runner(&self, name: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.eq_ignore_ascii_case(name))
    }
}
