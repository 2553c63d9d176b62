//! The reference count of jobs and of [`RecycledArc`](super::memory::RecycledArc).
//!
//! 1. The count is never below the number of references.
//! 2. Each reference is released with release ordering, and the last one acquires. So every use of
//!    the counted memory happens before it is freed.
//!
//! A job's count changes so often that it would make every loom model far slower. So loom sees the
//! counts only in this crate's own unit tests, which are the models below.

use super::sync::Ordering;
#[cfg(not(test))]
use super::sync::unmodelled::AtomicU32;
#[cfg(test)]
use super::{cell::SyncCell, sync::AtomicU32};

pub(super) struct RefCount {
    count: AtomicU32,
    /// Stands for the counted memory, so that loom checks invariant 2.
    #[cfg(test)]
    memory: SyncCell<()>,
}

impl RefCount {
    #[inline]
    pub(super) fn new(count: u32) -> Self {
        Self {
            count: AtomicU32::new(count),
            #[cfg(test)]
            memory: SyncCell::new(()),
        }
    }

    /// Counts a clone of an existing reference.
    #[inline]
    pub(super) fn increment(&self) {
        // Forgotten references could otherwise wrap the count.
        if self.count.fetch_add(1, Ordering::Relaxed).cast_signed() < 0 {
            std::process::abort();
        }
    }

    /// True for the last reference, whose holder must free the memory.
    #[inline]
    pub(super) fn release(&self) -> bool {
        #[cfg(test)]
        self.memory.with(|_| ());
        // Nobody can clone the only reference meanwhile, so it need not write the count.
        let is_last = self.count.load(Ordering::Acquire) == 1
            || self.count.fetch_sub(1, Ordering::AcqRel) == 1;
        #[cfg(test)]
        if is_last {
            self.memory.with_mut(|_| ());
        }
        is_last
    }
}

#[cfg(all(test, loom))]
mod models {
    use loom::thread::spawn;

    use crate::Scheduler;
    use crate::raw::memory::RecycledArc;

    #[test]
    fn h17_a_shared_value_is_freed_after_its_last_use() {
        loom::model(|| {
            let value = RecycledArc::new(std::sync::Arc::new(()));
            let witness = std::sync::Arc::downgrade(&value);
            let others = [value.clone(), value].map(|own| spawn(move || drop([own.clone(), own])));
            others.into_iter().for_each(|other| other.join().unwrap());
            assert_eq!(witness.strong_count(), 0);
        });
    }

    /// The owner never waits, so only the counts order the worker's use before the freeing.
    #[test]
    fn h17_a_job_is_freed_after_its_last_use() {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound = builder.preemption_bound.or(Some(2));
        builder.check(|| {
            let scheduler = Scheduler::with_workers(1).unwrap();
            let first = scheduler.job(()).schedule(|()| {}).unwrap();
            drop((scheduler.job(()).after(&first).schedule(|()| {}).unwrap(), first));
        });
    }
}
