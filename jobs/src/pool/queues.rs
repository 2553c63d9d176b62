//! A deque for each worker, which the others steal from, and one queue for every other thread.

#[cfg(loom)]
pub(super) use stand_in::{LocalQueue, Queues};
#[cfg(not(loom))]
pub(super) use stealing::{LocalQueue, Queues};

#[cfg(not(loom))]
mod stealing {
    use crossbeam_deque::{Injector, Steal, Stealer, Worker};

    pub struct LocalQueue<T> {
        deque: Worker<T>,
        index: usize,
    }

    pub struct Queues<T> {
        injector: Injector<T>,
        stealers: Vec<Stealer<T>>,
    }

    impl<T> Queues<T> {
        pub fn new(workers: usize) -> (Self, Vec<LocalQueue<T>>) {
            // Last in, first out: a job that was just released finds its input still in cache.
            let local = |index| LocalQueue { deque: Worker::new_lifo(), index };
            let locals: Vec<_> = (0..workers).map(local).collect();
            let stealers = locals.iter().map(|local| local.deque.stealer()).collect();
            (Self { injector: Injector::new(), stealers }, locals)
        }

        pub fn push(&self, item: T, local: Option<&LocalQueue<T>>) {
            match local {
                Some(local) => local.deque.push(item),
                None => self.injector.push(item),
            }
        }

        /// May miss an item under contention; the caller asks `is_empty` before it sleeps.
        /// It takes one item at a time, since a batch in transit is hidden from `is_empty`.
        pub fn pop(&self, local: &LocalQueue<T>) -> Option<T> {
            // Each thief starts with its neighbour, so that they do not all rob the same victim.
            let (before, after) = self.stealers.split_at(local.index);
            let mut loot = after[1..].iter().chain(before).map(Stealer::steal);
            (local.deque.pop())
                .or_else(|| self.injector.steal().success())
                .or_else(|| loot.find_map(Steal::success))
        }

        pub fn is_empty(&self) -> bool {
            self.injector.is_empty() && self.stealers.iter().all(Stealer::is_empty)
        }
    }
}

/// Loom cannot see into crossbeam's deques, so its models get one locked queue.
#[cfg(loom)]
mod stand_in {
    use std::collections::VecDeque;
    use std::marker::PhantomData;

    use crate::sync::{AtomicUsize, Mutex, Ordering};

    pub struct LocalQueue<T>(PhantomData<T>);

    pub struct Queues<T> {
        items: Mutex<VecDeque<T>>,
        /// Read without the lock, or the lock would supply the ordering that `Sleep` must.
        len: AtomicUsize,
    }

    impl<T> Queues<T> {
        pub fn new(workers: usize) -> (Self, Vec<LocalQueue<T>>) {
            let queues = Self { items: Mutex::new(VecDeque::new()), len: AtomicUsize::new(0) };
            (queues, (0..workers).map(|_| LocalQueue(PhantomData)).collect())
        }

        pub fn push(&self, item: T, _: Option<&LocalQueue<T>>) {
            let mut items = self.items.lock();
            items.push_back(item);
            self.len.store(items.len(), Ordering::Relaxed);
        }

        pub fn pop(&self, _: &LocalQueue<T>) -> Option<T> {
            let mut items = self.items.lock();
            let item = items.pop_front()?;
            self.len.store(items.len(), Ordering::Relaxed);
            Some(item)
        }

        pub fn is_empty(&self) -> bool {
            self.len.load(Ordering::Relaxed) == 0
        }
    }
}
