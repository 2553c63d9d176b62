//! Takes a job's tickets through the protocol of the `ticket` module. Nothing else does.

use std::mem::take;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::JobError;
use crate::graph::{JobName, Work, next_job_id};
use crate::handle::{JobHandle, uncompleted_jobs};
use crate::inside_job::{as_job, refuse_inside_job};
use crate::panic::JobPanic;
use crate::safety::Claims;
use crate::ticket::{Batch, Bind, Chaining, FinalCheck, Host, ParallelTicket, Plan, Ticket};

/// A job that has all but its code.
pub(crate) struct Request<H, T> {
    pub(crate) host: H,
    pub(crate) tickets: T,
    pub(crate) name: JobName,
    pub(crate) after: SmallVec<[JobHandle; 4]>,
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

type FinalChecks = Vec<Arc<dyn FinalCheck>>;

impl<H: Host, T: Bind<H>> Request<H, T> {
    pub(crate) fn schedule_in_order<F>(
        mut self,
        division: Division,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        F: for<'job> FnMut(T::View<'job>, &Batch) + Send + 'static,
    {
        let claims = self.bind(division.batch_size)?;
        self.schedule(claims, |tickets, checks| {
            Box::new(InOrder { tickets, checks, division, code: Some(code) })
        })
    }

    pub(crate) fn schedule_in_parallel<F>(
        mut self,
        length: impl Length,
        batch_size: usize,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        T: ParallelTicket,
        F: for<'job> Fn(T::View<'job>, &Batch) + Send + Sync + 'static,
    {
        let mut claims = self.bind(batch_size)?;
        length.claim(&mut claims);
        let division = Division { len: 0, batch_size };
        self.schedule(claims, |tickets, checks| {
            Box::new(InParallel { tickets, checks, length, division, code: Some(code) })
        })
    }

    fn schedule(
        self,
        mut claims: Claims,
        into_work: impl FnOnce(T, FinalChecks) -> Box<dyn Work>,
    ) -> Result<JobHandle, H::Error> {
        let dependencies = uncompleted_jobs(&self.after);
        let Self { mut host, tickets, name, chaining, .. } = self;
        // No user's code may run under the locks: not the host's, nor a refused job's destructor.
        let scheduler = host.scheduler();
        let mut work = Some(into_work(tickets, take(&mut claims.final_checks)));
        let handle = claims.grant(&name, &dependencies, || {
            let work = work.take().expect("a job is launched once");
            scheduler.launch(name.clone(), work, &dependencies)
        })?;
        host.scheduled(&handle, chaining);
        Ok(handle)
    }

    pub(crate) fn run<F>(mut self, division: Division, mut code: F) -> Result<(), H::Error>
    where
        F: for<'job> FnMut(T::View<'job>, &Batch),
    {
        let claims = self.bind(division.batch_size)?;
        JobHandle::combine(&self.after).complete()?;
        let _leases = claims.lease_all()?;
        let mut tickets = self.tickets;
        // SAFETY: the leases stand for step 2, and keep conflicting jobs out until after step 5.
        // The host stays borrowed until the tickets are gone.
        let outcome = as_job(|| unsafe {
            run_in_order(&mut tickets, division, &mut code);
            run_final_checks(&claims.final_checks);
        });
        // SAFETY: as above; the views ended with the call.
        unsafe { tickets.finish(outcome.is_ok()) };
        outcome.map_err(|payload| {
            let panic = JobPanic::new(next_job_id(), self.name.to_string(), payload);
            JobError::Panicked(vec![panic]).into()
        })
    }

    /// Step 1. It also adds the host's dependency.
    fn bind(&mut self, batch_size: usize) -> Result<Claims, H::Error> {
        refuse_inside_job("start a job")?;
        if batch_size == 0 {
            return Err(JobError::ZeroBatchSize { job: self.name.to_string() }.into());
        }
        let mut claims = Claims::new();
        // SAFETY: each caller consumes the request, and goes on with step 2 or drops the tickets.
        unsafe { self.tickets.bind(&mut self.host, &mut claims)? };
        claims.refuse_aliasing(&self.name)?;
        self.after.push(self.host.dependency(self.chaining)?);
        Ok(claims)
    }
}

/// Steps 3 and 4 on one thread.
///
/// # Safety
/// The tickets' claims were granted, and every conflicting job has finished.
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

/// # Safety
/// The job has run, and its tickets have not finished.
unsafe fn run_final_checks(checks: &FinalChecks) {
    // SAFETY: the caller's promise.
    checks.iter().for_each(|check| unsafe { check.check() });
}

struct InOrder<T, F> {
    tickets: T,
    checks: FinalChecks,
    division: Division,
    /// `None` once wound up.
    code: Option<F>,
}

// SAFETY: `begin` leaves no batches to share.
unsafe impl<T, F> Work for InOrder<T, F>
where
    T: Ticket,
    F: for<'job> FnMut(T::View<'job>, &Batch) + Send,
{
    unsafe fn begin(&mut self, _lanes: usize) -> usize {
        let code = self.code.as_mut().expect("a job runs before it is wound up");
        // SAFETY: the claims were granted against the dependencies, which have finished.
        unsafe { run_in_order(&mut self.tickets, self.division, code) };
        0
    }

    unsafe fn run_batch(&self, _index: usize, _lane: usize) {
        unreachable!("a job that runs in order has no batches to share");
    }

    unsafe fn wind_up(&mut self, succeeded: bool) {
        self.code = None;
        if succeeded {
            // SAFETY: the caller promises that all views have ended.
            unsafe { run_final_checks(&self.checks) }
        }
    }

    unsafe fn end(&mut self, succeeded: bool) {
        // SAFETY: the caller promises that all views have ended.
        unsafe { self.tickets.finish(succeeded) }
    }
}

struct InParallel<T, L, F> {
    tickets: T,
    checks: FinalChecks,
    length: L,
    /// It gets its length when the job begins.
    division: Division,
    /// `None` once wound up.
    code: Option<F>,
}

// SAFETY: every field is `Sync`.
unsafe impl<T, L, F> Work for InParallel<T, L, F>
where
    L: Length,
    T: ParallelTicket,
    F: for<'job> Fn(T::View<'job>, &Batch) + Send + Sync,
{
    unsafe fn begin(&mut self, lanes: usize) -> usize {
        // SAFETY: the claims were granted against the dependencies, which have finished.
        self.division.len = unsafe { self.length.when_started() };
        let plan = self.division.plan(lanes);
        // SAFETY: as above.
        unsafe { self.tickets.start(plan) };
        plan.batches
    }

    unsafe fn run_batch(&self, index: usize, lane: usize) {
        let code = self.code.as_ref().expect("a job runs before it is wound up");
        let batch = self.division.batch(index, lane);
        // SAFETY: each index comes once, so ranges are disjoint, and concurrent lanes differ.
        code(unsafe { self.tickets.open(&batch) }, &batch);
    }

    unsafe fn wind_up(&mut self, succeeded: bool) {
        self.code = None;
        if succeeded {
            // SAFETY: the caller promises that all views have ended.
            unsafe { run_final_checks(&self.checks) }
        }
    }

    unsafe fn end(&mut self, succeeded: bool) {
        // SAFETY: the caller promises that all views have ended.
        unsafe { self.tickets.finish(succeeded) }
    }
}
