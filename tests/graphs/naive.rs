//! The rules a second time: every job is kept with all its ancestors, and runs when it is scheduled.

use std::collections::BTreeSet;

use crate::graphs::program::*;

pub struct Checker {
    pub values: [Values; PLACES],
    jobs: Vec<Job>,
    completed: BTreeSet<usize>,
}

struct Job {
    transfer: Transfer,
    /// With the job itself.
    ancestors: BTreeSet<usize>,
}

impl Default for Checker {
    fn default() -> Self {
        let values = std::array::from_fn(first_values);
        Self { values, jobs: Vec::new(), completed: BTreeSet::new() }
    }
}

impl Checker {
    pub fn take(&mut self, step: &Step) -> Outcome {
        match *step {
            Step::Job { transfer, ref after } => return self.start(transfer, self.aged(after)),
            Step::Complete(ref ages) => self.completed.extend(self.aged(ages)),
            Step::Poll(_) => {}
            Step::Read(place) | Step::Write(place) => {
                let writes = matches!(step, Step::Write(_));
                let holders = self.holders(place, writes);
                // A world waits for a type's holders, and a container refuses (DEP-6, JOB-6).
                if place >= COMPONENT_TYPES && !holders.is_empty() {
                    return Outcome::HeldByJob;
                }
                self.completed.extend(self.with_ancestors(holders));
                if !writes {
                    return Outcome::Saw(self.values[place]);
                }
                self.values[place].iter_mut().for_each(|value| mix(value, 0));
            }
            Step::ChangeStructure => self.completed.extend(0..self.jobs.len()),
        }
        Outcome::Done
    }

    pub fn compute(&mut self, &Transfer { from, to, .. }: &Transfer) {
        let read = self.values[from];
        self.values[to].iter_mut().zip(read).for_each(|(written, read)| mix(written, read));
    }

    fn start(&mut self, transfer: Transfer, mut ancestors: BTreeSet<usize>) -> Outcome {
        if transfer.from == transfer.to {
            return Outcome::Aliased;
        }
        let holders = &self.holders(transfer.from, false) | &self.holders(transfer.to, true);
        let is_ordered = holders.is_subset(&ancestors);
        match (transfer.shape, is_ordered) {
            (Shape::Immediate, _) => self.completed.extend(ancestors),
            (_, false) => return Outcome::Conflict,
            (_, true) => {
                ancestors.insert(self.jobs.len());
                self.jobs.push(Job { transfer, ancestors });
            }
        }
        if !is_ordered {
            return Outcome::HeldByJob;
        }
        self.compute(&transfer);
        Outcome::Done
    }

    /// The uncompleted jobs that such a use of the place would race with.
    fn holders(&self, place: usize, writes: bool) -> BTreeSet<usize> {
        let races = |Transfer { from, to, .. }| to == place || (writes && from == place);
        let uncompleted = (0..self.jobs.len()).filter(|job| !self.completed.contains(job));
        uncompleted.filter(|&job| races(self.jobs[job].transfer)).collect()
    }

    fn aged(&self, ages: &[Age]) -> BTreeSet<usize> {
        self.with_ancestors(ages.iter().filter_map(|age| self.jobs.len().checked_sub(age + 1)))
    }

    fn with_ancestors(&self, jobs: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        jobs.into_iter().flat_map(|job| self.jobs[job].ancestors.clone()).collect()
    }
}
