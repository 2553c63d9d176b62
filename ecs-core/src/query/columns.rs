//! The tickets of a job that walks chunks.
//!
//! Such a job has one batch for each chunk of its query, so a batch's index is a place in the
//! query's chunk list. The list is fixed when the job is scheduled (JOB-12).

use ashlar_jobs::host::{Bind, Claims, Plan};
use ashlar_jobs::{Batch, ParallelTicket, Ticket};

use super::data::QueryData;
use crate::error::Result;
use crate::manager::WorldHost;
use crate::matching::{ArchetypeChunk, ChunkList, Filtered, Matches};
use crate::raw::Stamp;

/// The scope of a job that walks a query's chunks.
pub struct OverChunks(pub(crate) Filtered);

pub(crate) type ChunkHost<'w> = WorldHost<'w, OverChunks>;

/// A chunk job's ticket that opens, for each chunk, into the [columns](QueryData::Column) of `Q`.
///
/// The job's query must require the types of `Q` that are not in an `Option`.
#[doc(alias("ComponentTypeHandle", "BufferTypeHandle", "EntityTypeHandle"))]
pub struct Columns<Q: QueryData> {
    chunks: ChunkList<'static>,
    tables: Q::Tables,
    now: Stamp,
}

/// A chunk job's ticket that opens into `&[T]`.
pub type ReadColumn<T> = Columns<&'static T>;

/// A chunk job's ticket that opens into `&mut [T]`.
pub type WriteColumn<T> = Columns<&'static mut T>;

impl<Q: QueryData> Columns<Q> {
    /// A ticket for whichever query it is scheduled with.
    pub fn new() -> Self {
        Self { chunks: ChunkList::default(), tables: Default::default(), now: Stamp::default() }
    }

    #[inline]
    fn window(&self, batch: &Batch) -> (Q::Window, usize) {
        let chunk = self.chunks.get(batch.index());
        (Q::window(&self.tables, &chunk, self.now), chunk.count())
    }
}

impl<Q: QueryData> Default for Columns<Q> {
    fn default() -> Self {
        Self::new()
    }
}

// SAFETY: the view borrows what `Q` names, which `bind` claims.
unsafe impl<Q: QueryData> Ticket for Columns<Q> {
    type View<'job> = Q::Column<'job>;

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        let (window, rows) = self.window(batch);
        // SAFETY: the claims were granted, `prepare` refused terms that alias, and no other batch
        // has this chunk.
        unsafe { Q::column(window, rows) }
    }
}

// SAFETY: each batch has its own chunk.
unsafe impl<Q: QueryData> ParallelTicket for Columns<Q> {}

// SAFETY: every type of `Q` is claimed, with its strongest access.
unsafe impl<Q: QueryData> Bind<ChunkHost<'_>> for Columns<Q> {
    unsafe fn bind(&mut self, host: &mut ChunkHost<'_>, claims: &mut Claims) -> Result<()> {
        let query = host.scope.0.index;
        let place = host.manager.prepare::<Q>(Some(query))?;
        for term in 0..host.manager.prepared.get(place).accesses.len() {
            let (index, access) = host.manager.prepared.get(place).accesses[term];
            host.claim(index, access, claims);
        }
        let manager = &*host.manager;
        // SAFETY: the manager makes no structural change until the job has finished.
        unsafe {
            self.chunks = manager.queries.chunks(query, &manager.store).outlive();
            self.tables = manager.tables::<Q>(place);
        }
        self.now = manager.store.now();
        Ok(())
    }
}

/// Like [`Columns`], but opens into the window, for a job that borrows row by row.
pub struct Windows<Q: QueryData>(pub(super) Columns<Q>);

// SAFETY: a window gives access to nothing without `unsafe`.
unsafe impl<Q: QueryData> Ticket for Windows<Q> {
    type View<'job> = Q::Window;

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        self.0.window(batch).0
    }
}

// SAFETY: each batch has its own chunk.
unsafe impl<Q: QueryData> ParallelTicket for Windows<Q> {}

// SAFETY: as for `Columns`.
unsafe impl<Q: QueryData> Bind<ChunkHost<'_>> for Windows<Q> {
    unsafe fn bind(&mut self, host: &mut ChunkHost<'_>, claims: &mut Claims) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.bind(host, claims) }
    }
}

/// Opens the job's tickets only for a chunk in which some row matches, so that the other chunks
/// are not stamped. Versions and enable bits are tested when the job runs (JOB-12).
pub struct IfMatched<T> {
    matches: Matches<'static>,
    tickets: T,
}

impl<T> IfMatched<T> {
    pub(super) fn new(tickets: T) -> Self {
        Self { matches: Matches::default(), tickets }
    }
}

// SAFETY: each step is passed on. `matches` reads only the types that `bind` claims.
unsafe impl<T: Ticket> Ticket for IfMatched<T> {
    type View<'job> = Option<(T::View<'job>, ArchetypeChunk<'job>)>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the caller's promise.
        unsafe { self.tickets.start(plan) }
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> Self::View<'job> {
        let chunk = self.matches.get(batch.index())?;
        // SAFETY: the caller's promise.
        Some((unsafe { self.tickets.open(batch) }, chunk))
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // SAFETY: the caller's promise.
        unsafe { self.tickets.finish(succeeded) }
    }
}

// SAFETY: a batch reads only its own chunk's bits and versions.
unsafe impl<T: ParallelTicket> ParallelTicket for IfMatched<T> {}

// SAFETY: the query's deciding types are claimed, and so are the tickets'.
unsafe impl<'w, T: Bind<ChunkHost<'w>>> Bind<ChunkHost<'w>> for IfMatched<T> {
    unsafe fn bind(&mut self, host: &mut ChunkHost<'w>, claims: &mut Claims) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.tickets.bind(host, claims)? };
        let deciding = host.manager.queries.deciding_types(&host.scope.0, &host.manager.store);
        for &index in deciding.iter() {
            host.claim_incidental_read(index, claims);
        }
        // SAFETY: the manager makes no structural change until the job has finished.
        self.matches =
            unsafe { host.manager.queries.matches(&host.scope.0, &host.manager.store).outlive() };
        Ok(())
    }
}
