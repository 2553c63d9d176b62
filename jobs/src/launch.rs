//! Takes a job's tickets through the protocol of the `ticket` module. Nothing else does.

use std::sync::Arc;

use crate::error::{JobError, refuse_inside_job};
use crate::graph::{
    AnyWork, JobName, Jobs, NewNode, ParallelWork, SharedWork, SoleWork, TrackedName, Work,
    next_job_id, recorded_ids,
};
use crate::handle::JobHandle;
use crate::panic::{JobPanic, as_job};
use crate::recording::{JobMode, SyncReason, Track};
use crate::safety::Claims;
use crate::scheduler::Scheduler;
use crate::ticket::{Batch, Bind, Chaining, Host, ParallelTicket, Plan, Ticket};

/// A job that has all but its code.
pub(crate) struct Request<H, T> {
    pub(crate) host: H,
    pub(crate) tickets: T,
    pub(crate) name: JobName,
    pub(crate) after: Jobs,
    pub(crate) chaining: Chaining,
}

/// How a job's items are cut into batches.
#[derive(Clone, Copy)]
pub(crate) struct Division {
    pub(crate) len: usize,
    pub(crate) batch_size: usize,
}

impl Division {
    /// One batch that covers every index.
    pub(crate) const WHOLE: Self = Self { len: usize::MAX, batch_size: usize::MAX };

    #[inline]
    fn plan(self, lanes: usize) -> Plan {
        Plan { batches: self.len.div_ceil(self.batch_size), lanes }
    }

    #[inline]
    fn batch(self, index: usize, lane: usize) -> Batch {
        let start = index * self.batch_size;
        Batch { index, range: start..start + self.batch_size.min(self.len - start), lane }
    }
}

/// How many items a parallel job has, which may be unknown until it starts (JOB-14).
pub(crate) trait Length: Send + Sync + 'static {
    fn claim(&self, _claims: &mut Claims) {}

    /// # Safety
    /// The claim was granted, conflicting jobs have finished, and no ticket has started.
    unsafe fn when_started(&self) -> usize;
}

impl Length for usize {
    unsafe fn when_started(&self) -> usize {
        *self
    }
}

impl<H: Host, T: Bind<H>> Request<H, T> {
    #[inline]
    pub(crate) fn schedule_once<F>(self, code: F) -> Result<JobHandle, H::Error>
    where
        F: for<'job> FnOnce(T::View<'job>) + Send + 'static,
    {
        self.schedule(Division::WHOLE.batch_size, Once(Some(code)), SoleWork::new)
    }

    #[inline]
    pub(crate) fn schedule_in_order<F>(
        self,
        division: Division,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        F: for<'job> FnMut(T::View<'job>, &Batch) + Send + 'static,
    {
        self.schedule(division.batch_size, InOrder { division, code }, SoleWork::new)
    }

    #[inline]
    pub(crate) fn schedule_in_parallel<F>(
        self,
        length: impl Length,
        batch_size: usize,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        T: ParallelTicket,
        F: for<'job> Fn(T::View<'job>, &Batch) + Send + Sync + 'static,
    {
        let division = Division { len: 0, batch_size };
        self.schedule(batch_size, InParallel { length, division, code }, SharedWork::new)
    }

    #[inline(always)]
    fn schedule<C: Code<T>, W: AnyWork>(
        mut self,
        batch_size: usize,
        code: C,
        into_work: impl FnOnce(Launched<T, C>) -> W,
    ) -> Result<JobHandle, H::Error> {
        let mut claims = Claims::new();
        self.bind(batch_size, &mut claims)?;
        code.claim(&mut claims);
        if let Some(sink) = self.host.panic_sink() {
            self.name.isolate(sink);
        }
        let node = NewNode::new(
            #[inline(always)]
            || into_work(Launched { tickets: self.tickets, code: Some(code) }),
        );
        let scheduler = self.host.scheduler();
        let handle = if scheduler.is_recording() {
            grant_and_record(&mut claims, scheduler, node, self.name, C::MODE, &mut self.after)
        } else {
            claims.grant(scheduler, node, self.name, &mut self.after)
        }?;
        scheduler.after_launch(&handle);
        self.host.scheduled(&handle, self.chaining);
        Ok(handle)
    }

    pub(crate) fn run<F>(mut self, division: Division, mut code: F) -> Result<(), H::Error>
    where
        F: for<'job> FnMut(T::View<'job>, &Batch),
    {
        let mut claims = Claims::new();
        self.bind(division.batch_size, &mut claims)?;
        let scheduler = self.host.scheduler();
        let track = (scheduler.is_recording())
            .then(|| track(scheduler, &self.name, JobMode::Immediate, &self.after))
            .flatten();
        JobHandle::after(self.after).complete_for(&|| SyncReason::ImmediateJob)?;
        let _leases = claims.lease_all()?;
        let turn = track.as_ref().inspect(|track| track.accepted()).and_then(Track::begin_turn);
        let mut tickets = self.tickets;
        // SAFETY: the leases stand for step 2, and keep conflicting jobs out until after step 5.
        // The host stays borrowed until the tickets are gone.
        let outcome = as_job(|| unsafe { run_in_order(&mut tickets, division, &mut code) });
        // SAFETY: as above; the views ended with the call.
        unsafe { tickets.finish(outcome.is_ok()) };
        turn.inspect(|turn| turn.end_job());
        outcome.map_err(|payload| {
            let panic = JobPanic::new(next_job_id(), self.name.to_string(), payload);
            JobError::Panicked(vec![panic]).into()
        })
    }

    /// Step 1. It also adds the host's dependency.
    #[inline(always)]
    fn bind(&mut self, batch_size: usize, claims: &mut Claims) -> Result<(), H::Error> {
        refuse_inside_job("start a job")?;
        if batch_size == 0 {
            return Err(JobError::ZeroBatchSize { job: self.name.to_string() }.into());
        }
        // SAFETY: each caller consumes the request, and goes on with step 2 or drops the tickets.
        unsafe { self.tickets.bind(&mut self.host, claims)? };
        claims.refuse_aliasing(&self.name)?;
        if let Some(dependency) = self.host.dependency(self.chaining)?.0 {
            self.after.push(dependency);
        }
        Ok(())
    }
}

#[cold]
fn track(scheduler: &Scheduler, name: &JobName, mode: JobMode, after: &Jobs) -> Option<Track> {
    let log = scheduler.log()?;
    Track::new(&log, name.to_string(), mode, recorded_ids(after, &log))
}

#[cold]
fn grant_and_record(
    claims: &mut Claims,
    scheduler: &Scheduler,
    node: NewNode,
    name: JobName,
    mode: JobMode,
    after: &mut Jobs,
) -> Result<JobHandle, JobError> {
    let Some(track) = track(scheduler, &name, mode, after) else {
        return claims.grant(scheduler, node, name, after);
    };
    let tracked = Arc::new(TrackedName { name, track });
    let granted = claims.grant(scheduler, node, JobName::Tracked(Arc::clone(&tracked)), after);
    granted.inspect(|_| tracked.track.accepted())
}

/// Steps 3 and 4 on one thread.
///
/// # Safety
/// The tickets' claims were granted, and every conflicting job has finished.
#[inline]
unsafe fn run_in_order<T: Ticket>(
    tickets: &mut T,
    division: Division,
    code: &mut impl for<'job> FnMut(T::View<'job>, &Batch),
) {
    let plan = division.plan(1);
    // SAFETY: the caller's promise.
    unsafe { tickets.start(plan) };
    for index in 0..plan.batches {
        let batch = division.batch(index, 0);
        // SAFETY: `code` takes a view of any lifetime, so it cannot keep one for the next batch.
        code(unsafe { tickets.open(&batch) }, &batch);
    }
}

/// A job's code, and its way through steps 3 and 4.
trait Code<T>: Send + 'static {
    const MODE: JobMode = JobMode::Single;

    fn claim(&self, _claims: &mut Claims) {}

    /// # Safety
    /// As for [`Work::begin`], and the tickets' claims were granted against the dependencies.
    unsafe fn begin(&mut self, tickets: &mut T, lanes: usize) -> usize;
}

struct Once<F>(Option<F>);

impl<T, F> Code<T> for Once<F>
where
    T: Ticket,
    F: for<'job> FnOnce(T::View<'job>) + Send + 'static,
{
    #[inline]
    unsafe fn begin(&mut self, tickets: &mut T, _lanes: usize) -> usize {
        let code = self.0.take().expect("a job begins once");
        // SAFETY: the caller's promise, and `code` takes a view of any lifetime, so cannot keep it.
        unsafe {
            tickets.start(Division::WHOLE.plan(1));
            code(tickets.open(&Batch::WHOLE));
        }
        0
    }
}

struct InOrder<F> {
    division: Division,
    code: F,
}

impl<T, F> Code<T> for InOrder<F>
where
    T: Ticket,
    F: for<'job> FnMut(T::View<'job>, &Batch) + Send + 'static,
{
    #[inline]
    unsafe fn begin(&mut self, tickets: &mut T, _lanes: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { run_in_order(tickets, self.division, &mut self.code) };
        0
    }
}

struct InParallel<L, F> {
    length: L,
    /// It gets its length when the job begins.
    division: Division,
    code: F,
}

impl<T, L, F> Code<T> for InParallel<L, F>
where
    L: Length,
    T: ParallelTicket,
    F: for<'job> Fn(T::View<'job>, &Batch) + Send + Sync + 'static,
{
    const MODE: JobMode = JobMode::Parallel;

    fn claim(&self, claims: &mut Claims) {
        self.length.claim(claims);
    }

    unsafe fn begin(&mut self, tickets: &mut T, lanes: usize) -> usize {
        // SAFETY: the caller's promise.
        self.division.len = unsafe { self.length.when_started() };
        let plan = self.division.plan(lanes);
        // SAFETY: as above.
        unsafe { tickets.start(plan) };
        plan.batches
    }
}

struct Launched<T, C> {
    tickets: T,
    /// `None` once wound up.
    code: Option<C>,
}

impl<T: Ticket, C: Code<T>> Work for Launched<T, C> {
    #[inline]
    unsafe fn begin(&mut self, lanes: usize) -> usize {
        let code = self.code.as_mut().expect("a job runs before it is wound up");
        // SAFETY: the caller's promise.
        unsafe { code.begin(&mut self.tickets, lanes) }
    }

    #[inline]
    unsafe fn wind_up(&mut self) {
        self.code = None;
    }

    #[inline]
    unsafe fn end(&mut self, succeeded: bool) {
        // SAFETY: the caller promises that all views have ended.
        unsafe { self.tickets.finish(succeeded) }
    }
}

impl<T, L, F> ParallelWork for Launched<T, InParallel<L, F>>
where
    L: Length,
    T: ParallelTicket,
    F: for<'job> Fn(T::View<'job>, &Batch) + Send + Sync + 'static,
{
    #[inline]
    unsafe fn run_batch(&self, index: usize, lane: usize) {
        let InParallel { division, code, .. } =
            self.code.as_ref().expect("a job runs before it is wound up");
        let batch = division.batch(index, lane);
        // SAFETY: each index comes once, so ranges are disjoint, and concurrent lanes differ.
        code(unsafe { self.tickets.open(&batch) }, &batch);
    }
}
