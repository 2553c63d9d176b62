//! A copy of a store, which is brought up to date, or copied back, by what differs.
//!
//! An image keeps chunks under their numbers, so a column of the store and its piece of the image
//! differ only if the column's dirty epoch is recent or the piece has been wound. An entity's
//! record follows from its row, so only the dead slots are copied.
//!
//! What restoring relies on: an image is always that of a valid store with these types and
//! archetypes. It was either copied from that store, or checked by an [`ImageBuilder`].

mod arena;
mod builder;
mod capture;
mod restore;
mod streaming;

use std::mem::MaybeUninit;

pub(crate) use builder::{ColumnValues, ImageBuilder, NewChunk, NewColumn};

use self::arena::{Arena, Stored};
use super::archetype::ArchetypeId;
use super::chunk::ChunkId;
use super::entities::{DeadSlot, SlotCounts};
use super::mask::ChunkMask;
use super::stamp::Version;
use crate::history::{Piece, Pieces, Winding};
use crate::id::{Entity, WorldId};
use crate::raw::Boxed;

pub(crate) struct StoreImage {
    world: WorldId,
    /// There is one.
    outline: Pieces<Outline>,
    /// By chunk number.
    headers: Pieces<HeaderImage>,
    /// By type, and then by chunk number.
    columns: Vec<Pieces<ColumnPiece>>,
    /// By page of records.
    dead_slots: Pieces<Vec<DeadSlot>>,
    /// Every `Stored` above is in this.
    arena: Arena,
}

/// What is small enough to be copied every time.
#[derive(Default)]
struct Outline {
    change_version: Version,
    slots: SlotCounts,
    /// In the order of iteration.
    archetypes: Vec<ArchetypeImage>,
    /// Each archetype's in turn.
    chunks: Vec<ChunkId>,
    /// Each list of chunks with room in turn.
    with_room: Vec<ChunkId>,
}

struct ArchetypeImage {
    id: ArchetypeId,
    order_changes: u64,
    chunk_count: usize,
}

#[derive(Default)]
struct HeaderImage {
    /// `None` for a number that no chunk has.
    archetype: Option<ArchetypeId>,
    order_version: Version,
    entities: Stored,
}

/// Boxed, since most types are missing from most chunks.
#[derive(Default)]
struct ColumnPiece(Option<Box<ColumnImage>>);

#[derive(Default)]
struct ColumnImage {
    change_version: Version,
    mask: ChunkMask,
    /// The rows, or the chunk's one value.
    values: Stored,
    /// Those of each buffer in turn.
    elements: Vec<MaybeUninit<u8>>,
    buffers: Vec<BufferSize>,
    managed: Vec<Boxed>,
}

#[derive(Clone, Copy)]
struct BufferSize {
    len: u32,
    /// 0 while the elements are in the row.
    heap_capacity: u32,
}

impl StoreImage {
    pub(crate) fn new(world: WorldId) -> Self {
        let (outline, headers, columns, dead_slots, arena) = Default::default();
        Self { world, outline, headers, columns, dead_slots, arena }
    }

    pub(crate) fn wind(&mut self, winding: Winding) {
        self.outline.wind(winding);
        self.headers.wind(winding);
        self.dead_slots.wind(winding);
        self.columns.iter_mut().for_each(|columns| columns.wind(winding));
    }

    pub(crate) fn note_in_step(&mut self) {
        self.outline.note_in_step();
        self.headers.note_in_step();
        self.dead_slots.note_in_step();
        self.columns.iter_mut().for_each(Pieces::note_in_step);
    }

    fn archetype_of(&self, chunk: usize) -> Option<ArchetypeId> {
        self.headers.get(chunk)?.archetype
    }
}

impl HeaderImage {
    #[inline]
    fn entities(&self) -> &[Entity] {
        let bytes = self.entities.bytes();
        // SAFETY: only entities are stored there, and a block is aligned for them.
        unsafe {
            std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / size_of::<Entity>())
        }
    }
}

impl Piece for Outline {
    fn clear(&mut self) {
        self.archetypes.clear();
        self.chunks.clear();
        self.with_room.clear();
    }
}

impl Piece for HeaderImage {
    fn clear(&mut self) {
        self.archetype = None;
        self.entities.clear();
    }
}

impl Piece for ColumnPiece {
    fn clear(&mut self) {
        if let Some(column) = &mut self.0 {
            column.values.clear();
            column.elements.clear();
            column.buffers.clear();
            column.managed.clear();
        }
    }
}
