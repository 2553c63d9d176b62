//! One query's archetypes and its flat list of chunks, brought up to date when it is used (H12).
//!
//! A list is refreshed only if a chunk was made, freed or re-labelled since its last use. That takes
//! a structural change, so no job shares the list then, and it is rebuilt in its own memory.

use std::sync::Arc;

use ashlar_jobs::host::{RecycledArc, RecycledVec};

use super::description::{Description, RowRule};
use super::filter::{Changes, Filter, Since};
use super::matcher::{ChunkTests, Matcher, RowTests};
use crate::raw::{ArchetypeId, ChunkList, ListedChunk, TypeIndex};
use crate::storage::{ArchetypeSet, Store};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct QueryIndex {
    slot: u32,
    /// Tells apart the queries that have had the slot.
    serial: u32,
}

impl QueryIndex {
    pub(super) fn new(slot: usize, serial: u32) -> Self {
        Self { slot: slot as u32, serial }
    }

    #[inline(always)]
    pub(super) fn slot(self) -> usize {
        self.slot as usize
    }
}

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

impl CachedQuery {
    pub(super) fn new(descriptions: &[Description], store: &Store) -> Self {
        let mut query = Self { descriptions: descriptions.into(), ..Self::default() };
        for (position, description) in (0..).zip(descriptions) {
            query.add_row_rules(position, description.row_rules(store.types()), store);
        }
        let is_required = |&index: &_| descriptions.iter().all(|own| own.requires(index));
        let required =
            descriptions.first().map(|first| first.required().filter(is_required).collect());
        Arc::make_mut(&mut query.chunks).required = required.unwrap_or_default();
        query
    }

    #[inline(always)]
    pub(super) fn is_current(&self, store: &Store) -> bool {
        self.version_seen == store.chunks_version()
    }

    /// An archetype matters only once it has a chunk.
    #[inline]
    pub(super) fn has_archetypes_to_match(&self, store: &Store) -> bool {
        !self.is_current(store) && self.archetypes_seen < store.archetypes().len()
    }

    /// It does not go by the list.
    #[inline]
    pub(crate) fn has_chunks(&self, store: &Store) -> bool {
        self.archetypes.intersects(store.occupied_archetypes())
    }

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
    pub(super) fn refresh(&mut self, store: &Store) {
        if self.has_archetypes_to_match(store) {
            self.match_new_archetypes(store);
        }
        if self.has_lost_or_gained_chunks(store) {
            self.list_chunks(store);
        }
        self.version_seen = store.chunks_version();
    }

    #[cold]
    pub(super) fn match_new_archetypes(&mut self, store: &Store) {
        let first = self.archetypes_seen;
        for (number, archetype) in (first as u32..).zip(&store.archetypes()[first..]) {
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
        // The leading archetypes that are unchanged, and where they were, stay listed.
        let (mut kept, mut rest) = (0, &*archetypes);
        while let [first, later @ ..] = rest
            && let archetype = store.archetype(*first)
            && archetype.chunks_version <= self.version_seen
            && self.chunks.listed().get(kept).is_some_and(|own| own.id == archetype.chunks[0])
        {
            (kept, rest) = (kept + archetype.chunks.len(), later);
        }
        let list = Arc::make_mut(&mut self.chunks).refill(kept);
        for &archetype in rest {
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
