//! Moving one entity along an archetype edge, so that it only gains or only loses types.
//!
//! It gives what [`RawStore::move_rows`] does. But the edge tells which columns the chunks have in
//! common, so one pass over those both moves the row and fills its gap.

use std::any::{Any, TypeId};
use std::iter;

use super::RawStore;
use super::chunk::{ChunkId, Location, RowRange};
use super::layout::{ArchetypeId, Member};
use super::open::{OpenChunk, Outside};
use super::row_writer::RowWriter;
use super::rows::Moved;
use crate::id::WorldId;
use crate::raw::memory::{copy_value, prefetch};
use crate::raw::types::{Shape, TypeIndex, TypeKey};
use crate::raw::values::ErasedSlice;

/// Proof that two archetypes of one store have the same types, except for the toggled ones.
#[derive(Clone, Copy)]
pub(crate) struct Edge<Toggled = OneType> {
    store: WorldId,
    from: ArchetypeId,
    to: ArchetypeId,
    /// Whether it is `to` that has the toggled types.
    adds: bool,
    toggled: Toggled,
}

#[derive(Clone, Copy)]
pub(crate) struct OneType(Member, &'static TypeKey);

/// In the order in which their values are given.
pub(crate) struct SeveralTypes(Box<[(TypeId, TypeIndex)]>);

/// The value of the type that an entity gains.
pub(crate) enum Gained<'a> {
    Blank,
    /// One value of a plain component.
    Plain(ErasedSlice<'a>),
    /// An `Option` of a managed type, out of which the value is taken.
    Managed(&'a mut dyn Any),
}

impl<Toggled> Edge<Toggled> {
    #[inline(always)]
    pub(crate) fn to(&self) -> ArchetypeId {
        self.to
    }

    #[inline(always)]
    pub(crate) fn adds(&self) -> bool {
        self.adds
    }
}

impl Edge {
    #[inline(always)]
    pub(crate) fn toggled(&self) -> TypeIndex {
        self.toggled.0.index
    }

    #[inline(always)]
    pub(crate) fn key(&self) -> &'static TypeKey {
        self.toggled.1
    }
}

impl RawStore {
    /// Panics unless the archetypes list the same types in the same order, but for `toggled`.
    pub(crate) fn edge(&self, from: ArchetypeId, to: ArchetypeId, toggled: TypeIndex) -> Edge {
        let adds = self.assert_differ_by(from, to, &[toggled]);
        let members = self.members(if adds { to } else { from });
        let member = *members.iter().find(|own| own.index == toggled).expect("it has the type");
        Edge { store: self.id, from, to, adds, toggled: OneType(member, self.types[toggled].key) }
    }

    /// The same for several types.
    pub(crate) fn wide_edge(
        &self,
        from: ArchetypeId,
        to: ArchetypeId,
        toggled: &[TypeIndex],
    ) -> Edge<SeveralTypes> {
        let adds = self.assert_differ_by(from, to, toggled);
        let types = toggled.iter().map(|&index| (self.types[index].key.id, index)).collect();
        Edge { store: self.id, from, to, adds, toggled: SeveralTypes(types) }
    }

    /// Gives whether it is `to` that has the toggled types.
    fn assert_differ_by(&self, from: ArchetypeId, to: ArchetypeId, toggled: &[TypeIndex]) -> bool {
        let adds = self.members(to).len() > self.members(from).len();
        let [fewer, more] = if adds { [from, to] } else { [to, from] }.map(|id| self.members(id));
        let others = more.iter().map(|member| member.index).filter(|own| !toggled.contains(own));
        assert!(others.eq(fewer.iter().map(|member| member.index)));
        assert!(more.len() == fewer.len() + toggled.len());
        adds
    }

    /// Moves a row to the end of another chunk. Panics unless the edge leads from the one chunk's
    /// archetype to the other's. The shared values that both have count as the same.
    #[inline(always)]
    pub(crate) fn move_along(
        &mut self,
        edge: &Edge,
        from: Location,
        to: ChunkId,
        gained: &mut Gained,
    ) -> Moved {
        let mut crossing = self.begin_crossing(edge, from, to);
        // SAFETY: the edge shows which chunk has the type, and that it is the only one in which they differ.
        unsafe {
            match edge.adds {
                true => crossing.target.write_gained(&edge.toggled, crossing.new, gained),
                false => crossing.lose(edge.toggled(), edge.toggled.0.row_size),
            }
            crossing.finish(edge.adds)
        }
    }

    /// The same for an edge that adds several types, whose values `write` gives. Panics unless it
    /// gives them all, and then those that it gave leak.
    #[inline(always)]
    pub(crate) fn move_gaining(
        &mut self,
        edge: &Edge<SeveralTypes>,
        from: Location,
        to: ChunkId,
        write: impl for<'a> FnOnce(RowWriter<'a>) -> RowWriter<'a>,
    ) -> Moved {
        assert!(edge.adds);
        let crossing = self.begin_crossing(edge, from, to);
        // SAFETY: the edge shows that the target has these types, and that the source has all its others.
        unsafe {
            crossing.target.write_row(crossing.new, &edge.toggled.0, write);
            crossing.finish_out_of_line(true)
        }
    }

    /// The same for an edge that removes several types.
    pub(crate) fn move_losing(
        &mut self,
        edge: &Edge<SeveralTypes>,
        from: Location,
        to: ChunkId,
    ) -> Moved {
        assert!(!edge.adds);
        let mut crossing = self.begin_crossing(edge, from, to);
        // SAFETY: the edge shows that the source has these types once each, and the target all its others.
        unsafe {
            for &(_, index) in &edge.toggled.0 {
                crossing.lose(index, crossing.source.columns.types[index].row_size());
            }
            crossing.finish_out_of_line(false)
        }
    }

    #[inline(always)]
    fn begin_crossing<T>(&mut self, edge: &Edge<T>, from: Location, to: ChunkId) -> Crossing<'_> {
        assert!(edge.store == self.id);
        let ([source, target], outside) = self.open_two(from.chunk(), to);
        assert!(source.header.archetype == edge.from && target.header.archetype == edge.to);
        assert!(from.row() < source.header.len());
        Crossing {
            last: source.header.len() - 1,
            new: target.spare_rows(1),
            from,
            source,
            target,
            outside,
        }
    }
}

/// A live row on its way to a spare one of another chunk.
struct Crossing<'a> {
    source: OpenChunk<'a>,
    target: OpenChunk<'a>,
    outside: Outside<'a>,
    from: Location,
    /// The source's last row.
    last: usize,
    new: RowRange,
}

impl Crossing<'_> {
    /// Releases the row's value of a type, and fills its gap in that column.
    ///
    /// # Safety
    /// The source has the type, with rows of this size, and the target lacks it. It is lost once, and
    /// then the move is finished.
    #[inline(always)]
    unsafe fn lose(&mut self, index: TypeIndex, row_size: usize) {
        let (columns, gap) = (self.source.columns, self.from.row());
        // SAFETY: the gap and the last row are live, and the value of the last replaces the released one.
        unsafe {
            if columns.layout.owns_memory() {
                std::hint::cold_path();
                columns.release(gap..gap + 1, self.outside.removed_values, |own| own == index);
            }
            let column = columns.own(index);
            copy_value(column.row(self.last, row_size), column.row(gap, row_size), row_size);
        }
    }

    /// Moves the values that both chunks have, and the entity.
    ///
    /// # Safety
    /// If `adds`, the target has all the source's types, and the new row a value of each of its others.
    /// If not, the source has all the target's types, and each of its others has been lost.
    #[inline(always)]
    unsafe fn finish(self, adds: bool) -> Moved {
        let Self { mut source, mut target, outside, from, last, new } = self;
        let (gap, common) = (from.row(), if adds { source.columns } else { target.columns }.layout);
        for &Member { index, row_size, .. } in &common.members {
            // SAFETY: both chunks have the type. The gap and the last row are live, and the new one is spare (S2).
            unsafe {
                let (old, column) = (source.columns.own(index), target.columns.own(index));
                target.carry_version(old, column);
                let (gap, last) = (old.row(gap, row_size), old.row(last, row_size));
                let new = column.row(new.start, row_size);
                prefetch(new);
                copy_value(gap, new, row_size);
                if gap < last {
                    copy_value(last, gap, row_size);
                }
            }
        }
        if !target.columns.layout.enableable_types.is_empty() {
            std::hint::cold_path();
            target.columns.copy_bits(from, new);
        }
        source.prepare_to_fill(gap);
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

    /// [`finish`](Self::finish) as a call, so that it is not compiled again for each bundle.
    ///
    /// # Safety
    /// As for [`finish`](Self::finish).
    #[inline(never)]
    unsafe fn finish_out_of_line(self, adds: bool) -> Moved {
        // SAFETY: the caller has written each gained type and released each lost one, as `finish` needs.
        unsafe { self.finish(adds) }
    }
}

impl OpenChunk<'_> {
    /// # Safety
    /// The chunk has the type, and `row` is one spare row.
    #[inline(always)]
    unsafe fn write_gained(
        &self,
        OneType(member, key): &OneType,
        row: RowRange,
        gained: &mut Gained,
    ) {
        // SAFETY: the caller gives a type of the chunk.
        let column = unsafe { self.columns.own(member.index) };
        let address = column.row(row.start, member.row_size);
        column.set_stamp(*self.now);
        match gained {
            _ if matches!(member.shape, Shape::Tag | Shape::Shared) => {}
            Gained::Plain(value) => {
                let is_one_value = value.key().is(key) && value.bytes().len() == member.row_size;
                assert!(is_one_value && matches!(member.shape, Shape::Value));
                // SAFETY: the bytes are one value of the column's type (V1), and the row is spare.
                unsafe { copy_value(value.bytes().as_ptr().cast(), address, member.row_size) };
            }
            Gained::Managed(option) => {
                let ops =
                    self.columns.types[member.index].managed.as_ref().expect("the type is managed");
                // SAFETY: the function is of the column's type, which is not shared and so lies in
                // the rows (T2). A spare row owns nothing (S3).
                unsafe { (ops.put_from_option)(address, *option) };
            }
            // SAFETY: the row is spare, and the column is the member's.
            Gained::Blank => unsafe {
                self.write_blank(member, column, row, &[], &mut iter::empty())
            },
        }
    }
}
