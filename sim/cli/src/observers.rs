//! Feeds the report and the trace, and has the engine record only while one of them needs it.

use ashlar_ecs::Result;
use ashlar_ecs::recording::{Recorder, Recording};
use ashlar_sim::City;

use crate::report::Report;
use crate::trace::Trace;

pub struct Observers {
    pub report: Option<Report>,
    pub trace: Option<Trace>,
    recorder: Option<Recorder>,
    /// Reused between frames to avoid allocating.
    drained: Recording,
}

impl Observers {
    pub fn new(report: Option<Report>, trace: Option<Trace>) -> Self {
        Self { report, trace, recorder: None, drained: Recording::default() }
    }

    /// Returns whether it did any work, which must not be timed as part of the frame.
    pub fn before_frame(&mut self, frame: u64, city: &City) -> Result<bool> {
        let was_recording = self.recorder.is_some();
        self.drain(frame.saturating_sub(1));
        self.report.as_mut().map(|report| report.history.visit(city)).transpose()?;
        let is_wanted =
            self.report.is_some() || self.trace.as_ref().is_some_and(|trace| trace.wants(frame));
        if is_wanted != was_recording {
            self.recorder = is_wanted.then(|| city.world().scheduler().record()).transpose()?;
        }
        Ok(is_wanted || was_recording)
    }

    /// Call it once the last frame's jobs are completed.
    pub fn finish(&mut self, city: &City) {
        self.drain(city.world().frame().saturating_sub(1));
        self.recorder = None;
    }

    fn drain(&mut self, frame: u64) {
        let Some(recorder) = &self.recorder else { return };
        recorder.drain_into(&mut self.drained);
        self.report.iter_mut().for_each(|report| report.projection.add(&self.drained));
        let Recording { jobs, stretches, sync_points, .. } = &self.drained;
        // Most frames have no job, and their recording shows little but its own cost.
        if !(jobs.is_empty() && stretches.is_empty() && sync_points.is_empty()) {
            self.report.iter_mut().for_each(|report| report.add(&self.drained));
            self.trace.iter_mut().for_each(|trace| trace.add(frame, &mut self.drained));
        }
        self.drained.clear();
    }
}
