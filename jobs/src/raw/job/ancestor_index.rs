//! Answers "is this job an ancestor of that one?" where walking the graph would take long.
//!
//! Each indexed job has the set of its ancestors, as a persistent trie of bits. It is the union of its
//! dependencies' sets and shares its nodes with them, so indexing a job costs a few nodes however
//! long its history is. Jobs are indexed when a question first needs them.
//!
//! 1. A job's set has only that job and its ancestors. It has every one of them that is not completed.
//! 2. A node never changes, and lasts until the whole index is forgotten.
//!
//! The index knows jobs only by id, and what it says of them stays true. So each thread has its own,
//! which keeps no job alive and needs no lock.

use std::cell::Cell;
use std::collections::HashMap;

use super::JobRef;
use crate::raw::memory::RecycledVec;
use crate::raw::sync::unmodelled::thread_local;

/// An index is kept for at least this many new jobs.
const MIN_LIFETIME: usize = 1024;
/// It always has room for so many jobs and nodes, so that a steady frame does not allocate.
const KEPT_JOBS: usize = 7 * MIN_LIFETIME;
const KEPT_NODES: usize = (4 << 20) / size_of::<Node>();

const FAN_OUT: usize = 8;
const LEAF_BITS: u32 = u32::BITS * FAN_OUT as u32;
/// The levels above the leaves. They give every `u32` a bit.
const HEIGHT: u32 = 8;

/// The places of its children, or in a leaf, bits.
type Node = [u32; FAN_OUT];

/// The place of a trie's root.
#[derive(Clone, Copy)]
pub(super) struct JobSet(u32);

/// The place of a node of zeros, which is thus an empty trie of any height.
const EMPTY: u32 = 0;

thread_local! {
    static SPARE: Cell<Option<Box<AncestorIndex>>> = const { Cell::new(None) };
}

#[derive(Default)]
pub(super) struct AncestorIndex {
    /// By id.
    jobs: HashMap<u64, Indexed>,
    nodes: Vec<Node>,
    /// The newest job's id when the index was begun, and how many jobs up to that one it has.
    begun_at: u64,
    older_jobs: usize,
}

struct Indexed {
    /// Its bit in a set.
    number: u32,
    ancestors: JobSet,
}

impl AncestorIndex {
    /// This thread's index, until it is [put back](Self::put_back).
    ///
    /// It would otherwise grow for ever, so it begins anew once enough jobs have been scheduled to pay
    /// for indexing the older ones again.
    pub(super) fn take(newest_id: u64) -> Box<Self> {
        let mut index = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let lifetime = index.older_jobs + MIN_LIFETIME;
        if index.jobs.is_empty() || newest_id.saturating_sub(index.begun_at) > lifetime as u64 {
            index.forget();
            index.begun_at = newest_id;
        }
        index
    }

    pub(super) fn put_back(self: Box<Self>) {
        _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    /// Gives back a large index's memory once about as many jobs have been completed as it has.
    pub(super) fn note_completed(jobs: usize) {
        if let Ok(Some(mut index)) = SPARE.try_with(Cell::take) {
            if (KEPT_JOBS..2 * jobs).contains(&index.jobs.len()) {
                index.forget();
            }
            index.put_back();
        }
    }

    fn forget(&mut self) {
        self.older_jobs = 0;
        self.jobs.clear();
        self.jobs.shrink_to(KEPT_JOBS);
        self.jobs.reserve(KEPT_JOBS);
        self.nodes.clear();
        self.nodes.shrink_to(KEPT_NODES);
        self.nodes.reserve_exact(KEPT_NODES);
        self.nodes.push([EMPTY; FAN_OUT]);
    }

    /// `roots` and their ancestors.
    pub(super) fn ancestors(&mut self, roots: &[JobRef]) -> JobSet {
        // A stack of its own, since a chain may be deeper than the thread's. The flag says whether a
        // job's dependencies have had their turn.
        let mut pending: RecycledVec<_, 16> =
            roots.iter().map(|root| (root.clone(), false)).collect();
        while let Some((job, is_due)) = pending.pop() {
            if is_due {
                self.add(&job);
            } else if !job.is_completed() && !self.jobs.contains_key(&job.id) {
                pending.push((job.clone(), true));
                pending.extend(job.pin().jobs().map(|dependency| (dependency.clone(), false)));
            }
        }
        self.union_of(roots.iter())
    }

    pub(super) fn contains(&self, JobSet(root): JobSet, job: &JobRef) -> bool {
        self.jobs.get(&job.id).is_some_and(|&Indexed { number, .. }| {
            let descend = |node, height| self.nodes[node as usize][slot(number, height)];
            (0..=HEIGHT).rev().fold(root, descend) & bit(number) != 0
        })
    }

    /// Each of the job's dependencies is indexed or completed.
    fn add(&mut self, job: &JobRef) {
        let number = u32::try_from(self.jobs.len()).expect("there are fewer than 2^32 jobs");
        let JobSet(inherited) = self.union_of(job.pin().jobs());
        let ancestors = JobSet(self.insert(inherited, number, HEIGHT));
        self.jobs.insert(job.id, Indexed { number, ancestors });
        self.older_jobs += usize::from(job.id <= self.begun_at);
    }

    fn union_of<'a>(&mut self, jobs: impl Iterator<Item = &'a JobRef>) -> JobSet {
        JobSet(jobs.fold(EMPTY, |all, job| match self.jobs.get(&job.id) {
            Some(&Indexed { ancestors: JobSet(own), .. }) => self.union(all, own, HEIGHT),
            None => all,
        }))
    }

    fn insert(&mut self, trie: u32, number: u32, height: u32) -> u32 {
        let mut node = self.nodes[trie as usize];
        let child = &mut node[slot(number, height)];
        *child = match height {
            0 => *child | bit(number),
            _ => self.insert(*child, number, height - 1),
        };
        self.store(node)
    }

    /// It skips what the two share, and makes no node that either has.
    fn union(&mut self, left: u32, right: u32, height: u32) -> u32 {
        if left == right || left == EMPTY || right == EMPTY {
            return left.max(right);
        }
        let [lefts, rights] = [left, right].map(|trie| self.nodes[trie as usize]);
        let node = std::array::from_fn(|at| match height {
            0 => lefts[at] | rights[at],
            _ => self.union(lefts[at], rights[at], height - 1),
        });
        // Of two equal nodes the older wins, so that later unions find it on both sides.
        let mut known = [left.min(right), left.max(right)].into_iter();
        known.find(|&trie| self.nodes[trie as usize] == node).unwrap_or_else(|| self.store(node))
    }

    fn store(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        u32::try_from(self.nodes.len() - 1).expect("there are fewer than 2^32 nodes")
    }
}

/// Where the path to `number` goes from a node at `height`.
fn slot(number: u32, height: u32) -> usize {
    let numbers_per_slot = (LEAF_BITS / FAN_OUT as u32) << (height * FAN_OUT.ilog2());
    (number / numbers_per_slot) as usize % FAN_OUT
}

fn bit(number: u32) -> u32 {
    1 << (number % u32::BITS)
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;
    use crate::{JobHandle, Scheduler};

    fn chain(scheduler: &Scheduler, mut last: JobHandle, len: usize) -> Vec<JobRef> {
        let link = |_| {
            last = scheduler.job(()).after(&last).schedule(|()| {}).unwrap();
            last.0.clone().unwrap()
        };
        (0..len).map(link).collect()
    }

    #[test]
    fn a_job_costs_a_few_nodes_however_many_ancestors_it_has() {
        let (scheduler, mut index) = (Scheduler::default(), AncestorIndex::take(0));
        let jobs = chain(&scheduler, JobHandle::default(), 5000);
        for (place, job) in jobs.iter().enumerate().skip(1).step_by(7) {
            let set = index.ancestors(&jobs[place - 1..place]);
            assert!(index.contains(set, &jobs[place / 2]) && !index.contains(set, job));
        }
        assert_eq!(index.nodes.len(), 1 + index.jobs.len() * (HEIGHT as usize + 1));
    }

    #[test]
    fn a_chain_that_never_ends_does_not_grow_the_index() {
        let scheduler = Scheduler::default();
        let mut last = JobHandle::default();
        for _ in 0..200 {
            let jobs = chain(&scheduler, last.clone(), 100);
            let mut index = AncestorIndex::take(jobs[99].id);
            index.ancestors(&jobs[99..]);
            assert!(index.jobs.len() < 2 * MIN_LIFETIME);
            index.put_back();
            last.complete().unwrap();
            last = JobHandle(Some(jobs[99].clone()));
        }
    }

    #[test]
    fn completing_a_long_chain_gives_back_the_memory_of_its_index() {
        let scheduler = Scheduler::default();
        let last = chain(&scheduler, JobHandle::default(), 20_000).pop().unwrap();
        let mut index = AncestorIndex::take(last.id);
        index.ancestors(std::slice::from_ref(&last));
        assert!(index.nodes.capacity() > KEPT_NODES);
        index.put_back();
        JobHandle(Some(last)).complete().unwrap();
        assert_eq!(SPARE.take().unwrap().nodes.capacity(), KEPT_NODES);
    }
}
