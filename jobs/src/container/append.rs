//! Lets the batches of a parallel job append to a list (JOB-13).
//!
//! Each lane gathers its batches' elements apart from the list and from the other lanes. They
//! reach the list, in batch order, only once the whole job has succeeded.
//!
//! The lanes are replaced in `start`, checked after the last view and emptied in `finish`. In
//! between, a lane belongs to the one running batch that has its number.

use std::marker::PhantomData;

use crossbeam_utils::CachePadded;

use super::NativeList;
use crate::error::Access;
use crate::final_check::FinalCheck;
use crate::recycle::{RecycledArc, RecycledVec};
use crate::safety::Claims;
use crate::sync::UnsafeCell;
use crate::ticket::{Batch, Bind, Host, ParallelTicket, Plan, Ticket};

/// Timing decides which lane gets the elements, so each starts with room for all, within this
/// bound for a job. Every frame then asks for the same memory.
const RESERVED_BYTES: usize = 2 << 20;
const RESERVED_RUNS: usize = 64;

impl<T> NativeList<T> {
    /// A ticket with which a parallel job appends (JOB-13). At any number of workers, the elements
    /// arrive ordered by batch, and within a batch as they were pushed.
    ///
    /// It cannot grow the list. A job that appends more than the spare capacity fails as if it had
    /// panicked, and a job that fails appends nothing.
    ///
    /// ```
    /// # use ashlar_jobs::{NativeList, Scheduler};
    /// # let scheduler = Scheduler::with_workers(2)?;
    /// let multiples = NativeList::new(Vec::with_capacity(100));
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
        let lanes = UnsafeCell::new(RecycledVec::new());
        ParallelAppend(RecycledArc::new(Staging { list: self.clone(), lanes }))
    }
}

/// A ticket to append to a list in parallel. It opens into a [`ListWriter`].
pub struct ParallelAppend<T>(RecycledArc<Staging<T>>);

struct Staging<T> {
    list: NativeList<T>,
    lanes: UnsafeCell<RecycledVec<CachePadded<UnsafeCell<Lane<T>>>>>,
}

// SAFETY: the module's rules give each lane to one thread at a time.
unsafe impl<T: Send + Sync> Sync for Staging<T> {}

struct Lane<T> {
    elements: RecycledVec<T>,
    runs: RecycledVec<Run>,
    /// The list's spare capacity. A lane that exceeds it dooms the job, so it only counts the rest.
    room: usize,
    pushed: usize,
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
        Self { elements, runs: RecycledVec::with_capacity(RESERVED_RUNS), room, pushed: 0 }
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
    let mut elements: RecycledVec<_> = lanes.iter_mut().map(|lane| lane.elements.drain()).collect();
    for &(_, number, len) in &*runs {
        list.extend(elements[number].by_ref().take(len));
    }
}

impl<T> Staging<T> {
    /// # Safety
    /// The job has started, and nobody else uses this lane while the result lives.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    unsafe fn lane(&self, number: usize) -> &mut Lane<T> {
        // SAFETY: only `start` changes the list of lanes.
        let lanes = self.lanes.with(|lanes| unsafe { &*lanes });
        // SAFETY: the caller's promise.
        lanes[number].with_mut(|lane| unsafe { &mut *lane })
    }

    /// # Safety
    /// The job has started, and nobody else uses any lane while the results live.
    unsafe fn all_lanes(&self) -> impl Iterator<Item = &mut Lane<T>> {
        // SAFETY: only `start` changes the list of lanes.
        let count = self.lanes.with(|lanes| unsafe { &*lanes }).len();
        // SAFETY: the caller's promise, and each lane comes once.
        (0..count).map(|number| unsafe { self.lane(number) })
    }

    /// # Safety
    /// The claim was granted, and earlier users have finished.
    unsafe fn room(&self) -> usize {
        // SAFETY: the caller's promise.
        let list = unsafe { self.list.0.for_reading().as_ref() };
        self.list.0.parallel_capacity.unwrap_or(list.capacity()).saturating_sub(list.len())
    }
}

impl<T: Send + Sync> FinalCheck for Staging<T> {
    unsafe fn check(&self) {
        // SAFETY: the views have ended, and the claim lasts.
        let (lanes, room) = unsafe { (self.all_lanes(), self.room()) };
        let pushed: usize = lanes.map(|lane| lane.pushed).sum();
        let remedy = match self.list.0.parallel_capacity {
            Some(_) => "create it with a larger capacity",
            None => "reserve more first",
        };
        assert!(
            pushed <= room,
            "it appended {pushed} elements to {:?}, which has room for {room}; \
             a parallel writer cannot grow a list, so {remedy}",
            self.list,
        );
    }
}

// SAFETY: the view reaches only the ticket's own lanes, and `bind` claims the list for writing.
unsafe impl<T: Send + Sync + 'static> Ticket for ParallelAppend<T> {
    type View<'job> = ListWriter<'job, T>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the claim was granted, and earlier users have finished.
        let room = unsafe { self.0.room() };
        let lane = |_| UnsafeCell::new(Lane::new(room, plan.lanes)).into();
        let fresh = (0..plan.lanes).map(lane).collect();
        // SAFETY: no view exists yet.
        self.0.lanes.with_mut(|lanes| unsafe { *lanes = fresh });
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> ListWriter<'job, T> {
        // SAFETY: no other running batch has this lane.
        let lane = unsafe { self.0.lane(batch.lane) };
        lane.begin_batch(batch.index);
        ListWriter { lane, _one_thread: PhantomData }
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // A failed job's elements go with the ticket: here, a panic in their destructors would
        // keep the job's other tickets from finishing.
        if succeeded {
            // SAFETY: the claim lasts until this call returns, and the views have ended.
            let (list, lanes) =
                unsafe { (self.0.list.0.for_writing().as_mut(), self.0.all_lanes()) };
            append_in_batch_order(list, &mut lanes.collect::<RecycledVec<_>>());
        }
    }
}

// SAFETY: each view has its own lane.
unsafe impl<T: Send + Sync + 'static> ParallelTicket for ParallelAppend<T> {}

// SAFETY: the claim covers what `finish` writes.
unsafe impl<H: Host, T: Send + Sync + 'static> Bind<H> for ParallelAppend<T> {
    unsafe fn bind(&mut self, _: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        claims.add(&self.0.list.0.record, Access::Write);
        // SAFETY: the ticket owns the staging, which does not move with it.
        unsafe { claims.final_checks.add(&*self.0) };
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
    /// Appends `element`. If the list has no room for it, the job fails when it ends.
    #[inline]
    #[doc(alias = "AddNoResize")]
    pub fn push(&mut self, element: T) {
        self.lane.pushed += 1;
        if self.lane.pushed <= self.lane.room {
            self.lane.elements.push(element);
        }
    }
}

impl<T> Extend<T> for ListWriter<'_, T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        elements.into_iter().for_each(|element| self.push(element));
    }
}
