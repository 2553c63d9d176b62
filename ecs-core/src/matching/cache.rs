//! Each distinct query's flat list of chunks, brought up to date when it is used (H12).
//!
//! A query is refreshed only if a chunk was made, freed or re-labelled since its last use. That
//! takes a structural change, so no job and no borrower of the store can be reading it then. The
//! tables' contents move only when a chunk is made or re-labelled, so a query may keep views of them.

use std::cell::{Ref, RefCell};

use ashlar_jobs::host::RecycledVec;

use super::chunk_list::{ChunkList, ListedChunk};
use super::description::{Description, RowRule};
use super::filter::Filtered;
use super::matches::{Matches, RowTest};
use crate::map::Map;
use crate::raw::{ArchetypeId, Detached, TypeIndex};
use crate::storage::{ArchetypeSet, Store};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct QueryIndex(u32);

/// Every method must be given the same store.
#[derive(Default)]
pub(crate) struct QueryCache {
    queries: RefCell<Vec<CachedQuery>>,
    by_descriptions: RefCell<Map<Box<[Description]>, QueryIndex>>,
    by_only_type: RefCell<Map<TypeIndex, QueryIndex>>,
}

#[derive(Default)]
pub(crate) struct CachedQuery {
    /// The query is their union (QRY-5).
    pub(crate) descriptions: Box<[Description]>,
    /// The types whose enable bits decide which rows match.
    pub(crate) enableable_types: Vec<TypeIndex>,
    /// Each with the place of the description that it belongs to.
    row_rules: Vec<(u32, RowRule, TypeIndex)>,
    /// The same, with the types' tables.
    row_tests: Vec<RowTest<'static>>,
    archetypes: ArchetypeSet,
    /// Those that the first description does not match, each with the place of the one that does.
    later_descriptions: Vec<(ArchetypeId, u32)>,
    archetypes_seen: usize,
    /// In the order of iteration (QRY-6).
    chunks: Vec<ListedChunk>,
    version_seen: u64,
}

impl QueryCache {
    /// The descriptions are normalised.
    pub(crate) fn intern(&self, descriptions: &[Description], store: &Store) -> QueryIndex {
        if let Some(&known) = self.by_descriptions.borrow().get(descriptions) {
            return known;
        }
        let mut query = CachedQuery { descriptions: descriptions.into(), ..CachedQuery::default() };
        for (place, description) in (0..).zip(descriptions) {
            query.add_row_rules(place, description.row_rules(store.types()), store);
        }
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

    #[inline]
    pub(crate) fn chunks<'a>(&'a self, index: QueryIndex, store: &'a Store) -> ChunkList<'a> {
        // SAFETY: the list is up to date, so it stays as it is while the store is borrowed.
        // Its elements do not move when `queries` grows.
        let listed = unsafe { Detached::new(&self.get(index, store).chunks).outlive() };
        ChunkList::new(listed, store)
    }

    /// The query's chunks, unless enable bits decide which of their rows match.
    #[inline(always)]
    pub(crate) fn whole_chunks<'a>(
        &'a mut self,
        QueryIndex(index): QueryIndex,
        store: &'a Store,
    ) -> Option<ChunkList<'a>> {
        let query = &mut self.queries.get_mut()[index as usize];
        if query.version_seen != store.chunks_version() {
            query.refresh(store);
        }
        query.row_rules.is_empty().then(|| ChunkList::new(Detached::new(&query.chunks), store))
    }

    /// The types whose enable bits or change versions decide what `query` matches.
    #[inline]
    pub(crate) fn deciding_types(
        &self,
        query: &Filtered,
        store: &Store,
    ) -> RecycledVec<TypeIndex, 4> {
        let mut types = RecycledVec::new();
        for &index in query.changed_types() {
            types.push(index);
        }
        for &index in &self.get(query.index, store).enableable_types {
            types.push(index);
        }
        types
    }

    /// The caller sees to it that no job writes the deciding types while it reads the matches.
    #[inline(always)]
    pub(crate) fn matches<'a>(&'a self, query: &Filtered, store: &'a Store) -> Matches<'a> {
        let cached = self.get(query.index, store);
        // SAFETY: as in `chunks`, for both lists.
        let (listed, row_tests) = unsafe {
            (Detached::new(&cached.chunks).outlive(), Detached::new(&cached.row_tests).outlive())
        };
        Matches::new(ChunkList::new(listed, store), row_tests, query, store)
    }
}

impl CachedQuery {
    /// Whether every match has the type.
    pub(crate) fn requires(&self, index: TypeIndex) -> bool {
        self.descriptions.iter().all(|description| description.requires(index))
    }

    /// The place of the first description that an archetype with a chunk matches.
    pub(crate) fn description_for(&self, archetype: ArchetypeId) -> Option<u32> {
        let later = self.later_descriptions.binary_search_by_key(&archetype.0, |(id, _)| id.0);
        let place = later.map_or(0, |found| self.later_descriptions[found].1);
        self.archetypes.contains(archetype).then_some(place)
    }

    fn add_row_rules(
        &mut self,
        place: u32,
        rules: impl IntoIterator<Item = (RowRule, TypeIndex)>,
        store: &Store,
    ) {
        for (rule, index) in rules {
            if !self.row_rules.contains(&(place, rule, index)) {
                self.row_rules.push((place, rule, index));
            }
            if store.types()[index].enableable && !self.enableable_types.contains(&index) {
                self.enableable_types.push(index);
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
        self.row_tests.clear();
        self.row_tests.extend(self.row_rules.iter().map(|&(description, rule, index)| {
            // SAFETY: it is read only while the turnover stands still, and so the table's entries
            // are neither moved nor borrowed mutably.
            RowTest { description, rule, table: unsafe { store.table(index).outlive() } }
        }));
        self.version_seen = store.chunks_version();
    }

    #[cold]
    fn match_new_archetypes(&mut self, store: &Store) {
        for (number, archetype) in (0..).zip(store.archetypes()).skip(self.archetypes_seen) {
            let matches = |description: &Description| description.matches(archetype, store.types());
            let Some(place) = self.descriptions.iter().position(matches) else { continue };
            self.archetypes.insert(ArchetypeId(number));
            if place > 0 {
                self.later_descriptions.push((ArchetypeId(number), place as u32));
            }
            let rules: Vec<_> =
                self.descriptions[place].write_group_rules(archetype, store.types()).collect();
            self.add_row_rules(place as u32, rules, store);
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
        self.chunks.clear();
        for &archetype in archetypes.iter() {
            let description = self.description_for(archetype).expect("it matches");
            let ids = store.archetype(archetype).chunks.iter();
            self.chunks.extend(ids.map(|&id| ListedChunk { id, description }));
        }
    }
}
