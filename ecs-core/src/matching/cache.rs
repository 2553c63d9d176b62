//! Each distinct query's flat list of chunks, brought up to date when it is used (H12).
//!
//! A list is rewritten only if a chunk was made or freed since its last use. That takes a
//! structural change, so no job and no borrower of the store can be reading it then.

use std::cell::{Ref, RefCell};

use super::description::{Description, RowRule};
use super::matches::{ChunkList, Matches};
use crate::storage::{ArchetypeId, ChunkId, Detached, Store};
use crate::types::{Map, TypeIndex};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct QueryIndex(u32);

/// Every method must be given the same store.
#[derive(Default)]
pub(crate) struct QueryCache {
    queries: RefCell<Vec<CachedQuery>>,
    by_description: RefCell<Map<Description, QueryIndex>>,
}

pub(crate) struct CachedQuery {
    pub(crate) description: Description,
    /// The types whose enable bits decide which rows match.
    pub(crate) enableable: Vec<TypeIndex>,
    row_rules: Vec<(RowRule, TypeIndex)>,
    archetypes: Vec<ArchetypeId>,
    archetypes_seen: usize,
    /// In the order of iteration (QRY-6).
    chunks: Vec<ChunkId>,
    turnover_seen: u64,
}

impl QueryCache {
    /// `description` is normalised.
    pub(crate) fn intern(&self, description: Description, store: &Store) -> QueryIndex {
        *self.by_description.borrow_mut().entry(description).or_insert_with_key(|description| {
            let row_rules = description.row_rules(&store.types);
            let ruled = row_rules.iter().map(|&(_, index)| index);
            let mut queries = self.queries.borrow_mut();
            queries.push(CachedQuery {
                description: description.clone(),
                enableable: ruled.filter(|&index| store.types[index].enableable).collect(),
                row_rules,
                archetypes: Vec::new(),
                archetypes_seen: 0,
                chunks: Vec::new(),
                turnover_seen: 0,
            });
            QueryIndex(queries.len() as u32 - 1)
        })
    }

    #[inline]
    pub(crate) fn get(&self, index: QueryIndex) -> Ref<'_, CachedQuery> {
        Ref::map(self.queries.borrow(), |queries| &queries[index.0 as usize])
    }

    #[inline]
    pub(crate) fn chunks<'a>(&'a self, index: QueryIndex, store: &'a Store) -> ChunkList<'a> {
        if self.get(index).turnover_seen != store.chunk_turnover() {
            self.queries.borrow_mut()[index.0 as usize].refresh(store);
        }
        // SAFETY: the list is up to date, so it stays as it is while the store is borrowed.
        // Its elements do not move when `queries` grows.
        let ids = unsafe { Detached::new(&self.get(index).chunks).outlive() };
        ChunkList::new(ids, store)
    }

    /// The caller waits for the writers of the query's enableable types before reading rows.
    #[inline]
    pub(crate) fn matches<'a>(&'a self, index: QueryIndex, store: &'a Store) -> Matches<'a> {
        let chunks = self.chunks(index, store);
        let mut matches = Matches::new(chunks);
        for &(rule, index) in &self.get(index).row_rules {
            matches.add_rule(rule, store.table(index));
        }
        matches
    }
}

impl CachedQuery {
    #[inline(never)]
    fn refresh(&mut self, store: &Store) {
        let archetypes = store.archetypes();
        for (number, archetype) in archetypes.iter().enumerate().skip(self.archetypes_seen) {
            if self.description.matches(archetype, &store.types) {
                self.archetypes.push(ArchetypeId(number as u32));
            }
        }
        self.archetypes_seen = archetypes.len();

        self.chunks.clear();
        for id in &self.archetypes {
            self.chunks.extend_from_slice(&archetypes[id.as_usize()].chunks);
        }
        self.turnover_seen = store.chunk_turnover();
    }
}
