//! A job's tickets and code, and who may touch them. This takes the tickets through steps 3 to 5 of
//! their [protocol](crate::raw::ticket).
//!
//! 1. The thread that starts the job has the work to itself until `start` returns.
//! 2. If that leaves batches, any thread may share the work while it has a batch to run.
//! 3. The thread that finishes the last batch, or the starter if there are none, has the work to
//!    itself again, and ends it.
//! 4. The tickets' claims were granted against the job's dependencies, or the job would not have
//!    been launched.
//! 5. A job's code accepts views of any lifetime, so it cannot keep one beyond its batch.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::batches::Batches;
use crate::host::with_vectors;
use crate::inside_job::JobRules;
use crate::panic::Payload;
use crate::raw::cell::SyncCell;
use crate::raw::claims::Claims;
use crate::raw::sync::Mutex;
use crate::raw::ticket::{Batch, ParallelTicket, Plan, Ticket};
use crate::raw::vectors::Vectors;
use crate::tuning::LoopRun;

/// How a job's items are cut into batches.
#[derive(Clone, Copy)]
pub(crate) struct Division {
    pub(crate) len: usize,
    pub(crate) batch_size: usize,
}

/// The division into one batch that covers every index. It takes no room in a job.
#[derive(Clone, Copy)]
pub(crate) struct Whole;

/// A [`Division`], or [`Whole`], which has no loop to compile for each width of vectors.
pub(crate) trait Dividing: Copy + Send + 'static {
    const IS_WHOLE: bool;

    fn division(self) -> Division;
}

impl Dividing for Whole {
    const IS_WHOLE: bool = true;

    #[inline(always)]
    fn division(self) -> Division {
        Division { len: usize::MAX, batch_size: usize::MAX }
    }
}

impl Dividing for Division {
    const IS_WHOLE: bool = false;

    #[inline(always)]
    fn division(self) -> Self {
        self
    }
}

impl Division {
    #[inline]
    fn plan(self, lanes: usize) -> Plan {
        Plan { batches: self.len.div_ceil(self.batch_size), lanes }
    }

    #[inline(always)]
    fn batch(self, index: usize, lane: usize, vectors: impl Into<Vectors>) -> Batch {
        let start = index * self.batch_size;
        Batch {
            index,
            range: start..start + self.batch_size.min(self.len - start),
            lane,
            vectors: vectors.into(),
        }
    }
}

/// How many items a parallel job has, which may be unknown until it starts (JOB-14).
pub(crate) trait Length: Send + Sync + 'static {
    fn claim(&self, _claims: &mut Claims) {}

    /// # Safety
    /// The claim was granted, conflicting jobs have finished, and no ticket has started.
    unsafe fn at_start(&self) -> usize;
}

impl Length for usize {
    unsafe fn at_start(&self) -> usize {
        *self
    }
}

/// `Err` means that this thread has ended the work, and holds the job's panic if it has one.
pub(in crate::raw) type Step<T> = Result<T, Option<Payload>>;

pub(in crate::raw) trait Work: Send + Sync + 'static {
    /// Gives the number of batches that it has opened. If `skip`, it only ends the work.
    ///
    /// # Safety
    /// It is called once, after every dependency of the job has finished.
    unsafe fn start(&self, skip: bool, lanes: usize) -> Step<usize>;

    /// `None` for work that never opens any.
    fn batches(&self) -> Option<&Batches> {
        None
    }

    /// Runs some batches. If there are any, it calls `after_batches` before it counts them as finished.
    ///
    /// # Safety
    /// `start` has opened the batches, and happens before this. No batch comes twice, here or in
    /// another call. The lane exists, and no other call has it meanwhile.
    unsafe fn help(&self, _lane: usize, _ranges: Ranges<'_>, _after: &dyn Fn()) -> Step<()> {
        Ok(())
    }
}

/// One thread's batches, as ranges of consecutive ones.
pub(in crate::raw) type Ranges<'a> = &'a mut dyn Iterator<Item = Range<usize>>;

#[inline(always)]
pub(crate) fn catch<R>(code: impl FnOnce() -> R) -> Result<R, Payload> {
    catch_unwind(AssertUnwindSafe(code)).map_err(Payload::new)
}

/// Starts the tickets, and runs every batch on this thread.
///
/// # Safety
/// The tickets have not started, their claims were granted, and every conflicting job has finished.
#[inline(always)]
pub(in crate::raw) unsafe fn run_in_order<T: Ticket, D: Dividing>(
    tickets: &mut T,
    division: D,
    code: &mut impl for<'job> FnMut(T::View<'job>, &Batch),
) {
    let division = division.division();
    let plan = division.plan(1);
    // SAFETY: this function's contract is that of step 3.
    unsafe { tickets.start(plan) };
    if D::IS_WHOLE {
        let batch = division.batch(0, 0, Vectors::BASELINE);
        // SAFETY: the tickets have started, and this is their one batch.
        return code(unsafe { tickets.open(&batch) }, &batch);
    }
    let (run, tickets) = (LoopRun::begin(plan.batches), &*tickets);
    with_vectors!(run.vectors(), |vectors| for index in 0..plan.batches {
        let batch = division.batch(index, 0, vectors);
        // SAFETY: the tickets have started, and the last batch's views are gone (invariant 5).
        code(unsafe { tickets.open(&batch) }, &batch);
    });
    run.end(plan.batches);
}

/// The tickets and the code, until the work ends.
pub(in crate::raw) struct Parts<T, Code>(SyncCell<Option<(T, Option<Code>)>>);

impl<T: Ticket, Code> Parts<T, Code> {
    #[inline(always)]
    pub(in crate::raw) fn new(tickets: T, code: Code) -> Self {
        Self(SyncCell::new(Some((tickets, Some(code)))))
    }

    /// Unless `skip`, calls `first`, which gives the number of batches that are left. If none is, this
    /// ends the work.
    ///
    /// # Safety
    /// The caller starts the job (invariant 1).
    #[inline(always)]
    unsafe fn begin(
        &self,
        skip: bool,
        first: impl FnOnce(&mut T, &mut Code) -> usize,
    ) -> Step<usize> {
        let _rules = JobRules::enter();
        // SAFETY: no other thread touches the cell yet, and the references stay in the closure.
        let begun = self.0.with_mut(|parts| match unsafe { &mut *parts } {
            Some((tickets, Some(code))) if !skip => catch(|| first(tickets, code)),
            _ => Ok(0),
        });
        match begun {
            Ok(batches @ 1..) => Ok(batches),
            // SAFETY: no batch is left for another thread (invariant 3).
            begun => Err(unsafe { self.end(skip, begun.err()) }),
        }
    }

    /// Drops both before the job counts as finished, since tickets may point into memory that the
    /// waiter is about to free. Gives the job's first panic.
    ///
    /// # Safety
    /// The caller has the work to itself, and ends it once (invariant 3).
    #[inline(always)]
    unsafe fn end(&self, skipped: bool, mut panic: Option<Payload>) -> Option<Payload> {
        self.0.with_mut(|parts| {
            // SAFETY: no other thread touches the cell, and the reference stays in the closure.
            let parts = unsafe { &mut *parts };
            let (tickets, code) = parts.as_mut().expect("work ends once");
            // The code goes first, so that the tickets hear of a panic in its destructor.
            if let Err(payload) = catch(|| *code = None) {
                panic.get_or_insert(payload);
            }
            let succeeded = !skipped && panic.is_none();
            // SAFETY: every view has ended (invariants 3 and 5), and the job has not finished.
            if let Err(payload) = catch(|| unsafe { tickets.finish(succeeded) }) {
                panic.get_or_insert(payload);
            }
            if let Err(payload) = catch(|| *parts = None) {
                panic.get_or_insert(payload);
            }
            panic
        })
    }
}

/// Work whose batches one thread runs, in order.
pub(in crate::raw) type SerialWork<T, D, F> = Parts<T, (D, F)>;

impl<T, D, F> Work for SerialWork<T, D, F>
where
    T: Ticket,
    D: Dividing,
    F: for<'job> FnMut(T::View<'job>, &Batch) + Send + 'static,
{
    unsafe fn start(&self, skip: bool, _: usize) -> Step<usize> {
        let run = |tickets: &mut T, (division, code): &mut (D, F)| {
            // SAFETY: the claims were granted against dependencies that have finished (invariant 4).
            unsafe { run_in_order(tickets, *division, code) };
            0
        };
        // SAFETY: only the thread that starts the job calls this function (invariant 1).
        unsafe { self.begin(skip, run) }
    }
}

/// Work whose batches any thread may run.
pub(in crate::raw) struct ParallelWork<T, L, F> {
    /// The division gets its length when the job starts.
    parts: Parts<T, (L, Division, F)>,
    batches: Batches,
    /// Every batch runs even if one panics, and the lowest one's panic is kept. So neither the
    /// data nor the report depends on timing.
    lowest_panic: Mutex<Option<(usize, Payload)>>,
}

impl<T: Ticket, L, F> ParallelWork<T, L, F> {
    #[inline(always)]
    pub(in crate::raw) fn new(tickets: T, length: L, batch_size: usize, code: F) -> Self {
        Self {
            parts: Parts::new(tickets, (length, Division { len: 0, batch_size }, code)),
            batches: Batches::default(),
            lowest_panic: Mutex::new(None),
        }
    }
}

impl<T, L, F> Work for ParallelWork<T, L, F>
where
    T: ParallelTicket,
    L: Length,
    F: for<'job> Fn(T::View<'job>, &Batch) + Send + Sync + 'static,
{
    unsafe fn start(&self, skip: bool, lanes: usize) -> Step<usize> {
        let plan = |tickets: &mut T, (length, division, _): &mut (L, Division, F)| {
            // SAFETY: the length was claimed with the tickets (invariant 4), which have not started.
            division.len = unsafe { length.at_start() };
            let plan = division.plan(lanes);
            // SAFETY: the claims were granted against dependencies that have finished (invariant 4).
            unsafe { tickets.start(plan) };
            plan.batches
        };
        // SAFETY: only the thread that starts the job calls this function (invariant 1).
        unsafe { self.parts.begin(skip, plan) }.inspect(|&count| self.batches.open(count, lanes))
    }

    fn batches(&self) -> Option<&Batches> {
        Some(&self.batches)
    }

    unsafe fn help(&self, lane: usize, ranges: Ranges<'_>, after_batches: &dyn Fn()) -> Step<()> {
        let _rules = JobRules::enter();
        let (mut count, mut run) = (0, None);
        for mut range in ranges {
            count += range.len();
            self.parts.0.with(|parts| {
                // SAFETY: this thread has batches that are not counted as finished, so nobody writes
                // the cell (invariant 2). All of its parts are `Sync`.
                let Some((tickets, Some((_, division, code)))) = (unsafe { &*parts }) else {
                    unreachable!("work with batches left has not ended")
                };
                let run =
                    run.get_or_insert_with(|| LoopRun::begin(division.len / division.batch_size));
                let run_batches = |range: &mut Range<usize>| {
                    with_vectors!(run.vectors(), |vectors| for index in range {
                        let batch = division.batch(index, lane, vectors);
                        // SAFETY: each index comes once, so ranges are disjoint, and the lane is this
                        // thread's alone. The last batch's views are gone (invariant 5).
                        code(unsafe { tickets.open(&batch) }, &batch);
                    });
                };
                while let Err(payload) = catch(|| run_batches(&mut range)) {
                    keep_if_lowest(&self.lowest_panic, range.start - 1, payload);
                }
            });
        }
        if let Some(run) = run {
            run.end(count);
            after_batches();
        }
        if !self.batches.finish(count) {
            return Ok(());
        }
        let panic = self.lowest_panic.lock().take().map(|(_, payload)| payload);
        // SAFETY: this thread finished the last batch (invariant 3).
        Err(unsafe { self.parts.end(false, panic) })
    }
}

#[cold]
fn keep_if_lowest(lowest: &Mutex<Option<(usize, Payload)>>, batch: usize, payload: Payload) {
    let mut lowest = lowest.lock();
    if lowest.as_ref().is_none_or(|&(earliest, _)| batch < earliest) {
        let displaced = lowest.replace((batch, payload));
        drop(lowest);
        drop(displaced);
    }
}
