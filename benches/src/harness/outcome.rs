//! From the figures of each round to a ratio and a verdict.

use super::{Role, Workload};

/// What one runner did.
pub struct Record {
    pub runner: String,
    pub checksum: u64,
    pub units: usize,
    /// Nanoseconds or bytes a unit, by round.
    pub figures: Vec<f64>,
}

impl Record {
    pub fn median(&self) -> f64 {
        median(self.figures.clone())
    }

    /// Runners of different sizes agree if their checksums are in proportion.
    fn agrees_with(&self, other: &Self) -> bool {
        u128::from(self.checksum) * other.units as u128
            == u128::from(other.checksum) * self.units as u128
    }
}

pub struct Outcome<'a> {
    pub workload: &'a Workload,
    records: Vec<Record>,
}

impl<'a> Outcome<'a> {
    pub fn new(workload: &'a Workload, records: Vec<Record>) -> Result<Self, String> {
        if records.iter().all(|record| record.agrees_with(&records[0])) {
            return Ok(Self { workload, records });
        }
        let describe = |record: &Record| format!("{} {}", record.runner, record.checksum);
        let checksums: Vec<_> = records.iter().map(describe).collect();
        Err(format!("the checksums disagree: {}", checksums.join(", ")))
    }

    pub fn record_of(&self, runner: &str) -> Option<&Record> {
        self.records.iter().find(|record| record.runner == runner)
    }

    pub fn records_in(&self, role: Role) -> impl Iterator<Item = &Record> {
        let runners = self.workload.runners.iter().filter(move |runner| runner.role == role);
        runners.filter_map(|runner| self.record_of(runner.name))
    }

    pub fn best_rival(&self) -> Option<&Record> {
        self.records_in(Role::Rival).min_by(|a, b| a.median().total_cmp(&b.median()))
    }

    /// The median of the rounds' ratios, since turns of one round saw much the same machine.
    pub fn ratio(&self) -> Option<f64> {
        let (subject, rival) = (self.records_in(Role::Subject).next()?, self.best_rival()?);
        Some(median(subject.figures.iter().zip(&rival.figures).map(|(a, b)| a / b).collect()))
    }

    pub fn score(&self) -> Score {
        Score { name: self.workload.name, ratio: self.ratio(), target: self.workload.target }
    }
}

#[derive(Clone, Copy)]
pub struct Score {
    pub name: &'static str,
    pub ratio: Option<f64>,
    pub target: Option<f64>,
}

impl Score {
    pub fn geometric_mean(scores: &[Score], target: f64) -> Option<Self> {
        let logs: Option<f64> = scores.iter().map(|score| score.ratio.map(f64::ln)).sum();
        let ratio = (logs? / scores.len() as f64).exp();
        Some(Self { name: "geometric mean", ratio: Some(ratio), target: Some(target) })
    }

    pub fn is_missed(&self) -> bool {
        self.ratio.zip(self.target).is_some_and(|(ratio, target)| ratio > target)
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
