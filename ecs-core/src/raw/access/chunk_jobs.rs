//! The tickets of a job whose batches are the chunks of a query.

use std::mem::MaybeUninit;

use ashlar_jobs::host::{Bind, Claims, Plan};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::chunk_list::{ArchetypeChunk, ChunkFilter};
use super::host::{Binding, ChunkHost, OpenBinding, OverChunks, WorldHost};
use super::loops::{tables_of, visit_rows};
use super::query_data::QueryData;
use super::vectors::with_widest_vectors;
use crate::error::Result;
use crate::raw::store::TermPlanId;

macro_rules! query_ticket {
    ($(#[$docs:meta])* $ticket:ident => $view:ty = $from_fetched:expr) => {
        $(#[$docs])*
        pub struct $ticket<Q: QueryData> {
            binding: Binding,
            tables: BoundTables<Q>,
        }

        impl<Q: QueryData> $ticket<Q> {
            /// A ticket for whichever query it is scheduled with.
            pub fn new() -> Self {
                Self { binding: Binding::default(), tables: BoundTables(MaybeUninit::uninit()) }
            }
        }

        ticket!(impl[Q: QueryData] $ticket<Q> => $view, |ticket, open| {
            // SAFETY: the binding is this ticket's.
            $from_fetched(unsafe { ticket.tables.fetch(open) })
        });
        bind!(impl[Q: QueryData] $ticket<Q>, in OverChunks<'_>, |ticket, host, claims|
            chunks = Some(&host.scope),
            ticket.tables.bind(host, claims));
        // SAFETY: each batch has its own chunk (A3).
        unsafe impl<Q: QueryData> ParallelTicket for $ticket<Q> {}
    };
}

query_ticket! {
    /// A chunk job's ticket that opens, for each chunk, into the [columns](QueryData::Column) of `Q`.
    ///
    /// The job's query must require the types of `Q` that are not in an `Option`.
    #[doc(alias("ComponentTypeHandle", "BufferTypeHandle", "EntityTypeHandle"))]
    Columns => Q::Column<'job> = FetchedChunk::into_columns
}

query_ticket! {
    /// Like [`Columns`], for a job that borrows row by row.
    RowsOf => FetchedChunk<'job, Q> = std::convert::identity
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

/// The tables of `Q`, found once for all batches. They are set when the ticket is bound, and may
/// dangle once its job has finished.
struct BoundTables<Q: QueryData>(MaybeUninit<Q::Tables<'static>>);

impl<Q: QueryData> BoundTables<Q> {
    /// Claims the types of `Q`.
    #[inline]
    fn bind(&mut self, host: &mut WorldHost<OverChunks>, claims: &mut Claims) -> Result<()> {
        let plan = host.store.plan::<Q>()?;
        claim_plan(host, plan, claims)?;
        let tables = tables_of::<Q>(host.store.view(), host.store.term_plan(plan));
        // SAFETY: the two types differ only in a lifetime, and a `MaybeUninit` may dangle.
        unsafe { self.0.as_mut_ptr().cast::<Q::Tables<'_>>().write(tables) };
        Ok(())
    }

    /// # Safety
    /// `open` is the binding of the ticket that has these tables.
    #[inline(always)]
    unsafe fn fetch<'job>(&'job self, open: OpenBinding<'job>) -> FetchedChunk<'job, Q> {
        // SAFETY: an open ticket has been bound, and its store's tables stand still (A2).
        let (tables, chunk) = (unsafe { self.0.assume_init_ref() }, open.chunk());
        FetchedChunk { fetch: Q::fetch(tables, &chunk, open.store.now), chunk }
    }
}

/// What `Q` borrows from the chunk of one batch.
pub struct FetchedChunk<'job, Q: QueryData> {
    fetch: Q::Fetch,
    chunk: ArchetypeChunk<'job>,
}

impl<'job, Q: QueryData> FetchedChunk<'job, Q> {
    #[inline]
    fn into_columns(self) -> Q::Column<'job> {
        // SAFETY: the ticket claimed a plan for `Q` (A2), and this batch alone has the chunk (A3).
        unsafe { Q::column(self.fetch, self.chunk.count()) }
    }

    /// Visits those of its rows that match in `matched`.
    #[inline(always)]
    pub(crate) fn for_each(self, matched: &ArchetypeChunk<'_>, mut visit: impl FnMut(Q::Item<'_>)) {
        let Self { fetch, chunk } = self;
        let rows = matched.some_rows.map_or(chunk, |rows| chunk.narrowed_to(rows)).rows();
        with_widest_vectors(
            #[inline(always)]
            // SAFETY: the ticket claimed a plan for `Q` (A2), and this batch alone has the chunk (A3).
            move |vectors| unsafe { visit_rows::<Q>(vectors, fetch, rows, &mut visit) },
        );
    }
}

#[inline(never)]
fn claim_plan(host: &mut WorldHost<OverChunks>, id: TermPlanId, claims: &mut Claims) -> Result<()> {
    let plan = host.store.term_plan(id);
    host.scope.0.check_required(plan)?;
    for position in 0..plan.accesses.len() {
        let (index, access) = host.store.term_plan(id).accesses[position];
        claims.add(host.record(index, access), access);
    }
    Ok(())
}

/// Opens the job's tickets only for a chunk in which some row matches, so that the other chunks
/// are not stamped. Versions and enable bits are tested when the job runs (JOB-12).
pub(crate) struct IfMatched<F, T> {
    binding: Binding,
    filter: F,
    tickets: T,
}

impl<F, T> IfMatched<F, T> {
    #[inline]
    pub(crate) fn new(filter: F, tickets: T) -> Self {
        Self { binding: Binding::default(), filter, tickets }
    }
}

// SAFETY: the inner tickets go through each step when this one does. The filter sees no value.
unsafe impl<F: ChunkFilter, T: Ticket> Ticket for IfMatched<F, T> {
    type View<'job> = Option<(T::View<'job>, ArchetypeChunk<'job>)>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the inner tickets were bound with this one, and start with it.
        unsafe { self.tickets.start(plan) }
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        // SAFETY: a ticket is opened only in its job, and the view ends with its batch.
        let open = unsafe { self.binding.open(batch) };
        let chunk = open.chunks().get_matching(open.store, &self.filter, open.batch)?;
        // SAFETY: the inner tickets have started, and are opened at most once for this batch.
        Some((unsafe { self.tickets.open(batch) }, chunk))
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // SAFETY: the inner tickets' views were part of this one's, which have ended.
        unsafe { self.tickets.finish(succeeded) }
    }
}

// SAFETY: the inner tickets' views do not race, and the filter is only shared.
unsafe impl<F: ChunkFilter, T: ParallelTicket> ParallelTicket for IfMatched<F, T> {}

// SAFETY: the inner tickets claim all the values that the view reaches.
unsafe impl<'w, F: ChunkFilter, T: Bind<ChunkHost<'w>>> Bind<ChunkHost<'w>> for IfMatched<F, T> {
    unsafe fn bind(&mut self, host: &mut ChunkHost<'w>, claims: &mut Claims) -> Result<()> {
        // SAFETY: the inner tickets are bound for the same job as this one, and dropped with it.
        unsafe { self.tickets.bind(host, claims)? };
        self.binding.reset(host.store, Some(&host.scope));
        for index in self.filter.deciding_types() {
            claims.add_incidental_read(host.record(index, Access::Read));
        }
        Ok(())
    }
}
