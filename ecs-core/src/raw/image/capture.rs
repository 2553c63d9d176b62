//! From a store to its image.

use super::arena::Arena;
use super::columns::{BufferSize, ColumnImage, ColumnKey, Extra};
use super::streaming::Copies;
use super::{HeaderImage, RawImage, Step};
use crate::error::Result;
use crate::raw::store::{ChunkId, Epoch, MaskCell, RawStore};
use crate::raw::types::{Shape, TypeIndex, bytes_of, bytes_of_slice};

impl RawImage {
    /// Copies what differs, as the step after the image's last. After an error or a panic, seeking
    /// to an earlier step repairs the image.
    pub(crate) fn capture(&mut self, store: &mut RawStore, step: Step) -> Result<()> {
        store.in_flight.assert_empty();
        assert!(self.world == store.id() && step == self.steps.end);
        assert_eq!(self.present.take(), step.checked_sub(1));
        self.copy_from(store, step)?;
        if self.arena.is_wasteful() {
            self.move_to_new_arena();
        }
        self.steps.end += 1;
        self.present = Some(step);
        self.mark_in_sync(store);
        Ok(())
    }

    fn copy_from(&mut self, store: &RawStore, step: Step) -> Result<()> {
        let written = self.differing_columns(store);
        let Self { since, slots, headers, columns, dead_slots, arena, .. } = self;
        slots.set(0, Some(store.entities.counts()), step);
        let pages = store.entities.pages_written(Epoch::FIRST.max(*since), 0);
        for &page in dead_slots.differing(pages).iter() {
            let dead = Box::from_iter(store.entities.dead_slots(page));
            if !dead.is_empty() || dead_slots.get(page).is_none_or(|earlier| !earlier.is_empty()) {
                dead_slots.set(page, Some(dead), step);
            }
        }
        let copies = &mut Copies::among(arena.bytes_cut());
        let reordered = store.chunks_reordered(*since).map(ChunkId::as_usize);
        for &number in headers.differing(reordered).iter() {
            let id = ChunkId(number as u32);
            let chunk = store.chunk(id);
            let archetype = chunk.is_in_use().then_some(chunk.archetype);
            let earlier = headers.get(number).map(|header| header.archetype);
            if let Some(earlier) = earlier.filter(|&earlier| Some(earlier) != archetype) {
                let types = store.members(earlier).iter().map(|member| member.index);
                for lost in types.filter(|&index| !store.has(id, index)) {
                    columns.set(ColumnKey(lost, id), None, step);
                }
            }
            let header = archetype.map(|archetype| HeaderImage {
                archetype,
                order_version: chunk.order.change_version,
                entities: arena.store(bytes_of_slice(chunk.entities()), copies),
            });
            headers.set(number, header, step);
        }
        for &ColumnKey(index, chunk) in written.iter() {
            columns.present().prefetch(chunk);
            let column = ColumnImage::capture(store, index, chunk, arena, copies)?;
            columns.set(ColumnKey(index, chunk), column, step);
        }
        Ok(())
    }

    #[cold]
    fn move_to_new_arena(&mut self) {
        // If copying were cut short, some pieces would be left in an arena that is gone (I3).
        let guard = ashlar_jobs::host::AbortOnDrop;
        let (mut arena, mut copies) = (Arena::default(), Copies::default());
        let entities = self.headers.all_pieces().map(|header| &mut header.entities);
        for stored in entities.chain(self.columns.all_pieces().map(|column| &mut column.bytes)) {
            *stored = arena.store(stored.bytes(), &mut copies);
        }
        self.arena = arena;
        std::mem::forget(guard);
    }
}

impl ColumnImage {
    /// `None` if the chunk lacks the type.
    #[inline]
    fn capture(
        store: &RawStore,
        index: TypeIndex,
        chunk: ChunkId,
        arena: &mut Arena,
        copies: &mut Copies,
    ) -> Result<Option<Self>> {
        let (key, table) = (store.types()[index].key, store.table(index));
        let Some(column) = table.column(chunk) else { return Ok(None) };
        let rows = || store.column_rows(index, chunk);
        let (bytes, extra) = match key.shape {
            Shape::Tag => (Default::default(), Extra::Nothing),
            Shape::Value | Shape::PerChunk => {
                (arena.store(store.column_values(index, chunk).bytes(), copies), Extra::Nothing)
            }
            Shape::Shared => {
                let shared = store.shared_value_in(chunk, index).expect("the chunk has the type");
                (Default::default(), Extra::Shared(shared.value))
            }
            Shape::Buffer { .. } => {
                let sizes = rows().map(|row| size_of::<BufferSize>() + row.values().bytes().len());
                let bytes = arena.store_parts(sizes.sum(), |block| {
                    for buffer in rows() {
                        let (len, heap_capacity) = (buffer.len() as u32, buffer.heap_capacity());
                        block.append(bytes_of(&BufferSize { len, heap_capacity }));
                        block.append(buffer.values().bytes());
                    }
                });
                (bytes, Extra::Buffers(rows().len()))
            }
            Shape::Managed => {
                let ops = store.types()[index].managed.expect("the type is managed");
                // SAFETY: the rows are live, and so valid (S2, S3). No job is in flight, and the
                // store stays borrowed.
                let values = unsafe { (ops.clone_rows)(column.address.as_ptr(), rows().len()) };
                (Default::default(), Extra::Managed(values.ok_or_else(|| key.not_clone())?))
            }
        };
        let mask = table.mask(chunk).map(MaskCell::get).unwrap_or_default();
        Ok(Some(Self::new(column.stamp().change_version, mask, bytes, extra)))
    }
}
