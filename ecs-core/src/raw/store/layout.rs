//! How the chunks of an archetype are laid out in memory.

use std::alloc::Layout;

use super::RawStore;
use crate::id::Entity;
use crate::raw::memory::PoolId;
use crate::raw::types::{Shape, TypeIndex};

/// The most rows in a chunk.
pub(crate) const MAX_CAPACITY: usize = 128;
/// The most bytes in a row. It keeps the sizes of slabs from overflowing.
pub(crate) const MAX_ROW_BYTES: usize = 1 << 20;

/// An archetype's number, which it keeps for good. Nothing observable is ordered by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ArchetypeId(pub(crate) u32);

impl ArchetypeId {
    #[inline]
    pub(crate) fn as_usize(self) -> usize {
        self.0 as usize
    }
}

/// What moving rows needs to know of one of an archetype's types.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) index: TypeIndex,
    pub(crate) shape: Shape,
    pub(crate) enableable: bool,
    /// Whether a new row is made by zeroing it.
    pub(super) is_zeroed: bool,
    pub(crate) row_size: usize,
}

pub(in crate::raw) struct ArchetypeLayout {
    pub(in crate::raw) members: Box<[Member]>,
    /// Its buffers and managed types, whose rows must be released.
    pub(super) owning: Box<[Member]>,
    pub(super) enableable_types: Box<[TypeIndex]>,
    shared_types: Box<[TypeIndex]>,
    pub(super) capacity: u8,
    /// Equal for archetypes whose rows are laid out alike.
    pub(super) slab_pool: PoolId,
}

impl ArchetypeLayout {
    #[inline(always)]
    pub(super) fn owns_memory(&self) -> bool {
        !self.owning.is_empty()
    }
}

impl RawStore {
    /// Lays out a new archetype, whose types all differ. Numbers are given out in order.
    pub(crate) fn add_layout(&mut self, types: &[TypeIndex], capacity: usize) -> ArchetypeId {
        let member = |&index: &TypeIndex| {
            let descriptor = &self.types[index];
            let (shape, enableable) = (descriptor.shape, descriptor.enableable);
            let is_zeroed = match shape {
                Shape::Managed => false,
                Shape::Value => descriptor.packing.is_blank_zeroed(),
                _ => true,
            };
            Member { index, shape, enableable, is_zeroed, row_size: descriptor.row_size() }
        };
        let members: Box<[_]> = types.iter().map(member).collect();
        let row_bytes = members.iter().map(|member| member.row_size).fold(0, usize::saturating_add);
        assert!((1..=MAX_CAPACITY).contains(&capacity) && row_bytes <= MAX_ROW_BYTES);
        assert!((0..types.len()).all(|count| !types[..count].contains(&types[count])));

        // A managed value of no size still has a destructor, so re-labelling must not drop it.
        let in_rows =
            members.iter().filter(|member| member.row_size > 0 || member.shape == Shape::Managed);
        let key = (in_rows.map(|member| member.index).collect(), capacity);
        let slab_pool = *self.slab_pool_by_columns.entry(key).or_insert_with(|| {
            let sized = members.iter().filter(|member| member.row_size > 0);
            let rows =
                sized.map(|member| (member.row_size, self.types[member.index].value.align()));
            let column = |(size, align)| {
                Layout::from_size_align(size * capacity, align).expect("a row is small")
            };
            let entities = (size_of::<Entity>(), align_of::<Entity>());
            self.slabs.add_pool([entities].into_iter().chain(rows).map(column).collect(), capacity)
        });
        let those = |is_chosen: fn(&&Member) -> bool| {
            members.iter().filter(is_chosen).map(|member| member.index).collect()
        };
        self.layouts.push(ArchetypeLayout {
            enableable_types: those(|member| member.enableable),
            shared_types: those(|member| member.shape == Shape::Shared),
            capacity: capacity as u8,
            owning: members.iter().filter(|member| member.shape.owns_memory()).copied().collect(),
            slab_pool,
            members,
        });
        ArchetypeId(self.layouts.len() as u32 - 1)
    }

    /// In the order of its members.
    #[inline]
    pub(crate) fn shared_types(&self, archetype: ArchetypeId) -> &[TypeIndex] {
        &self.layouts[archetype.as_usize()].shared_types
    }

    /// In the order that [`add_layout`](Self::add_layout) was given.
    #[inline]
    pub(crate) fn members(&self, archetype: ArchetypeId) -> &[Member] {
        &self.layouts[archetype.as_usize()].members
    }
}
