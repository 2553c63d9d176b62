//! `ashlar run`.

use std::io::{self, Write};
use std::ops::Range;
use std::process::ExitCode;
use std::time::Instant;

use ashlar_sim::City;

use crate::city_summary::CitySummary;
use crate::event_log::EventLog;
use crate::failure::{Failure, note};
use crate::interrupt;
use crate::modding::Modding;
use crate::observers::Observers;
use crate::options::Options;
use crate::progress::Progress;
use crate::report::Report;
use crate::speed::Speed;
use crate::summary::{Summary, Tally};
use crate::trace::Trace;

struct Run<'a> {
    options: &'a Options,
    city: City,
    modding: Modding,
    log: Option<EventLog>,
    observers: Observers,
    tally: Tally,
    speed: Speed,
    /// An output that fails does not stop the others.
    failures: Vec<Failure>,
}

pub fn run(options: &Options) -> Result<ExitCode, Failure> {
    options.check_mods()?;
    let (mut city, frames) = options.city()?;
    options.check_outputs(&frames)?;
    interrupt::catch()?;
    let at_start = city.statistics()?;
    let traced = options.trace_frames.clone().unwrap_or(0..u64::MAX);
    let is_recorded = options.report.is_some() || options.trace.is_some();
    let mut run = Run {
        options,
        modding: Modding::start(&mut city, &options.mods, options.host)?,
        log: options.events.as_deref().map(EventLog::create).transpose()?,
        observers: Observers::new(
            options.report.as_ref().map(|_| Report::default()),
            options.trace.as_ref().map(|_| Trace::new(traced)),
        ),
        tally: Tally::default(),
        speed: Speed::new(city.world().scheduler().workers() + 1, is_recorded),
        failures: Vec::new(),
        city,
    };
    run.play(frames.clone())?;

    let Run { mut city, modding, log, observers, tally, speed, mut failures, .. } = run;
    let (modding, fortunes) = (modding.finish(&mut city)?, city.fortunes()?);
    failures.extend(modding.failure());
    let (world, end) = (city.world(), city.world().frame());
    let is_interrupted = end < frames.end;
    if is_interrupted {
        note(format_args!("interrupted before frame {end}; another Ctrl-C abandons the outputs"));
    }
    if let Some(Err(failure)) = log.map(EventLog::finish) {
        failures.push(go_on_without_log(options, failure)?);
    }
    let saved = options.save.as_ref().map(|path| Ok(world.save()?.write(path)?));
    let summary = Summary {
        title: options.title(),
        frames: frames.start..end,
        is_interrupted,
        seed: city.seed()?,
        tally: &tally,
        city: CitySummary { at_start, at_end: city.statistics()?, fortunes },
        modding,
        entities: world.entity_count(),
        speed,
        state_hash: world.state_hash()?,
    };
    let Observers { report, trace, .. } = observers;
    let outcomes = [
        saved,
        report.zip(options.report.as_ref()).map(|(own, path)| own.write(path, &city, &summary)),
        trace.zip(options.trace.as_ref()).map(|(own, path)| own.write(path)),
        Some(print(options, &summary)),
    ];
    failures.extend(outcomes.into_iter().flatten().filter_map(Result::err));
    Ok(conclude(&failures, is_interrupted))
}

impl Run<'_> {
    /// Runs the frames, until Ctrl-C. Most take so little time that each reads the clock only once.
    fn play(&mut self, frames: Range<u64>) -> Result<(), Failure> {
        let may_draw = !self.log.as_ref().is_some_and(EventLog::may_reach_a_terminal);
        let mut progress = may_draw.then(|| Progress::new(frames.end - frames.start));
        let (mut now, mut has_logged) = (Instant::now(), false);
        for frame in frames.clone().take_while(|_| !interrupt::is_requested()) {
            let has_drawn =
                progress.as_mut().is_some_and(|bar| bar.show(frame - frames.start, now));
            let has_observed = self.observers.before_frame(frame, &self.city)?;
            let start = if has_logged || has_drawn || has_observed { Instant::now() } else { now };
            self.city.step()?;
            self.modding.follow(&mut self.city)?;
            let events = self.city.events()?;
            now = Instant::now();
            self.speed.add_frame(frame, now - start);

            has_logged = !events.is_empty();
            for event in events {
                self.tally.count(&event);
                if let Some(Err(failure)) = self.log.as_mut().map(|log| log.write(&event)) {
                    self.log = None;
                    self.failures.push(go_on_without_log(self.options, failure)?);
                }
            }
        }
        let start = Instant::now();
        self.city.world().complete_all_jobs()?;
        self.speed.time += start.elapsed();
        self.observers.finish(&self.city);
        Ok(())
    }
}

/// Decides whether the run survives a failed event log. It does (`Ok`) if other outputs are still
/// to be written, or if Ctrl-C is ending it anyway.
fn go_on_without_log(options: &Options, failure: Failure) -> Result<Failure, Failure> {
    let goes_on = options.final_outputs().next().is_some() || interrupt::is_requested();
    if goes_on { Ok(failure) } else { Err(failure) }
}

fn print(options: &Options, summary: &Summary) -> Result<(), Failure> {
    let written = match options.events.as_deref().is_some_and(EventLog::is_standard_output) {
        true => write!(io::stderr(), "{summary}"),
        false => write!(io::stdout(), "{summary}"),
    };
    written.map_err(|cause| Failure::Output { destination: "the summary".to_owned(), cause })
}

fn conclude(failures: &[Failure], is_interrupted: bool) -> ExitCode {
    failures.iter().for_each(Failure::report);
    // Ctrl-C also ends the reader of a pipe.
    match failures.iter().find(|failure| !(is_interrupted && failure.is_closed_pipe())) {
        Some(failure) => failure.exit_code(),
        None if is_interrupted => interrupt::EXIT_STATUS.into(),
        None => ExitCode::SUCCESS,
    }
}
