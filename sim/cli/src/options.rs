//! The arguments of `ashlar run`, and what is checked before its first frame.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;

use ashlar_ecs::mods::Off;
use ashlar_ecs::{Error, LoadOptions, Scheduler, World};
use ashlar_sim::calendar::FRAMES_PER_DAY;
use ashlar_sim::{City, LoadError, Scenario};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, value_parser};

use crate::event_log::EventLog;
use crate::failure::Failure;
use crate::files::{are_one_file, check_can_create, read_save};
use crate::named_mod::NamedMod;
use crate::trace;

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

    /// Run jobs and batches on one thread, in an order drawn from this seed. No result should change
    #[arg(long, value_name = "SEED", conflicts_with = "workers")]
    chaos: Option<u64>,

    /// Turn on a mod that `ashlar list` names, or run one in a shared library that you trust. Repeat it for more
    #[arg(long = "mod", value_name = "NAME|PATH", value_parser = PathBufValueParser::new().try_map(NamedMod::find))]
    pub mods: Vec<NamedMod>,

    /// Go on from a save without one of the mods that it was made with. Repeat it for more
    #[arg(long, value_name = "NAME", requires = "load")]
    without_mod: Vec<String>,

    /// Also run a client's world, which gets the city as deltas, and compare the two at the end
    #[arg(long)]
    pub host: bool,

    /// Write the event log, as JSON Lines. With -, it goes to standard output and the summary to
    /// standard error
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,

    /// Save the city at the end
    #[arg(long, value_name = "FILE", value_parser = file())]
    pub save: Option<PathBuf>,

    /// Write one page with charts of the city, a busy frame's jobs, time by system, a projection for more cores, and archetypes
    #[arg(long, value_name = "FILE.html", value_parser = file())]
    pub report: Option<PathBuf>,

    /// Write the frames that have jobs in Chrome's trace format, for ui.perfetto.dev
    #[arg(long, value_name = "FILE.json", value_parser = file())]
    pub trace: Option<PathBuf>,

    /// Trace only frames A to B - 1; either may be left out [default: all, until the trace is full]
    #[arg(long, value_name = "A..B", requires = "trace", value_parser = trace::parse_frames)]
    pub trace_frames: Option<Range<u64>>,

    /// Go on from a save, in place of a scenario
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scenario", "seed"])]
    load: Option<PathBuf>,
}

fn file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match EventLog::is_standard_output(&path) {
        true => Err("this goes to a file, not to standard output"),
        false => Ok(path),
    })
}

impl Options {
    /// The city, and the frames to run it for.
    pub fn city(&self) -> Result<(City, Range<u64>), Failure> {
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
        let mut options = LoadOptions::new();
        for name in &self.without_mod {
            if !save.mod_names().any(|saved| saved == name) {
                return Err(Failure::bad_save(
                    path,
                    Off::unknown("saved mod", name, save.mod_names()),
                ));
            }
            if self.mods.iter().any(|one| one.code().name() == name) {
                let cause =
                    format_args!("the mod `{name}` is given to both --mod and --without-mod");
                return Err(Failure::bad_save(path, cause));
            }
            options = options.discard(name);
        }
        // A mod that does not load is reported when the run starts it.
        let load_mods =
            |world: &mut World| self.mods.iter().for_each(|one| _ = world.load_mod(one.code()));
        let city = City::load_with_options(&save, self.scheduler()?, &options, load_mods);
        let city = city.map_err(|cause| match cause {
            LoadError::Engine(Error::SavedWithMod { name, .. }) => Failure::bad_save(
                path,
                format_args!("it was made with the mod `{name}`; give that with --mod, or leave it out with --without-mod {name}"),
            ),
            cause => Failure::bad_save(path, cause),
        })?;
        Ok((city, saved..frames))
    }

    fn scheduler(&self) -> Result<Scheduler, Failure> {
        if let Some(seed) = self.chaos {
            return Ok(Scheduler::with_chaos(seed));
        }
        let with_workers = |workers: u16| Scheduler::with_workers(workers.into());
        self.workers.map_or_else(Scheduler::with_all_cores, with_workers).map_err(Failure::Workers)
    }

    pub fn title(&self) -> Cow<'_, str> {
        let source = self.load.as_ref().or(self.scenario.as_ref());
        source.map_or("the built-in town".into(), |path| path.to_string_lossy())
    }

    /// The files that are written after the last frame.
    pub fn final_outputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.save, &self.report, &self.trace].into_iter().flatten()
    }

    /// A mod may be given twice. But of two different ones with one name, the second would not run.
    pub fn check_mods(&self) -> Result<(), Failure> {
        for (place, second) in self.mods.iter().enumerate() {
            if let Some(first) = self.mods[..place].iter().find(|first| first.clashes_with(second))
            {
                let (name, first, second) =
                    (first.code().name().to_owned(), first.to_string(), second.to_string());
                return Err(Failure::ModsClash { first, second, name });
            }
        }
        Ok(())
    }

    /// Refuses outputs that cannot be written or would overwrite an input. It changes no file.
    pub fn check_outputs(&self, frames: &Range<u64>) -> Result<(), Failure> {
        if let Some(traced) = &self.trace_frames
            && traced.start.max(frames.start) >= traced.end.min(frames.end)
        {
            return Err(Failure::NothingToTrace { frames: frames.clone() });
        }
        self.refuse_overwriting()?;
        self.final_outputs().try_for_each(|path| check_can_create(path))
    }

    fn refuse_overwriting(&self) -> Result<(), Failure> {
        let log = self.events.clone().filter(|path| !EventLog::is_standard_output(path));
        let inputs = [("the scenario", &self.scenario), ("the save", &self.load)];
        let outputs = [
            ("--save", "the save", &self.save),
            ("--events", "the event log", &log),
            ("--report", "the report", &self.report),
            ("--trace", "the trace", &self.trace),
        ];
        for (place, &(flag, _, written)) in outputs.iter().enumerate() {
            // A new save may replace the one that was loaded, since it does so in one step.
            let inputs = &inputs[..if flag == "--save" { 1 } else { 2 }];
            let earlier = outputs[..place].iter().map(|&(_, victim, path)| (victim, path));
            let files = inputs
                .iter()
                .copied()
                .chain(earlier)
                .map(|(victim, path)| (victim, path.as_deref()));
            for (victim, other) in files.chain(self.mods.iter().map(|one| ("a mod", one.file()))) {
                if let (Some(written), Some(other)) = (written, other)
                    && are_one_file(written, other)
                {
                    let path = written.display().to_string();
                    return Err(Failure::WouldOverwrite { flag, path, victim });
                }
            }
        }
        Ok(())
    }
}
