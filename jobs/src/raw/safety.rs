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

use std::borrow::Cow;
use std::{fmt, ptr};

use super::Access;
use super::job::{Ancestry, HandleList, JobHandle, JobRef, Jobs, NewJob, sort_uncompleted};
use super::memory::{RecycledArc, RecycledVec};
use super::sync::{AtomicU64, Mutex, MutexGuard, Ordering};
use crate::error::{JobError, refuse_inside_job};
use crate::local_scope::StateMark;
use crate::name::{JobName, ResourceName};
use crate::panic::DeferredDrops;
use crate::recording::JobMode;
use crate::scheduler::Scheduler;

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

    pub(crate) fn named(name: ResourceName) -> Self {
        Self(RecycledArc::new(Record { users: Mutex::default(), leases: AtomicU64::new(0), name }))
    }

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
    pub(super) fn lease_to_replace(&self) -> Result<Lease, JobError> {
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

    /// The caller holds a write lease, and has given the resource another value, or none.
    pub(crate) fn set_replaced(&self, is_disposed: bool) {
        let mut users = self.0.users.lock();
        users.disposed = is_disposed;
        users.count_write();
    }

    /// A number that rises whenever the resource is handed out for writing.
    pub fn write_count(&self) -> u64 {
        self.0.users.lock().writes
    }

    /// See [`StateMark::claim`].
    pub fn claim_as_state(&self, world: u32) -> bool {
        self.0.users.lock().mark.claim(world)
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

/// What one job's tickets ask for.
#[repr(C)] // In the other order, making one zeroes the unused claims too.
pub struct Claims {
    aliased: Option<SafetyRecord>,
    claims: RecycledVec<Claim, 8>,
}

struct Claim {
    record: SafetyRecord,
    access: Access,
    extent: Extent,
    /// How many claims were made before it.
    place: usize,
}

/// How much of a resource a claim hands out references to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    Nothing,
    Part,
    Whole,
}

impl Claims {
    #[inline]
    pub(super) fn new() -> Self {
        Self { claims: RecycledVec::new(), aliased: None }
    }

    /// Claims a resource for one ticket. A second ticket for it is refused unless both only read.
    #[inline]
    pub fn add(&mut self, record: &SafetyRecord, access: Access) {
        self.merge(record, access, Extent::Whole);
    }

    /// Claims a part of a resource, which the caller knows to be apart from the job's other parts of
    /// it, unless both only read. Other jobs are kept from the whole.
    #[inline]
    pub fn add_part(&mut self, record: &SafetyRecord, access: Access) {
        self.merge(record, access, Extent::Part);
    }

    /// Claims a resource that the job reads between its views, such as the enable bits that pick
    /// its rows. A ticket of the same job may still write it.
    pub fn add_incidental_read(&mut self, record: &SafetyRecord) {
        self.merge(record, Access::Read, Extent::Nothing);
    }

    #[inline]
    fn merge(&mut self, record: &SafetyRecord, access: Access, extent: Extent) {
        let is_same = |claim: &&mut Claim| RecycledArc::ptr_eq(&claim.record.0, &record.0);
        let Some(earlier) = self.claims.iter_mut().find(is_same) else {
            let place = self.claims.len();
            return self.claims.push(Claim { record: record.clone(), access, extent, place });
        };
        earlier.access = earlier.access.max(access);
        let (smaller, larger) = (earlier.extent.min(extent), earlier.extent.max(extent));
        if smaller > Extent::Nothing && larger == Extent::Whole && earlier.access == Access::Write {
            self.aliased.get_or_insert_with(|| record.clone());
        }
        earlier.extent = larger;
    }

    #[inline(always)]
    pub(super) fn refuse_aliasing(&self, job: &JobName) -> Result<(), JobError> {
        let Some(record) = &self.aliased else { return Ok(()) };
        Err(JobError::Aliased { job: job.to_string(), resource: record.to_string() })
    }

    /// Adds to `dependencies` the jobs with ids below `before` that conflict over a container.
    #[inline]
    pub(super) fn follow_containers(&self, before: u64, dependencies: &mut Jobs) {
        for claim in self.claims.iter().filter(|_| before > 0) {
            if matches!(claim.record.name(), ResourceName::Container(..)) {
                claim.follow_users(before, dependencies);
            }
        }
    }

    /// For a job that runs on its owner's thread, at once.
    pub(super) fn lease_all(&self) -> Result<RecycledVec<Lease, 8>, JobError> {
        self.claims.iter().map(|claim| claim.record.lease(claim.access)).collect()
    }

    /// Checks every claim and, only if all pass, launches the job and records it (invariant 2). The
    /// caller forgets the guard once the job's host knows of it, since unwinding before that would
    /// leave the job free to race.
    ///
    /// No user's code runs under the locks: a refused `job` is dropped after them, and so is the
    /// panic payload of an earlier job that a record lets go of.
    pub(super) fn grant(
        &mut self,
        job: NewJob,
        mut name: JobName,
        scheduler: &Scheduler,
        mode: JobMode,
        dependencies: &mut Jobs,
    ) -> Result<(JobHandle, AbortOnDrop), JobError> {
        if let Some(log) = scheduler.log_job(&name, mode, dependencies) {
            name.add_extras().log = Some(log);
        }
        sort_uncompleted(dependencies);
        let pool = scheduler.pool();
        let (guard, handle, ready);
        match &mut *self.claims {
            [] => (guard, (handle, ready)) = (AbortOnDrop, job.launch(name, pool, dependencies)),
            // The usual job of a system, which needs no list of locks.
            [claim] => {
                let _deferred = DeferredDrops::begin();
                let mut users = claim.record.0.users.lock();
                claim.check(&users, &name, &mut Ancestry::of(dependencies))?;
                (guard, (handle, ready)) = (AbortOnDrop, job.launch(name, pool, dependencies));
                claim.enter(&mut users, &handle);
            }
            claims => {
                let _deferred = DeferredDrops::begin();
                let mut locked = Locked::new();
                lock_and_check(claims, &mut locked, &name, dependencies)?;
                (guard, (handle, ready)) = (AbortOnDrop, job.launch(name, pool, dependencies));
                locked.drain().for_each(|(claim, mut users)| claim.enter(&mut users, &handle));
            }
        }
        self.claims.clear();
        scheduler.dispatch(&handle, ready);
        Ok((handle, guard))
    }
}

type Locked<'a> = RecycledVec<(&'a Claim, MutexGuard<'a, Users>), 8>;

fn lock_and_check<'a>(
    claims: &'a mut [Claim],
    locked: &mut Locked<'a>,
    job: &JobName,
    dependencies: &[JobRef],
) -> Result<(), JobError> {
    // Locking in address order rules out a deadlock with another scheduling thread.
    claims.sort_unstable_by_key(|claim| claim.record.address());
    let (mut ancestry, mut refusals) = (Ancestry::of(dependencies), Vec::new());
    for claim in &*claims {
        let users = claim.record.0.users.lock();
        if let Err(refusal) = claim.check(&users, job, &mut ancestry) {
            refusals.push((claim.place, refusal));
        }
        locked.push((claim, users));
    }
    // The earliest claim's refusal is reported, since addresses differ from run to run.
    refusals.into_iter().min_by_key(|&(place, _)| place).map_or(Ok(()), |(_, first)| Err(first))
}

/// Ends the process if it is dropped. Forget it after steps that must not be cut short by a panic.
pub struct AbortOnDrop;

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        std::process::abort();
    }
}

impl Claim {
    fn follow_users(&self, before: u64, dependencies: &mut Jobs) {
        let users = self.record.0.users.lock();
        let readers = users.readers.jobs().take_while(|_| self.access == Access::Write);
        let conflicting = users.writer.uncompleted().into_iter().chain(readers);
        dependencies.extend(conflicting.filter(|job| job.id < before).cloned());
    }

    #[inline(always)]
    fn check(&self, users: &Users, job: &JobName, ancestry: &mut Ancestry) -> Result<(), JobError> {
        self.record.check_owners(users, self.access)?;
        let conflict = users.conflicting_job(self.access, |job| ancestry.covers(job));
        let Some((holder, holder_access)) = conflict else { return Ok(()) };
        let (job, access, resource) = (job.to_string(), self.access, self.record.to_string());
        let holder = holder.name.to_string();
        Err(JobError::Conflict { job, access, resource, holder, holder_access })
    }

    #[inline(always)]
    fn enter(&self, users: &mut Users, job: &JobHandle) {
        match self.access {
            Access::Read => users.readers.push(job),
            Access::Write => {
                users.writer = job.clone();
                users.readers.clear();
                users.disposed = job.0.as_ref().is_some_and(|job| job.name.is_disposal());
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
