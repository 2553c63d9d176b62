//! The tickets of a job whose batches are the chunks of a query.

use std::any::TypeId;

use ashlar_jobs::host::{Bind, Claims, Plan, with_vectors};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::chunk_list::{ArchetypeChunk, ChunkFilter};
use super::host::{Binding, BoundTables, ChunkHost, OverChunks, WorldHost};
use super::loops::{fold_rows, unfolded};
use super::query_data::{Features, QueryData};

use crate::error::{Error, Result};
use crate::raw::store::{Part, TermPlan};

/// A chunk job's ticket that opens, for each chunk, into the [columns](QueryData::Column) of `Q`.
///
/// The job's query must require the types of `Q` that are not in an `Option`.
#[doc(alias("ComponentTypeHandle", "BufferTypeHandle", "EntityTypeHandle"))]
pub struct Columns<Q: QueryData> {
    binding: Binding,
    tables: BoundTables<Q>,
}

impl<Q: QueryData> Columns<Q> {
    /// A ticket for whichever query it is scheduled with.
    pub fn new() -> Self {
        Self { binding: Binding::default(), tables: BoundTables::new() }
    }
}

ticket!(impl[Q: QueryData] Columns<Q> => Q::Column<'job>, |ticket, open| {
    // SAFETY: the ticket is open.
    let (tables, chunk) = (unsafe { ticket.tables.get() }, open.chunk());
    // SAFETY: the ticket claimed a plan for `Q` (A2), and this batch alone has the chunk (A3).
    unsafe { Q::column(Q::fetch(&tables, &chunk, open.store.now), chunk.count()) }
});
bind!(impl[Q: QueryData] Columns<Q>, in OverChunks<'_>, |ticket, host, claims|
    chunks = Some(&host.scope),
    bind_tables(&mut ticket.tables, host, claims, refuse_row_data));

// SAFETY: each batch has its own chunk (A3), and a column reaches no other.
unsafe impl<Q: QueryData> ParallelTicket for Columns<Q> {}

#[inline(always)]
fn bind_tables<Q: QueryData>(
    tables: &mut BoundTables<Q>,
    host: &mut WorldHost<'_, OverChunks<'_>>,
    claims: &mut Claims,
    check: impl FnOnce(Features, &TermPlan) -> Result<()>,
) -> Result<()> {
    let plan = host.store.plan::<Q>()?;
    check(Q::FEATURES, host.store.term_plan(plan))?;
    host.scope.0.check_required(host.store.term_plan(plan))?;
    tables.bind(host, plan, claims);
    Ok(())
}

#[inline(always)]
fn refuse_row_data(features: Features, _: &TermPlan) -> Result<()> {
    match features.has(Features::FILTER) || features.has(Features::OTHER_ROWS) {
        true => Err(Error::NotAColumn),
        false => Ok(()),
    }
}

#[inline(always)]
fn refuse_racing_rows(features: Features, plan: &TermPlan) -> Result<()> {
    if features.has(Features::OTHER_ROWS) {
        let mut others = plan.terms.iter().filter(|(term, _)| term.part == Part::OtherRows);
        if let Some((term, _)) =
            others.find(|&&(_, index)| plan.accesses.contains(&(index, Access::Write)))
        {
            return Err(Error::OthersInParallel { component: term.key.name() });
        }
    }
    Ok(())
}

/// A chunk job's ticket that opens into `&[T]`.
pub type ReadColumn<T> = Columns<&'static T>;

/// A chunk job's ticket that opens into `&mut [T]`.
pub type WriteColumn<T> = Columns<&'static mut T>;

impl<Q: QueryData> Default for Columns<Q> {
    fn default() -> Self {
        Self::new()
    }
}

/// The matching rows of one batch's chunk, and what `Q` borrows from them.
pub struct MatchedRows<'job, Q: QueryData> {
    fetch: Q::Fetch,
    chunk: ArchetypeChunk<'job>,
}

impl<'job, Q: QueryData> MatchedRows<'job, Q> {
    #[inline(always)]
    pub(crate) fn chunk(&self) -> &ArchetypeChunk<'job> {
        &self.chunk
    }

    #[inline(always)]
    pub(crate) fn for_each(self, batch: &Batch, visit: impl FnMut(Q::Item<'_>)) {
        let (fetch, rows, visit) = (self.fetch, self.chunk.rows(), &mut unfolded(visit));
        // The job's loop is compiled for these vectors already, so the optimiser removes this choice.
        // SAFETY: the ticket claimed a plan for `Q` (A2), and this batch alone has the chunk (A3).
        // `visit` takes an item of any lifetime, so it cannot keep one.
        with_vectors!(batch.vectors(), |vectors| unsafe {
            fold_rows::<Q, ()>(vectors, fetch, rows, (), visit)
        });
    }
}

/// Borrows the rows of `Q` and opens the job's tickets only for a chunk in which some row matches, so
/// that the other chunks are not stamped. Versions and enable bits are tested when the job runs (JOB-12).
///
/// Unless it is `PARALLEL`, it may read the other rows of a type that it writes.
pub(crate) struct IfMatched<F, Q: QueryData, T, const PARALLEL: bool> {
    binding: Binding,
    filter: F,
    tables: BoundTables<Q>,
    tickets: T,
}

impl<F, Q: QueryData, T, const PARALLEL: bool> IfMatched<F, Q, T, PARALLEL> {
    #[inline]
    pub(crate) fn new(filter: F, tickets: T) -> Self {
        Self { binding: Binding::default(), filter, tables: BoundTables::new(), tickets }
    }
}

// SAFETY: the inner tickets go through each step when this one does. The filter sees no value.
unsafe impl<F: ChunkFilter, Q: QueryData, T: Ticket, const PARALLEL: bool> Ticket
    for IfMatched<F, Q, T, PARALLEL>
{
    type View<'job> = Option<(MatchedRows<'job, Q>, T::View<'job>)>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the inner tickets were bound with this one, and start with it.
        unsafe { self.tickets.start(plan) }
    }

    #[inline(always)]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        // SAFETY: a ticket is opened only in its job, and the view ends with its batch.
        let open = unsafe { self.binding.open(batch) };
        let chunk = open.chunks().get_matching(open.store, &self.filter, open.batch)?;
        // SAFETY: this ticket is open.
        let fetch = Q::fetch(&unsafe { self.tables.get() }, &chunk, open.store.now);
        // SAFETY: the inner tickets have started, and are opened at most once for this batch.
        Some((MatchedRows { fetch, chunk }, unsafe { self.tickets.open(batch) }))
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // SAFETY: the inner tickets' views were part of this one's, which have ended.
        unsafe { self.tickets.finish(succeeded) }
    }
}

// SAFETY: the inner tickets' views do not race, and the filter is only shared. Each batch has its own chunk
// (A3), and reads in others only what none of them writes (A5).
unsafe impl<F: ChunkFilter, Q: QueryData, T: ParallelTicket> ParallelTicket
    for IfMatched<F, Q, T, true>
{
}

// SAFETY: the plan of `Q` and the inner tickets claim all the values that the view reaches.
unsafe impl<'w, F: ChunkFilter, Q: QueryData, T: Bind<ChunkHost<'w>>, const PARALLEL: bool>
    Bind<ChunkHost<'w>> for IfMatched<F, Q, T, PARALLEL>
{
    unsafe fn bind(&mut self, host: &mut ChunkHost<'w>, claims: &mut Claims) -> Result<()> {
        // A chunk job borrows no rows, and `()` has no tables to set.
        if TypeId::of::<Q>() != TypeId::of::<()>() {
            let check = |features, plan: &TermPlan| {
                if PARALLEL { refuse_racing_rows(features, plan) } else { Ok(()) }
            };
            bind_tables(&mut self.tables, host, claims, check)?;
        }
        // SAFETY: the inner tickets are bound for the same job as this one, and dropped with it.
        unsafe { self.tickets.bind(host, claims)? };
        self.binding.reset(host.store, Some(&host.scope));
        for index in self.filter.deciding_types() {
            claims.add_incidental_read(host.record(index, Access::Read));
        }
        Ok(())
    }
}
