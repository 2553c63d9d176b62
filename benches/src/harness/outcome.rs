//! From the figures of each round to a ratio and a verdict.

use std::iter::zip;

use super::{Role, Workload};

/// What one runner did.
pub struct Record {
    pub runner: String,
    pub units: usize,
    /// One after the qualifying rounds, and one at the end if it went on.
    pub checksums: Vec<u64>,
    /// Nanoseconds or bytes a unit, by round.
    pub figures: Vec<f64>,
}

impl Record {
    pub fn median(&self) -> f64 {
        median(self.figures.clone())
    }

    /// Runners of different sizes agree if their checksums are in proportion.
    fn agrees_with(&self, other: &Self) -> bool {
        zip(&self.checksums, &other.checksums).all(|(&ours, &theirs)| {
            u128::from(ours) * other.units as u128 == u128::from(theirs) * self.units as u128
        })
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
        let describe = |record: &Record| format!("{} {:?}", record.runner, record.checksums);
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
        Some(median(zip(&subject.figures, &rival.figures).map(|(a, b)| a / b).collect()))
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

    /// Without its peers, a row is neither met nor missed.
    pub fn passes_check(&self) -> bool {
        self.target.is_none() || (self.ratio.is_some() && !self.is_missed())
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::Runner;

    fn workload() -> Workload {
        let runner = |name, role| Runner { name, role, enter: Box::new(|| unreachable!()) };
        let runners = vec![
            runner("ours", Role::Subject),
            runner("steady", Role::Rival),
            runner("erratic", Role::Rival),
            runner("limit", Role::Bystander),
        ];
        Workload::new("test", 0.4, runners)
    }

    fn record(runner: &str, units: usize, checksums: &[u64], figures: &[f64]) -> Record {
        Record {
            runner: runner.into(),
            units,
            checksums: checksums.into(),
            figures: figures.into(),
        }
    }

    #[test]
    fn the_ratio_is_the_median_by_round_against_the_rival_with_the_best_median() {
        let workload = workload();
        let records = vec![
            record("ours", 1, &[7], &[1.0, 4.0, 3.0]),
            record("steady", 1, &[7], &[2.0, 8.0, 4.0]),
            record("erratic", 1, &[7], &[1.0, 9.0, 9.0]),
            record("limit", 1, &[7], &[0.1, 0.1, 0.1]),
        ];
        let score = Outcome::new(&workload, records).unwrap().score();
        assert_eq!((score.ratio, score.is_missed()), (Some(0.5), true));
    }

    #[test]
    fn checksums_must_be_in_proportion_to_the_units() {
        let agree = |units, checksums: &[u64]| {
            let ours = record("ours", 1, &[7, 9], &[1.0]);
            Outcome::new(&workload(), vec![ours, record("steady", units, checksums, &[1.0])])
                .is_ok()
        };
        assert!(agree(1, &[7, 9]) && agree(1, &[7]) && agree(10, &[70, 90]));
        assert!(!agree(1, &[8, 9]) && !agree(1, &[7, 8]) && !agree(10, &[7, 9]));
    }
}
