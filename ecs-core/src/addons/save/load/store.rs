//! A save's entities, checked and ready to take the place of a store's.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::map::Map;
use crate::raw::{
    ArchetypeId, Boxed, ChunkId, ChunkMask, ErasedSlice, ErasedVec, Shape, SharedValue, Stamp,
    Version,
};
use crate::storage::{Outline, Store};

/// Each living slot has one row in it, as parsing the save has checked.
pub(super) struct LoadedStore<'a> {
    pub(super) change_version: Version,
    /// The version of each slot.
    pub(super) slots: Cow<'a, [u32]>,
    /// In the order of iteration, each with its count of order changes. Saved archetypes that differ
    /// only in discarded types become one, which is then listed for each of them.
    pub(super) archetypes: Vec<(ArchetypeId, u64)>,
    pub(super) chunks: Vec<LoadedChunk<'a>>,
}

pub(super) struct LoadedChunk<'a> {
    pub(super) archetype: ArchetypeId,
    /// The slot of each row's entity.
    pub(super) entities: &'a [u32],
    pub(super) order_version: Version,
    /// Chunks with room are filled in the order of this.
    pub(super) rank_with_room: u32,
    /// In the order of the archetype's types.
    pub(super) columns: Vec<LoadedColumn<'a>>,
}

pub(super) struct LoadedColumn<'a> {
    pub(super) change_version: Version,
    pub(super) enabled: ChunkMask,
    pub(super) values: ColumnValues<'a>,
}

pub(super) enum ColumnValues<'a> {
    /// Each row's, or the chunk's one value.
    Plain(PlainValues<'a>),
    /// Each row's elements, and its capacity outside the chunk or 0.
    Buffers(Vec<(PlainValues<'a>, u32)>),
    Managed(Vec<Boxed>),
    /// A managed shared value or, once it is interned, a plain one.
    Shared(SharedValue),
}

/// Values that have been checked.
#[derive(Clone)]
pub(super) enum PlainValues<'a> {
    /// The save has them as they lie in memory.
    InTheSave(ErasedSlice<'a>),
    Unpacked(ErasedVec),
}

impl PlainValues<'_> {
    #[inline]
    fn as_slice(&self) -> ErasedSlice<'_> {
        match self {
            Self::InTheSave(values) => *values,
            Self::Unpacked(values) => values.as_slice(),
        }
    }
}

impl LoadedColumn<'_> {
    /// Each row's value, if it is a plain component's column.
    #[inline]
    fn rows(&self) -> Option<ErasedSlice<'_>> {
        let ColumnValues::Plain(values) = &self.values else { return None };
        Some(values.as_slice()).filter(|values| values.key().shape == Shape::Value)
    }
}

impl LoadedStore<'_> {
    /// The store's old managed values are left for it to drop.
    pub(super) fn replace(mut self, store: &mut Store) {
        self.intern_shared_values(store);
        let old_chunks = store.archetypes_in_order().flat_map(|(_, archetype)| &archetype.chunks);
        for chunk in Vec::from_iter(old_chunks.copied()) {
            let rows = store.rows_of(chunk);
            store.delete_rows(rows);
            store.free_chunk(chunk);
        }
        store.reset_slots(&self.slots);

        let mut by_archetype = Map::<u32, (u64, Vec<ChunkId>)>::default();
        for &(id, order_changes) in &self.archetypes {
            let (all_changes, _) = by_archetype.entry(id.0).or_default();
            *all_changes = all_changes.wrapping_add(order_changes);
        }
        let mut with_room = Vec::new();
        for chunk in self.chunks {
            let (_, siblings) = by_archetype.entry(chunk.archetype.0).or_default();
            let (rank, id) = (chunk.rank_with_room, chunk.add_to(store));
            siblings.push(id);
            with_room.extend((store.chunk(id).room() > 0).then_some((rank, id)));
        }
        with_room.sort_by_key(|&(rank, _)| rank);

        let mut outline = Outline::default();
        outline.change_version = self.change_version;
        outline.with_room.extend(with_room.iter().map(|&(_, id)| id));
        for (id, _) in self.archetypes {
            if let Some((order_changes, chunks)) = by_archetype.remove(&id.0) {
                outline.add_archetype(id, order_changes, &chunks);
            }
        }
        store.set_outline(&outline);
    }

    /// It may run a user's `Hash`, so it comes before any row is touched.
    fn intern_shared_values(&mut self, store: &mut Store) {
        let mut remembered = Map::default();
        for column in self.chunks.iter_mut().flat_map(|chunk| &mut chunk.columns) {
            match &column.values {
                ColumnValues::Shared(value) if remembered.insert(value.address(), ()).is_none() => {
                    store.remember_shared(value.clone());
                }
                ColumnValues::Plain(value) if value.as_slice().key().shape == Shape::Shared => {
                    let value = store.shared_value_with_bits(value.as_slice());
                    column.values =
                        ColumnValues::Shared(value.expect("an archetype's types are registered"));
                }
                _ => {}
            }
        }
    }
}

impl LoadedChunk<'_> {
    fn add_to(mut self, store: &mut Store) -> ChunkId {
        let (mut shared, mut managed) = (Vec::new(), Vec::new());
        for column in &mut self.columns {
            match &mut column.values {
                ColumnValues::Managed(values) => managed.append(values),
                ColumnValues::Shared(value) => shared.push(value.clone()),
                _ => {}
            }
        }
        let id = store.allocate_chunk(self.archetype, &shared);
        let plain: SmallVec<[_; 12]> = self.columns.iter().filter_map(LoadedColumn::rows).collect();
        store.create_in_slots(id, self.entities, &plain, &mut managed.into_iter());
        drop(plain);
        store.set_order_version(id, self.order_version);

        let rows = store.rows_of(id);
        for (position, column) in self.columns.into_iter().enumerate() {
            let member = store.members(self.archetype)[position];
            match column.values {
                ColumnValues::Plain(values) if member.shape == Shape::PerChunk => {
                    store.overwrite_column(member.index, id, values.as_slice());
                }
                ColumnValues::Buffers(buffers) => {
                    for (row, (elements, heap_capacity)) in rows.locations().zip(buffers) {
                        let mut buffer = store.row_mut(member.index, row);
                        buffer.reset_buffer(heap_capacity);
                        buffer.extend(elements.as_slice());
                    }
                }
                _ => {}
            }
            let table = store.table(member.index);
            let stamp = Stamp { change_version: column.change_version, ..store.now() };
            table.column(id).inspect(|column| column.set_stamp(stamp));
            let enabled = ChunkMask(column.enabled.0 & ChunkMask::first(rows.len).0);
            table.mask(id).inspect(|mask| mask.set(enabled));
        }
        id
    }
}
