//! The progress bar, on standard error if that is a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const TEMPLATE: &str = "{wide_bar} {percent:>3}%  {human_pos} of {human_len} frames, {eta} left";

/// The time between redraws. Asking the bar on every frame would cost more than most frames do.
const PAUSE: Duration = Duration::from_millis(50);

/// Dropping it clears the bar.
pub struct Progress {
    bar: ProgressBar,
    due: Instant,
}

impl Progress {
    pub fn new(frames: u64) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::new(frames).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, due: Instant::now() }
    }

    /// Redraws the bar if that is due, and returns whether it did.
    pub fn show(&mut self, frames_done: u64, now: Instant) -> bool {
        let is_due = now >= self.due;
        if is_due {
            self.bar.set_position(frames_done);
            self.due = now + PAUSE;
        }
        is_due
    }
}
