//! How fast the frames ran.

use std::fmt;
use std::time::Duration;

use indicatif::HumanCount;

use crate::units;

pub struct Speed {
    threads: usize,
    is_recorded: bool,
    frames: u64,
    pub time: Duration,
    slowest: Option<(u64, Duration)>,
}

impl Speed {
    pub fn new(threads: usize, is_recorded: bool) -> Self {
        Self { threads, is_recorded, frames: 0, time: Duration::ZERO, slowest: None }
    }

    pub fn add_frame(&mut self, number: u64, time: Duration) {
        self.frames += 1;
        self.time += time;
        if self.slowest.is_none_or(|(_, slowest)| time > slowest) {
            self.slowest = Some((number, time));
        }
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let threads = units::count(self.threads as u64, "thread");
        let Some((slowest, its_time)) = self.slowest else {
            return write!(f, "no frames on {threads}");
        };
        let (time, its_time) = (units::time(self.time), units::time(its_time));
        let rate = self.frames as f64 / self.time.max(Duration::from_nanos(1)).as_secs_f64();
        let rate = match rate {
            100.0.. => HumanCount(rate.round() as u64).to_string(),
            _ => format!("{rate:.1}"),
        };
        let burden = if self.is_recorded { " while recording" } else { "" };
        write!(f, "{time} on {threads}{burden}, {rate} frames a second; ")?;
        write!(f, "the slowest was frame {slowest}, with {its_time}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_names_the_rate_and_the_slowest_frame() {
        let mut speed = Speed::new(2, false);
        assert_eq!(speed.to_string(), "no frames on 2 threads");
        for (frame, microseconds) in [(7, 100), (8, 1500), (9, 400)] {
            speed.add_frame(frame, Duration::from_micros(microseconds));
        }
        assert_eq!(
            speed.to_string(),
            "2.00 ms on 2 threads, 1,500 frames a second; the slowest was frame 8, with 1.50 ms"
        );
    }
}
