//! Lets the batches of a parallel job append to a list (JOB-13).
//!
//! Each lane gathers its batches' elements apart from the list and from the other lanes. They
//! reach the list, in batch order, only once the whole job has succeeded.
//!
//! The lanes are replaced in `start` and emptied in `finish`. In between, a lane belongs to the one
//! running batch that has its number.

use std::marker::PhantomData;

use crossbeam_utils::CachePadded;

use super::NativeList;
use crate::error::Access;
use crate::recycle::RecycledVec;
use crate::safety::Claims;
use crate::sync::UnsafeCell;
use crate::ticket::{Batch, Bind, Host, ParallelTicket, Plan, Ticket};

/// Timing decides which lane gets the elements, so each starts with as much room as the list has to
/// spare, within this bound for a job. Every frame then asks for the same memory.
const RESERVED_BYTES: usize = 2 << 20;
const RESERVED_RUNS: usize = 64;

impl<T> NativeList<T> {
    /// A ticket with which a parallel job appends (JOB-13). At any number of workers, the elements
    /// arrive ordered by batch, and within a batch as they were pushed.
    ///
    /// The list grows as it needs to. A job that fails appends nothing.
    ///
    /// ```
    /// # use ashlar_jobs::{NativeList, Scheduler};
    /// # let scheduler = Scheduler::with_workers(2)?;
    /// let multiples = NativeList::new(Vec::new());
    /// let job = scheduler.job(multiples.parallel_writer());
    /// let finding = job.schedule_parallel(100, 8, |found, i| {
    ///     if i % 30 == 0 {
    ///         found.push(i);
    ///     }
    /// })?;
    /// finding.complete()?;
    /// assert_eq!(*multiples.read()?, [0, 30, 60, 90]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "AsParallelWriter")]
    pub fn parallel_writer(&self) -> ParallelAppend<T> {
        ParallelAppend { list: self.clone(), lanes: RecycledVec::new() }
    }
}

/// A ticket to append to a list in parallel. It opens into a [`ListWriter`].
pub struct ParallelAppend<T> {
    list: NativeList<T>,
    lanes: RecycledVec<CachePadded<UnsafeCell<Lane<T>>>>,
}

// SAFETY: the module's rules give each lane to one thread at a time.
unsafe impl<T: Send + Sync> Sync for ParallelAppend<T> {}

struct Lane<T> {
    elements: RecycledVec<T>,
    runs: RecycledVec<Run>,
}

/// Consecutive batches on one lane.
struct Run {
    last_batch: usize,
    first_element: usize,
}

impl<T> Lane<T> {
    fn new(room: usize, lanes: usize) -> Self {
        let reserved = room.min(RESERVED_BYTES / lanes / size_of::<T>().max(1));
        let elements = RecycledVec::with_capacity(reserved);
        Self { elements, runs: RecycledVec::with_capacity(RESERVED_RUNS) }
    }

    #[inline]
    fn begin_batch(&mut self, batch: usize) {
        let first_element = self.elements.len();
        match self.runs.last_mut() {
            Some(run) if run.last_batch + 1 == batch || run.first_element == first_element => {
                run.last_batch = batch;
            }
            _ => self.runs.push(Run { last_batch: batch, first_element }),
        }
    }

    /// A thread takes its batches in ascending order, but a seeded schedule does not.
    #[cold]
    fn sort_runs(&mut self) {
        let mut runs = Vec::new();
        while let Some(run) = self.runs.pop() {
            let len = self.elements.len() - run.first_element;
            let reversed: Vec<_> = (0..len).filter_map(|_| self.elements.pop()).collect();
            runs.push((run.last_batch, reversed));
        }
        runs.sort_unstable_by_key(|&(last_batch, _)| last_batch);
        for (last_batch, reversed) in runs {
            self.runs.push(Run { last_batch, first_element: self.elements.len() });
            self.elements.extend(reversed.into_iter().rev());
        }
    }
}

fn append_in_batch_order<T>(list: &mut Vec<T>, lanes: &mut [&mut Lane<T>]) {
    let mut runs = RecycledVec::<_>::with_capacity(lanes.len() * RESERVED_RUNS);
    for (number, lane) in lanes.iter_mut().enumerate() {
        if !lane.runs.is_sorted_by_key(|run| run.last_batch) {
            lane.sort_runs();
        }
        let mut end = lane.elements.len();
        for run in lane.runs.iter().rev() {
            runs.push((run.last_batch, number, end - run.first_element));
            end = run.first_element;
        }
    }
    runs.sort_unstable();
    list.reserve(lanes.iter().map(|lane| lane.elements.len()).sum());
    let mut elements: RecycledVec<_> = lanes.iter_mut().map(|lane| lane.elements.drain()).collect();
    for &(_, number, len) in &*runs {
        list.extend(elements[number].by_ref().take(len));
    }
}

// SAFETY: the view reaches only the ticket's own lanes, and `bind` claims the list for writing.
unsafe impl<T: Send + Sync + 'static> Ticket for ParallelAppend<T> {
    type View<'job> = ListWriter<'job, T>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the claim was granted, and earlier users have finished.
        let list = unsafe { self.list.0.for_reading().as_ref() };
        let room = list.capacity() - list.len();
        let lane = |_| UnsafeCell::new(Lane::new(room, plan.lanes)).into();
        self.lanes = (0..plan.lanes).map(lane).collect();
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> ListWriter<'job, T> {
        // SAFETY: no other running batch has this lane.
        let lane = self.lanes[batch.lane].with_mut(|lane| unsafe { &mut *lane });
        lane.begin_batch(batch.index);
        ListWriter { lane, _one_thread: PhantomData }
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // A failed job's elements go with the ticket: here, a panic in their destructors would
        // keep the job's other tickets from finishing.
        if succeeded {
            // SAFETY: the claim lasts until this call returns.
            let list = unsafe { self.list.0.for_writing().as_mut() };
            // SAFETY: the views have ended, and each lane comes once.
            let lanes = self.lanes.iter().map(|lane| lane.with_mut(|lane| unsafe { &mut *lane }));
            append_in_batch_order(list, &mut lanes.collect::<RecycledVec<_>>());
        }
    }
}

// SAFETY: each view has its own lane.
unsafe impl<T: Send + Sync + 'static> ParallelTicket for ParallelAppend<T> {}

// SAFETY: the claim covers what `finish` writes.
unsafe impl<H: Host, T: Send + Sync + 'static> Bind<H> for ParallelAppend<T> {
    unsafe fn bind(&mut self, _: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        claims.add(&self.list.0.record, Access::Write);
        Ok(())
    }
}

/// Appends for one batch. It is not `Send`, or a scoped thread could reorder the pushes.
///
/// ```compile_fail,E0277
/// fn is_send<T: Send>() {}
/// is_send::<ashlar_jobs::ListWriter<'static, u32>>();
/// ```
pub struct ListWriter<'job, T> {
    lane: &'job mut Lane<T>,
    _one_thread: PhantomData<*mut ()>,
}

impl<T> ListWriter<'_, T> {
    /// Appends `element`.
    #[inline]
    #[doc(alias = "AddNoResize")]
    pub fn push(&mut self, element: T) {
        self.lane.elements.push(element);
    }
}

impl<T> Extend<T> for ListWriter<'_, T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        elements.into_iter().for_each(|element| self.push(element));
    }
}
