//! Who may use a container or a component type: its last writer, its readers since, and the
//! guards that its owners hold.
//!
//! Every verdict follows from what was scheduled and completed, never from what happens to have
//! finished (JOB-5).
//!
//! 1. Every uncompleted job that uses a resource is its record's writer or one of its readers, or an
//!    ancestor of one of those. Each reader depends on the writer.
//! 2. A job is launched only if it depends on all of those that it conflicts with, and no lease
//!    conflicts. Checking, launching and recording it are one step, under the records' locks.
//! 3. A lease is given only if no uncompleted job and no other lease conflicts.
//! 4. A record's users are reached by one thread at a time: the one that holds its lock or, if it is
//!    confined, the one that has it.

use std::borrow::Cow;
use std::cell::{RefCell, RefMut};
use std::ops::{Deref, DerefMut};
use std::{fmt, ptr};

use super::Access;
use super::job::{Ancestry, HandleList, JobHandle, JobRef, Jobs};
use super::memory::RecycledArc;
use super::sync::{AtomicU64, Mutex, MutexGuard, Ordering};
use crate::error::{JobError, refuse_inside_job};
use crate::local_scope::StateMark;
use crate::name::{JobName, ResourceName};
use crate::panic::DeferredDrops;

/// Tracks the use of one resource. Clones refer to the same record.
#[derive(Clone)]
#[doc(alias = "AtomicSafetyHandle")]
pub struct SafetyRecord(RecycledArc<Record>);

struct Record {
    /// `None` if the record is confined.
    lock: Option<Mutex<()>>,
    users: RefCell<Users>,
    /// The sum of the leases' weights. It rises under the lock, and falls without it.
    leases: AtomicU64,
    name: ResourceName,
}

// SAFETY: the other fields are `Sync`, and the cell is borrowed only under the lock, or by the one
// thread that has a confined record (invariant 4).
unsafe impl Sync for Record {}

/// The users are declared first, so that their borrow ends under the lock.
struct LockedUsers<'a> {
    users: RefMut<'a, Users>,
    _lock: Option<MutexGuard<'a, ()>>,
}

impl Deref for LockedUsers<'_> {
    type Target = Users;

    #[inline]
    fn deref(&self) -> &Users {
        &self.users
    }
}

impl DerefMut for LockedUsers<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Users {
        &mut self.users
    }
}

/// Above any count of read leases.
const WRITE_LEASE: u64 = 1 << 63;

#[inline]
fn lease_weight(access: Access) -> u64 {
    match access {
        Access::Read => 1,
        Access::Write => WRITE_LEASE,
    }
}

#[derive(Default)]
pub(super) struct Users {
    writer: JobHandle,
    /// Each of them depends on `writer`.
    readers: HandleList,
    disposed: bool,
    /// How often it has been handed out for writing.
    writes: u64,
    mark: StateMark,
}

impl Users {
    /// Records a job that has passed the check.
    #[inline(always)]
    pub(super) fn enter(&mut self, job: JobHandle, access: Access) {
        match access {
            Access::Read => self.readers.push_new(job),
            Access::Write => {
                self.disposed = job.0.as_ref().is_some_and(|job| job.name.is_disposal());
                self.writer = job;
                self.readers.clear();
                self.count_write();
            }
        }
    }

    #[inline]
    fn count_write(&mut self) {
        self.writes += 1;
        self.mark.note_write();
    }

    /// An uncompleted job that conflicts with `access` and for which `covers` is false.
    #[inline(always)]
    fn conflicting_job(
        &self,
        access: Access,
        mut covers: impl FnMut(&JobRef) -> bool,
    ) -> Option<(&JobRef, Access)> {
        if access == Access::Write
            && let Some(reader) = self.readers.jobs().find(|reader| !covers(reader))
        {
            return Some((reader, Access::Read));
        }
        let writer = self.writer.uncompleted()?;
        // The newest reader depends on the writer, and in a long chain it is found much sooner.
        let is_covered = self.readers.jobs().next_back().is_some_and(&mut covers) || covers(writer);
        (!is_covered).then_some((writer, Access::Write))
    }
}

impl SafetyRecord {
    /// A record for something that errors will call `name`.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self::named(ResourceName::Given(name.into()))
    }

    /// Like [`new`](Self::new), for a record whose claims cost no atomic operation.
    ///
    /// # Safety
    /// No two threads use the record or its clones at once, and it outlives every `Claims` that it is
    /// added to. A [`Lease`] may still be dropped on any thread.
    pub unsafe fn confined(name: impl Into<Cow<'static, str>>) -> Self {
        Self::with_lock(ResourceName::Given(name.into()), None)
    }

    pub(crate) fn named(name: ResourceName) -> Self {
        Self::with_lock(name, Some(Mutex::default()))
    }

    fn with_lock(name: ResourceName, lock: Option<Mutex<()>>) -> Self {
        let (users, leases) = (RefCell::default(), AtomicU64::new(0));
        Self(RecycledArc::new(Record { lock, users, leases, name }))
    }

    #[inline]
    pub(super) fn is_confined(&self) -> bool {
        self.0.lock.is_none()
    }

    /// `None` if the record is confined.
    #[inline(always)]
    pub(super) fn lock(&self) -> Option<MutexGuard<'_, ()>> {
        self.0.lock.as_ref().map(Mutex::lock)
    }

    /// # Safety
    /// The caller holds the result of [`lock`](Self::lock) until it has dropped this borrow.
    #[inline(always)]
    pub(super) unsafe fn users_unlocked(&self) -> RefMut<'_, Users> {
        self.0.users.borrow_mut()
    }

    #[inline(always)]
    fn users(&self) -> LockedUsers<'_> {
        let lock = self.lock();
        LockedUsers { users: self.0.users.borrow_mut(), _lock: lock }
    }

    #[inline]
    pub(crate) fn name(&self) -> &ResourceName {
        &self.0.name
    }

    /// Equal for a record and its clones.
    #[inline]
    pub fn address(&self) -> usize {
        ptr::from_ref::<Record>(&self.0).addr()
    }

    /// Adds to `handles` the jobs that `access` would have to wait for.
    #[inline]
    pub fn conflicting_jobs(&self, access: Access, handles: &mut HandleList) {
        let _deferred = DeferredDrops::begin();
        let users = self.users();
        handles.push(&users.writer);
        if access == Access::Write {
            users.readers.iter().for_each(|reader| handles.push(reader));
        }
    }

    /// Whether `handle` is the last job that was given `access`.
    #[inline]
    pub fn is_last_user(&self, access: Access, handle: &JobHandle) -> bool {
        let users = self.users();
        match access {
            Access::Read => users.readers.as_slice().last() == Some(handle),
            Access::Write => users.writer == *handle,
        }
    }

    /// Like `conflicting_jobs`, for those whose ids are below `before`.
    pub(super) fn add_users_before(&self, before: u64, access: Access, jobs: &mut Jobs) {
        let users = self.users();
        let readers = users.readers.jobs().take_while(|_| access == Access::Write);
        let conflicting = users.writer.uncompleted().into_iter().chain(readers);
        jobs.extend(conflicting.filter(|job| job.id < before).cloned());
    }

    /// Refuses a job that has this ancestry, if it may not have `access`. `users` are this record's.
    #[inline(always)]
    pub(super) fn check_job(
        &self,
        users: &Users,
        job: &JobName,
        access: Access,
        ancestry: &mut Ancestry,
    ) -> Result<(), JobError> {
        self.check_owners(users, access)?;
        match users.conflicting_job(access, |holder| ancestry.covers(holder)) {
            None => Ok(()),
            Some(holder) => Err(self.conflict(job, access, holder)),
        }
    }

    #[cold]
    fn conflict(&self, job: &JobName, access: Access, holder: (&JobRef, Access)) -> JobError {
        let (job, resource) = (job.to_string(), self.to_string());
        let (holder, holder_access) = (holder.0.name.to_string(), holder.1);
        JobError::Conflict { job, access, resource, holder, holder_access }
    }

    /// Lets an owner use the resource until the lease is dropped (JOB-6). It never waits.
    pub fn lease(&self, access: Access) -> Result<Lease, JobError> {
        refuse_inside_job("use a container as its owner")?;
        let _deferred = DeferredDrops::begin();
        let mut users = self.users();
        self.check_owners(&users, access)?;
        let lease = self.lease_unless_held(&users, access)?;
        if access == Access::Write {
            // They are all completed, and the next lease need not look at them again.
            users.readers.clear();
            users.count_write();
        }
        Ok(lease)
    }

    /// A lease for writing, which is given even if the resource is disposed.
    pub(super) fn lease_to_replace(&self) -> Result<Lease, JobError> {
        refuse_inside_job("use a container as its owner")?;
        let users = self.users();
        self.check_leases(Access::Write)?;
        self.lease_unless_held(&users, Access::Write)
    }

    /// The caller holds the lock, and has checked the other leases.
    #[inline]
    fn lease_unless_held(&self, users: &Users, access: Access) -> Result<Lease, JobError> {
        if let Some((holder, holder_access)) = users.conflicting_job(access, |_| false) {
            let (resource, holder) = (self.to_string(), holder.name.to_string());
            return Err(JobError::HeldByJob { resource, holder, holder_access });
        }
        self.0.leases.fetch_add(lease_weight(access), Ordering::Relaxed);
        Ok(Lease { record: self.clone(), access })
    }

    /// The caller holds a write lease, and has given the resource another value, or none.
    pub(crate) fn set_replaced(&self, is_disposed: bool) {
        let mut users = self.users();
        users.disposed = is_disposed;
        users.count_write();
    }

    /// A number that rises whenever the resource is handed out for writing.
    pub fn write_count(&self) -> u64 {
        self.users().writes
    }

    /// See [`StateMark::claim`].
    pub fn claim_as_state(&self, world: u32) -> bool {
        self.users().mark.claim(world)
    }

    #[inline(always)]
    fn check_owners(&self, users: &Users, access: Access) -> Result<(), JobError> {
        if users.disposed {
            return Err(JobError::Disposed { resource: self.to_string() });
        }
        if access == Access::Write && !users.mark.allows_write() {
            return Err(JobError::NotLocal { resource: self.to_string() });
        }
        self.check_leases(access)
    }

    #[inline]
    fn check_leases(&self, access: Access) -> Result<(), JobError> {
        // Acquire and release: what an owner did under a lease happens before the next use.
        let leases = self.0.leases.load(Ordering::Acquire);
        if leases >= WRITE_LEASE || (access == Access::Write && leases > 0) {
            return Err(JobError::Borrowed { resource: self.to_string() });
        }
        Ok(())
    }
}

impl fmt::Display for SafetyRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.name.fmt(f)
    }
}

/// An owner's use of a resource. If it is forgotten, conflicting uses are refused for ever (H3).
pub struct Lease {
    record: SafetyRecord,
    access: Access,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.record.0.leases.fetch_sub(lease_weight(self.access), Ordering::Release);
    }
}
