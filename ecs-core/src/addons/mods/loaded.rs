//! One mod in one world, and how it fails.

use std::fmt;
use std::sync::Arc;

use ashlar_jobs::recording::SyncReason;
use ashlar_jobs::sync::Mutex;

use crate::error::Result;
use crate::manager::{EntityManager, HookScope};

/// The world and the mod's links share it. Only the world's thread takes the lock.
pub(super) struct Loaded {
    pub(super) name: String,
    pub(super) status: Mutex<Status>,
}

pub(super) struct Status {
    pub(super) is_on: bool,
    pub(super) faults: Vec<Fault>,
    /// The hooks that have run in this update and left jobs.
    pub(super) pending: Vec<(CallSite, HookScope)>,
}

/// Where and when a hook ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct CallSite {
    pub(super) system: Arc<str>,
    pub(super) frame: u64,
}

impl Loaded {
    pub(super) fn new(name: &str) -> Self {
        let status = Status { is_on: true, faults: Vec::new(), pending: Vec::new() };
        Self { name: name.to_owned(), status: Mutex::new(status) }
    }

    pub(super) fn is_on(&self) -> bool {
        self.status.lock().is_on
    }

    /// Turns the mod off. Only the first fault is kept.
    pub(super) fn fail(&self, site: &CallSite, cause: impl fmt::Display) {
        let fault = Fault { name: self.name.clone(), site: site.clone(), cause: cause.to_string() };
        let mut status = self.status.lock();
        if std::mem::take(&mut status.is_on) {
            status.faults.push(fault);
        }
    }

    /// Whether a job has panicked must not depend on timing, so this waits for them all.
    pub(super) fn complete_jobs(&self, manager: &EntityManager) -> Result<()> {
        let mut pending = std::mem::take(&mut self.status.lock().pending);
        for (site, HookScope { jobs, panics, .. }) in pending.drain(..) {
            jobs.iter().try_for_each(|job| {
                manager.store.in_flight().complete(job, &|| SyncReason::ModJobs)
            })?;
            if let Some(panic) = panics.take().first() {
                let (job, message) = (panic.job(), panic.message());
                self.fail(&site, format_args!("its job `{job}` panicked: {message}"));
            }
        }
        self.status.lock().pending = pending;
        Ok(())
    }
}

/// Why a running mod was turned off (M4): a hook or one of its jobs panicked, a hook returned an
/// error, or it left a write unmarked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    name: String,
    site: CallSite,
    cause: String,
}

impl Fault {
    /// The mod's name.
    pub fn mod_name(&self) -> &str {
        &self.name
    }

    /// The name of the system that it had hooked.
    pub fn system(&self) -> &str {
        &self.site.system
    }

    /// When it happened.
    pub fn frame(&self) -> u64 {
        self.site.frame
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, site: CallSite { system, frame }, cause } = self;
        write!(
            f,
            "mod `{name}` is off, since its hook on `{system}` failed on frame {frame}: {cause}"
        )
    }
}

impl std::error::Error for Fault {}
