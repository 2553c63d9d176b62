//! Each distinct query's flat list of chunks, brought up to date when it is used (H12).
//!
//! A list is refreshed only if a chunk was made, freed or re-labelled since its last use. That takes
//! a structural change, so no job shares the list then, and it is rebuilt in its own memory.

use std::any::TypeId;
use std::cell::{Ref, RefCell};
use std::sync::Arc;

use ashlar_jobs::host::{RecycledArc, RecycledVec};

use super::description::{Description, RowRule};
use super::filter::{Changes, Filter, Since};
use super::matcher::{ChunkTests, Matcher, Matches, RowTests};
use crate::error::Result;
use crate::map::Map;
use crate::raw::{ArchetypeId, ChunkList, ListedChunk, Term, TermPlanId, TypeIndex};
use crate::storage::{ArchetypeSet, Store};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct QueryIndex(u32);

/// A query with its filter settings of one moment.
#[derive(Clone)]
pub(crate) struct Filtered {
    pub(crate) index: QueryIndex,
    pub(crate) filter: Option<RecycledArc<Filter>>,
    /// What the version filters compare against (VER-10).
    pub(crate) since: Since,
}

impl From<QueryIndex> for Filtered {
    #[inline]
    fn from(index: QueryIndex) -> Self {
        Self { index, filter: None, since: Since::NEVER }
    }
}

/// Every method must be given the same store.
#[derive(Default)]
pub(crate) struct QueryCache {
    queries: RefCell<Vec<CachedQuery>>,
    by_descriptions: RefCell<Map<Box<[Description]>, QueryIndex>>,
    by_only_type: RefCell<Map<TypeIndex, QueryIndex>>,
    by_term_plan: Vec<Option<QueryIndex>>,
    /// For query data that has no plan. Each has the number of types that the world had met then.
    by_data: RefCell<Map<TypeId, (usize, Option<QueryIndex>)>>,
    /// By a query, and the one that a loop over it implies.
    narrowed: RefCell<Map<(QueryIndex, QueryIndex), QueryIndex>>,
}

#[derive(Default)]
pub(crate) struct CachedQuery {
    /// The query is their union (QRY-5).
    pub(crate) descriptions: Box<[Description]>,
    /// It tests only enable bits.
    bits: Matcher,
    archetypes: ArchetypeSet,
    /// Those that the first description does not match, each with the index of the one that does.
    later_descriptions: Vec<(ArchetypeId, u32)>,
    archetypes_seen: usize,
    /// In the order of iteration (QRY-6).
    pub(crate) chunks: Arc<ChunkList>,
    version_seen: u64,
}

impl QueryCache {
    /// The descriptions are normalised.
    pub(crate) fn intern(&self, descriptions: &[Description], store: &Store) -> QueryIndex {
        if let Some(&known) = self.by_descriptions.borrow().get(descriptions) {
            return known;
        }
        let mut query = CachedQuery { descriptions: descriptions.into(), ..CachedQuery::default() };
        for (position, description) in (0..).zip(descriptions) {
            query.add_row_rules(position, description.row_rules(store.types()), store);
        }
        let is_required = |&index: &_| descriptions.iter().all(|own| own.requires(index));
        let required =
            descriptions.first().map(|first| first.required().filter(is_required).collect());
        Arc::make_mut(&mut query.chunks).required = required.unwrap_or_default();
        let mut queries = self.queries.borrow_mut();
        let index = QueryIndex(queries.len() as u32);
        queries.push(query);
        self.by_descriptions.borrow_mut().insert(descriptions.into(), index);
        index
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
        let [descriptions, wanted] = [query, implied]
            .map(|index| self.queries.borrow()[index.0 as usize].descriptions.clone());
        let narrow = |own: Description| own.narrowed_by(&wanted[0]).normalised(store.types());
        let descriptions = descriptions.into_iter().map(narrow).collect::<Result<Vec<_>>>()?;
        let index = self.intern(&descriptions, store);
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
    pub(crate) fn get(&self, QueryIndex(index): QueryIndex, store: &Store) -> Ref<'_, CachedQuery> {
        let borrow = || Ref::map(self.queries.borrow(), |queries| &queries[index as usize]);
        let query = borrow();
        if query.version_seen == store.chunks_version() {
            return query;
        }
        drop(query);
        self.queries.borrow_mut()[index as usize].refresh(store);
        borrow()
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, QueryIndex(index): QueryIndex, store: &Store) -> &CachedQuery {
        let query = &mut self.queries.get_mut()[index as usize];
        if query.version_seen != store.chunks_version() {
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
    pub(crate) fn get(self, QueryIndex(index): QueryIndex) -> &'a CachedQuery {
        &self.0[index as usize]
    }
}

impl CachedQuery {
    /// `None` if no enable bit matters.
    #[inline(always)]
    pub(crate) fn matcher_of_bits(&self) -> Option<&Matcher> {
        (!self.ignores_enable_bits()).then_some(&self.bits)
    }

    /// Passes only the chunks in which one of these types has changed.
    #[inline]
    pub(crate) fn matcher_of_changes(&self, changed: Changes, since: Since) -> Matcher {
        let chunk_tests = Some(ChunkTests::of_changes(changed, since));
        Matcher { row_tests: self.bits.row_tests.clone(), chunk_tests }
    }

    #[inline]
    pub(crate) fn matcher(&self, query: &Filtered, store: &Store) -> Matcher {
        let tests_of = |filter| ChunkTests::new(filter, query.since, store);
        let chunk_tests = query.filter.as_deref().map(tests_of);
        Matcher { row_tests: self.bits.row_tests.clone(), chunk_tests }
    }

    /// The types whose enable bits decide which rows match.
    pub(crate) fn enableable_types(&self) -> &[TypeIndex] {
        self.bits.row_tests.as_ref().map_or(&[], |tests| &tests.enableable_types)
    }

    #[inline(always)]
    pub(crate) fn ignores_enable_bits(&self) -> bool {
        self.bits.row_tests.is_none()
    }

    /// The index of the first description that an archetype with a chunk matches.
    pub(crate) fn description_for(&self, archetype: ArchetypeId) -> Option<u32> {
        let matches = self.archetypes.contains(archetype);
        matches.then(|| description_for(&self.later_descriptions, archetype))
    }

    fn add_row_rules(
        &mut self,
        position: u32,
        rules: impl IntoIterator<Item = (RowRule, TypeIndex)>,
        store: &Store,
    ) {
        for (rule, index) in rules {
            let RowTests { tests, enableable_types } =
                Arc::make_mut(self.bits.row_tests.get_or_insert_default());
            if !tests.contains(&(position, rule, index)) {
                tests.push((position, rule, index));
            }
            if store.types()[index].enableable && !enableable_types.contains(&index) {
                enableable_types.push(index);
            }
        }
    }

    #[inline(never)]
    fn refresh(&mut self, store: &Store) {
        if self.archetypes_seen < store.archetypes().len() {
            self.match_new_archetypes(store);
        }
        if self.has_lost_or_gained_chunks(store) {
            self.list_chunks(store);
        }
        self.version_seen = store.chunks_version();
    }

    #[cold]
    fn match_new_archetypes(&mut self, store: &Store) {
        for (number, archetype) in (0..).zip(store.archetypes()).skip(self.archetypes_seen) {
            let matches = |description: &Description| description.matches(archetype, store.types());
            let Some(position) = self.descriptions.iter().position(matches) else { continue };
            self.archetypes.insert(ArchetypeId(number));
            if position > 0 {
                self.later_descriptions.push((ArchetypeId(number), position as u32));
            }
            let rules: Vec<_> =
                self.descriptions[position].write_group_rules(archetype, store.types()).collect();
            self.add_row_rules(position as u32, rules, store);
        }
        self.archetypes_seen = store.archetypes().len();
    }

    /// Like `list_chunks`, it never visits an archetype that is empty or does not match (H22).
    fn has_lost_or_gained_chunks(&self, store: &Store) -> bool {
        let (mut chunks, mut chunks_version) = (0, 0);
        self.archetypes.each_also_in(store.occupied_archetypes(), |id| {
            let archetype = store.archetype(id);
            chunks += archetype.chunks.len();
            chunks_version = archetype.chunks_version.max(chunks_version);
        });
        // An archetype that was emptied shows only in the count.
        chunks_version > self.version_seen || chunks != self.chunks.len()
    }

    fn list_chunks(&mut self, store: &Store) {
        let mut archetypes = RecycledVec::<ArchetypeId, 16>::new();
        self.archetypes.each_also_in(store.occupied_archetypes(), |id| archetypes.push(id));
        // Unless frames have been rolled back, they are in this order already.
        archetypes.sort_unstable_by_key(|&id| store.archetype(id).position);
        let list = Arc::make_mut(&mut self.chunks).refill();
        for &archetype in archetypes.iter() {
            let description = description_for(&self.later_descriptions, archetype);
            let ids = &store.archetype(archetype).chunks;
            list.extend(ids.iter().map(|&id| ListedChunk { id, description }));
        }
    }
}

fn description_for(later_descriptions: &[(ArchetypeId, u32)], archetype: ArchetypeId) -> u32 {
    let later = later_descriptions.binary_search_by_key(&archetype.0, |(id, _)| id.0);
    later.map_or(0, |found| later_descriptions[found].1)
}
