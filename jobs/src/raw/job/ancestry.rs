//! Walks from jobs to the uncompleted jobs that they depend on.
//!
//! 1. A job counts as covered only if it is completed, or a root, or reached from one along edges.

use super::ancestor_index::{AncestorIndex, JobSet};
use super::dependencies::Edge;
use super::{JobRef, Stage};
use crate::raw::memory::RecycledVec;

/// How many edges a search follows before it turns to the index, which costs more for a near job.
const SEARCH_STEPS: usize = 24;

type Visited = RecycledVec<JobRef, 16>;

pub(crate) struct Ancestry<'a> {
    roots: &'a [JobRef],
    /// `None` until a question is about a distant job. The set has the roots' ancestors.
    index: Option<(Box<AncestorIndex>, JobSet)>,
}

impl<'a> Ancestry<'a> {
    /// The roots are listed oldest first.
    #[inline]
    pub(crate) fn of(roots: &'a [JobRef]) -> Self {
        Self { roots, index: None }
    }

    /// The uncompleted ones among `jobs` and their ancestors, in the order they were scheduled.
    pub(crate) fn oldest_first(jobs: &[JobRef]) -> Visited {
        walk(jobs, |job| !job.is_completed())
    }

    /// The same for those that have not finished. It does not look behind a job that has.
    pub(crate) fn unfinished(job: &JobRef) -> Visited {
        walk(std::slice::from_ref(job), |job| job.stage() < Stage::Finished)
    }

    /// Lets go of what this thread knows of so many jobs, which it has completed.
    pub(crate) fn note_completed(jobs: usize) {
        AncestorIndex::note_completed(jobs);
    }

    /// Whether `job` is certain to be over once the roots are (JOB-5).
    #[inline]
    pub(crate) fn covers(&mut self, job: &JobRef) -> bool {
        matches!(self.roots, [root] if root == job) || self.search(job)
    }

    fn search(&mut self, job: &JobRef) -> bool {
        let mut steps = if self.index.is_some() { 0 } else { SEARCH_STEPS };
        let found = search_nearby(self.roots, |root| root, job.id, &mut steps);
        // Another owner may complete the job meanwhile, which removes the path to it.
        found.unwrap_or_else(|| self.look_up(job)) || job.is_completed()
    }

    #[cold]
    fn look_up(&mut self, job: &JobRef) -> bool {
        let (index, ancestors) = self.index.get_or_insert_with(|| {
            let mut index = AncestorIndex::take(self.roots.last().map_or(0, |root| root.id));
            let ancestors = index.ancestors(self.roots);
            (index, ancestors)
        });
        index.contains(*ancestors, job)
    }
}

impl Drop for Ancestry<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some((index, _)) = self.index.take() {
            index.put_back();
        }
    }
}

/// Whether the job with this id is in `list`, which is sorted, or an ancestor of one there. `None` if
/// the steps run out. Only a newer job can lead to it, and the oldest of those is likely the nearest.
fn search_nearby<T>(
    list: &[T],
    job_of: impl Fn(&T) -> &JobRef,
    id: u64,
    steps: &mut usize,
) -> Option<bool> {
    let Err(first_newer) = list.binary_search_by_key(&id, |item| job_of(item).id) else {
        return Some(true);
    };
    for item in &list[first_newer..] {
        *steps = steps.checked_sub(1)?;
        if search_nearby(job_of(item).pin().edges(), Edge::dependency, id, steps)? {
            return Some(true);
        }
    }
    Some(false)
}

/// The jobs that are reached from `roots` through wanted ones, oldest first. It goes from the newest to
/// the oldest, so a job that is reached twice is met twice in a row and needs no mark.
fn walk(roots: &[JobRef], is_wanted: fn(&JobRef) -> bool) -> Visited {
    let (mut frontier, mut visited) = (Frontier::default(), Visited::new());
    frontier.add(roots.iter().filter(|job| is_wanted(job)));
    while let Some(job) = frontier.take_newest() {
        if visited.last().is_none_or(|last| last.id != job.id) {
            frontier.add(job.pin().jobs().filter(|job| is_wanted(job)));
            visited.push(job);
        }
    }
    visited.reverse();
    visited
}

/// A binary heap, with the newest job on top. The standard one cannot use recycled memory.
#[derive(Default)]
struct Frontier(RecycledVec<(u64, JobRef), 16>);

impl Frontier {
    /// `jobs` are listed oldest first, so from the back they seldom have far to rise.
    fn add<'a>(&mut self, jobs: impl DoubleEndedIterator<Item = &'a JobRef>) {
        for job in jobs.rev() {
            self.0.push((job.id, job.clone()));
            let (mut place, heap) = (self.0.len() - 1, &mut *self.0);
            while place > 0 && heap[(place - 1) / 2].0 < heap[place].0 {
                heap.swap(place, (place - 1) / 2);
                place = (place - 1) / 2;
            }
        }
    }

    fn take_newest(&mut self) -> Option<JobRef> {
        let last = self.0.len().checked_sub(1)?;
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
