//! Binds a job's tickets and has their claims checked: steps 1 and 2 of their
//! [protocol](super::ticket).
//!
//! 1. A request is consumed by the call that binds its tickets, so they are bound once.
//! 2. Bound tickets are dropped, or run under leases while the host is kept, or go into a job whose
//!    claims are granted and of which the host is told.

use super::claims::Claims;
use super::job::{
    Dividing, Division, JobHandle, Jobs, Length, NewJob, ParallelWork, SerialWork, Work, catch,
    next_job_id, run_in_order,
};
use super::ticket::{Batch, Bind, Chaining, Host, ParallelTicket};
use crate::error::{JobError, refuse_inside_job};
use crate::inside_job::JobRules;
use crate::name::JobName;
use crate::panic::JobPanic;
use crate::recording::{JobLog, JobMode, SyncReason};

/// A job that has all but its code.
pub(crate) struct Request<H, T> {
    pub(crate) host: H,
    pub(crate) tickets: T,
    pub(crate) name: JobName,
    pub(crate) after: Jobs,
    pub(crate) chaining: Chaining,
}

impl<H: Host, T: Bind<H>> Request<H, T> {
    #[inline]
    pub(crate) fn schedule_in_order<F>(
        self,
        division: impl Dividing,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        F: for<'job> FnMut(T::View<'job>, &Batch) + Send + 'static,
    {
        let Division { len, batch_size } = division.division();
        let work = |tickets, _| SerialWork::new(tickets, (division, code));
        self.launch(len, batch_size, JobMode::Single, work)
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
        let work = |tickets, length| ParallelWork::new(tickets, length, batch_size, code);
        self.launch(length, batch_size, JobMode::Parallel, work)
    }

    /// Runs the job now, on this thread.
    pub(crate) fn run<F>(mut self, division: impl Dividing, mut code: F) -> Result<(), H::Error>
    where
        F: for<'job> FnMut(T::View<'job>, &Batch),
    {
        let mut claims = Claims::new();
        let Division { len, batch_size } = division.division();
        self.bind(&len, batch_size, &mut claims)?;
        let log = self.host.scheduler().log_job(&self.name, JobMode::Immediate, &self.after);
        JobHandle::after(self.after).complete_for(&|| SyncReason::ImmediateJob)?;
        let _leases = claims.lease_all()?;
        let timer = log.as_deref().inspect(|log| log.accepted()).and_then(JobLog::start_timer);
        // Declared after the leases, so that it is dropped before them and before the host.
        let mut tickets = self.tickets;
        let rules = JobRules::enter();
        // SAFETY: the leases prove that no conflicting job is uncompleted, and keep new ones out.
        let outcome = catch(|| unsafe { run_in_order(&mut tickets, division, &mut code) });
        drop(rules);
        // SAFETY: the leases are still held, and the views ended with their batches.
        unsafe { tickets.finish(outcome.is_ok()) };
        timer.inspect(|timer| timer.end_job());
        outcome.map_err(|payload| {
            let panic = JobPanic::new(next_job_id(), self.name.to_string(), payload);
            JobError::Panicked(vec![panic]).into()
        })
    }

    /// Step 1. It also adds the host's dependencies.
    #[inline(always)]
    fn bind(
        &mut self,
        length: &impl Length,
        batch_size: usize,
        claims: &mut Claims,
    ) -> Result<(), H::Error> {
        refuse_inside_job("start a job")?;
        if batch_size == 0 {
            return Err(JobError::ZeroBatchSize { job: self.name.to_string() }.into());
        }
        // SAFETY: each caller consumes the request, and goes on as invariant 2 says.
        unsafe { self.tickets.bind(&mut self.host, claims)? };
        length.claim(claims);
        claims.merge(&self.name)?;
        for job in self.host.dependencies(self.chaining)?.iter().filter_map(JobHandle::uncompleted)
        {
            self.after.push(job.clone());
        }
        claims.follow_containers(self.host.follows_containers_before(), &mut self.after);
        Ok(())
    }

    /// Steps 1 and 2.
    #[inline(always)]
    fn launch<L: Length, W: Work>(
        mut self,
        length: L,
        batch_size: usize,
        mode: JobMode,
        into_work: impl FnOnce(T, L) -> W,
    ) -> Result<JobHandle, H::Error> {
        let mut claims = Claims::new();
        self.bind(&length, batch_size, &mut claims)?;
        if let Some(sink) = self.host.panic_sink() {
            self.name.add_extras().panic_sink = Some(sink.clone());
        }
        if let Some(log) = self.host.scheduler().log_job(&self.name, mode, &self.after) {
            self.name.add_extras().log = Some(log);
        }
        let fill = NewJob::allocate();
        let job = fill(into_work(self.tickets, length));
        let spare = self.host.handles_kept(self.chaining);
        let (mut launched, guard) =
            claims.grant(job, self.name, self.host.scheduler(), &mut self.after, spare)?;
        self.host.scheduled(&mut launched, self.chaining);
        std::mem::forget(guard);
        Ok(launched.into_handle())
    }
}
