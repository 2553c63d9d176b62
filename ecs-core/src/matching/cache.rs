//! A world's distinct queries.
//!
//! One that a system or the engine uses stays for good. One that the host has built stays while an
//! `EntityQuery` has a claim on it, and a few hundred stay without one, in case they are built again.

use std::any::TypeId;
use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::sync::Arc;

use ashlar_jobs::host::RecycledVec;

use super::cached_query::{CachedQuery, Filtered, QueryIndex};
use super::claims::{Claim, Releases};
use super::description::Description;
use super::matcher::Matches;
use crate::error::Result;
use crate::map::Map;
use crate::raw::{Term, TermPlanId, TypeIndex};
use crate::storage::Store;

/// So many unclaimed queries are not worth freeing.
const SPARE_QUERIES: usize = 256;

/// Every method must be given the same store.
#[derive(Default)]
pub(crate) struct QueryCache {
    queries: RefCell<Vec<CachedQuery>>,
    /// One for each of `queries`.
    slots: RefCell<Vec<Slot>>,
    free_list: RefCell<Vec<usize>>,
    next_serial: Cell<u32>,
    releases: OnceCell<Releases>,
    by_descriptions: RefCell<Map<Box<[Description]>, QueryIndex>>,
    by_only_type: RefCell<Map<TypeIndex, QueryIndex>>,
    by_term_plan: Vec<Option<QueryIndex>>,
    /// For query data that has no plan. Each has the number of types that the world had met then.
    by_data: RefCell<Map<TypeId, (usize, Option<QueryIndex>)>>,
    /// By a query, and the one that a loop over it implies.
    narrowed: RefCell<Map<(QueryIndex, QueryIndex), QueryIndex>>,
}

/// What keeps a query.
#[derive(Default)]
struct Slot {
    is_permanent: bool,
    claim: Option<Claim>,
}

impl QueryCache {
    /// The descriptions are normalised. The query stays for good.
    pub(crate) fn intern(&self, descriptions: &[Description], store: &Store) -> QueryIndex {
        let index = self.find_or_add(descriptions, store);
        self.slots.borrow_mut()[index.slot()].is_permanent = true;
        index
    }

    /// The same for a query that may be freed once the claim and its clones are dropped.
    pub(crate) fn claim(
        &self,
        descriptions: &[Description],
        store: &Store,
    ) -> (QueryIndex, Option<Claim>) {
        let index = self.find_or_add(descriptions, store);
        let slot = &mut self.slots.borrow_mut()[index.slot()];
        let new_claim = || self.releases.get_or_init(Releases::default).new_claim();
        (index, (!slot.is_permanent).then(|| slot.claim.get_or_insert_with(new_claim).clone()))
    }

    fn find_or_add(&self, descriptions: &[Description], store: &Store) -> QueryIndex {
        if let Some(&known) = self.by_descriptions.borrow().get(descriptions) {
            return known;
        }
        let (mut queries, mut slots) = (self.queries.borrow_mut(), self.slots.borrow_mut());
        let slot = self.free_list.borrow_mut().pop().unwrap_or_else(|| {
            queries.push(CachedQuery::default());
            slots.push(Slot::default());
            slots.len() - 1
        });
        let index = QueryIndex::new(slot, self.next_serial.get());
        self.next_serial.update(|serial| serial.wrapping_add(1));
        queries[index.slot()] = CachedQuery::new(descriptions, store);
        self.by_descriptions.borrow_mut().insert(descriptions.into(), index);
        index
    }

    /// Frees the unclaimed queries, if there are many. No other index of one may be in use.
    #[inline]
    pub(crate) fn trim(&mut self) {
        let due = SPARE_QUERIES.max(self.by_descriptions.get_mut().len() / 4);
        if self.releases.get().is_some_and(|releases| releases.count() > due) {
            self.free_unclaimed();
        }
    }

    #[cold]
    fn free_unclaimed(&mut self) {
        let (slots, by_descriptions) = (self.slots.get_mut(), self.by_descriptions.get_mut());
        let is_claimed =
            |slot: &Slot| slot.is_permanent || slot.claim.as_ref().is_some_and(Claim::has_clones);
        let mut stays = RecycledVec::<bool>::from_iter(slots.iter().map(is_claimed));
        for ((query, _), narrowed) in self.narrowed.get_mut().iter() {
            stays[narrowed.slot()] |= is_claimed(&slots[query.slot()]);
        }
        if by_descriptions.values().filter(|index| !stays[index.slot()]).count() > SPARE_QUERIES {
            by_descriptions.retain(|_, index| stays[index.slot()]);
            by_descriptions.shrink_to_fit();
            let len = stays.iter().rposition(|&stays| stays).map_or(0, |last| last + 1);
            let (queries, free_list) = (self.queries.get_mut(), self.free_list.get_mut());
            *free_list = (0..len).rev().filter(|&slot| !stays[slot]).collect();
            for &slot in free_list.iter() {
                (queries[slot], slots[slot]) = Default::default();
            }
            queries.truncate(len);
            queries.shrink_to_fit();
            slots.truncate(len);
            let narrowed = self.narrowed.get_mut();
            narrowed.retain(|(query, _), result| stays[query.slot()] && stays[result.slot()]);
        }
        self.releases.get().inspect(|releases| releases.reset());
    }

    /// The query for all that has one type.
    pub(crate) fn of_type(&self, index: TypeIndex, store: &Store) -> QueryIndex {
        *self.by_only_type.borrow_mut().entry(index).or_insert_with(|| {
            let all = [index].into_iter().collect();
            self.intern(&[Description { all, ..Description::default() }], store)
        })
    }

    /// The query of a loop or job that names none.
    #[inline(always)]
    pub(crate) fn implied_by(&mut self, plan: TermPlanId, store: &Store) -> Result<QueryIndex> {
        match self.by_term_plan.get(plan.0) {
            Some(&Some(known)) => Ok(known),
            _ => self.add_implied(plan, store),
        }
    }

    #[cold]
    fn add_implied(&mut self, plan: TermPlanId, store: &Store) -> Result<QueryIndex> {
        let description =
            Description::implied_by(&store.term_plan(plan).terms).normalised(store.types())?;
        let index = self.intern(&[description], store);
        self.by_term_plan.resize(self.by_term_plan.len().max(plan.0 + 1), None);
        Ok(*self.by_term_plan[plan.0].insert(index))
    }

    /// Like `implied_by`, for a loop that cannot register its types. `None` if it needs one that the
    /// world has not met, and so matches nothing.
    #[inline]
    pub(crate) fn implied_by_terms(
        &self,
        data: TypeId,
        terms: &[Term],
        store: &Store,
    ) -> Result<Option<QueryIndex>> {
        let types = store.types();
        if let Some(&(types_met, known)) = self.by_data.borrow().get(&data)
            && types_met == types.len()
        {
            return Ok(known);
        }
        let mut index = None;
        if terms.iter().all(|term| !term.is_required() || types.find(term.key).is_some()) {
            let met = terms.iter().filter_map(|&term| Some((term, types.find(term.key)?)));
            let description = Description::implied_by(&Vec::from_iter(met)).normalised(types)?;
            index = Some(self.intern(&[description], store));
        }
        self.by_data.borrow_mut().insert(data, (types.len(), index));
        Ok(index)
    }

    /// The matches of `query` that also have what a loop over it implies (G5).
    #[inline]
    pub(crate) fn narrowed(
        &self,
        query: QueryIndex,
        implied: QueryIndex,
        store: &Store,
    ) -> Result<QueryIndex> {
        if let Some(&known) = self.narrowed.borrow().get(&(query, implied)) {
            return Ok(known);
        }
        let [descriptions, wanted] =
            [query, implied].map(|index| self.queries.borrow()[index.slot()].descriptions.clone());
        let narrow = |own: Description| own.narrowed_by(&wanted[0]).normalised(store.types());
        let descriptions = descriptions.into_iter().map(narrow).collect::<Result<Vec<_>>>()?;
        let index = self.find_or_add(&descriptions, store);
        self.narrowed.borrow_mut().insert((query, implied), index);
        Ok(index)
    }

    /// Every query as it was last brought up to date.
    #[inline(always)]
    pub(crate) fn as_they_are(&mut self) -> CachedQueries<'_> {
        CachedQueries(self.queries.get_mut())
    }

    /// No other query may be borrowed meanwhile.
    #[inline(always)]
    pub(crate) fn get(&self, index: QueryIndex, store: &Store) -> Ref<'_, CachedQuery> {
        let borrow = || Ref::map(self.queries.borrow(), |queries| &queries[index.slot()]);
        let query = borrow();
        if query.is_current(store) {
            return query;
        }
        drop(query);
        self.queries.borrow_mut()[index.slot()].refresh(store);
        borrow()
    }

    /// Like `get`, but its list of chunks may be out of date, and so it costs nothing for each chunk.
    #[inline]
    pub(crate) fn get_unlisted(&self, index: QueryIndex, store: &Store) -> Ref<'_, CachedQuery> {
        let borrow = || Ref::map(self.queries.borrow(), |queries| &queries[index.slot()]);
        if borrow().has_archetypes_to_match(store) {
            self.queries.borrow_mut()[index.slot()].match_new_archetypes(store);
        }
        borrow()
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: QueryIndex, store: &Store) -> &CachedQuery {
        let query = &mut self.queries.get_mut()[index.slot()];
        if !query.is_current(store) {
            query.refresh(store);
        }
        query
    }

    /// The caller first waits for the jobs that write the matcher's deciding types.
    #[inline]
    pub(crate) fn matches<'a>(&self, query: &Filtered, store: &'a Store) -> Matches<'a> {
        let cached = self.get(query.index, store);
        let (chunks, matcher) = (Arc::clone(&cached.chunks), cached.matcher(query, store));
        Matches { store: store.view(), chunks, matcher }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct CachedQueries<'a>(&'a [CachedQuery]);

impl<'a> CachedQueries<'a> {
    #[inline(always)]
    pub(crate) fn get(self, index: QueryIndex) -> &'a CachedQuery {
        &self.0[index.slot()]
    }
}
