//! A frame as lanes of systems and jobs.

use std::fmt::{self, Write};

use ashlar_ecs::recording::Interval;

use super::axis::Axis;
use super::scene::Scene;
use crate::report::markup::Text;
use crate::units;

const WIDTH: f64 = 1240.0;
const LEFT: f64 = 96.0;
const RIGHT: f64 = WIDTH - 56.0;
/// Room for two digits.
const LEAST_BOX_WIDTH: f64 = 17.0;
const LETTER_WIDTH: f64 = 6.9;
const TICKS: u8 = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// Short things are widened, and so there is room for names and arrows.
    Widened,
    True,
}

pub struct Timeline<'a> {
    scene: &'a Scene<'a>,
    scale: Scale,
    axis: Axis,
    threads: Vec<usize>,
    /// The top edge of lane 0, which shows the systems.
    top: f64,
    box_height: f64,
    lane_pitch: f64,
}

impl<'a> Timeline<'a> {
    pub fn new(scene: &'a Scene<'a>, scale: Scale) -> Self {
        let systems = scene.systems().filter(|own| scene.is_notable(own)).map(|own| own.interval);
        let jobs = scene.recording.stretches.iter().map(|own| own.interval);
        let waits = scene.sync_points().map(|(_, own)| own.interval);
        let (whole, all) = (scene.whole(), systems.chain(jobs).chain(waits));
        let spans = all.map(|own| own.start.min(whole.end)..own.end.min(whole.end));
        let (spans, top, box_height, lane_pitch) = match scale {
            Scale::Widened => (spans.collect(), 128.0, 28.0, 66.0),
            Scale::True => (Vec::new(), 6.0, 18.0, 24.0),
        };
        let axis = Axis::new(whole, spans, LEAST_BOX_WIDTH, LEFT..RIGHT);
        Self { scene, scale, axis, threads: scene.threads(), top, box_height, lane_pitch }
    }

    pub fn write(&self, out: &mut String) -> fmt::Result {
        let height = self.bottom() + 40.0;
        writeln!(out, "<div class='scroll'><svg class='timeline' viewBox='0 0 {WIDTH} {height}'>")?;
        self.lanes(out)?;
        self.sync_points(out)?;
        self.systems(out)?;
        self.jobs(out)?;
        if self.scale == Scale::Widened {
            self.arrows(out)?;
        }
        writeln!(out, "</svg></div>")
    }

    fn lane_top(&self, lane: usize) -> f64 {
        self.top + lane as f64 * self.lane_pitch
    }

    fn top_of(&self, stretch: Interval) -> f64 {
        self.lane_top(1 + self.threads.partition_point(|&thread| thread < stretch.thread))
    }

    fn bottom(&self) -> f64 {
        self.lane_top(self.threads.len() + 1)
    }

    /// Its left edge and its width.
    fn extent(&self, interval: Interval) -> (f64, f64) {
        let [left, right] =
            [interval.start, interval.end].map(|time| self.axis.place(time).min(RIGHT));
        (left, (right - left).max(0.6))
    }

    fn lanes(&self, out: &mut String) -> fmt::Result {
        let (top, bottom, height) = (self.top, self.bottom(), self.box_height);
        let jobs = self.threads.iter().map(|&own| format!("{}: jobs", self.scene.thread_name(own)));
        for (lane, name) in ["main: systems".to_owned()].into_iter().chain(jobs).enumerate() {
            let (y, width) = (self.lane_top(lane), RIGHT - LEFT);
            writeln!(
                out,
                "<g class='lane'><rect x='{LEFT}' y='{y}' width='{width}' height='{height}'/>\
                 <text x='{}' y='{}'>{}</text></g>",
                LEFT - 6.0,
                y + height / 2.0,
                Text(name),
            )?;
        }
        for tick in 0..=TICKS {
            let x = LEFT + (RIGHT - LEFT) * f64::from(tick) / f64::from(TICKS);
            let (y, time) = (bottom + 22.0, units::time(self.axis.time_until(x)));
            writeln!(
                out,
                "<g class='tick'><path d='M{x:.1} {top}V{y}'/><text x='{x:.1}' y='{}'>{time}</text></g>",
                y + 13.0,
            )?;
        }
        Ok(())
    }

    fn sync_points(&self, out: &mut String) -> fmt::Result {
        let (top, height) = (self.top - 4.0, self.bottom() - self.top + 20.0);
        for (number, sync) in self.scene.sync_points() {
            let (x, width) = self.extent(sync.interval);
            let attributes = self.scene.sync_attributes(number, sync);
            let title = self.scene.describe_sync(number, sync);
            write!(out, "<g class='sync' {attributes}><title>{title}</title>")?;
            write!(out, "<rect x='{x:.1}' y='{top}' width='{width:.1}' height='{height}'/>")?;
            if self.scale == Scale::Widened || width >= LEAST_BOX_WIDTH {
                let (x, y) = (x + width / 2.0, self.bottom() + 11.0);
                write!(out, "<text x='{x:.1}' y='{y}'>S{number}</text>")?;
            }
            writeln!(out, "</g>")?;
        }
        Ok(())
    }

    fn systems(&self, out: &mut String) -> fmt::Result {
        for update in self.scene.systems() {
            let (name, time) = (&*update.system, units::time(update.interval.duration()));
            write!(out, "<g class='system'><title>{}: {time}</title>", Text(name))?;
            let short_name = name.replace("System", "");
            let colour = self.scene.colour(Some(name));
            let has_label =
                self.labelled_box(out, update.interval, self.top, &colour, &[name, &short_name])?;
            if !has_label && self.scale == Scale::Widened && self.scene.is_notable(update) {
                let (x, width) = self.extent(update.interval);
                let place =
                    format!("translate({:.1} {}) rotate(-58)", x + width / 2.0, self.top - 9.0);
                write!(out, "<text class='name' transform='{place}'>{}</text>", Text(short_name))?;
            }
            writeln!(out, "</g>")?;
        }
        Ok(())
    }

    fn jobs(&self, out: &mut String) -> fmt::Result {
        for (number, job) in self.scene.jobs() {
            let attributes = self.scene.job_attributes(number, job);
            let title = self.scene.describe_job(number, job);
            write!(out, "<g class='job' {attributes}><title>{title}</title>")?;
            let colour = self.scene.colour(job.system.as_deref());
            let (long, short) = (format!("{number} {}", job.name), number.to_string());
            let labels = [&long, long.trim_end_matches("Job"), &short];
            for stretch in self.scene.stretches(number) {
                self.labelled_box(out, stretch, self.top_of(stretch), &colour, &labels)?;
            }
            if let (Scale::Widened, Some(first)) = (self.scale, self.first_stretch(number)) {
                let from = (self.axis.place(job.scheduled_at), self.top + self.box_height);
                let to = (self.extent(first).0, self.top_of(first));
                write!(
                    out,
                    "<path class='origin' d='M{:.1} {}L{:.1} {}'/>",
                    from.0, from.1, to.0, to.1
                )?;
            }
            writeln!(out, "</g>")?;
        }
        Ok(())
    }

    /// Draws a box with the first of `labels` that fits, and returns whether any did.
    fn labelled_box(
        &self,
        out: &mut String,
        interval: Interval,
        y: f64,
        colour: &str,
        labels: &[&str],
    ) -> Result<bool, fmt::Error> {
        let ((x, width), height) = (self.extent(interval), self.box_height);
        write!(
            out,
            "<rect x='{x:.1}' y='{y}' width='{width:.1}' height='{height}' fill='{colour}'/>"
        )?;
        let fits = |label: &&&str| label.chars().count() as f64 * LETTER_WIDTH <= width;
        let Some(label) = labels.iter().find(fits) else { return Ok(false) };
        let (x, y) = (x + width / 2.0, y + height / 2.0);
        write!(out, "<text x='{x:.1}' y='{y}'>{}</text>", Text(label)).map(|()| true)
    }

    fn first_stretch(&self, number: usize) -> Option<Interval> {
        self.scene.stretches(number).min_by_key(|stretch| stretch.start)
    }

    fn arrows(&self, out: &mut String) -> fmt::Result {
        for (number, job) in self.scene.jobs() {
            for earlier in self.scene.numbers(&job.dependencies) {
                let last = self.scene.stretches(earlier).max_by_key(|stretch| stretch.end);
                if let Some((from, to)) = last.zip(self.first_stretch(number)) {
                    let ends = format!("data-from='{earlier}' data-to='{number}'");
                    writeln!(out, "<path class='arrow' {ends} d='{}'/>", self.curve(from, to))?;
                }
            }
        }
        Ok(())
    }

    /// The path of an arrow. It runs between two lanes, or dips below the lane if both ends are in
    /// one.
    fn curve(&self, from: Interval, to: Interval) -> String {
        let ((from_left, from_width), (to_left, to_width)) = (self.extent(from), self.extent(to));
        let x1 = from_left + from_width - (from_width / 2.0).min(6.0);
        let x2 = to_left + (to_width / 2.0).min(6.0);
        let bend = (14.0 + (x2 - x1) / 12.0).min(self.lane_pitch - self.box_height);
        let edge = |own: Interval, other: Interval| match other.thread < own.thread {
            true => (self.top_of(own), self.top_of(own) - bend),
            false => {
                (self.top_of(own) + self.box_height, self.top_of(own) + self.box_height + bend)
            }
        };
        let ((y1, pull1), (y2, pull2)) = (edge(from, to), edge(to, from));
        format!("M{x1:.1} {y1}C{x1:.1} {pull1:.1} {x2:.1} {pull2:.1} {x2:.1} {y2}")
    }
}
