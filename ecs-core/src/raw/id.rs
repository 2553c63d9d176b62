//! The names of things in a world.
//!
//! Unsafe code relies on this: each id is two `u32`s, for which any bits are valid (T1), entities are
//! equal only if both halves are, and no two stores have one [`WorldId`] (I1).

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

/// An entity's id: a slot, and which of the slot's occupants it is (ENT-1).
///
/// Each world has its own ids. A command buffer's placeholders have this type too.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C)]
pub struct Entity {
    pub(crate) index: u32,
    pub(crate) version: u32,
}

impl Entity {
    /// No entity. It never exists, and it is what a zeroed field holds.
    #[doc(alias = "Null")]
    pub const NULL: Self = Self { index: 0, version: 0 };

    /// Stands for any placeholder outside its command buffer, where its number has no meaning.
    pub(crate) const STRAY: Self = Self::from_bits(u64::MAX);

    /// Indices from here on belong to placeholders.
    pub(crate) const INDEX_LIMIT: u32 = 1 << 31;

    /// The slot. It is reused once the entity is destroyed.
    pub const fn index(self) -> u32 {
        self.index
    }

    /// 1 for the slot's first occupant, then 3, 5 and so on (ENT-2).
    pub const fn version(self) -> u32 {
        self.version
    }

    /// Whether this is [`Entity::NULL`].
    pub const fn is_null(self) -> bool {
        self.to_bits() == 0
    }

    /// Whether this stands for an entity that a command buffer is yet to create (ECB-2).
    pub const fn is_placeholder(self) -> bool {
        self.index >= Self::INDEX_LIMIT
    }

    /// The id as one number: the index above the version.
    pub const fn to_bits(self) -> u64 {
        (self.index as u64) << 32 | self.version as u64
    }

    /// The inverse of [`to_bits`](Self::to_bits). Any number is safe to use.
    pub const fn from_bits(bits: u64) -> Self {
        Self { index: (bits >> 32) as u32, version: bits as u32 }
    }

    /// Makes all placeholders alike, since their numbers differ from run to run.
    #[inline]
    pub(crate) fn or_stray(self) -> Self {
        if self.is_placeholder() { Self::STRAY } else { self }
    }

    #[inline]
    pub(crate) fn to_packed(self) -> [u8; 8] {
        self.to_bits().rotate_left(32).to_le_bytes()
    }

    #[inline]
    pub(crate) fn from_packed(bytes: [u8; 8]) -> Self {
        Self::from_bits(u64::from_le_bytes(bytes).rotate_left(32))
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NULL => f.write_str("Entity(null)"),
            _ if self.is_placeholder() => f.write_str("Entity(placeholder)"),
            Self { index, version } => write!(f, "Entity({index}:{version})"),
        }
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A set of component types in one world. It lasts as long as the world, and may be a field of a
/// component. The default, like a zeroed one, belongs to no world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct EntityArchetype {
    pub(crate) index: u32,
    pub(crate) world: WorldId,
}

impl EntityArchetype {
    /// How a save or a delta names the archetype at `place` in its own list. No world accepts it.
    pub(crate) fn listed_at(place: usize) -> Self {
        Self { index: place as u32 + 1, world: WorldId::default() }
    }

    /// The inverse of `listed_at`.
    pub(crate) fn place_in_list(self) -> Option<usize> {
        (self.index as usize).checked_sub(1).filter(|_| self.world == WorldId::default())
    }

    #[inline]
    pub(crate) fn to_packed(self) -> [u8; 8] {
        (u64::from(self.world.0) << 32 | u64::from(self.index)).to_le_bytes()
    }

    #[inline]
    pub(crate) fn from_packed(bytes: [u8; 8]) -> Self {
        let bits = u64::from_le_bytes(bytes);
        Self { index: bits as u32, world: WorldId((bits >> 32) as u32) }
    }
}

/// Tells worlds apart, so that one's handles are refused by another (H11). 0 is no world.
/// It differs from run to run, and so never orders anything or enters a hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct WorldId(u32);

impl WorldId {
    pub(crate) fn to_bits(self) -> u32 {
        self.0
    }

    pub(crate) fn unique() -> Self {
        // Not loom's: it orders nothing, and it outlives each run of a model.
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let id = NEXT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |id| id.checked_add(1));
        Self(id.expect("a process can create at most 2^32 - 2 worlds"))
    }
}
