//! The progress bar, on standard error if that is a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const TEMPLATE: &str = "{wide_bar} {percent:>3}%  {human_pos} of {human_len} frames, {eta} left";

/// Most frames take less time than it does to ask the bar whether it is due.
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

    /// Says whether that took any time.
    pub fn show(&mut self, frames_done: u64, now: Instant) -> bool {
        let is_due = now >= self.due;
        if is_due {
            self.bar.set_position(frames_done);
            self.due = now + PAUSE;
        }
        is_due
    }
}
