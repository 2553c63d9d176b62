//! From a store to its image.

use std::ptr::NonNull;

use super::arena::Arena;
use super::streaming::Copies;
use super::{ArchetypeImage, BufferSize, ColumnImage, Outline, StoreImage};
use crate::error::{Error, Result};
use crate::history::{Pieces, Step};
use crate::raw::{Bytes, Shape, TypeIndex, bytes_of_slice};
use crate::storage::chunk::ChunkId;
use crate::storage::epochs::Epoch;
use crate::storage::mask::MaskCell;
use crate::storage::store::Store;

impl Store {
    /// Copies what was written in the epoch `since` or later, and what the image has had wound.
    /// After an error or a panic, winding the image back one step mends it.
    pub(crate) fn capture(
        &mut self,
        image: &mut StoreImage,
        since: Epoch,
        step: Step,
    ) -> Result<()> {
        assert_eq!(image.world, self.id);
        self.capture_outline(image.outline.replace(0, step));
        for &page in image
            .dead_slots
            .differing(self.entities.pages_written(since.max(Epoch::FIRST), 0))
            .iter()
        {
            image.dead_slots.replace(page, step).extend(self.entities.dead_slots(page));
        }
        image.columns.resize_with(self.tables.len(), Pieces::default);
        let StoreImage { headers, columns, arena, .. } = image;
        let copies = &mut Copies::default();
        for &number in headers.differing(self.chunks_reordered(since).map(ChunkId::as_usize)).iter()
        {
            let chunk = &self.chunks[number];
            let archetype = (chunk.len() > 0).then_some(chunk.archetype);
            let earlier = headers.get(number).and_then(|header| header.archetype);
            if let Some(earlier) = earlier.filter(|&id| Some(id) != archetype) {
                // Nothing would read the columns that the chunk has lost, but they may own much.
                let types = self.archetypes[earlier.as_usize()].types();
                let lost = types
                    .filter(|&index| self.table(index).column(ChunkId(number as u32)).is_none());
                lost.for_each(|index| _ = columns[index.as_usize()].replace(number, step));
            }
            let header = headers.replace(number, step);
            (header.archetype, header.order_version) = (archetype, chunk.order.change_version);
            // SAFETY: the piece and the arena are one image's, and the piece is written once.
            unsafe { arena.store(&mut header.entities, bytes_of_slice(chunk.entities()), copies) };
        }
        for (index, table) in self.types.indices().zip(&self.tables) {
            let columns = &mut columns[index.as_usize()];
            for &number in columns.differing(table.written(self.lowest_stamp(since))).iter() {
                let piece = columns.replace(number, step).0.get_or_insert_default();
                // SAFETY: as above, and this has the store by `&mut`.
                unsafe {
                    self.capture_column(index, ChunkId(number as u32), piece, (arena, copies))?
                };
            }
        }
        Ok(())
    }

    fn capture_outline(&self, outline: &mut Outline) {
        (outline.change_version, outline.slots) = (self.now.change_version, self.entities.counts());
        for (id, archetype) in self.archetypes_in_order() {
            let (order_changes, chunk_count) = (archetype.order_changes, archetype.chunks.len());
            outline.archetypes.push(ArchetypeImage { id, order_changes, chunk_count });
            if chunk_count > 0 {
                outline.chunks.extend_from_slice(&archetype.chunks);
                outline.with_room.extend(archetype.with_room.iter());
            }
        }
    }

    /// It leaves the piece empty if the chunk lacks the type.
    ///
    /// # Safety
    /// No job is writing the store, and the piece is used as [`Arena::store`] says.
    #[inline]
    unsafe fn capture_column(
        &self,
        index: TypeIndex,
        chunk: ChunkId,
        image: &mut ColumnImage,
        (arena, copies): (&mut Arena, &mut Copies),
    ) -> Result<()> {
        let (descriptor, table) = (&self.types[index], self.table(index));
        let Some(column) = table.column(chunk) else { return Ok(()) };
        image.change_version = column.stamp().change_version;
        image.mask = table.mask(chunk).map(MaskCell::get).unwrap_or_default();
        let rows = self.whole(chunk);
        // SAFETY: invariants 2 and 3, and the caller's promise.
        unsafe {
            let values = |count| -> &Bytes {
                NonNull::slice_from_raw_parts(
                    column.address.cast(),
                    count * descriptor.value.size(),
                )
                .as_ref()
            };
            match descriptor.shape {
                Shape::Tag => {}
                Shape::Value => arena.store(&mut image.values, values(rows.len), copies),
                Shape::Shared | Shape::PerChunk => {
                    arena.store(&mut image.values, values(1), copies)
                }
                Shape::Buffer { .. } => {
                    for buffer in rows.locations().map(|row| self.raw_buffer(index, row)) {
                        let (len, heap_capacity) = (buffer.len() as u32, buffer.heap_capacity());
                        image.buffers.push(BufferSize { len, heap_capacity });
                        image.elements.extend_from_slice(buffer.bytes());
                    }
                }
                Shape::Managed => {
                    let managed = descriptor.managed.expect("the type is managed");
                    let not_clone = || Error::NotClone { component: descriptor.name.clone() };
                    for row in rows.locations() {
                        image
                            .managed
                            .push((managed.clone)(self.row(index, row)).ok_or_else(not_clone)?);
                    }
                }
            }
        }
        Ok(())
    }
}
