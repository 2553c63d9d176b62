//! Moving one entity along an archetype edge, so that it gains or loses one type.
//!
//! It gives what [`RawStore::move_rows`] does. But the edge tells which columns the chunks have in
//! common, so one pass over those both moves the row and fills its gap.

use std::any::Any;
use std::{iter, slice};

use super::RawStore;
use super::chunk::{ChunkId, Location, RowRange};
use super::layout::{ArchetypeId, Member};
use super::open::OpenChunk;
use super::rows::Moved;
use crate::id::WorldId;
use crate::raw::memory::{copy_bytes, prefetch};
use crate::raw::types::TypeIndex;
use crate::raw::values::ErasedSlice;

/// Shows that two archetypes of one store have the same types but for one.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    store: WorldId,
    from: ArchetypeId,
    to: ArchetypeId,
    toggled: Member,
    /// Whether it is `to` that has the toggled type.
    adds: bool,
}

/// The value of the type that an entity gains.
pub(crate) enum Gained<'a> {
    Blank,
    Plain(&'a ErasedSlice<'a>),
    /// An `Option` of a managed type, out of which the value is taken.
    Managed(&'a mut dyn Any),
}

impl Edge {
    #[inline(always)]
    pub(crate) fn to(&self) -> ArchetypeId {
        self.to
    }

    #[inline(always)]
    pub(crate) fn toggled(&self) -> TypeIndex {
        self.toggled.index
    }

    #[inline(always)]
    pub(crate) fn adds(&self) -> bool {
        self.adds
    }
}

impl RawStore {
    /// Panics unless the archetypes list the same types in the same order, but for `toggled`.
    pub(crate) fn edge(&self, from: ArchetypeId, to: ArchetypeId, toggled: TypeIndex) -> Edge {
        let adds = self.members(to).len() > self.members(from).len();
        let [fewer, more] = if adds { [from, to] } else { [to, from] }.map(|id| self.members(id));
        let others = more.iter().map(|member| member.index).filter(|&index| index != toggled);
        assert!(others.eq(fewer.iter().map(|member| member.index)));
        let toggled = more.iter().find(|member| member.index == toggled);
        Edge { store: self.id, from, to, toggled: *toggled.expect("one has the type"), adds }
    }

    /// Moves a row to the end of another chunk. Panics unless the edge leads from the one chunk's
    /// archetype to the other's. The shared values that both have count as the same.
    #[inline(always)]
    pub(crate) fn move_along(
        &mut self,
        edge: &Edge,
        from: Location,
        to: ChunkId,
        gained: Gained,
    ) -> Moved {
        assert!(edge.store == self.id);
        let ([mut source, mut target], outside) = self.open_two(from.chunk(), to);
        assert!(source.header.archetype == edge.from && target.header.archetype == edge.to);
        assert!(from.row() < source.header.len());
        let (gap, last, new) = (from.row(), source.header.len() - 1, target.spare_rows(1));
        let Member { index, row_size, shape, .. } = edge.toggled;
        if edge.adds {
            // SAFETY: the edge shows that the target has the type, and the row is spare.
            unsafe { target.write_gained(&edge.toggled, new, gained) };
        } else {
            // SAFETY: the edge shows that the source has the type. The row is live, and the last
            // one's value replaces the one that is released.
            unsafe {
                if shape.owns_memory() {
                    source
                        .columns
                        .release(gap..gap + 1, outside.removed_values, |own| own == index);
                }
                let column = source.columns.own(index);
                copy_bytes(column.row(last, row_size), column.row(gap, row_size), row_size);
            }
        }
        let common = if edge.adds { source.columns.layout } else { target.columns.layout };
        for &Member { index, row_size, .. } in &common.members {
            // SAFETY: the edge shows that both chunks have the type. The gap and the last row are
            // live, and the new one is spare (S2).
            unsafe {
                let (old, column) = (source.columns.own(index), target.columns.own(index));
                target.carry_version(old, column);
                let (gap, last) = (old.row(gap, row_size), old.row(last, row_size));
                let new = column.row(new.start, row_size);
                prefetch(new);
                copy_bytes(gap, new, row_size);
                copy_bytes(last, gap, row_size);
            }
        }
        source.mark_columns_dirty();
        if !target.columns.layout.enableable_types.is_empty() {
            target.columns.copy_bits(from, new);
        }
        if !source.columns.layout.enableable_types.is_empty() {
            source.columns.close_gap_in_bits(gap..gap + 1, usize::from(gap < last), last + 1);
        }
        // SAFETY: each entity follows its values. The last row is cut off, and the new one has a
        // value in every column (S1, S3).
        unsafe {
            target.take_entities(source.entity_at(gap), new, outside.entities);
            if gap < last {
                source.take_entities(source.entity_at(last), RowRange::one(from), outside.entities);
            }
            target.set_len(new.end());
            source.set_len(last);
        }
        Moved { count: 1, from: source.occupancy(), to: target.occupancy() }
    }
}

impl OpenChunk<'_> {
    /// # Safety
    /// The member is one of the chunk's, and the row is one spare row.
    #[inline(always)]
    unsafe fn write_gained(&self, member: &Member, row: RowRange, gained: Gained) {
        // SAFETY: the caller gives a type of the chunk.
        let column = unsafe { self.columns.own(member.index) };
        let given = match gained {
            Gained::Blank => &[],
            Gained::Plain(value) => slice::from_ref(value),
            Gained::Managed(option) => {
                let ops = self.columns.types[member.index].managed.as_ref();
                let ops = ops.filter(|_| member.shape.owns_memory()).expect("the type is managed");
                column.set_stamp(*self.now);
                // SAFETY: the function is of the column's type, and a spare row owns nothing (S3).
                return unsafe {
                    (ops.put_from_option)(column.row(row.start, member.row_size), option)
                };
            }
        };
        // SAFETY: the row is spare, and the column is the member's.
        unsafe { self.write_blank(member, column, row, given, &mut iter::empty()) };
    }
}
