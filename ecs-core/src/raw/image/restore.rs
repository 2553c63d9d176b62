//! From an image back to its store.
//!
//! All that it writes gets the present dirty epoch, so other images of the store see it as changed.

use std::sync::Arc;

use ashlar_jobs::host::{AbortOnDrop, RecycledVec};

use super::columns::{BufferSize, ColumnImage, ColumnKey, Extra};
use super::streaming::Copies;
use super::{HeaderImage, RawImage};
use crate::error::Result;
use crate::raw::store::{ArchetypeId, ChunkId, Location, RawStore, Stamp};
use crate::raw::types::{ManagedVec, Shape, TypeIndex, TypeKey};
use crate::raw::values::{ErasedMut, ErasedRef, ErasedSlice};

/// What has to be copied back.
struct Plan {
    /// The numbers of the chunks whose rows are made anew, in order.
    chunks: RecycledVec<usize>,
    /// All their columns, and the others that differ.
    columns: RecycledVec<ColumnToCopy>,
}

#[derive(Clone, Copy)]
struct ColumnToCopy {
    index: TypeIndex,
    chunk: ChunkId,
    /// False if its rows hold no values yet.
    is_live: bool,
}

impl RawImage {
    /// Makes the store equal the image. After an error or a panic, the store is unchanged.
    pub(crate) fn restore(&mut self, store: &mut RawStore) -> Result<()> {
        store.in_flight.assert_empty();
        assert!(self.world == store.id() && self.present.is_some());
        let (plan, mut managed) = (self.plan(store), Vec::new());
        for &ColumnToCopy { index, chunk, .. } in plan.columns.iter() {
            let (key, column) = (store.types()[index].key, self.column(index, chunk));
            column.assert_fits(key, self.header(chunk).entities().len());
            if let Some(values) = column.managed() {
                managed.push(values.try_clone().ok_or_else(|| key.not_clone())?);
            }
        }
        // The store is not whole until the end. Nothing can fail, and no user's code runs (S5).
        let guard = AbortOnDrop;
        self.restore_dead_slots(store);
        let (mut managed, mut copies) = (managed.into_iter(), Copies::default());
        let chunks =
            plan.chunks.iter().map(|&number| (ChunkId(number as u32), self.archetype_of(number)));
        // SAFETY: the plan has every chunk whose header differs (I2). Each is emptied, and then
        // stays free or gets its header and all its columns, which were checked above. So the
        // store ends with the entities and rows of one of its earlier moments (I1).
        unsafe {
            chunks.clone().for_each(|(id, archetype)| store.empty_chunk(id, archetype));
            for (id, archetype) in chunks {
                archetype
                    .inspect(|&archetype| store.restore_header(id, archetype, self.header(id)));
            }
            for &column in plan.columns.iter() {
                let image = self.column(column.index, column.chunk);
                store.restore_column(column, image, &mut managed, &mut copies);
            }
        }
        drop(copies);
        std::mem::forget(guard);
        self.mark_in_sync(store);
        Ok(())
    }

    fn plan(&self, store: &RawStore) -> Plan {
        let chunks =
            self.headers.differing(store.chunks_reordered(self.since).map(ChunkId::as_usize));
        let (mut columns, mut is_planned) = (RecycledVec::new(), vec![false; store.chunks().len()]);
        for &number in chunks.iter() {
            is_planned[number] = true;
            let members = self.archetype_of(number).map_or(&[][..], |id| store.members(id));
            let chunk = ChunkId(number as u32);
            let types = members.iter().map(|member| member.index);
            columns.extend(types.map(|index| ColumnToCopy { index, chunk, is_live: false }));
        }
        for &ColumnKey(index, chunk) in self.differing_columns(store).iter() {
            if !is_planned[chunk.as_usize()] && store.has(chunk, index) {
                columns.push(ColumnToCopy { index, chunk, is_live: true });
            }
        }
        Plan { chunks, columns }
    }

    fn restore_dead_slots(&self, store: &mut RawStore) {
        let written = store.entities.pages_written(self.since, self.dead_slots.present().len());
        let pages = self.dead_slots.differing(written);
        let dead_slots =
            |&page: &usize| (page, self.dead_slots.get(page).map_or(&[][..], |dead| dead));
        let counts = *self.slots.get(0).expect("every capture has them");
        store.entities.restore(counts, pages.iter().map(dead_slots));
    }

    fn header(&self, chunk: ChunkId) -> &HeaderImage {
        self.headers.get(chunk.as_usize()).expect("the image has the chunk")
    }

    #[inline]
    fn column(&self, index: TypeIndex, chunk: ChunkId) -> &ColumnImage {
        self.columns.get(ColumnKey(index, chunk)).expect("the image has the column")
    }
}

impl ColumnImage {
    /// It does, unless a write has escaped the dirty epochs. That must not become an overrun (I2).
    #[inline]
    fn assert_fits(&self, key: &TypeKey, rows: usize) {
        let (values, expected) = match key.shape {
            Shape::Tag => return,
            Shape::Value => (self.bytes.bytes().len(), rows * key.size),
            Shape::PerChunk => (self.bytes.bytes().len(), key.size),
            Shape::Shared => (matches!(self.extra, Extra::Shared(_)).into(), 1),
            Shape::Buffer { .. } => {
                (if let Extra::Buffers(count) = self.extra { count } else { 0 }, rows)
            }
            Shape::Managed => (self.managed().map_or(0, ManagedVec::len), rows),
        };
        assert_eq!(values, expected);
    }
}

impl RawStore {
    /// Releases the chunk's values, and frees it unless its window suits the archetype `next`.
    ///
    /// # Safety
    /// The caller restores the records of its entities, and all of it if `next` is an archetype.
    unsafe fn empty_chunk(&mut self, id: ChunkId, next: Option<ArchetypeId>) {
        if !self.chunk(id).is_in_use() {
            return;
        }
        let len = self.chunk(id).len();
        let (chunk, outside) = self.open(id);
        // SAFETY: the rows are live, and are overwritten or freed before they are used again.
        unsafe { chunk.columns.release(0..len, outside.removed_values, |_| true) };
        if next.is_some_and(|next| self.can_relabel(id, next)) {
            let members = self.layouts[self.chunk(id).archetype.as_usize()].members.iter();
            let outside_rows = members.filter(|member| member.row_size == 0);
            outside_rows.for_each(|member| self.tables[member.index.as_usize()].detach(id));
        } else {
            self.chunks[id.as_usize()].len = 0;
            self.free_chunk(id);
        }
    }

    /// # Safety
    /// The chunk was emptied for this archetype, and the caller restores its columns.
    unsafe fn restore_header(&mut self, id: ChunkId, archetype: ArchetypeId, image: &HeaderImage) {
        if !self.chunk(id).is_in_use() {
            self.free_chunks.remove(id.as_usize());
            self.attach_window(id, archetype);
        }
        self.set_order_version(id, image.order_version);
        let (chunk, entities) = (&mut self.chunks[id.as_usize()], image.entities());
        let earlier = chunk.len();
        (chunk.archetype, chunk.len) = (archetype, entities.len() as u8);
        // An entity that is in its row already has the right record, which is likely cold.
        for (row, &entity) in entities.iter().enumerate() {
            // SAFETY: the window is the archetype's, the image has no more rows than that holds
            // (I1), and the earlier rows still have their entities.
            unsafe {
                let in_row = chunk.entities.0.add(row);
                if row >= earlier || in_row.read() != entity {
                    in_row.write(entity);
                    self.entities.restore_living(entity, Location::new(id, row));
                }
            }
        }
    }

    /// # Safety
    /// The image is of this type and fits the chunk's length, `is_live` is true of the rows, and
    /// if it is managed, `managed` begins with its clone. I3 holds for `copies`.
    #[inline]
    unsafe fn restore_column(
        &mut self,
        ColumnToCopy { index, chunk, is_live }: ColumnToCopy,
        image: &ColumnImage,
        managed: &mut impl Iterator<Item = Box<dyn ManagedVec>>,
        copies: &mut Copies,
    ) {
        let (key, rows) = (self.types()[index].key, self.rows_of(chunk));
        if let Extra::Shared(value) = &image.extra {
            self.tables[index.as_usize()].attach_value(chunk, Arc::clone(value));
        } else if !self.has(chunk, index) {
            self.tables[index.as_usize()].attach_outside_rows(chunk, &self.types[index]);
        }
        let (descriptor, table) = (&self.types[index], self.table(index));
        let column = table.column(chunk).expect("it was just attached");
        column.set_stamp(Stamp { change_version: image.change_version, ..self.now() });
        table.mask(chunk).inspect(|mask| mask.set(image.mask()));
        let (first, row_size) = (column.address.as_ptr(), descriptor.row_size());
        match key.shape {
            Shape::Tag | Shape::Shared => {}
            // SAFETY: the caller gives as many valid values as the column has.
            Shape::Value | Shape::PerChunk => unsafe { copies.copy(image.bytes.bytes(), first) },
            // SAFETY: rows that are not live become empty buffers first. The caller gives one size
            // for each row, and a capture stored that many valid elements for it.
            Shape::Buffer { .. } => unsafe {
                if !is_live {
                    first.write_bytes(0, rows.len * row_size);
                }
                let mut rest = image.bytes.bytes();
                let mut take = |len| rest.split_off(..len).expect("a capture stored them");
                for row in 0..rows.len {
                    let size = take(size_of::<BufferSize>())
                        .as_ptr()
                        .cast::<BufferSize>()
                        .read_unaligned();
                    let elements = take(size.len as usize * key.size);
                    let mut buffer =
                        ErasedMut::new(ErasedRef::new(descriptor, column.row(row, row_size)));
                    buffer.reset_buffer(size.heap_capacity);
                    buffer.extend(ErasedSlice::at(key, elements.as_ptr().cast(), elements.len()));
                }
            },
            Shape::Managed => {
                let values = managed.next().expect("each managed column was cloned");
                let (open, outside) = self.open(chunk);
                // SAFETY: S2 holds for a chunk whose rows are live, and those give up their values
                // first. Other rows own none.
                unsafe {
                    if is_live {
                        open.columns
                            .release(0..rows.len, outside.removed_values, |own| own == index);
                    }
                    values.move_to(first);
                }
            }
        }
    }
}
