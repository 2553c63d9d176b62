//! The ways to schedule a job.

use std::borrow::Cow;
use std::panic::Location;

use crate::containers::NativeList;
use crate::name::JobName;
use crate::raw::container::{NativeBox, OnFailure};
use crate::raw::job::{Division, JobHandle, Jobs, Whole};
use crate::raw::launch::Request;
use crate::raw::memory::RecycledBox;
use crate::raw::ticket::{Batch, Bind, Chaining, Host, ParallelTicket, Ticket};
use crate::scheduler::Scheduler;

impl Scheduler {
    /// Begins a job that is given `tickets`: one, a tuple of them, or a `JobData`
    /// struct.
    #[track_caller]
    #[inline]
    pub fn job<T: Ticket>(&self, tickets: T) -> JobBuilder<&Self, T> {
        JobBuilder::new(self, tickets)
    }
}

/// A job that has its tickets and awaits its code.
///
/// | | on a worker | in batches on all threads | now, on the caller |
/// | --- | --- | --- | --- |
/// | once | [`schedule`] | | [`run`] |
/// | for each index | [`schedule_for`] | [`schedule_parallel`] | [`run_for`] |
/// | for each batch | [`schedule_batches`] | [`schedule_parallel_batches`] | [`run_batches`] |
/// | for each index of a list | | [`schedule_parallel_over`] | |
/// | for each batch of a list | | [`schedule_parallel_batches_over`] | |
///
/// A job may start as soon as it is scheduled. Each of these calls is refused, with nothing
/// changed, if a ticket conflicts with another of the same job (JOB-9), with an uncompleted job
/// that this one does not depend on (JOB-5) or with a live guard, and inside a job (JOB-4).
///
/// [`schedule`]: Self::schedule
/// [`run`]: Self::run
/// [`schedule_for`]: Self::schedule_for
/// [`schedule_parallel`]: Self::schedule_parallel
/// [`run_for`]: Self::run_for
/// [`schedule_batches`]: Self::schedule_batches
/// [`schedule_parallel_batches`]: Self::schedule_parallel_batches
/// [`run_batches`]: Self::run_batches
/// [`schedule_parallel_over`]: Self::schedule_parallel_over
/// [`schedule_parallel_batches_over`]: Self::schedule_parallel_batches_over
#[must_use = "a job does nothing until it is scheduled"]
pub struct JobBuilder<H, T>(Request<H, T>);

impl<H, T: Ticket> JobBuilder<H, T> {
    /// Begins a job on a [`Host`]. Hosts wrap this in a method of their own.
    #[doc(hidden)]
    #[track_caller]
    #[inline]
    pub fn new(host: H, tickets: T) -> Self {
        let site = JobName::Site(Location::caller());
        let name = const { &T::JOB_NAME }.as_ref().map_or(site, JobName::Constant);
        Self(Request { host, tickets, name, after: Jobs::new(), chaining: Chaining::Chained })
    }

    /// Names the job for errors and recordings. The default is its struct's name, or else its file
    /// and line.
    pub fn named(mut self, name: impl Into<Cow<'static, str>>) -> Self {
        self.0.name = JobName::Given(RecycledBox::new(name.into()));
        self
    }

    /// Adds a dependency: the job starts only after `handle` has finished (JOB-1).
    #[inline]
    pub fn after(mut self, handle: &JobHandle) -> Self {
        self.0.after.extend(handle.uncompleted().cloned());
        self
    }

    /// Inside a system, a job follows the system's dependency and then takes its place. This
    /// leaves the system's dependency alone instead, so the job does not follow the system's other
    /// jobs. If it uses components, it still follows earlier systems' jobs. Elsewhere it makes no
    /// difference.
    pub fn independent(mut self) -> Self {
        self.0.chaining = Chaining::Independent;
        self
    }

    /// For hosts that build other kinds of job on these.
    #[doc(hidden)]
    pub fn host_mut(&mut self) -> &mut H {
        &mut self.0.host
    }

    /// Replaces the host and the tickets, and keeps the name and the dependencies.
    #[doc(hidden)]
    #[inline]
    pub fn map<G, U>(self, map: impl FnOnce(H, T) -> (G, U)) -> JobBuilder<G, U> {
        let Request { host, tickets, name, after, chaining } = self.0;
        let (host, tickets) = map(host, tickets);
        JobBuilder(Request { host, tickets, name, after, chaining })
    }
}

impl<H: Host> JobBuilder<H, ()> {
    /// Schedules what [`NativeBox::dispose_after`] does, through this job's host and after its
    /// dependencies. The job is named after the container.
    pub fn dispose<T>(self, container: &NativeBox<T>) -> Result<JobHandle, H::Error>
    where
        T: ?Sized + Send + Sync + 'static,
    {
        let mut job = self.map(|host, ()| (host, OnFailure::disposal(container.clone())));
        job.0.name = JobName::Disposal(RecycledBox::new(container.record().name().clone()));
        job.schedule(|_| {})
    }
}

impl<H: Host, T: Bind<H>> JobBuilder<H, T> {
    /// Schedules `code` to run once.
    #[doc(alias("IJob", "Schedule"))]
    #[inline]
    pub fn schedule<F>(self, code: F) -> Result<JobHandle, H::Error>
    where
        F: for<'job> FnOnce(T::View<'job>) + Send + 'static,
    {
        let mut code = Some(code);
        self.0.schedule_in_order(Whole, move |views, _| {
            code.take().expect("a whole job has one batch")(views);
        })
    }

    /// Schedules `code` for each index below `len`, ascending, on one thread (JOB-10).
    #[doc(alias = "IJobFor")]
    pub fn schedule_for<F>(self, len: usize, mut code: F) -> Result<JobHandle, H::Error>
    where
        F: for<'job> FnMut(&mut T::View<'job>, usize) + Send + 'static,
    {
        self.schedule(move |mut views| (0..len).for_each(|index| code(&mut views, index)))
    }

    /// Schedules `code` for each index below `len`, in batches of `batch_size` on all threads.
    #[doc(alias("IJobParallelFor", "ScheduleParallel"))]
    pub fn schedule_parallel<F>(
        self,
        len: usize,
        batch_size: usize,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        T: ParallelTicket,
        F: for<'job> Fn(&mut T::View<'job>, usize) + Send + Sync + 'static,
    {
        self.schedule_parallel_batches(len, batch_size, move |mut views, batch| {
            batch.range().for_each(|index| code(&mut views, index));
        })
    }

    /// Schedules `code` for each batch of the indices below `len`, ascending, on one thread.
    #[inline]
    pub fn schedule_batches<F>(
        self,
        len: usize,
        batch_size: usize,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        F: for<'job> FnMut(T::View<'job>, &Batch) + Send + 'static,
    {
        self.0.schedule_in_order(Division { len, batch_size }, code)
    }

    /// Schedules `code` for each batch of the indices below `len`, on all threads.
    ///
    /// If batches panic, the others still run, and the lowest one's panic is reported.
    #[doc(alias = "IJobParallelForBatch")]
    #[inline]
    pub fn schedule_parallel_batches<F>(
        self,
        len: usize,
        batch_size: usize,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        T: ParallelTicket,
        F: for<'job> Fn(T::View<'job>, &Batch) + Send + Sync + 'static,
    {
        self.0.schedule_in_parallel(len, batch_size, code)
    }

    /// Like [`schedule_parallel`](Self::schedule_parallel), for each index that `list` has when the
    /// job starts (JOB-14). The job counts as a reader of the list, and may hold its tickets too.
    ///
    /// ```
    /// # use ashlar_jobs::{NativeList, Scheduler};
    /// # let scheduler = Scheduler::with_workers(2)?;
    /// let list = NativeList::default();
    /// let filling = scheduler.job(list.read_write()).schedule(|list| list.extend([1, 2, 3]))?;
    /// let doubling = scheduler
    ///     .job(list.per_batch())
    ///     .after(&filling)
    ///     .schedule_parallel_over(&list, 2, |list, i| list[i] *= 2)?;
    /// doubling.complete()?;
    /// assert_eq!(*list.read()?, [2, 4, 6]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "IJobParallelForDefer")]
    pub fn schedule_parallel_over<F>(
        self,
        list: &NativeList<impl Send + Sync + 'static>,
        batch_size: usize,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        T: ParallelTicket,
        F: for<'job> Fn(&mut T::View<'job>, usize) + Send + Sync + 'static,
    {
        self.schedule_parallel_batches_over(list, batch_size, move |mut views, batch| {
            batch.range().for_each(|index| code(&mut views, index));
        })
    }

    /// Like [`schedule_parallel_over`](Self::schedule_parallel_over), for each batch.
    pub fn schedule_parallel_batches_over<F>(
        self,
        list: &NativeList<impl Send + Sync + 'static>,
        batch_size: usize,
        code: F,
    ) -> Result<JobHandle, H::Error>
    where
        T: ParallelTicket,
        F: for<'job> Fn(T::View<'job>, &Batch) + Send + Sync + 'static,
    {
        self.0.schedule_in_parallel(list.clone(), batch_size, code)
    }

    /// Runs `code` now, on the caller, so it may borrow from the caller. It completes the job's
    /// dependencies first and waits for nothing else (JOB-6). A panic comes back as an error.
    #[doc(alias = "Run")]
    pub fn run<R>(self, code: impl for<'job> FnOnce(T::View<'job>) -> R) -> Result<R, H::Error> {
        let (mut code, mut result) = (Some(code), None);
        self.0.run(Whole, |views, _| result = code.take().map(|code| code(views)))?;
        Ok(result.expect("a whole job has one batch"))
    }

    /// Like [`run`](Self::run), for each index below `len`, ascending.
    pub fn run_for(
        self,
        len: usize,
        mut code: impl for<'job> FnMut(&mut T::View<'job>, usize),
    ) -> Result<(), H::Error> {
        self.run(|mut views| (0..len).for_each(|index| code(&mut views, index)))
    }

    /// Like [`run`](Self::run), for each batch of the indices below `len`, ascending.
    pub fn run_batches(
        self,
        len: usize,
        batch_size: usize,
        code: impl for<'job> FnMut(T::View<'job>, &Batch),
    ) -> Result<(), H::Error> {
        self.0.run(Division { len, batch_size }, code)
    }
}
