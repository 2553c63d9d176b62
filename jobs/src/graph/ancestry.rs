//! Walks from jobs to the uncompleted jobs that they depend on.
//!
//! The walk goes from the newest job to the oldest. So a search stops as soon as it has passed its
//! target's age, and a job that is reached twice is met twice in a row and needs no mark.

use std::collections::BinaryHeap;
use std::sync::Arc;

use super::job::{Job, Stage};

pub(crate) struct Ancestry<'a> {
    roots: &'a [Arc<Job>],
    /// `None` until a question needs more than the roots.
    frontier: Option<BinaryHeap<ByAge>>,
    /// Newest first.
    visited: Vec<Arc<Job>>,
}

impl<'a> Ancestry<'a> {
    pub(crate) fn of(roots: &'a [Arc<Job>]) -> Self {
        Self { roots, frontier: None, visited: Vec::new() }
    }

    /// Whether `job` is certain to be over once the roots are (JOB-5).
    pub(crate) fn covers(&mut self, job: &Arc<Job>) -> bool {
        let is_completed = || job.stage() == Stage::Completed;
        if is_completed() || self.roots.iter().any(|root| Arc::ptr_eq(root, job)) {
            return true;
        }
        self.visit_down_to(job.id);
        // Another owner may have completed the job meanwhile, which cuts the path to it.
        self.visited.binary_search_by(|visited| job.id.cmp(&visited.id)).is_ok() || is_completed()
    }

    /// The roots and their ancestors, in the order they were scheduled.
    pub(super) fn into_oldest_first(mut self) -> Vec<Arc<Job>> {
        self.visit_down_to(0);
        self.visited.reverse();
        self.visited
    }

    fn visit_down_to(&mut self, oldest_id: u64) {
        let roots = self.roots.iter().cloned().map(ByAge);
        let frontier = self.frontier.get_or_insert_with(|| roots.collect());
        while frontier.peek().is_some_and(|next| next.0.id >= oldest_id)
            && let Some(ByAge(job)) = frontier.pop()
        {
            let is_repeat = self.visited.last().is_some_and(|last| last.id == job.id);
            if !is_repeat && job.stage() != Stage::Completed {
                frontier.extend(job.dependencies().into_iter().map(ByAge));
                self.visited.push(job);
            }
        }
    }
}

struct ByAge(Arc<Job>);

impl Ord for ByAge {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.id.cmp(&other.0.id)
    }
}

impl PartialOrd for ByAge {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ByAge {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for ByAge {}
