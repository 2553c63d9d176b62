//! From a store to its image.

use super::arena::Arena;
use super::streaming::Copies;
use super::{BufferSize, ColumnImage, RawImage, Step, UndoLog};
use crate::error::Result;
use crate::raw::store::{ChunkId, Epoch, MaskCell, RawStore};
use crate::raw::types::{Shape, TypeIndex};
use crate::raw::values::bytes_of_slice;

impl RawImage {
    /// Copies what differs, as the step after the image's last. After an error or a panic, seeking
    /// to an earlier step repairs the image.
    pub(crate) fn capture(&mut self, store: &mut RawStore, step: Step) -> Result<()> {
        store.in_flight.assert_empty();
        assert!(self.world == store.id() && step == self.steps.end);
        assert_eq!(self.present.take(), step.checked_sub(1));
        self.copy_from(store, step)?;
        self.steps.end += 1;
        self.present = Some(step);
        self.mark_in_sync(store);
        Ok(())
    }

    fn copy_from(&mut self, store: &RawStore, step: Step) -> Result<()> {
        let Self { since, slots, headers, columns, dead_slots, arena, .. } = self;
        *slots.replace(0, step) = store.entities.counts();
        let pages = store.entities.pages_written(Epoch::FIRST.max(*since), 0);
        for &page in dead_slots.differing(pages).iter() {
            dead_slots.replace(page, step).extend(store.entities.dead_slots(page));
        }
        columns.resize_with(store.tables.len(), UndoLog::default);
        let copies = &mut Copies::default();
        let reordered = store.chunks_reordered(*since).map(ChunkId::as_usize);
        for &number in headers.differing(reordered).iter() {
            let id = ChunkId(number as u32);
            let chunk = store.chunk(id);
            let archetype = chunk.is_in_use().then_some(chunk.archetype);
            let earlier = headers.get(number).and_then(|header| header.archetype);
            if let Some(earlier) = earlier.filter(|&earlier| Some(earlier) != archetype) {
                // Nothing would read the columns that the chunk has lost, but they may own much.
                let types = store.members(earlier).iter().map(|member| member.index);
                for lost in types.filter(|&index| !store.has(id, index)) {
                    columns[lost.as_usize()].replace(number, step);
                }
            }
            let header = headers.replace(number, step);
            (header.archetype, header.order_version) = (archetype, chunk.order.change_version);
            arena.store(&mut header.entities, bytes_of_slice(chunk.entities()), copies);
        }
        for (index, pieces) in store.types().indices().zip(columns) {
            let written = store.chunks_written(index, *since).map(ChunkId::as_usize);
            for &number in pieces.differing(written).iter() {
                let piece = pieces.replace(number, step).0.get_or_insert_default();
                piece.capture(store, index, ChunkId(number as u32), arena, copies)?;
            }
        }
        Ok(())
    }
}

impl ColumnImage {
    /// It stays empty if the chunk lacks the type.
    #[inline]
    fn capture(
        &mut self,
        store: &RawStore,
        index: TypeIndex,
        chunk: ChunkId,
        arena: &mut Arena,
        copies: &mut Copies,
    ) -> Result<()> {
        let (key, table) = (store.types()[index].key, store.table(index));
        let Some(column) = table.column(chunk) else { return Ok(()) };
        self.change_version = column.stamp().change_version;
        self.mask = table.mask(chunk).map(MaskCell::get).unwrap_or_default();
        let rows = store.rows_of(chunk).locations().filter_map(|row| store.value(index, row));
        match key.shape {
            Shape::Tag => {}
            Shape::Value | Shape::PerChunk => {
                arena.store(&mut self.values, store.column_values(index, chunk).bytes(), copies)
            }
            Shape::Shared => {
                self.shared = store.shared_value_in(chunk, index).map(|shared| shared.value)
            }
            Shape::Buffer { .. } => {
                for buffer in rows {
                    let (elements, heap_capacity) = (buffer.values(), buffer.heap_capacity());
                    self.buffers
                        .push(BufferSize { len: elements.iter().len() as u32, heap_capacity });
                    self.elements.extend_from_slice(elements.bytes());
                }
            }
            Shape::Managed => {
                for row in rows {
                    self.managed.push(key.clone_value(row.managed())?);
                }
            }
        }
        Ok(())
    }
}
