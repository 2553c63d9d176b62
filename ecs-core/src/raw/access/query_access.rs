//! The types of one `QueryData`, borrowed by the main thread or claimed by a job.

use std::any::TypeId;
use std::marker::PhantomData;

use ashlar_jobs::Access;

use super::chunk_list::{ArchetypeChunk, ChunkFilter, ListedChunk};

use super::loops::{fold_chunks, unfolded};
use super::query_data::{QueryData, ReadOnlyData, RowData, terms_of};
use crate::error::Result;
use crate::id::Entity;
use crate::raw::store::{Location, RawStore, StoreView, TermPlan, TermPlanId, recorded_location};
use crate::raw::types::TypeIndex;

/// Lends the items of `Q`, from any chunk that fits it. What it lends borrows it.
pub(crate) struct QueryAccess<'a, Q: QueryData> {
    pub(super) tables: Q::Tables<'a>,
    pub(super) store: StoreView<'a>,
    _data: PhantomData<fn(Q) -> Q>,
}

impl<'a, Q: QueryData> QueryAccess<'a, Q> {
    /// # Safety
    /// The tables are those of `Q` in this store, and its terms do not alias. During `'a`, the result
    /// has its types in every chunk that fits it, and those of `Others` in every chunk.
    #[inline(always)]
    pub(super) unsafe fn new(tables: Q::Tables<'a>, store: StoreView<'a>) -> Self {
        Self { tables, store, _data: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn store(&self) -> StoreView<'a> {
        self.store
    }

    /// The same for a shorter time.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> QueryAccess<'_, Q> {
        // SAFETY: the result has what `self` has, and `self` lends nothing meanwhile.
        unsafe { QueryAccess::new(Q::shorten(self.tables), self.store) }
    }

    /// The same for reading.
    #[inline(always)]
    pub(crate) fn as_read_only(&self) -> QueryAccess<'_, Q::ReadOnly> {
        // SAFETY: it fits the same chunks and reads the same tables, and `self` writes only through
        // `&mut`.
        unsafe { QueryAccess::new(Q::read_only(Q::shorten(self.tables)), self.store) }
    }

    /// Where `entity` is, if it is alive and its chunk fits `Q`.
    #[inline(always)]
    pub(crate) fn find(&self, entity: Entity) -> Option<Location> {
        let location = recorded_location(self.store.records, entity)?;
        Q::fits(&self.tables, &chunk_at(self.store, location)?).then_some(location)
    }

    /// Stamps what it writes. `None` where `find` gives none, or one that `admits` does not.
    #[inline(always)]
    pub(crate) fn into_item(
        self,
        entity: Entity,
        admits: impl Fn(Location) -> bool,
    ) -> Option<Q::Item<'a>> {
        // SAFETY: the location is from a record, and `self` ends here.
        unsafe { self.lend(recorded_location(self.store.records, entity)?, &admits) }
    }

    /// Panics unless the entities all differ, and are found.
    pub(crate) fn into_disjoint<const N: usize>(self, entities: [Entity; N]) -> [Q::Item<'a>; N]
    where
        Q: RowData,
    {
        assert!((0..N).all(|count| !entities[..count].contains(&entities[count])));
        let found = entities.map(|entity| self.find(entity).expect("the entity was found"));
        // SAFETY: different entities have different rows (S1), and `self` ends here.
        found.map(|location| unsafe { self.lend(location, &|_| true) }.expect("its chunk fits"))
    }

    /// # Safety
    /// A record of this store has the location. While the item is in use, `self` lends nothing that
    /// aliases it.
    #[inline(always)]
    pub(super) unsafe fn lend(
        &self,
        location: Location,
        admits: &impl Fn(Location) -> bool,
    ) -> Option<Q::Item<'a>> {
        let chunk = chunk_at(self.store, location)?;
        if !admits(location) {
            return None;
        }
        let fetch = Q::fetch_if_fits(&self.tables, &chunk, self.store.now)?;
        // SAFETY: a record names the row, so it is live (A4), and its chunk fits.
        Some(unsafe { Q::item(fetch, location.row()) })
    }

    /// Visits the matching rows. Panics unless their chunks fit `Q`.
    #[inline(always)]
    pub(crate) fn for_each(
        self,
        listed: &[ListedChunk],
        filter: Option<&impl ChunkFilter>,
        visit: impl FnMut(Q::Item<'_>),
    ) {
        let (source, listed) = ((self.tables, self.store), (listed, 0));
        // SAFETY: `self` has the types. `visit` takes an item of any lifetime, so it cannot keep one.
        unsafe { fold_chunks::<Q, ()>(source, listed, filter, (), unfolded(visit)) }
    }
}

/// `None` for the location of a dead entity.
#[inline(always)]
pub(super) fn chunk_at(store: StoreView<'_>, location: Location) -> Option<ArchetypeChunk<'_>> {
    let id = location.chunk();
    (id.as_usize() < store.chunks.len()).then(|| ArchetypeChunk::new(store.chunks, id, 0))
}

impl RawStore {
    /// Registers the types of `Q`. Refuses it if it borrows one thing twice and writes it.
    #[inline(always)]
    pub(crate) fn plan<Q: QueryData>(&mut self) -> Result<TermPlanId> {
        self.plan_terms(TypeId::of::<Q>(), Q::terms)
    }

    /// Panics unless the plan is that of `Q`, and no job conflicts with it.
    #[inline(always)]
    pub(crate) fn write_query<Q: QueryData>(&mut self, plan: TermPlanId) -> QueryAccess<'_, Q> {
        // SAFETY: no job conflicts, and the store stays borrowed mutably (A1).
        unsafe { QueryAccess::new(self.idle_tables::<Q>(self.term_plan(plan)), self.view()) }
    }

    /// It needs no plan, so the store may not have met its types. Panics if a job writes one.
    #[inline(always)]
    pub(crate) fn read_query<Q: ReadOnlyData>(&self) -> QueryAccess<'_, Q> {
        let store = self.view();
        let tables = Q::tables(store, &mut |key| {
            self.types.find(key).map(|index| store.table(index)).unwrap_or_default()
        });
        if !self.in_flight.is_empty() {
            for term in terms_of::<Q>().iter().filter(|term| !term.is_filter()) {
                let index = self.types.find(term.key);
                index.inspect(|&index| self.in_flight.assert_no_conflict(index, Access::Read));
            }
        }
        // SAFETY: it only reads, no job writes its types, and the store stays borrowed (A1).
        unsafe { QueryAccess::new(tables, store) }
    }

    /// Panics unless the plan is that of `Q`, and no job conflicts with it.
    #[inline(always)]
    pub(super) fn idle_tables<Q: QueryData>(&self, plan: &TermPlan) -> Q::Tables<'_> {
        assert!(plan.data == TypeId::of::<Q>(), "the plan is for other query data");
        if !self.in_flight.is_empty() {
            self.assert_no_job_conflicts(&plan.accesses);
        }
        tables_of::<Q>(self.view(), plan)
    }

    #[inline(never)]
    fn assert_no_job_conflicts(&self, accesses: &[(TypeIndex, Access)]) {
        for &(index, access) in accesses {
            self.in_flight.assert_no_conflict(index, access);
        }
    }
}

/// The plan is that of `Q`.
#[inline(always)]
pub(super) fn tables_of<'a, Q: QueryData>(store: StoreView<'a>, plan: &TermPlan) -> Q::Tables<'a> {
    let mut terms = plan.terms.iter();
    Q::tables(store, &mut |_| store.table(terms.next().expect("the plan has each term").1))
}
