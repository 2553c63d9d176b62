//! A ticket with which the batches of a job write one resource, each through a lane.
//!
//! The resource is used only when the job starts and when it finishes, under the claim for writing.

use ashlar_jobs::host::{Bind, Claims, Lane, LaneSet, Plan};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::host::WorldHost;
use super::resources::{ResourceBinding, ResourceKey};
use crate::error::Result;

/// It counts as a writer of the resource, which is the lanes' container.
pub struct ResourceLanes<L: Lane<Container: Sized>> {
    resource: ResourceBinding<L::Container>,
    lanes: LaneSet<L>,
}

impl<L: Lane<Container: Sized>> ResourceLanes<L> {
    pub(crate) fn new(key: ResourceKey) -> Self {
        Self { resource: ResourceBinding::new(key), lanes: LaneSet::default() }
    }
}

// SAFETY: a view reaches only one of the ticket's own lanes, and those cannot borrow the resource,
// since a `Lane` is `'static`.
unsafe impl<L: Lane<Container: Sized>> Ticket for ResourceLanes<L> {
    type View<'job> = L::View<'job>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the claim for writing was granted, and earlier users have finished (R2).
        let resource =
            unsafe { self.resource.write() }.expect("binding refuses a missing resource");
        self.lanes.split(resource.into_inner(), plan);
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> L::View<'job> {
        // SAFETY: the lanes are opened only by this ticket, once for each batch of its job.
        unsafe { self.lanes.open(batch) }
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // SAFETY: the claim lasts until this returns (R2), and no view reaches the resource.
        let resource =
            unsafe { self.resource.write() }.expect("binding refuses a missing resource");
        self.lanes.merge(resource.into_inner(), succeeded);
    }
}

// SAFETY: batches that run at once have different lanes.
unsafe impl<L: Lane<Container: Sized>> ParallelTicket for ResourceLanes<L> {}

// SAFETY: it claims the resource for writing, and a lane's container is `Send` (R3).
unsafe impl<Scope, L: Lane<Container: Sized>> Bind<WorldHost<'_, Scope>> for ResourceLanes<L> {
    unsafe fn bind(&mut self, host: &mut WorldHost<'_, Scope>, claims: &mut Claims) -> Result<()> {
        self.resource.claim(host, Access::Write, claims)?;
        self.resource.value.map(drop).ok_or_else(|| self.resource.key.missing())
    }
}
