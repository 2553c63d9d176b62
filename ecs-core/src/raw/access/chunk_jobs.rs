//! The tickets of a job whose batches are the chunks of a query.

use ashlar_jobs::host::{Bind, Claims, Plan};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::chunk_list::{ArchetypeChunk, ChunkFilter};
use super::host::{Binding, BoundTables, ChunkHost, OpenBinding, OverChunks, WorldHost};
use super::loops::{fold_rows, unfolded};
use super::query_data::{Features, QueryData};
use super::vectors::with_widest_vectors;
use crate::error::{Error, Result};
use crate::raw::store::{Part, TermPlan};

macro_rules! query_ticket {
    ($(#[$docs:meta])* $ticket:ident => $view:ty = $from_fetched:expr, checked by $check:expr) => {
        $(#[$docs])*
        pub struct $ticket<Q: QueryData> {
            binding: Binding,
            tables: BoundTables<Q>,
        }

        impl<Q: QueryData> $ticket<Q> {
            /// A ticket for whichever query it is scheduled with.
            pub fn new() -> Self {
                Self { binding: Binding::default(), tables: BoundTables::new() }
            }
        }

        ticket!(impl[Q: QueryData] $ticket<Q> => $view, |ticket, open| {
            // SAFETY: the binding is this ticket's.
            $from_fetched(unsafe { FetchedChunk::new(&ticket.tables, open) })
        });
        bind!(impl[Q: QueryData] $ticket<Q>, in OverChunks<'_>, |ticket, host, claims|
            chunks = Some(&host.scope),
            {
                let plan = host.store.plan::<Q>()?;
                $check(Q::FEATURES, host.store.term_plan(plan))?;
                host.scope.0.check_required(host.store.term_plan(plan))?;
                ticket.tables.bind(host, plan, claims);
                Ok(())
            });
    };
}

query_ticket! {
    /// A chunk job's ticket that opens, for each chunk, into the [columns](QueryData::Column) of `Q`.
    ///
    /// The job's query must require the types of `Q` that are not in an `Option`.
    #[doc(alias("ComponentTypeHandle", "BufferTypeHandle", "EntityTypeHandle"))]
    Columns => Q::Column<'job> = FetchedChunk::into_columns, checked by refuse_row_data
}

query_ticket! {
    /// Like [`Columns`], for a job that borrows row by row.
    RowsOf => FetchedChunk<'job, Q> = std::convert::identity, checked by refuse_racing_rows
}

query_ticket! {
    /// Like [`RowsOf`], for a job on one thread, which may read the other rows of a type that it writes.
    RowsInTurn => FetchedChunk<'job, Q> = std::convert::identity, checked by |_, _| Ok::<_, Error>(())
}

// SAFETY: each batch has its own chunk (A3), and a column reaches no other.
unsafe impl<Q: QueryData> ParallelTicket for Columns<Q> {}
// SAFETY: each batch has its own chunk (A3), and reads in others only what none of them writes (A5).
unsafe impl<Q: QueryData> ParallelTicket for RowsOf<Q> {}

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

/// What `Q` borrows from the chunk of one batch.
pub struct FetchedChunk<'job, Q: QueryData> {
    fetch: Q::Fetch,
    chunk: ArchetypeChunk<'job>,
}

impl<'job, Q: QueryData> FetchedChunk<'job, Q> {
    /// # Safety
    /// `open` is the binding of the ticket that has these tables.
    #[inline(always)]
    unsafe fn new(tables: &'job BoundTables<Q>, open: OpenBinding<'job>) -> Self {
        // SAFETY: that ticket is open.
        let (tables, chunk) = (unsafe { tables.get() }, open.chunk());
        Self { fetch: Q::fetch(&tables, &chunk, open.store.now), chunk }
    }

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
            // `visit` takes an item of any lifetime, so it cannot keep one.
            move |vectors| unsafe {
                fold_rows::<Q, ()>(vectors, fetch, rows, (), &mut unfolded(&mut visit))
            },
        );
    }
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
