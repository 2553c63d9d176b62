//! Lets the batches of a parallel job append to a list (JOB-13).
//!
//! Each lane gathers its batches' elements apart from the list and from the other lanes. They
//! reach the list, in batch order, only once the whole job has succeeded.

use super::{NativeList, Segments};
use crate::raw::container::{Lane, LaneMut, Lanes};
use crate::raw::memory::RecycledVec;
use crate::raw::ticket::{Batch, Plan};

/// Timing decides which lane gets the elements, so each starts with as much room as the list has to
/// spare, within this bound for a job. Every frame then asks for the same memory.
const RESERVED_BYTES: usize = 2 << 20;
const RESERVED_SEGMENTS: usize = 64;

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
        Lanes::new(self.read_write())
    }
}

/// A ticket to append to a list in parallel. It opens into a [`ListWriter`].
pub type ParallelAppend<T> = Lanes<ListLane<T>, Vec<T>>;

/// The elements that one thread has appended.
pub struct ListLane<T> {
    elements: RecycledVec<T>,
    /// Consecutive batches share a segment, whose key is the first of them.
    segments: Segments<usize>,
    next_batch: Option<usize>,
}

impl<T> ListLane<T> {
    /// Empty lanes for a list that has room for `spare` more elements.
    pub fn with_room(spare: usize, plan: Plan) -> impl Iterator<Item = Self> {
        let room = spare.min(RESERVED_BYTES / plan.lanes / size_of::<T>().max(1));
        (0..plan.lanes).map(move |_| Self {
            elements: RecycledVec::with_capacity(room),
            segments: Segments::with_capacity(RESERVED_SEGMENTS),
            next_batch: None,
        })
    }

    /// Notes that the next elements are those of `batch`.
    #[inline]
    pub fn begin(&mut self, batch: &Batch) {
        if self.next_batch.replace(batch.index() + 1) != Some(batch.index()) {
            self.segments.begin(batch.index(), self.elements.len(), ());
        }
    }

    /// Appends `element`.
    #[inline]
    pub fn push(&mut self, element: T) {
        self.elements.push(element);
    }

    /// How many elements they hold together.
    pub fn total_len(lanes: &[Self]) -> usize {
        lanes.iter().map(|lane| lane.elements.len()).sum()
    }

    /// Moves their elements to `list`, by batch.
    pub fn drain_in_order(lanes: &mut [Self], list: &mut impl Extend<T>) {
        let segments =
            Segments::merge(lanes.iter().map(|lane| (&lane.segments, lane.elements.len())));

        // A thread takes its batches in ascending order, so each lane can be drained from its front.
        if lanes.iter().all(|lane| lane.segments.is_sorted()) {
            let mut drains: RecycledVec<_> =
                lanes.iter_mut().map(|lane| lane.elements.drain()).collect();
            for segment in segments.iter() {
                let drain = &mut drains[segment.lane];
                list.extend(segment.items.clone().map(|_| drain.next().expect("the lane has it")));
            }
            return;
        }
        // Under chaos it does not.
        let mut slots: Vec<Vec<_>> =
            lanes.iter_mut().map(|lane| lane.elements.drain().map(Some).collect()).collect();
        for segment in segments.iter() {
            let slots = &mut slots[segment.lane][segment.items.clone()];
            list.extend(slots.iter_mut().filter_map(Option::take));
        }
    }
}

impl<T: Send + Sync + 'static> Lane for ListLane<T> {
    type Container = Vec<T>;
    type View<'job> = ListWriter<'job, T>;

    fn split(list: &mut Vec<T>, plan: Plan) -> impl Iterator<Item = Self> {
        Self::with_room(list.capacity() - list.len(), plan)
    }

    #[inline]
    fn open<'job>(mut lane: LaneMut<'job, Self>, batch: &Batch) -> ListWriter<'job, T> {
        lane.begin(batch);
        ListWriter(lane)
    }

    fn merge(list: &mut Vec<T>, lanes: impl Iterator<Item = Self>, succeeded: bool) {
        if succeeded {
            let mut lanes: RecycledVec<_> = lanes.collect();
            list.reserve(Self::total_len(&lanes));
            Self::drain_in_order(&mut lanes, list);
        }
    }
}

/// Appends for one batch. It is not `Send`, or a scoped thread could reorder the pushes.
///
/// ```compile_fail,E0277
/// fn is_send<T: Send>() {}
/// is_send::<ashlar_jobs::ListWriter<'static, u32>>();
/// ```
pub struct ListWriter<'job, T>(LaneMut<'job, ListLane<T>>);

impl<T> ListWriter<'_, T> {
    /// Appends `element`.
    #[inline]
    #[doc(alias = "AddNoResize")]
    pub fn push(&mut self, element: T) {
        self.0.push(element);
    }
}

impl<T> Extend<T> for ListWriter<'_, T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        elements.into_iter().for_each(|element| self.push(element));
    }
}
