//! The loop over a chunk's rows, and the main thread's loops over chunks.

use std::any::TypeId;

use super::chunk_list::{ArchetypeChunk, ChunkFilter, ChunkList};
use super::query_data::QueryData;
use super::vectors::{Vectors, with_widest_vectors};
use crate::error::Result;
use crate::raw::store::{RawStore, StoreView, TermPlan, TermPlanId};
use crate::raw::types::TypeIndex;

/// The loops panic unless the plan is that of `Q`, no job conflicts with it, and each chunk has the
/// types that `Q` needs.
impl RawStore {
    /// Registers the types of `Q`. Refuses it if it borrows one thing twice and writes it.
    #[inline(always)]
    pub(crate) fn plan<Q: QueryData>(&mut self) -> Result<TermPlanId> {
        self.plan_terms(TypeId::of::<Q>(), Q::terms)
    }

    /// Visits every row. It is a loop of its own, so that it keeps all that it needs in registers.
    #[inline(always)]
    pub(crate) fn for_each<Q: QueryData>(
        &mut self,
        plan: TermPlanId,
        chunks: &ChunkList,
        mut visit: impl FnMut(Q::Item<'_>),
    ) {
        let tables = self.borrow_tables::<Q>(plan);
        let (headers, listed, now) = (self.chunks(), chunks.listed(), self.now());
        with_widest_vectors(
            #[inline(always)]
            move |vectors| {
                for (index, listed) in listed.iter().enumerate() {
                    let chunk = ArchetypeChunk::new(headers, listed.id, index);
                    let fetch = Q::fetch(&tables, &chunk, now);
                    // SAFETY: the tables and the chunk are this store's, and no job conflicts (A1).
                    unsafe { visit_rows::<Q>(vectors, fetch, &chunk, &mut visit) };
                }
            },
        );
    }

    #[inline(always)]
    pub(crate) fn for_each_matching<Q: QueryData>(
        &mut self,
        plan: TermPlanId,
        chunks: &ChunkList,
        filter: &impl ChunkFilter,
        mut visit: impl FnMut(Q::Item<'_>),
    ) {
        let (tables, store, now) = (self.borrow_tables::<Q>(plan), &self.view(), self.now());
        with_widest_vectors(
            #[inline(always)]
            move |vectors| {
                for chunk in chunks.matching(store, filter) {
                    let fetch = Q::fetch(&tables, &chunk, now);
                    // SAFETY: the tables and the chunk are this store's, and no job conflicts (A1).
                    unsafe { visit_rows::<Q>(vectors, fetch, &chunk, &mut visit) };
                }
            },
        );
    }

    #[inline(always)]
    fn borrow_tables<Q: QueryData>(&self, plan: TermPlanId) -> Q::Tables<'_> {
        let plan = self.term_plan(plan);
        assert!(plan.data == TypeId::of::<Q>(), "the plan is for other query data");
        if !self.in_flight.is_empty() {
            self.assert_no_job_conflicts(plan);
        }
        tables_of::<Q>(self.view(), plan.terms.iter().map(|&(_, index)| index))
    }

    #[inline(never)]
    fn assert_no_job_conflicts(&self, plan: &TermPlan) {
        for &(index, access) in &plan.accesses {
            self.in_flight.assert_no_conflict(index, access);
        }
    }
}

/// `types` has the type of each of the terms.
#[inline(always)]
pub(super) fn tables_of<Q: QueryData>(
    store: StoreView<'_>,
    mut types: impl Iterator<Item = TypeIndex>,
) -> Q::Tables<'_> {
    Q::tables(&mut || store.table(types.next().expect("there is a type for each term")))
}

/// # Safety
/// `fetch` is this chunk's, from the tables of a plan for `Q`. The caller has those types in it.
#[inline(always)]
pub(super) unsafe fn visit_rows<Q: QueryData>(
    vectors: Vectors,
    fetch: Q::Fetch,
    chunk: &ArchetypeChunk<'_>,
    visit: &mut impl FnMut(Q::Item<'_>),
) {
    match chunk.some_rows {
        // A plain count, which the compiler can turn into vector code.
        // SAFETY: each live row comes once, and a plan's terms do not alias (A3). `visit` takes an
        // item of any lifetime, so it cannot keep a chunk's one value until the next row borrows it.
        None => unsafe {
            let rows = chunk.count();
            Q::lend(
                vectors,
                fetch,
                rows,
                #[inline(always)]
                move |fetch| {
                    for row in 0..rows {
                        visit(Q::item(fetch, row));
                    }
                },
            )
        },
        Some(rows) => {
            for row in rows {
                // SAFETY: the mask has only live rows (A4), and each item ends before the next.
                visit(unsafe { Q::item(fetch, row) });
            }
        }
    }
}
