//! The ticket with which a job holds a whole query.

use std::sync::Arc;

use ashlar_jobs::host::{Bind, Claims};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};

use super::chunk_list::{ChunkFilter, ChunkList};
use super::host::{Binding, BoundTables, WorldHost};
use super::query_access::QueryAccess;
use super::query_data::{QueryData, ReadOnlyData};
use crate::error::Result;

/// It opens into the types of `Q`, and into the chunks and the filter that it was made with.
pub struct QueryTicket<Q: QueryData, F> {
    binding: Binding,
    tables: BoundTables<Q>,
    chunks: Arc<ChunkList>,
    filter: F,
}

/// What a [`QueryTicket`] opens into.
pub struct OpenQuery<'job, Q: QueryData, F> {
    pub(crate) access: QueryAccess<'job, Q>,
    pub(crate) chunks: &'job ChunkList,
    pub(crate) filter: &'job F,
}

impl<Q: QueryData, F> QueryTicket<Q, F> {
    pub(crate) fn new(chunks: Arc<ChunkList>, filter: F) -> Self {
        Self { binding: Binding::default(), tables: BoundTables::new(), chunks, filter }
    }
}

ticket!(impl[Q: QueryData, F: ChunkFilter] QueryTicket<Q, F> => OpenQuery<'job, Q, F>, |ticket, open| {
    // SAFETY: an open ticket has been bound. It claimed a plan for `Q` (A2), which no other ticket of
    // the job can meet, and it is parallel only if it reads (A3).
    let access = unsafe { QueryAccess::new(ticket.tables.get(), open.store) };
    OpenQuery { access, chunks: &ticket.chunks, filter: &ticket.filter }
});

bind!(impl[Scope, Q: QueryData, F: ChunkFilter] QueryTicket<Q, F>, in Scope, |ticket, host, claims|
chunks = None,
{
    let plan = host.store.plan::<Q>()?;
    ticket.tables.bind(host, plan, claims);
        // Other batches could be writing the bits and stamps that pick its rows.
        for index in ticket.filter.deciding_types() {
            if host.store.term_plan(plan).accesses.iter().all(|&(own, _)| own != index) {
                host.claim_for_plan(plan, index, Access::Read, claims);
            }
        }
        Ok(())
});

// SAFETY: readers do not race.
unsafe impl<Q: ReadOnlyData, F: ChunkFilter> ParallelTicket for QueryTicket<Q, F> {}
