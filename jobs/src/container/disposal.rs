//! Disposes a container in a job (JOB-15).

use super::NativeBox;
use crate::error::JobError;
use crate::handle::JobHandle;
use crate::safety::Claims;
use crate::scheduler::Scheduler;
use crate::ticket::{Batch, Bind, Host, Ticket};

impl<T: ?Sized + Send + Sync + 'static> NativeBox<T> {
    /// Refuses every later use at once, and drops the value in a job that follows `dependency`
    /// (JOB-15). The value is dropped even if a job before it panics; the handle passes that on.
    ///
    /// Inside a system, [`JobBuilder::dispose`](crate::JobBuilder::dispose) follows the system's
    /// dependency.
    ///
    /// # Errors
    /// As for a job that writes the container.
    ///
    /// ```
    /// # use ashlar_jobs::{NativeArray, Scheduler};
    /// # let scheduler = Scheduler::with_workers(1)?;
    /// let scratch = NativeArray::filled(64, 0);
    /// let using = scheduler.job(scratch.read_write()).schedule(|scratch| scratch.fill(1))?;
    /// let disposing = scratch.dispose_after(&scheduler, &using)?;
    /// assert!(scratch.read().unwrap_err().to_string().contains("disposed"));
    /// disposing.complete()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "Dispose")]
    pub fn dispose_after(
        &self,
        scheduler: &Scheduler,
        dependency: &JobHandle,
    ) -> Result<JobHandle, JobError> {
        scheduler.job(()).after(dependency).dispose(self)
    }
}

/// It is never handed out, so it is always alone in a scheduled job.
pub(crate) struct Disposal<T: ?Sized>(pub(crate) NativeBox<T>);

// SAFETY: the view is empty, and `bind` claims what `finish` drops.
unsafe impl<T: ?Sized + Send + Sync + 'static> Ticket for Disposal<T> {
    type View<'job> = ();

    unsafe fn open(&self, _: &Batch) {}

    /// This is the one step that a skipped job takes too.
    unsafe fn finish(&mut self, _succeeded: bool) {
        // SAFETY: the claim is for writing, and earlier users have finished.
        unsafe { self.0.0.drop_value() }
    }
}

// SAFETY: the claim covers what `finish` drops, and admits nobody afterwards.
unsafe impl<H: Host, T: ?Sized + Send + Sync + 'static> Bind<H> for Disposal<T> {
    unsafe fn bind(&mut self, _: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        claims.add_disposal(&self.0.0.record);
        Ok(())
    }
}
