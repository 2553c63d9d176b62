//! A save's entities, checked and ready to take the place of a store's.

use crate::id::Entity;
use crate::map::Map;
use crate::raw::{
    ArchetypeId, Boxed, ChunkId, ChunkMask, Descriptor, ErasedVec, Shape, Stamp, Version,
};
use crate::schema::value::Malformed;
use crate::storage::{Outline, Store};

pub(super) struct LoadedStore {
    change_version: Version,
    /// The version of each slot.
    slots: Vec<u32>,
    /// Whether each slot is alive, and has yet to get its row.
    needs_row: Vec<bool>,
    /// In the order of iteration, each with its count of order changes.
    archetypes: Vec<(ArchetypeId, u64)>,
    position_of_archetype: Map<u32, usize>,
    chunks: Vec<LoadedChunk>,
}

pub(super) struct LoadedChunk {
    pub(super) archetype: ArchetypeId,
    /// The slot of each row's entity.
    pub(super) entities: Vec<u32>,
    pub(super) order_version: Version,
    /// Chunks with room are filled in the order of this.
    pub(super) rank_with_room: u32,
    /// In the order of the archetype's types.
    pub(super) columns: Vec<LoadedColumn>,
}

pub(super) struct LoadedColumn {
    pub(super) change_version: Version,
    pub(super) enabled: ChunkMask,
    pub(super) values: ColumnValues,
}

pub(super) enum ColumnValues {
    /// Each row's, or the chunk's one value.
    Plain(ErasedVec),
    /// Each row's elements, and its capacity outside the chunk or 0.
    Buffers(Vec<(ErasedVec, u32)>),
    Managed(Vec<Boxed>),
}

impl ColumnValues {
    /// `packed` has a value for each of `rows`, or the one value of a whole chunk.
    pub(super) fn plain(
        descriptor: &Descriptor,
        packed: &[u8],
        rows: usize,
    ) -> Result<Self, Malformed> {
        let count = if descriptor.shape.is_outside_chunk() { 1 } else { rows };
        Ok(Self::Plain(ErasedVec::unpack(descriptor, packed, count)?))
    }

    /// One row of [`Buffers`](Self::Buffers).
    pub(super) fn buffer(
        descriptor: &Descriptor,
        packed: &[u8],
        heap_capacity: u32,
    ) -> Result<(ErasedVec, u32), Malformed> {
        let most = (u32::MAX as usize).min(isize::MAX as usize / descriptor.value.size() - 1);
        let room = (packed.len() / descriptor.packing.size).max(heap_capacity as usize);
        require(room <= most, "a buffer is too long")?;
        Ok((ErasedVec::unpack_row(descriptor, packed)?, heap_capacity))
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), Malformed> {
    if holds { Ok(()) } else { Err(Malformed(otherwise)) }
}

impl LoadedStore {
    pub(super) fn new(change_version: Version, slots: Vec<u32>) -> Self {
        let needs_row = slots.iter().map(|version| version % 2 == 1).collect();
        let (archetypes, position_of_archetype, chunks) = Default::default();
        Self { change_version, slots, needs_row, archetypes, position_of_archetype, chunks }
    }

    /// Puts an archetype last in the order of iteration, unless it is there already.
    pub(super) fn add_archetype(&mut self, id: ArchetypeId, order_changes: u64) {
        let position = *self.position_of_archetype.entry(id.0).or_insert_with(|| {
            self.archetypes.push((id, 0));
            self.archetypes.len() - 1
        });
        let (_, all_changes) = &mut self.archetypes[position];
        *all_changes = all_changes.wrapping_add(order_changes);
    }

    /// Appends a chunk to an archetype that was added.
    pub(super) fn add_chunk(&mut self, chunk: LoadedChunk) -> Result<(), Malformed> {
        require(
            self.position_of_archetype.contains_key(&chunk.archetype.0),
            "a chunk's archetype was never used",
        )?;
        require(self.chunks.len() < ChunkId::LIMIT, "it has too many chunks")?;
        for &slot in &chunk.entities {
            let needed_row = self.needs_row.get_mut(slot as usize).is_some_and(std::mem::take);
            require(needed_row, "a row's entity is dead, or has another row")?;
        }
        self.chunks.push(chunk);
        Ok(())
    }

    /// Nothing changes after an error. The store's old managed values are left for it to drop.
    pub(super) fn replace(self, store: &mut Store) -> Result<(), Malformed> {
        require(self.slots.len() <= Entity::INDEX_LIMIT as usize, "it has too many entities")?;
        require(!self.needs_row.contains(&true), "a living entity has no row")?;
        require(self.change_version != Version::NEVER, "its global version is 0")?;

        let old_chunks = store.archetypes_in_order().flat_map(|(_, archetype)| &archetype.chunks);
        for chunk in Vec::from_iter(old_chunks.copied()) {
            let rows = store.rows_of(chunk);
            store.delete_rows(rows);
            store.free_chunk(chunk);
        }
        store.reset_slots(&self.slots);

        let (mut chunks, mut with_room) = (vec![Vec::new(); self.archetypes.len()], Vec::new());
        for chunk in self.chunks {
            let (position, rank) =
                (self.position_of_archetype[&chunk.archetype.0], chunk.rank_with_room);
            let id = chunk.add_to(store);
            chunks[position].push(id);
            with_room.extend((store.chunk(id).room() > 0).then_some((rank, id)));
        }
        with_room.sort_by_key(|&(rank, _)| rank);

        let mut outline = Outline::default();
        outline.change_version = self.change_version;
        outline.with_room.extend(with_room.iter().map(|&(_, id)| id));
        for (&(id, order_changes), chunks) in self.archetypes.iter().zip(&chunks) {
            outline.add_archetype(id, order_changes, chunks);
        }
        store.set_outline(&outline);
        Ok(())
    }
}

impl LoadedChunk {
    fn add_to(mut self, store: &mut Store) -> ChunkId {
        let (mut shared, mut managed) = (Vec::new(), Vec::new());
        for column in &mut self.columns {
            match &mut column.values {
                ColumnValues::Managed(values) => managed.append(values),
                ColumnValues::Plain(value) if value.as_slice().key().shape == Shape::Shared => {
                    let value = store.shared_value_with_bits(value.as_slice());
                    shared.push(value.expect("an archetype's types are registered"));
                }
                _ => {}
            }
        }
        let id = store.allocate_chunk(self.archetype, &shared);
        store.create_in_slots(id, &self.entities, &mut managed.into_iter());
        store.set_order_version(id, self.order_version);

        let (rows, members) = (store.rows_of(id), store.members(self.archetype).to_vec());
        for (member, column) in members.into_iter().zip(self.columns) {
            match column.values {
                ColumnValues::Plain(values) if member.shape != Shape::Shared => {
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
            let (table, stamp) = (
                store.table(member.index),
                Stamp { change_version: column.change_version, ..store.now() },
            );
            table.column(id).inspect(|column| column.set_stamp(stamp));
            table.mask(id).inspect(|mask| {
                mask.set(ChunkMask(column.enabled.0 & ChunkMask::first(rows.len).0))
            });
        }
        id
    }
}
