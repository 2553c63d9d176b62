//! One row of the sweep.

use std::sync::LazyLock;
use std::time::Instant;

use ashlar_ecs::{SystemResult, World};

pub struct Case {
    pub name: &'static str,
    /// The smaller of the two.
    pub size: usize,
    pub cost: Cost,
    pub run: Run,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    Time,
    /// Resident, for each unit of work.
    Bytes,
    /// Resident, in all. It must not grow with the work.
    TotalBytes,
}

/// It is given a new world and the size.
type Run = fn(&mut World, usize, &mut Meter) -> SystemResult;

pub const fn time(name: &'static str, size: usize, run: Run) -> Case {
    Case { name, size, cost: Cost::Time, run }
}

pub const fn bytes(name: &'static str, size: usize, run: Run) -> Case {
    Case { name, size, cost: Cost::Bytes, run }
}

pub const fn total_bytes(name: &'static str, size: usize, run: Run) -> Case {
    Case { name, size, cost: Cost::TotalBytes, run }
}

/// Measures a whole case, unless that calls `start` or `stop`.
pub struct Meter {
    read: fn() -> f64,
    start: f64,
    end: Option<f64>,
}

impl Meter {
    pub fn new(read: fn() -> f64) -> Self {
        Self { read, start: read(), end: None }
    }

    pub fn start(&mut self) {
        self.start = (self.read)();
    }

    pub fn stop(&mut self) {
        self.end = Some((self.read)());
    }

    pub fn finish(self) -> f64 {
        self.end.unwrap_or_else(self.read) - self.start
    }
}

pub fn nanoseconds() -> f64 {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST.elapsed().as_nanos() as f64
}
