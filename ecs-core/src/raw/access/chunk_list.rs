//! A query's chunks, and which of their rows match.

use std::sync::OnceLock;

use ashlar_jobs::host::RecycledVec;

use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::store::{Chunk, ChunkId, ChunkMask, MAX_CAPACITY, StoreView, TermPlan, Version};
use crate::raw::types::TypeIndex;

/// One chunk of a query, as a job or a loop meets it.
#[derive(Clone, Copy, Debug)]
pub struct ArchetypeChunk<'a> {
    id: ChunkId,
    index: usize,
    entities: &'a [Entity],
    order_version: Version,
    /// `None` when every row matches. It has no row past the chunk's length (A4).
    pub(super) some_rows: Option<ChunkMask>,
}

impl<'a> ArchetypeChunk<'a> {
    /// The chunk at `index` in a list, with all its rows.
    #[inline(always)]
    pub(super) fn new(headers: &'a [Chunk], id: ChunkId, index: usize) -> Self {
        let header = &headers[id.as_usize()];
        let (entities, order_version) = (header.entities(), header.order.change_version);
        Self { id, index, entities, order_version, some_rows: None }
    }

    #[inline(always)]
    pub(crate) fn narrowed_to(self, rows: ChunkMask) -> Self {
        // Looking this up takes a third of the instructions that a shift of 128 bits does.
        static FIRST_ROWS: [ChunkMask; MAX_CAPACITY + 1] = {
            let (mut masks, mut len) = ([ChunkMask(0); MAX_CAPACITY + 1], 1);
            while len <= MAX_CAPACITY {
                (masks[len].0, len) = (masks[len - 1].0 << 1 | 1, len + 1);
            }
            masks
        };
        let all = FIRST_ROWS[self.count()];
        let rows = ChunkMask(rows.0 & all.0);
        Self { some_rows: (rows != all).then_some(rows), ..self }
    }

    /// Its length, and the rows that match unless all do.
    #[inline(always)]
    pub(super) fn rows(&self) -> (usize, Option<ChunkMask>) {
        (self.count(), self.some_rows)
    }

    #[inline(always)]
    pub(crate) fn id(&self) -> ChunkId {
        self.id
    }

    /// Its index among the query's chunks, counting those that were skipped (QRY-10).
    /// It is the usual sort key for commands.
    #[doc(alias = "unfilteredChunkIndex")]
    #[inline]
    pub fn unfiltered_index(&self) -> usize {
        self.index
    }

    /// The number of rows, whether they match or not. It is the length of every column.
    #[doc(alias = "len")]
    #[inline]
    pub fn count(&self) -> usize {
        self.entities.len()
    }

    /// The entity in each row.
    #[inline]
    pub fn entities(&self) -> &'a [Entity] {
        self.entities
    }

    /// When an entity last entered or left it (CHK-13).
    #[doc(alias("GetOrderVersion", "DidOrderChange"))]
    pub fn order_version(&self) -> Version {
        self.order_version
    }

    /// The rows that match, going by enable bits. A chunk job applies this itself (ENB-8).
    #[doc(alias = "chunkEnabledMask")]
    #[inline]
    pub fn matching_rows(&self) -> ChunkMask {
        self.some_rows.unwrap_or_else(|| ChunkMask::first(self.count()))
    }

    /// Whether every row matches, so that a job may simply loop over its columns.
    #[doc(alias = "useEnabledMask")]
    #[inline]
    pub fn all_rows_match(&self) -> bool {
        self.some_rows.is_none()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ListedChunk {
    pub(crate) id: ChunkId,
    /// Which of the query's descriptions its archetype matches (QRY-5).
    pub(crate) description: u32,
}

/// The chunks of a query's archetypes, before any filtering.
#[derive(Clone, Default)]
pub(crate) struct ChunkList {
    listed: Vec<ListedChunk>,
    /// Set once no chunk was found to be in it twice.
    is_distinct: OnceLock<()>,
    /// The types that every chunk is meant to have. Only error messages rely on it.
    pub(crate) required: Vec<TypeIndex>,
}

impl ChunkList {
    /// Keeps the first `kept` chunks, and lends the list to be filled again.
    pub(crate) fn refill(&mut self, kept: usize) -> &mut Vec<ListedChunk> {
        self.is_distinct.take();
        self.listed.truncate(kept);
        &mut self.listed
    }

    /// Panics if a chunk is in the list twice (A3). A loop that visits one chunk after another does
    /// not need this, so it is left until a job does.
    #[inline]
    pub(super) fn assert_distinct(&self, store: StoreView<'_>) {
        self.is_distinct.get_or_init(|| {
            let words = store.chunks.len().div_ceil(64);
            let mut seen: RecycledVec<u64, 8> = std::iter::repeat_n(0, words).collect();
            let seen = &mut *seen;
            for number in self.listed.iter().map(|chunk| chunk.id.as_usize()) {
                let (word, bit) = (&mut seen[number / 64], 1 << (number % 64));
                assert!(*word & bit == 0, "a chunk is listed twice");
                *word |= bit;
            }
        });
    }

    #[inline(always)]
    pub(crate) fn listed(&self) -> &[ListedChunk] {
        &self.listed
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.listed.len()
    }

    /// The chunk at `index`, with all its rows.
    #[inline(always)]
    pub(crate) fn get<'a>(&self, store: StoreView<'a>, index: usize) -> ArchetypeChunk<'a> {
        ArchetypeChunk::new(store.chunks, self.listed[index].id, index)
    }

    /// The same with its matching rows, unless it has none (ENB-8).
    #[inline(always)]
    pub(crate) fn get_matching<'a>(
        &self,
        store: StoreView<'a>,
        filter: &impl ChunkFilter,
        index: usize,
    ) -> Option<ArchetypeChunk<'a>> {
        if filter.passes_everything() {
            return Some(self.get(store, index));
        }
        let rows = filter.matching_rows(&{ store }, self.listed[index]);
        (!rows.is_empty()).then(|| self.get(store, index).narrowed_to(rows))
    }

    /// The chunks that have a matching row.
    #[inline(always)]
    pub(crate) fn matching<'a>(
        &'a self,
        store: &'a StoreView<'a>,
        filter: &'a impl ChunkFilter,
    ) -> impl Iterator<Item = ArchetypeChunk<'a>> {
        let (headers, listed) = (store.chunks, self.listed());
        filter.matches(store, listed).map(
            #[inline(always)]
            move |(index, rows)| {
                ArchetypeChunk::new(headers, listed[index].id, index).narrowed_to(rows)
            },
        )
    }

    /// Refuses a plan that needs a type which some chunks may lack.
    #[inline]
    pub(crate) fn check_required(&self, plan: &TermPlan) -> Result<()> {
        for (term, index) in &plan.terms {
            if term.is_required() && self.required.iter().all(|required| required != index) {
                return Err(Error::NotRequired { component: term.key.name() });
            }
        }
        Ok(())
    }
}

/// Says which rows of a query's chunks match. A wrong answer only picks the wrong live rows (A4).
pub(crate) trait ChunkFilter: Send + Sync + 'static {
    /// The types whose enable bits or change versions it looks at.
    fn deciding_types(&self) -> impl Iterator<Item = TypeIndex>;

    fn passes_everything(&self) -> bool;

    /// It may have rows past the chunk's length, but is empty if no live row matches.
    fn matching_rows(&self, store: &StoreView<'_>, chunk: ListedChunk) -> ChunkMask;

    /// The index and the matching rows of each chunk that has any.
    fn matches<'a>(
        &'a self,
        store: &'a StoreView<'a>,
        chunks: &'a [ListedChunk],
    ) -> impl Iterator<Item = (usize, ChunkMask)>;
}
