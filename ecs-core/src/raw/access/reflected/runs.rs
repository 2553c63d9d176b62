//! A query's rows as raw columns, for loops that are written in another language.
//!
//! A run's addresses can be used only by unsafe code, which relies on three things. Each leads to as
//! many live rows as the run has entities. Its type is had for the access that was asked for, until
//! the visit returns (A1, A2). And a column that is written is in the run only once (A3).

use std::ops::Range;
use std::ptr::{self, NonNull};

use ashlar_jobs::host::{Bind, Claims, RecycledVec};
use ashlar_jobs::{Access, Batch, ParallelTicket, Ticket};
use smallvec::SmallVec;

use super::values::ComponentType;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::access::chunk_list::{ArchetypeChunk, ChunkFilter, ChunkList};
use crate::raw::access::host::{Binding, OpenBinding, OverChunks, WorldHost};
use crate::raw::store::{
    ArchetypeId, ChunkMask, Part, RawStore, StoreView, TableView, Term, refuse_aliasing,
};
use crate::raw::types::{Shape, TypeIndex};

/// Matching entities whose rows lie side by side in every column. It is never empty.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    entities: &'a [Entity],
    columns: &'a [*mut u8],
}

impl<'a> Run<'a> {
    /// The entity in each row.
    #[inline]
    pub fn entities(self) -> &'a [Entity] {
        self.entities
    }

    /// For each type that was asked for, the aligned address of its first row, or null if these
    /// entities lack it. Rows are [`size`](ComponentType::size) bytes apart.
    ///
    /// An address may be read, and written if that was asked for, until the call that was given this
    /// run returns. By then each value must be valid; see [`mend`](ComponentType::mend).
    #[inline]
    pub fn columns(self) -> &'a [*mut u8] {
        self.columns
    }
}

/// Plain types, each to be read or written. It serves [`for_each_run`](crate::EntityQuery::for_each_run), and is a chunk
/// job's ticket that opens into [`Runs`].
#[derive(Clone, Default)]
#[must_use]
pub struct RawColumns {
    binding: Binding,
    terms: Vec<Term>,
}

impl RawColumns {
    /// No columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column. The query need not require its type.
    pub fn with(mut self, component: &ComponentType, access: Access) -> Self {
        self.terms.push(Term { key: component.0.key, access, part: Part::Values, optional: true });
        self
    }

    /// Checks the columns, and gives the index of each one's type with its access.
    pub(crate) fn register(
        &self,
        store: &mut RawStore,
    ) -> Result<RecycledVec<(TypeIndex, Access), 8>> {
        if let Some(term) = self.terms.iter().find(|term| term.key.shape != Shape::Value) {
            let problem = "has no column; only a plain component has";
            return Err(term.key.describe().wrong_kind(problem));
        }
        refuse_aliasing(&self.terms)?;
        let register = |term: &Term| {
            let index = store.register(term.key)?;
            if term.access == Access::Write {
                store.types()[index].refuse_foreign_writes()?;
            }
            Ok((index, term.access))
        };
        self.terms.iter().map(register).collect()
    }
}

impl RawStore {
    /// Panics if a job conflicts with a column.
    pub(crate) fn for_each_run(
        &mut self,
        columns: &RawColumns,
        chunks: &ChunkList,
        filter: &impl ChunkFilter,
        visit: impl FnMut(Run<'_>),
    ) -> Result<()> {
        let types = columns.register(self)?;
        types.iter().for_each(|&(index, access)| self.in_flight.assert_no_conflict(index, access));
        let store = self.view();
        let chunks = chunks.matching(&store, filter);
        visit_runs(store, &columns.terms, types.iter().map(|&(index, _)| index), chunks, visit);
        Ok(())
    }
}

/// Inside a chunk job: that chunk's [`RawColumns`].
pub struct Runs<'job> {
    terms: &'job [Term],
    open: OpenBinding<'job>,
}

impl Runs<'_> {
    /// Calls `visit` for each run of `rows`, which are usually the chunk's
    /// [`matching_rows`](ArchetypeChunk::matching_rows).
    #[inline]
    pub fn for_each(&mut self, rows: ChunkMask, visit: impl FnMut(Run<'_>)) {
        let (types, chunk) = (self.open.binding.types.iter().copied(), self.open.chunk());
        visit_runs(self.open.store, self.terms, types, [chunk.narrowed_to(rows)], visit);
    }
}

ticket!(impl[] RawColumns => Runs<'job>, |ticket, open| Runs { terms: &ticket.terms, open });
bind!(impl[] RawColumns, in OverChunks<'_>, |ticket, host, claims| chunks = Some(&host.scope), {
    for &(index, access) in ticket.register(host.store)?.iter() {
        claims.add(host.record(index, access), access);
        ticket.binding.types.push(index);
    }
    Ok(())
});
// SAFETY: each batch has its own chunk (A3).
unsafe impl ParallelTicket for RawColumns {}

/// Stamps the written columns of `chunks`, which are those of `store`, and visits their matching rows.
#[inline(always)]
fn visit_runs<'a>(
    store: StoreView<'a>,
    terms: &[Term],
    types: impl Iterator<Item = TypeIndex>,
    chunks: impl IntoIterator<Item = ArchetypeChunk<'a>>,
    mut visit: impl FnMut(Run<'_>),
) {
    let tables = SmallVec::<[TableView; 8]>::from_iter(types.map(|index| store.table(index)));
    let (tables, mut addresses) = (&*tables, SmallVec::<[*mut u8; 8]>::new());
    let mut run = GrowingRun { first: NonNull::dangling(), len: 0, archetype: None };
    for chunk in chunks {
        let (id, header) = (chunk.id(), store.chunk(chunk.id()));
        let mut add = |rows: Range<usize>| {
            // The header's pointer reaches the whole slab, and so the next chunk's entities too.
            let offset = rows.start * size_of::<Entity>();
            let first = header.entities.0.map_addr(|first| first.saturating_add(offset));
            if !run.continues_at(first, header.archetype) {
                run.show(&addresses, &mut visit);
                addresses.clear();
                addresses.extend(tables.iter().zip(terms).map(|(table, term)| {
                    let column = table.column(id);
                    column.map_or(ptr::null_mut(), |own| own.row(rows.start, term.key.size))
                }));
                let has_a_column = addresses.iter().any(|address| !address.is_null());
                let archetype = has_a_column.then_some(header.archetype);
                run = GrowingRun { first, len: 0, archetype };
            }
            run.len += rows.len();
            let written = tables.iter().zip(terms).filter(|(_, term)| term.access == Access::Write);
            let columns = written.filter_map(|(table, _)| table.column(id));
            columns.for_each(|own| own.set_stamp(store.now));
        };
        match chunk.some_rows {
            None => add(0..chunk.count()),
            Some(rows) => ranges(rows).for_each(add),
        }
    }
    run.show(&addresses, &mut visit);
}

/// Live rows that lie side by side in one slab. Later chunks may add to them.
#[derive(Clone, Copy)]
struct GrowingRun {
    first: NonNull<Entity>,
    len: usize,
    /// `None` unless it is known to have a column.
    archetype: Option<ArchetypeId>,
}

impl GrowingRun {
    /// A slab begins with its entities, so if a column follows them, the address past an entity lies
    /// in the same slab. A slab's windows have no gaps, so where the entities continue, each column
    /// does too.
    #[inline(always)]
    fn continues_at(self, entity: NonNull<Entity>, archetype: ArchetypeId) -> bool {
        self.archetype == Some(archetype)
            && entity.as_ptr() == self.first.as_ptr().wrapping_add(self.len)
    }

    #[inline]
    fn show(self, columns: &[*mut u8], visit: &mut impl FnMut(Run<'_>)) {
        if self.len > 0 {
            // SAFETY: `visit_runs` adds only live rows (A4), and only where the run continues.
            let entities = unsafe { std::slice::from_raw_parts(self.first.as_ptr(), self.len) };
            visit(Run { entities, columns });
        }
    }
}

/// The ranges of consecutive rows in a mask.
#[inline(always)]
fn ranges(rows: ChunkMask) -> impl Iterator<Item = Range<usize>> {
    let mut left = rows.to_bits();
    std::iter::from_fn(move || {
        let start = std::num::NonZero::new(left)?.trailing_zeros();
        let end = start + (left >> start).trailing_ones();
        left &= u128::MAX.unbounded_shl(end);
        Some(start as usize..end as usize)
    })
}
