//! Who may use a container or a component type: its last writer, its readers since, and the
//! guards that its owners hold.
//!
//! Every verdict here follows from what was scheduled and completed, never from what happens to
//! have finished (JOB-5).

use std::borrow::Cow;
use std::{fmt, ptr};

use crate::error::{Access, JobError, refuse_inside_job};
use crate::graph::{Ancestry, JobName, JobRef, Jobs, NewNode, ResourceName};
use crate::handle::{HandleList, JobHandle, tidy};
use crate::local_scope::StateMark;
use crate::panic::Postponement;
use crate::recycle::{RecycledArc, RecycledBox, RecycledVec};
use crate::scheduler::Scheduler;
use crate::sync::{AtomicU64, Mutex, Ordering};

/// Tracks the use of one resource. Clones refer to the same record.
#[derive(Clone)]
#[doc(alias = "AtomicSafetyHandle")]
pub struct SafetyRecord(RecycledArc<Record>);

struct Record {
    users: Mutex<Users>,
    /// The sum of the leases' weights. It rises under the lock, and falls without it.
    leases: AtomicU64,
    name: ResourceName,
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
struct Users {
    writer: JobHandle,
    /// Each of them depends on `writer`.
    readers: HandleList,
    disposed: bool,
    /// How often it has been handed out for writing.
    writes: u64,
    mark: StateMark,
}

impl Users {
    #[inline]
    fn count_write(&mut self) {
        self.writes += 1;
        self.mark.note_write();
    }

    /// An uncompleted job that conflicts with `access` and that `covers` does not vouch for.
    #[inline(always)]
    fn conflicting_job(
        &self,
        access: Access,
        mut covers: impl FnMut(&JobRef) -> bool,
    ) -> Option<(&JobRef, Access)> {
        if self.readers.is_clear() {
            return self
                .writer
                .uncompleted()
                .filter(|writer| !covers(writer))
                .zip(Some(Access::Write));
        }
        let readers = || self.readers.iter().filter_map(JobHandle::uncompleted);
        if access == Access::Write
            && let Some(reader) = readers().find(|reader| !covers(reader))
        {
            return Some((reader, Access::Read));
        }
        let writer = self.writer.uncompleted()?;
        // The newest reader vouches for the writer, and in a long chain it is much nearer.
        let is_covered = readers().next_back().is_some_and(&mut covers) || covers(writer);
        (!is_covered).then_some((writer, Access::Write))
    }
}

impl SafetyRecord {
    /// A record for something that errors will call `name`.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self::named(ResourceName::Given(name.into()))
    }

    pub(crate) fn named(name: ResourceName) -> Self {
        Self(RecycledArc::new(Record { users: Mutex::default(), leases: AtomicU64::new(0), name }))
    }

    /// What the job that disposes it is called.
    pub(crate) fn disposal_name(&self) -> JobName {
        JobName::Disposal(RecycledBox::new(self.0.name.clone()))
    }

    /// Adds to `handles` the jobs that `access` would have to wait for.
    #[inline]
    pub fn conflicting_jobs(&self, access: Access, handles: &mut HandleList) {
        let _postponement = Postponement::begin();
        let users = self.0.users.lock();
        handles.push(&users.writer);
        if access == Access::Write {
            users.readers.iter().for_each(|reader| handles.push(reader));
        }
    }

    /// Lets an owner use the resource until the lease is dropped (JOB-6). It never waits.
    pub fn lease(&self, access: Access) -> Result<Lease, JobError> {
        refuse_inside_job("use a container as its owner")?;
        let mut users = self.0.users.lock();
        self.check_owners(&users, access)?;
        let lease = self.lease_unless_held(&users, access)?;
        if access == Access::Write {
            users.count_write();
        }
        Ok(lease)
    }

    /// A lease for writing, which is given even if the resource is disposed.
    pub(crate) fn lease_to_replace(&self) -> Result<Lease, JobError> {
        refuse_inside_job("use a container as its owner")?;
        let users = self.0.users.lock();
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

    /// Refuses every later use. The caller holds a write lease.
    pub(crate) fn mark_disposed(&self) {
        self.0.users.lock().disposed = true;
    }

    /// The caller holds a write lease, and has given the resource another value, or none.
    pub(crate) fn set_replaced(&self, is_disposed: bool) {
        let mut users = self.0.users.lock();
        users.disposed = is_disposed;
        users.count_write();
    }

    pub(crate) fn write_count(&self) -> u64 {
        self.0.users.lock().writes
    }

    /// See [`StateMark::claim`].
    pub(crate) fn claim_as_state(&self, world: u32) -> bool {
        self.0.users.lock().mark.claim(world)
    }

    #[inline]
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

/// What one job's tickets ask for.
pub struct Claims {
    /// In the order they were made, so that the first conflict is the same on every run.
    claims: RecycledVec<Claim, 8>,
    aliased: Option<SafetyRecord>,
}

struct Claim {
    record: SafetyRecord,
    access: Access,
    /// Whether a ticket made it, and so hands out references.
    has_view: bool,
    /// Whether it is the last that the resource admits.
    disposes: bool,
}

impl Claims {
    #[inline]
    pub(crate) fn new() -> Self {
        Self { claims: RecycledVec::new(), aliased: None }
    }

    /// Claims a resource for one ticket. A second ticket for it is refused unless both only read.
    #[inline]
    pub fn add(&mut self, record: &SafetyRecord, access: Access) {
        self.merge(record, access, true);
    }

    /// Claims a resource that the job reads between its views, such as the enable bits that pick
    /// its rows. A ticket of the same job may still write it.
    pub fn add_incidental_read(&mut self, record: &SafetyRecord) {
        self.merge(record, Access::Read, false);
    }

    /// Claims a resource for the job that disposes it, which claims nothing else.
    pub(crate) fn add_disposal(&mut self, record: &SafetyRecord) {
        let record = record.clone();
        self.claims.push(Claim { record, access: Access::Write, has_view: true, disposes: true });
    }

    #[inline]
    fn merge(&mut self, record: &SafetyRecord, access: Access, has_view: bool) {
        let is_same = |claim: &&mut Claim| RecycledArc::ptr_eq(&claim.record.0, &record.0);
        let Some(earlier) = self.claims.iter_mut().find(is_same) else {
            return self.claims.push(Claim {
                record: record.clone(),
                access,
                has_view,
                disposes: false,
            });
        };
        earlier.access = earlier.access.max(access);
        if earlier.has_view && has_view && earlier.access == Access::Write {
            self.aliased.get_or_insert_with(|| record.clone());
        }
        earlier.has_view |= has_view;
    }

    #[inline]
    pub(crate) fn refuse_aliasing(&self, job: &JobName) -> Result<(), JobError> {
        let Some(record) = &self.aliased else { return Ok(()) };
        Err(JobError::Aliased { job: job.to_string(), resource: record.to_string() })
    }

    /// For a job that runs on its owner's thread, at once.
    pub(crate) fn lease_all(&self) -> Result<RecycledVec<Lease, 8>, JobError> {
        self.claims.iter().map(|claim| claim.record.lease(claim.access)).collect()
    }

    /// Checks every claim and, only if all pass, launches the job and records it. It is one step
    /// for other threads, which may share some of the resources.
    ///
    /// No user's code runs under the locks: a refused `node` is dropped after them, and so is the
    /// payload of an earlier job that a record, a queue or the scheduler lets go of.
    pub(crate) fn grant(
        &mut self,
        scheduler: &Scheduler,
        node: NewNode,
        name: JobName,
        dependencies: &mut Jobs,
    ) -> Result<JobHandle, JobError> {
        tidy(dependencies);
        let _postponement = Postponement::begin();
        let handle = match &*self.claims {
            [] => return Ok(scheduler.launch(node, name, dependencies)),
            [claim] => {
                let mut users = claim.record.0.users.lock();
                claim.check(&users, &name, &mut Ancestry::of(dependencies))?;
                let handle = scheduler.launch(node, name, dependencies);
                claim.enter(&mut users, &handle);
                handle
            }
            claims => {
                // Locking in address order rules out a deadlock with another scheduling thread.
                let mut by_address: RecycledVec<_, 8> = claims.iter().collect();
                by_address.sort_unstable_by_key(|claim| ptr::from_ref::<Record>(&claim.record.0));
                let mut locked = RecycledVec::<_, 8>::new();
                locked.extend(by_address.iter().map(|&claim| (claim, claim.record.0.users.lock())));
                locked.sort_unstable_by_key(|&(claim, _)| ptr::from_ref(claim));

                let mut ancestry = Ancestry::of(dependencies);
                locked
                    .iter()
                    .try_for_each(|(claim, users)| claim.check(users, &name, &mut ancestry))?;
                drop(ancestry);
                let handle = scheduler.launch(node, name, dependencies);
                locked.iter_mut().for_each(|(claim, users)| claim.enter(users, &handle));
                handle
            }
        };
        self.claims.clear();
        Ok(handle)
    }
}

impl Claim {
    #[inline(always)]
    fn check(
        &self,
        users: &Users,
        job: &JobName,
        ancestry: &mut Ancestry<'_>,
    ) -> Result<(), JobError> {
        self.record.check_owners(users, self.access)?;
        match users.conflicting_job(self.access, |job| ancestry.covers(job)) {
            None => Ok(()),
            Some((holder, holder_access)) => Err(self.conflict(job, holder, holder_access)),
        }
    }

    #[cold]
    fn conflict(&self, job: &JobName, holder: &JobRef, holder_access: Access) -> JobError {
        JobError::Conflict {
            job: job.to_string(),
            access: self.access,
            resource: self.record.to_string(),
            holder: holder.name.to_string(),
            holder_access,
        }
    }

    #[inline(always)]
    fn enter(&self, users: &mut Users, job: &JobHandle) {
        match self.access {
            Access::Read => users.readers.push(job),
            Access::Write => {
                users.writer = job.clone();
                users.readers.clear();
                users.disposed = self.disposes;
                users.count_write();
            }
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn an_incidental_read_neither_aliases_a_write_nor_hides_a_second_one() {
        let (record, mut claims) = (SafetyRecord::new("bits"), Claims::new());
        claims.add_incidental_read(&record);
        claims.add(&record, Access::Write);
        claims.add_incidental_read(&record);
        assert!(claims.aliased.is_none());
        claims.add(&record, Access::Read);
        assert!(claims.aliased.is_some());
    }
}
