//! What a job's tickets ask of the [safety records](super::safety), and the one step in which that is
//! checked and the job is launched.

use std::mem::ManuallyDrop;

use super::Access;
use super::job::{Ancestry, Jobs, Launched, NewJob, sort_uncompleted};
use super::memory::RecycledVec;
use super::safety::{Lease, SafetyRecord};
use crate::error::JobError;
use crate::name::{JobName, ResourceName};
use crate::panic::DeferredDrops;
use crate::scheduler::Scheduler;

/// What one job's tickets ask for.
pub struct Claims(RecycledVec<Claim, 8>);

struct Claim {
    /// A counted reference, or an uncounted copy if the record is confined. Such a record outlives it.
    record: ManuallyDrop<SafetyRecord>,
    access: Access,
    extent: Extent,
    /// How many claims were made before it.
    place: u32,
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
        Self(RecycledVec::new())
    }

    /// Claims a resource for one ticket. A second ticket for it is refused unless both only read.
    #[inline]
    pub fn add(&mut self, record: &SafetyRecord, access: Access) {
        self.push(record, access, Extent::Whole);
    }

    /// Claims a part of a resource, which the caller knows to be apart from the job's other parts of
    /// it, unless both only read. Other jobs are kept from the whole.
    #[inline]
    pub fn add_part(&mut self, record: &SafetyRecord, access: Access) {
        self.push(record, access, Extent::Part);
    }

    /// Claims a resource that the job reads between its views, such as the enable bits that pick
    /// its rows. A ticket of the same job may still write it.
    pub fn add_incidental_read(&mut self, record: &SafetyRecord) {
        self.push(record, Access::Read, Extent::Nothing);
    }

    #[inline]
    fn push(&mut self, record: &SafetyRecord, access: Access, extent: Extent) {
        let record = match record.is_confined() {
            // SAFETY: a confined record outlives its claims, and `Claim` does not drop this copy.
            true => ManuallyDrop::new(unsafe { std::ptr::read(record) }),
            false => ManuallyDrop::new(record.clone()),
        };
        let place = u32::try_from(self.0.len()).unwrap_or(u32::MAX);
        self.0.push(Claim { record, access, extent, place });
    }

    /// Leaves one claim for each resource, in the order of their addresses. It refuses a job that
    /// would alias one (JOB-9).
    #[inline(always)]
    pub(super) fn merge(&mut self, job: &JobName) -> Result<(), JobError> {
        match &mut *self.0 {
            [] | [_] => Ok(()),
            claims => {
                claims.sort_unstable_by_key(|claim| (claim.record.address(), claim.place));
                let has_twins = claims.windows(2).any(|pair| pair[0].is_twin_of(&pair[1]));
                if has_twins { self.merge_twins(job) } else { Ok(()) }
            }
        }
    }

    fn merge_twins(&mut self, job: &JobName) -> Result<(), JobError> {
        // The earliest claim that aliases is reported, since addresses differ from run to run.
        let mut aliased: Option<(u32, String)> = None;
        for twins in self.0.chunk_by_mut(Claim::is_twin_of) {
            let [first, later @ ..] = twins else { continue };
            for claim in later {
                if first.absorb(claim).is_err()
                    && aliased.as_ref().is_none_or(|&(place, _)| claim.place < place)
                {
                    aliased = Some((claim.place, claim.record.to_string()));
                }
            }
        }
        if let Some((_, resource)) = aliased {
            return Err(JobError::Aliased { job: job.to_string(), resource });
        }
        let mut previous = None;
        self.0.retain(|claim| previous.replace(claim.record.address()) != previous);
        Ok(())
    }

    /// Adds to `dependencies` the jobs with ids below `before` that conflict over a container.
    #[inline]
    pub(super) fn follow_containers(&self, before: u64, dependencies: &mut Jobs) {
        for Claim { record, access, .. } in self.0.iter().filter(|_| before > 0) {
            if matches!(record.name(), ResourceName::Container(..)) {
                record.add_users_before(before, *access, dependencies);
            }
        }
    }

    /// For a job that runs on its owner's thread, at once.
    pub(super) fn lease_all(&mut self) -> Result<RecycledVec<Lease, 8>, JobError> {
        self.0.sort_unstable_by_key(|claim| claim.place);
        self.0.iter().map(|claim| claim.record.lease(claim.access)).collect()
    }

    /// Checks every claim and, only if all pass, launches the job and records it (invariant 2 of
    /// `safety`). The claims have been merged. The job comes with `spare` references for the caller.
    ///
    /// The caller forgets the guard once the job's host knows of it, since unwinding before that would
    /// leave the job free to race.
    ///
    /// No user's code runs under the locks: a refused `job` is dropped after them, and so is the
    /// panic payload of an earlier job that a record lets go of.
    pub(super) fn grant(
        &self,
        job: NewJob,
        name: JobName,
        scheduler: &Scheduler,
        dependencies: &mut Jobs,
        spare: usize,
    ) -> Result<(Launched, AbortOnDrop), JobError> {
        sort_uncompleted(dependencies);
        let (claims, pool) = (&*self.0, scheduler.pool());
        let spare = spare + claims.len();
        let (guard, mut launched);
        if claims.is_empty() {
            (guard, launched) = (AbortOnDrop, job.launch(name, pool, dependencies, spare));
        } else {
            let _deferred = DeferredDrops::begin();
            // Locking in address order rules out a deadlock with another scheduling thread.
            let mut locks = RecycledVec::<_, 8>::new();
            for claim in claims {
                claim.record.lock().into_iter().for_each(|lock| locks.push(lock));
            }
            // SAFETY: `locks` has each claim's lock until this block ends, and no borrow leaves the block.
            let users = |at: usize| unsafe { claims[at].record.users_unlocked() };

            let (mut ancestry, mut earliest) = (Ancestry::of(dependencies), None);
            for (at, Claim { record, access, place, .. }) in claims.iter().enumerate() {
                if let Err(refusal) = record.check_job(&users(at), &name, *access, &mut ancestry) {
                    keep_if_earliest(&mut earliest, *place, refusal);
                }
            }
            drop(ancestry);
            earliest.map_or(Ok(()), |earliest| Err(earliest.1))?;

            (guard, launched) = (AbortOnDrop, job.launch(name, pool, dependencies, spare));
            for (at, claim) in claims.iter().enumerate() {
                users(at).enter(launched.copy(), claim.access);
            }
        }
        // The host must hear of this very job, so code outside `raw` gets no `&mut` to swap it through.
        scheduler.dispatch(&launched.job, launched.ready.take());
        Ok((launched, guard))
    }
}

/// The earliest claim's refusal is reported, since addresses differ from run to run.
#[cold]
fn keep_if_earliest(earliest: &mut Option<Box<(u32, JobError)>>, place: u32, refusal: JobError) {
    if earliest.as_ref().is_none_or(|earliest| place < earliest.0) {
        *earliest = Some(Box::new((place, refusal)));
    }
}

impl Claim {
    #[inline]
    fn is_twin_of(&self, other: &Self) -> bool {
        self.record.address() == other.record.address()
    }

    /// Widens this claim to cover `twin`. Fails if their references could alias.
    fn absorb(&mut self, twin: &Self) -> Result<(), ()> {
        let smaller = self.extent.min(twin.extent);
        (self.access, self.extent) = (self.access.max(twin.access), self.extent.max(twin.extent));
        let overlaps = smaller > Extent::Nothing && self.extent == Extent::Whole;
        if overlaps && self.access == Access::Write { Err(()) } else { Ok(()) }
    }
}

impl Drop for Claim {
    #[inline]
    fn drop(&mut self) {
        if !self.record.is_confined() {
            // SAFETY: `push` counted this reference, and it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.record) }
        }
    }
}

/// Ends the process if it is dropped. Forget it after steps that must not be cut short by a panic.
pub struct AbortOnDrop;

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        std::process::abort();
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
        assert!(claims.merge(&JobName::Combined).is_ok());
        assert!(matches!(*claims.0, [Claim { access: Access::Write, .. }]));
        claims.add(&record, Access::Read);
        assert!(claims.merge(&JobName::Combined).is_err());
    }

    #[test]
    fn the_first_ticket_that_aliases_is_named_wherever_the_records_lie() {
        let records = ["left", "right"].map(SafetyRecord::new);
        for order in [[0, 1, 1, 0], [1, 0, 0, 1]] {
            let mut claims = Claims::new();
            order.iter().for_each(|&at| claims.add(&records[at], Access::Write));
            let refusal = claims.merge(&JobName::Combined).unwrap_err();
            let expected = records[order[2]].to_string();
            assert!(matches!(refusal, JobError::Aliased { resource, .. } if resource == expected));
        }
    }
}
