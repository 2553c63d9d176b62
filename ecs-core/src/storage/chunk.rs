//! A chunk: up to 128 entities of one archetype.

use std::ptr::NonNull;

use super::archetype::ArchetypeId;
use super::slab_pools::Window;
use super::stamp::Stamp;
use crate::id::Entity;

/// A chunk's number. Numbers are reused, and nothing observable is ordered by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChunkId(pub(super) u32);

impl ChunkId {
    /// Numbers have 25 bits, and the highest marks dead entities.
    pub(super) const LIMIT: usize = (1 << 25) - 1;

    #[inline]
    pub(crate) fn as_usize(self) -> usize {
        self.0 as usize
    }
}

/// A chunk's header. Its columns are in the types' tables.
#[derive(Debug)]
pub(crate) struct Chunk {
    pub(super) entities: NonNull<Entity>,
    /// 0 once the chunk is freed.
    pub(super) len: u32,
    pub(crate) archetype: ArchetypeId,
    /// When an entity last entered or left (CHK-13).
    pub(crate) order: Stamp,
    pub(super) window: Window,
    /// Its place in its archetype's `chunks`.
    pub(super) place: u32,
    /// Its place in its list of chunks with room, while it has room.
    pub(crate) place_with_room: u32,
}

// SAFETY: the entity column is written only through `&mut Store`.
unsafe impl Send for Chunk {}
// SAFETY: as above.
unsafe impl Sync for Chunk {}

impl Chunk {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }

    /// It reaches the whole slab, and so the next chunk's entities too.
    #[inline]
    pub(crate) fn entities_address(&self) -> NonNull<Entity> {
        self.entities
    }

    #[inline]
    pub(crate) fn entities(&self) -> &[Entity] {
        // SAFETY: invariant 3. A freed chunk has length 0, for which any aligned address will do.
        unsafe { std::slice::from_raw_parts(self.entities.as_ptr(), self.len()) }
    }
}
