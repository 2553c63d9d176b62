//! Scheduling through a store, and the one way in which a ticket is bound to it.

use std::mem::MaybeUninit;
use std::sync::Arc;

use ashlar_jobs::host::{Chaining, Claims, Host, Launched, PanicSink, RecycledVec, SafetyRecord};
use ashlar_jobs::{Access, Batch, JobHandle, Scheduler};

use super::chunk_list::{ArchetypeChunk, ChunkList};
use super::query_access::tables_of;
use super::query_data::QueryData;
use super::row_type::RowType;
use super::table_access::{Locator, RowKey, TableAccess};
use crate::error::{Error, Result};
use crate::raw::store::{DetachedView, RawStore, StoreView, TermPlanId};
use crate::raw::types::TypeIndex;

/// Chooses a job's dependencies, and may refuse it. A job that conflicts with one it does not follow
/// is refused whatever this says, and it never gets the store mutably (A2).
pub(crate) trait JobPolicy: Send {
    /// The job that is being bound is about to claim a type.
    fn claiming(&mut self, store: &RawStore, index: TypeIndex, access: Access);

    /// See [`Host::dependencies`].
    fn dependencies(&mut self, chaining: Chaining, uses_components: bool) -> Result<&[JobHandle]>;

    /// See [`Host::follows_containers_before`].
    fn follows_containers_before(&mut self) -> u64 {
        0
    }

    /// See [`Host::panic_sink`].
    fn panic_sink(&mut self) -> Option<&PanicSink>;

    /// Whether it will keep a handle of the job.
    fn keeps_handle(&mut self, _chaining: Chaining) -> bool {
        false
    }

    /// See [`Host::scheduled`].
    fn scheduled(&mut self, job: &mut Launched, chaining: Chaining);
}

/// A world, while a job is being scheduled through it. `Scope` is what the job iterates over, if
/// anything.
pub struct WorldHost<'w, Scope = ()> {
    pub(super) store: &'w mut RawStore,
    scheduler: &'w Scheduler,
    policy: &'w mut (dyn JobPolicy + 'static),
    pub(super) scope: Scope,
    uses_components: bool,
}

/// The scope of a job whose batches are the chunks of a list, which is fixed from here on (JOB-12).
pub struct OverChunks<'w>(pub(crate) &'w Arc<ChunkList>);

pub(crate) type ChunkHost<'w> = WorldHost<'w, OverChunks<'w>>;

impl<'w, Scope> WorldHost<'w, Scope> {
    #[inline]
    pub(crate) fn new(
        store: &'w mut RawStore,
        scheduler: &'w Scheduler,
        policy: &'w mut (dyn JobPolicy + 'static),
        scope: Scope,
    ) -> Self {
        store.query_claims.clear();
        Self { store, scheduler, policy, scope, uses_components: false }
    }

    /// What the job must claim in order to use a type.
    #[inline]
    pub(super) fn record(&mut self, index: TypeIndex, access: Access) -> &SafetyRecord {
        self.policy.claiming(self.store, index, access);
        self.uses_components = true;
        self.store.in_flight.record(index, &self.store.types)
    }

    /// Claims the types of a plan, in the chunks that fit it.
    #[inline(never)]
    fn claim_plan(&mut self, plan: TermPlanId, claims: &mut Claims) {
        for position in 0..self.store.term_plan(plan).accesses.len() {
            let (index, access) = self.store.term_plan(plan).accesses[position];
            self.claim_for_plan(plan, index, access, claims);
        }
    }

    /// Claims one type in those chunks. Where an earlier plan could meet this one, the claim is for
    /// the whole type instead, which refuses the job (H1).
    #[inline]
    pub(super) fn claim_for_plan(
        &mut self,
        plan: TermPlanId,
        index: TypeIndex,
        access: Access,
        claims: &mut Claims,
    ) {
        let clashes = |&(earlier, its_type, its_access): &(TermPlanId, TypeIndex, Access)| {
            (its_type == index && its_access.max(access) == Access::Write)
                && self.store.term_plan(earlier).may_meet(self.store.term_plan(plan), index)
        };
        match self.store.query_claims.iter().any(clashes) {
            true => claims.add(self.record(index, access), access),
            false => claims.add_part(self.record(index, access), access),
        }
        self.store.query_claims.push((plan, index, access));
    }
}

impl<Scope> Host for WorldHost<'_, Scope> {
    type Error = Error;

    fn scheduler(&self) -> &Scheduler {
        self.scheduler
    }

    #[inline]
    fn dependencies(&mut self, chaining: Chaining) -> Result<&[JobHandle]> {
        self.policy.dependencies(chaining, self.uses_components)
    }

    #[inline]
    fn follows_containers_before(&mut self) -> u64 {
        self.policy.follows_containers_before()
    }

    #[inline]
    fn panic_sink(&mut self) -> Option<&PanicSink> {
        self.policy.panic_sink()
    }

    #[inline]
    fn handles_kept(&mut self, chaining: Chaining) -> usize {
        1 + usize::from(self.policy.keeps_handle(chaining))
    }

    #[inline]
    fn scheduled(&mut self, job: &mut Launched, chaining: Chaining) {
        // First, so that a policy which panics cannot break S7.
        self.store.in_flight.add_launched(job);
        self.policy.scheduled(job, chaining);
    }
}

/// What a ticket takes from its store when its job is scheduled. Until then it belongs to no world.
#[derive(Clone, Default)]
pub(super) struct Binding {
    store: DetachedView,
    /// The claimed types in the ticket's own order, unless it keeps their tables instead.
    pub(super) types: RecycledVec<TypeIndex, 4>,
    /// If a batch is a chunk: which one, by the batch's index.
    chunks: Option<Arc<ChunkList>>,
}

impl Binding {
    /// Forgets any earlier store.
    #[inline]
    pub(super) fn reset(&mut self, store: &RawStore, chunks: Option<&OverChunks<'_>>) {
        self.store = store.view().detach();
        chunks.inspect(|chunks| chunks.0.assert_distinct(store.view()));
        self.chunks = chunks.map(|chunks| Arc::clone(chunks.0));
        self.types.clear();
    }

    /// Claims one more type.
    pub(super) fn claim<Scope>(
        &mut self,
        host: &mut WorldHost<'_, Scope>,
        row_type: impl RowType,
        access: Access,
        claims: &mut Claims,
    ) -> Result<()> {
        row_type.check_loan(access)?;
        let index = host.store.register(row_type.key())?;
        claims.add(host.record(index, access), access);
        self.types.push(index);
        Ok(())
    }

    /// # Safety
    /// The result ends with the job that the ticket was bound for.
    #[inline(always)]
    pub(super) unsafe fn open<'job>(&'job self, batch: &Batch) -> OpenBinding<'job> {
        // SAFETY: the store's structure stands still until that job has finished (A2).
        OpenBinding { store: unsafe { self.store.attach() }, binding: self, batch: batch.index() }
    }
}

/// A binding, during one batch of its job.
#[derive(Clone, Copy)]
pub(super) struct OpenBinding<'job> {
    pub(super) store: StoreView<'job>,
    pub(super) binding: &'job Binding,
    pub(super) batch: usize,
}

impl<'job> OpenBinding<'job> {
    #[inline(always)]
    pub(super) fn chunks(self) -> &'job ChunkList {
        self.binding.chunks.as_deref().expect("the ticket is bound to a list of chunks")
    }

    /// Panics if the job has more batches than chunks.
    #[inline(always)]
    pub(super) fn chunk(self) -> ArchetypeChunk<'job> {
        self.chunks().get(self.store, self.batch)
    }

    /// # Safety
    /// The ticket's one claim is for that type and access. If other batches run meanwhile and it
    /// writes, `Key` is a row, or their entities differ.
    #[inline(always)]
    pub(super) unsafe fn table<R: RowType + 'job, Key: RowKey>(
        self,
        row_type: R,
        access: Access,
    ) -> TableAccess<'job, R, Key> {
        let chunk = self.binding.chunks.is_some().then(|| self.chunk());
        let locator = Locator::new(self.store, self.binding.types.first().copied(), chunk);
        // SAFETY: the job has the type (A2), and no other view writes these rows or reads those
        // that this one writes (A3).
        unsafe { TableAccess::new(locator, row_type, access) }
    }
}

/// The tables of `Q`, found once for all batches. They are set when the ticket is bound, and may
/// dangle once its job has finished.
pub(super) struct BoundTables<Q: QueryData>(MaybeUninit<Q::Tables<'static>>);

impl<Q: QueryData> BoundTables<Q> {
    #[inline]
    pub(super) fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// Claims the types of `Q`, whose plan this is.
    #[inline]
    pub(super) fn bind<Scope>(
        &mut self,
        host: &mut WorldHost<'_, Scope>,
        plan: TermPlanId,
        claims: &mut Claims,
    ) {
        host.claim_plan(plan, claims);
        let tables = tables_of::<Q>(host.store.view(), host.store.term_plan(plan));
        // SAFETY: the two types differ only in a lifetime, and a `MaybeUninit` may dangle.
        unsafe { self.0.as_mut_ptr().cast::<Q::Tables<'_>>().write(tables) };
    }

    /// # Safety
    /// The ticket that has these tables is open.
    #[inline(always)]
    pub(super) unsafe fn get(&self) -> Q::Tables<'_> {
        // SAFETY: an open ticket has been bound, and its store's tables stand still (A2).
        Q::shorten(unsafe { self.0.assume_init() })
    }
}

/// Implements `Ticket` for a struct with a `binding`. The expression makes the view.
macro_rules! ticket {
    (
        impl[$($generics:tt)*] $ticket:ty => $view:ty,
        |$this:pat_param, $open:ident| $make_view:expr
    ) => {
        // SAFETY: the view is made from the binding, which has only the types that were claimed.
        unsafe impl<$($generics)*> Ticket for $ticket {
            type View<'job> = $view;

            #[inline(always)]
            unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
                // SAFETY: a ticket is opened only in its job, and the view ends with its batch.
                let ($this, $open) = (self, unsafe { self.binding.open(batch) });
                $make_view
            }
        }
    };
}

/// Implements `Bind` for such a struct. The last expression claims all that its view uses.
macro_rules! bind {
    (
        impl[$($generics:tt)*] $ticket:ty, in $scope:ty,
        |$this:ident, $host:ident, $claims:ident| chunks = $chunks:expr, $claim:expr
    ) => {
        // SAFETY: the binding is made anew from the store in which the claims are made.
        unsafe impl<$($generics)*> Bind<WorldHost<'_, $scope>> for $ticket {
            unsafe fn bind(
                &mut self,
                $host: &mut WorldHost<'_, $scope>,
                $claims: &mut Claims,
            ) -> Result<()> {
                let $this = self;
                $this.binding.reset($host.store, $chunks);
                $claim
            }
        }
    };
}
