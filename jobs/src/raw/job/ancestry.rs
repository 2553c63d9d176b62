//! Walks from jobs to the uncompleted jobs that they depend on.
//!
//! The walk goes from the newest job to the oldest. So a search stops as soon as it has passed its
//! target's id, and a job that is reached twice is met twice in a row and needs no mark.
//!
//! 1. A job counts as covered only if it is completed, or a root, or reached from one along edges.

use super::JobRef;
use crate::raw::memory::RecycledVec;

type Visited = RecycledVec<JobRef, 16>;

pub(crate) struct Ancestry<'a> {
    roots: &'a [JobRef],
    /// `None` until a question needs more than the roots and their own dependencies.
    walk: Option<Walk>,
}

impl<'a> Ancestry<'a> {
    /// The roots are listed oldest first.
    #[inline]
    pub(crate) fn of(roots: &'a [JobRef]) -> Self {
        Self { roots, walk: None }
    }

    /// `jobs` and their ancestors, in the order they were scheduled.
    pub(crate) fn oldest_first(jobs: &[JobRef]) -> Visited {
        let mut walk = Walk::from(jobs);
        walk.visit_down_to(0);
        walk.visited.reverse();
        walk.visited
    }

    /// Whether `job` is certain to be over once the roots are (JOB-5).
    #[inline]
    pub(crate) fn covers(&mut self, job: &JobRef) -> bool {
        matches!(self.roots, [root] if root == job) || self.search(job)
    }

    fn search(&mut self, job: &JobRef) -> bool {
        // Another owner may complete the job meanwhile, which removes the path to it.
        self.roots.binary_search_by_key(&job.id, |root| root.id).is_ok()
            || self.leads_to(job)
            || job.is_completed()
    }

    fn leads_to(&mut self, job: &JobRef) -> bool {
        // A system's job usually follows a combination of the very jobs that it conflicts with.
        if let [root] = self.roots
            && root.pin().edges().binary_search_by_key(&job.id, |edge| edge.dependency.id).is_ok()
        {
            return true;
        }
        let walk = self.walk.get_or_insert_with(|| Walk::from(self.roots));
        walk.visit_down_to(job.id);
        walk.visited.binary_search_by(|visited| job.id.cmp(&visited.id)).is_ok()
    }
}

struct Walk {
    frontier: Frontier,
    /// Newest first.
    visited: Visited,
}

impl Walk {
    fn from(roots: &[JobRef]) -> Self {
        let mut frontier = Frontier::default();
        frontier.add_uncompleted(roots.iter());
        Self { frontier, visited: Visited::new() }
    }

    fn visit_down_to(&mut self, oldest_id: u64) {
        while let Some(job) = self.frontier.take_newest(oldest_id) {
            if self.visited.last().is_none_or(|last| last.id != job.id) {
                self.frontier.add_uncompleted(job.pin().jobs());
                self.visited.push(job);
            }
        }
    }
}

/// A binary heap, with the newest job on top. The standard one cannot use recycled memory.
#[derive(Default)]
struct Frontier(RecycledVec<(u64, JobRef), 16>);

impl Frontier {
    /// `jobs` are listed oldest first, so from the back they seldom have far to rise.
    fn add_uncompleted<'a>(&mut self, jobs: impl DoubleEndedIterator<Item = &'a JobRef>) {
        for job in jobs.rev().filter(|job| !job.is_completed()) {
            self.0.push((job.id, job.clone()));
            let (mut place, heap) = (self.0.len() - 1, &mut *self.0);
            while place > 0 && heap[(place - 1) / 2].0 < heap[place].0 {
                heap.swap(place, (place - 1) / 2);
                place = (place - 1) / 2;
            }
        }
    }

    fn take_newest(&mut self, oldest_id: u64) -> Option<JobRef> {
        self.0.first().filter(|(id, _)| *id >= oldest_id)?;
        let last = self.0.len() - 1;
        self.0.swap(0, last);
        let (_, newest) = self.0.pop()?;
        let (heap, mut place) = (&mut *self.0, 0);
        while let Some(child) =
            (2 * place + 1..last.min(2 * place + 3)).max_by_key(|&child| heap[child].0)
            && heap[place].0 < heap[child].0
        {
            heap.swap(place, child);
            place = child;
        }
        Some(newest)
    }
}
