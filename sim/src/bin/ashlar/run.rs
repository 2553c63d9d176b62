//! `ashlar run`.

use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use ashlar_ecs::Scheduler;
use ashlar_sim::calendar::FRAMES_PER_DAY;
use ashlar_sim::{City, Scenario};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, value_parser};

use crate::city_summary::CitySummary;
use crate::event_log::EventLog;
use crate::failure::Failure;
use crate::files::{are_one_file, check_can_create, read_save};
use crate::summary::{Summary, Tally};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Options {
    /// A scenario file [default: a built-in town]
    #[arg(value_name = "SCENARIO.toml")]
    scenario: Option<PathBuf>,

    /// Run up to frame N - 1 [default: the scenario's, or else a game day of 262144 from the start or
    /// the save]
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

    /// Save the city at the end
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(not_a_stream))]
    save: Option<PathBuf>,

    /// Go on from a save, in place of a scenario
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scenario", "seed"])]
    load: Option<PathBuf>,
}

fn not_a_stream(path: PathBuf) -> Result<PathBuf, &'static str> {
    if EventLog::is_standard_output(&path) {
        Err("a save goes to a file, not to standard output")
    } else {
        Ok(path)
    }
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let (mut city, frames) = options.city()?;
    options.refuse_overwriting()?;
    options.save.as_deref().map(check_can_create).transpose()?;
    let mut log = options.events.as_deref().map(EventLog::create).transpose()?;

    let at_start = city.statistics()?;
    let mut tally = Tally::default();
    for _ in frames.clone() {
        city.step()?;
        for event in city.events()? {
            tally.count(&event);
            log.as_mut().map_or(Ok(()), |log| log.write(&event))?;
        }
    }
    city.world().complete_all_jobs()?;
    options.save.as_ref().map(|path| city.world().save()?.write(path)).transpose()?;
    log.map_or(Ok(()), EventLog::finish)?;

    let source = options.load.as_ref().or(options.scenario.as_ref());
    let summary = Summary {
        title: source.map_or("the built-in town".into(), |path| path.to_string_lossy()),
        frames,
        seed: city.seed()?,
        tally: &tally,
        city: CitySummary { at_start, at_end: city.statistics()? },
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
    /// The city, and the frames to run it for.
    fn city(&self) -> Result<(City, Range<u64>), Failure> {
        let Some(path) = &self.load else {
            let mut scenario = self
                .scenario
                .as_deref()
                .map_or_else(|| Ok(Scenario::built_in()), Scenario::load)?;
            scenario.seed = self.seed.unwrap_or(scenario.seed);
            let frames = self.frames.unwrap_or(scenario.frames);
            return Ok((City::new(&scenario, self.scheduler()?)?, 0..frames.into()));
        };
        let save = read_save(path)?;
        let (saved, a_day_on) = (save.frame(), save.frame().saturating_add(FRAMES_PER_DAY.into()));
        let frames = self.frames.map_or(a_day_on, u64::from);
        if frames < saved {
            return Err(Failure::PastTheEnd { saved, frames });
        }
        let city =
            City::load(&save, self.scheduler()?).map_err(|cause| Failure::bad_save(path, cause))?;
        Ok((city, saved..frames))
    }

    fn scheduler(&self) -> Result<Scheduler, Failure> {
        let with_workers = |workers: u16| Scheduler::with_workers(workers.into());
        self.workers.map_or_else(Scheduler::with_all_cores, with_workers).map_err(Failure::Workers)
    }

    /// A new save may replace the one that was loaded, since it does so in one step.
    fn refuse_overwriting(&self) -> Result<(), Failure> {
        let log = self.events.as_ref().filter(|path| !EventLog::is_standard_output(path));
        for (flag, written, victim, other) in [
            ("--events", log, "the scenario", self.scenario.as_ref()),
            ("--events", log, "the save", self.load.as_ref()),
            ("--events", log, "the save", self.save.as_ref()),
            ("--save", self.save.as_ref(), "the scenario", self.scenario.as_ref()),
        ] {
            if let (Some(written), Some(other)) = (written, other)
                && are_one_file(written, other)
            {
                return Err(Failure::WouldOverwrite {
                    flag,
                    path: written.display().to_string(),
                    victim,
                });
            }
        }
        Ok(())
    }
}
