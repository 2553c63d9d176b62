//! A job's panic, on its way to whoever completes the job.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::mem::{ManuallyDrop, take};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::inside_job::JobRules;
use crate::raw::job::catch;
use crate::raw::memory::RecycledArc;
use crate::sync::{AtomicBool, AtomicU64, Mutex, Ordering, const_thread_local};

/// A panic's payload. It may be dropped on a worker or halfway through scheduling, so its destructor
/// runs under a job's rules and cannot unwind. Under a lock, [`DeferredDrops`] puts it off.
///
/// The outer box keeps every job's result small enough for registers.
pub(crate) struct Payload(Box<Option<Box<dyn Any + Send>>>);

impl Payload {
    pub(crate) fn new(payload: Box<dyn Any + Send>) -> Self {
        Self(Box::new(Some(payload)))
    }
}

/// Runs a user's code under a job's rules, and catches its panic.
#[inline]
pub(crate) fn as_job<R>(code: impl FnOnce() -> R) -> Result<R, Payload> {
    let _rules = JobRules::enter();
    catch(code)
}

/// The message in a panic's payload.
pub fn panic_message(payload: &dyn Any) -> &str {
    let literal = payload.downcast_ref::<&str>().copied();
    let formatted = || payload.downcast_ref::<String>().map(String::as_str);
    literal.or_else(formatted).unwrap_or("(its payload is not a string)")
}

impl Drop for Payload {
    fn drop(&mut self) {
        if self.0.is_some() && IS_DEFERRING.with(Cell::get) {
            return DEFERRED.with(|payloads| payloads.borrow_mut().push(Self(take(&mut self.0))));
        }
        // A destructor may throw another payload, and so on for ever.
        const MAX_ROUNDS: usize = 4;
        let left = (0..MAX_ROUNDS).fold(self.0.take(), |payload, _| {
            let payload = payload?;
            let _rules = JobRules::enter();
            catch_unwind(AssertUnwindSafe(|| drop(payload))).err()
        });
        std::mem::forget(left);
    }
}

/// While it lives, payloads that this thread drops are set aside. They are dropped when it ends.
///
/// Any handle may be the last owner of a payload, whose destructor may wait for a thread that wants
/// one of the engine's locks (H21). So this goes around each lock under which handles are dropped.
#[must_use]
pub(crate) struct DeferredDrops {
    was_deferring: bool,
}

/// With no destructor, it can be reached even while its thread ends.
type Payloads = RefCell<ManuallyDrop<Vec<Payload>>>;

const_thread_local!(IS_DEFERRING: Cell<bool> = Cell::new(false));
const_thread_local!(DEFERRED: Payloads = RefCell::new(ManuallyDrop::new(Vec::new())));

impl DeferredDrops {
    #[inline]
    pub(crate) fn begin() -> Self {
        Self { was_deferring: IS_DEFERRING.with(|is_deferring| is_deferring.replace(true)) }
    }
}

impl Drop for DeferredDrops {
    #[inline(always)]
    fn drop(&mut self) {
        IS_DEFERRING.with(|is_deferring| is_deferring.set(self.was_deferring));
        if DEFERRED.with(|payloads| !payloads.borrow().is_empty()) && !self.was_deferring {
            drop_deferred();
        }
    }
}

#[cold]
fn drop_deferred() {
    drop(DEFERRED.with(|payloads| take(&mut **payloads.borrow_mut())));
}

/// A panic that a job raised.
#[derive(Clone)]
pub struct JobPanic(Arc<Details>);

struct Details {
    job_id: u64,
    job: String,
    message: String,
    payload: Mutex<Payload>,
    /// Dependants with a lower id are skipped. It is unbounded until the panicked job is
    /// completed, so which jobs are skipped follows from program order, not from timing.
    skips_below: AtomicU64,
    reported: AtomicBool,
}

impl JobPanic {
    pub(crate) fn new(job_id: u64, job: String, payload: Payload) -> Self {
        Self(Arc::new(Details {
            job_id,
            job,
            message: payload.0.as_deref().map_or("", |payload| panic_message(payload)).to_owned(),
            payload: Mutex::new(payload),
            skips_below: AtomicU64::new(u64::MAX),
            reported: AtomicBool::new(false),
        }))
    }

    /// The name of the job that panicked.
    pub fn job(&self) -> &str {
        &self.0.job
    }

    /// The panic's message.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The original payload, for [`std::panic::resume_unwind`]. Only the first call gets it.
    pub fn take_payload(&self) -> Option<Box<dyn Any + Send>> {
        self.0.payload.lock().0.take()
    }

    pub(crate) fn skips(&self, dependant_id: u64) -> bool {
        dependant_id < self.0.skips_below.load(Ordering::Relaxed)
    }

    pub(crate) fn stop_skipping_from(&self, job_id: u64) {
        self.0.skips_below.fetch_min(job_id, Ordering::Relaxed);
    }

    /// True for the first caller alone.
    pub(crate) fn claim_report(&self) -> bool {
        !self.0.reported.swap(true, Ordering::Relaxed)
    }

    /// Adds this panic to a list that is in scheduling order, unless it is there already.
    pub(crate) fn add_to(&self, panics: &mut Vec<Self>) {
        if let Err(place) = panics.binary_search_by_key(&self.0.job_id, |panic| panic.0.job_id) {
            panics.insert(place, self.clone());
        }
    }
}

impl fmt::Display for JobPanic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "job `{}` panicked: {}", self.job(), self.message())
    }
}

impl std::error::Error for JobPanic {}

impl fmt::Debug for JobPanic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Takes the panics of the jobs that a [`Host`](crate::Host) isolates. Such a job fails as any
/// other, so its command buffers are discarded. But its dependants run, and completing it reports
/// nothing.
#[derive(Clone, Default)]
pub struct PanicSink(RecycledArc<Mutex<Vec<JobPanic>>>);

impl PanicSink {
    pub(crate) fn add(&self, panic: &JobPanic) {
        panic.add_to(&mut self.0.lock());
    }

    /// The panics so far, oldest job first.
    pub fn take(&self) -> Vec<JobPanic> {
        take(&mut self.0.lock())
    }
}
