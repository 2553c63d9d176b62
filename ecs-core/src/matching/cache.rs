//! Each distinct query's flat list of chunks, brought up to date when it is used (H12).
//!
//! A list is rewritten only if a chunk was made, freed or re-labelled since its last use. That
//! takes a structural change, so no job and no borrower of the store can be reading it then.

use std::cell::{Ref, RefCell};

use smallvec::SmallVec;

use super::description::{Description, RowRule};
use super::filter::Filtered;
use super::matches::{ChunkList, ListedChunk, Matches};
use crate::storage::{ArchetypeId, Detached, Store};
use crate::types::{Map, TypeIndex};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct QueryIndex(u32);

/// Every method must be given the same store.
#[derive(Default)]
pub(crate) struct QueryCache {
    queries: RefCell<Vec<CachedQuery>>,
    by_descriptions: RefCell<Map<Vec<Description>, QueryIndex>>,
}

pub(crate) struct CachedQuery {
    /// The query is their union (QRY-5).
    pub(crate) descriptions: Vec<Description>,
    /// Each with the place of the description that it belongs to.
    row_rules: Vec<(u32, RowRule, TypeIndex)>,
    /// Each with the place of the first description that it matches.
    archetypes: Vec<(ArchetypeId, u32)>,
    archetypes_seen: usize,
    /// In the order of iteration (QRY-6).
    chunks: Vec<ListedChunk>,
    turnover_seen: u64,
}

impl QueryCache {
    /// The descriptions are normalised.
    pub(crate) fn intern(&self, descriptions: Vec<Description>, store: &Store) -> QueryIndex {
        *self.by_descriptions.borrow_mut().entry(descriptions).or_insert_with_key(|descriptions| {
            let rules_of = |(place, description): (u32, &Description)| {
                description
                    .row_rules(&store.types)
                    .into_iter()
                    .map(move |(rule, index)| (place, rule, index))
            };
            let mut queries = self.queries.borrow_mut();
            queries.push(CachedQuery {
                descriptions: descriptions.clone(),
                row_rules: (0..).zip(descriptions).flat_map(rules_of).collect(),
                archetypes: Vec::new(),
                archetypes_seen: 0,
                chunks: Vec::new(),
                turnover_seen: 0,
            });
            QueryIndex(queries.len() as u32 - 1)
        })
    }

    /// No other query may be borrowed meanwhile.
    #[inline]
    pub(crate) fn get(&self, QueryIndex(index): QueryIndex, store: &Store) -> Ref<'_, CachedQuery> {
        let index = index as usize;
        if self.queries.borrow()[index].turnover_seen != store.chunk_turnover() {
            self.queries.borrow_mut()[index].refresh(store);
        }
        Ref::map(self.queries.borrow(), |queries| &queries[index])
    }

    #[inline]
    pub(crate) fn chunks<'a>(&'a self, index: QueryIndex, store: &'a Store) -> ChunkList<'a> {
        // SAFETY: the list is up to date, so it stays as it is while the store is borrowed.
        // Its elements do not move when `queries` grows.
        let listed = unsafe { Detached::new(&self.get(index, store).chunks).outlive() };
        ChunkList::new(listed, store)
    }

    /// The types whose enable bits or change versions decide what `query` matches.
    #[inline]
    pub(crate) fn deciding_types(
        &self,
        query: &Filtered,
        store: &Store,
    ) -> SmallVec<[TypeIndex; 4]> {
        let mut types = SmallVec::from_slice(&query.filter.changed);
        for index in self.get(query.index, store).enableable_types(store) {
            types.push(index);
        }
        types
    }

    /// The caller sees to it that no job writes the deciding types while it reads the matches.
    #[inline]
    pub(crate) fn matches<'a>(&'a self, query: &Filtered, store: &'a Store) -> Matches<'a> {
        Matches::new(
            self.chunks(query.index, store),
            &self.get(query.index, store).row_rules,
            query,
            store,
        )
    }
}

impl CachedQuery {
    /// Whether every match has the type.
    pub(crate) fn requires(&self, index: TypeIndex) -> bool {
        self.descriptions.iter().all(|description| description.requires(index))
    }

    /// The types whose enable bits decide which rows match.
    #[inline]
    pub(crate) fn enableable_types(&self, store: &Store) -> impl Iterator<Item = TypeIndex> {
        self.row_rules
            .iter()
            .map(|&(_, _, index)| index)
            .filter(|&index| store.types[index].enableable)
    }

    /// The place of the first description that an archetype with a chunk matches.
    pub(crate) fn description_for(&self, archetype: ArchetypeId) -> Option<u32> {
        let place = self.archetypes.binary_search_by_key(&archetype.0, |(id, _)| id.0).ok()?;
        Some(self.archetypes[place].1)
    }

    #[inline(never)]
    fn refresh(&mut self, store: &Store) {
        let archetypes = store.archetypes();
        for (number, archetype) in (0..).zip(archetypes).skip(self.archetypes_seen) {
            let mut descriptions = (0..).zip(&self.descriptions);
            let first =
                descriptions.find(|(_, description)| description.matches(archetype, &store.types));
            let Some((place, description)) = first else { continue };
            self.archetypes.push((ArchetypeId(number), place));
            for (rule, index) in description.write_group_rules(archetype, &store.types) {
                if !self.row_rules.contains(&(place, rule, index)) {
                    self.row_rules.push((place, rule, index));
                }
            }
        }
        self.archetypes_seen = archetypes.len();

        self.chunks.clear();
        for &(id, description) in &self.archetypes {
            self.chunks.extend(
                archetypes[id.as_usize()].chunks.iter().map(|&id| ListedChunk { id, description }),
            );
        }
        self.turnover_seen = store.chunk_turnover();
    }
}
