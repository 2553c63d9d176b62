//! `ashlar run`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ashlar_ecs::Scheduler;
use ashlar_sim::{City, Scenario};
use clap::{Args, value_parser};

use crate::event_log::EventLog;
use crate::failure::Failure;
use crate::summary::{Summary, Tally};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Options {
    /// A scenario file [default: a built-in town]
    #[arg(value_name = "SCENARIO.toml")]
    scenario: Option<PathBuf>,

    /// Run frames 0 to N - 1 [default: the scenario's, or a game day of 262144]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,

    /// The seed of all randomness [default: the scenario's, or 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Threads beside the main one; 0 runs every job on the main thread [default: cores - 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(..=1024))]
    workers: Option<u16>,

    /// Write the event log, as JSON Lines. With -, it goes to standard output and the summary to
    /// standard error
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let scenario = options.scenario()?;
    let scheduler = options
        .workers
        .map_or_else(Scheduler::with_all_cores, |workers| Scheduler::with_workers(workers.into()));
    let mut city = City::new(&scenario, scheduler.map_err(Failure::Workers)?)?;
    let mut log = options.events.as_deref().map(EventLog::create).transpose()?;

    let mut tally = Tally::default();
    for _ in 0..scenario.frames {
        city.step()?;
        for event in city.events()? {
            tally.count(&event);
            log.as_mut().map_or(Ok(()), |log| log.write(&event))?;
        }
    }
    city.world().complete_all_jobs()?;
    log.map_or(Ok(()), EventLog::finish)?;

    let summary = Summary {
        title: options
            .scenario
            .as_ref()
            .map_or("the built-in town".into(), |path| path.to_string_lossy()),
        scenario: &scenario,
        tally: &tally,
        entities: city.world().entity_count(),
        state_hash: city.world().state_hash()?,
    };
    let written = match options.events.as_deref().is_some_and(EventLog::is_standard_output) {
        true => write!(io::stderr(), "{summary}"),
        false => write!(io::stdout(), "{summary}"),
    };
    written.map_err(|cause| Failure::Output { destination: "the summary".to_owned(), cause })
}

impl Options {
    /// The file's scenario, with the flags in place of its own values.
    fn scenario(&self) -> Result<Scenario, Failure> {
        let mut scenario =
            self.scenario.as_deref().map_or_else(|| Ok(Scenario::built_in()), Scenario::load)?;
        if let (Some(file), Some(log)) = (&self.scenario, &self.events)
            && would_overwrite(file, log)
        {
            return Err(Failure::LogIsScenario(log.display().to_string()));
        }
        scenario.frames = self.frames.unwrap_or(scenario.frames);
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        Ok(scenario)
    }
}

/// Comparing opens both, which would block on a named pipe; hence the test for plain files.
fn would_overwrite(file: &Path, log: &Path) -> bool {
    !EventLog::is_standard_output(log)
        && file.is_file()
        && log.is_file()
        && same_file::is_same_file(file, log).unwrap_or(false)
}
