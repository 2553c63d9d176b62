//! The loop over a chunk's rows, and the main thread's loops over chunks.

use std::any::TypeId;

use super::chunk_list::{ArchetypeChunk, ChunkFilter, ChunkList};
use super::query_data::QueryData;
use super::vectors::{Vectors, with_widest_vectors};
use crate::error::Result;
use crate::raw::store::{ChunkMask, RawStore, StoreView, TermPlan, TermPlanId};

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
                    unsafe { visit_rows::<Q>(vectors, fetch, chunk.rows(), &mut visit) };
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
        let (headers, listed) = (self.chunks(), chunks.listed());
        with_widest_vectors(
            #[inline(always)]
            move |vectors| {
                for (index, rows) in filter.matches(store, listed) {
                    let chunk =
                        ArchetypeChunk::new(headers, listed[index].id, index).narrowed_to(rows);
                    let fetch = Q::fetch(&tables, &chunk, now);
                    // SAFETY: the tables and the chunk are this store's, and no job conflicts (A1).
                    unsafe { visit_rows::<Q>(vectors, fetch, chunk.rows(), &mut visit) };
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
        tables_of::<Q>(self.view(), plan)
    }

    #[inline(never)]
    fn assert_no_job_conflicts(&self, plan: &TermPlan) {
        for &(index, access) in &plan.accesses {
            self.in_flight.assert_no_conflict(index, access);
        }
    }
}

/// The plan is that of `Q`.
#[inline(always)]
pub(super) fn tables_of<'a, Q: QueryData>(store: StoreView<'a>, plan: &TermPlan) -> Q::Tables<'a> {
    let mut terms = plan.terms.iter();
    Q::tables(&mut || store.table(terms.next().expect("the plan has each term").1))
}

/// # Safety
/// `fetch` and the rows are one chunk's, and the tables were those of a plan for `Q`. The caller has
/// those types in that chunk.
#[inline(always)]
pub(super) unsafe fn visit_rows<Q: QueryData>(
    vectors: Vectors,
    fetch: Q::Fetch,
    (count, some_rows): (usize, Option<ChunkMask>),
    visit: &mut impl FnMut(Q::Item<'_>),
) {
    match some_rows {
        // A plain count, which the compiler can turn into vector code.
        // SAFETY: each live row comes once, and a plan's terms do not alias (A3). `visit` takes an
        // item of any lifetime, so it cannot keep a chunk's one value until the next row borrows it.
        None => unsafe {
            Q::lend(
                vectors,
                fetch,
                count,
                #[inline(always)]
                move |fetch| {
                    for row in 0..count {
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
