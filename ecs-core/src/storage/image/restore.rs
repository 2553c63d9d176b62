//! From an image back to its store.
//!
//! All that it writes gets the present dirty epoch, so other images of the store see it as changed.

use ashlar_jobs::host::RecycledVec;

use super::streaming::Copies;
use super::{ColumnImage, HeaderImage, Outline, StoreImage};
use crate::error::{Error, Result};
use crate::raw::{Boxed, Shape, TypeIndex};
use crate::storage::archetype::ArchetypeId;
use crate::storage::chunk::ChunkId;
use crate::storage::entities::Location;
use crate::storage::epochs::Epoch;
use crate::storage::stamp::Stamp;
use crate::storage::store::Store;

/// What has to be copied back.
struct Plan {
    /// The chunks whose rows are made anew, in order.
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

impl Store {
    /// Makes the store equal the image, as it last did when the epoch `since` began. The managed
    /// values that it replaces are retired.
    pub(crate) fn restore(&mut self, image: &StoreImage, since: Epoch) -> Result<()> {
        self.restore_with(image, since, |store, index, chunk, values| {
            let key = store.types[index].key;
            for value in &image.column(index, chunk).managed {
                let not_clone = || Error::NotClone { component: key.name() };
                values.push((key.clone)(&**value).ok_or_else(not_clone)?);
            }
            Ok(())
        })
    }

    /// `supply` appends the values of one managed column.
    pub(super) fn restore_with(
        &mut self,
        image: &StoreImage,
        since: Epoch,
        mut supply: impl FnMut(&Self, TypeIndex, ChunkId, &mut Vec<Boxed>) -> Result<()>,
    ) -> Result<()> {
        assert_eq!(image.world, self.id);
        let outline = image.outline.get(0).expect("the image is of some moment");
        let plan = self.plan_restore(image, since);
        let mut managed = Vec::new();
        for &ColumnToCopy { index, chunk, .. } in plan.columns.iter() {
            let (descriptor, rows) = (&self.types[index], image.header(chunk).entities().len());
            image.column(index, chunk).assert_fits(descriptor.shape, descriptor.value.size(), rows);
            if descriptor.shape == Shape::Managed {
                let start = managed.len();
                supply(self, index, chunk, &mut managed)?;
                assert_eq!(managed.len() - start, rows);
                assert!(
                    managed[start..].iter().all(|value| (**value).type_id() == descriptor.key.id)
                );
            }
        }

        // Invariant 6: nothing fails from here on, and none of a user's code runs.
        self.now.change_version = outline.change_version;
        let pages =
            image.dead_slots.differing(self.entities.pages_written(since, image.dead_slots.len()));
        let dead_slots =
            |&page: &usize| (page, image.dead_slots.get(page).map_or(&[][..], |dead| dead));
        self.entities.restore(outline.slots, pages.iter().map(dead_slots));

        let (mut managed, mut copies) = (managed.into_iter(), Copies::default());
        // SAFETY: the image is of a valid store. Each chunk that is emptied is either freed, or
        // gets a header and, by the plan, all its columns.
        unsafe {
            for &number in plan.chunks.iter() {
                self.empty_chunk(ChunkId(number as u32), image.archetype_of(number));
            }
            for &number in plan.chunks.iter() {
                if let Some(archetype) = image.archetype_of(number) {
                    self.restore_header(
                        ChunkId(number as u32),
                        archetype,
                        image.header(ChunkId(number as u32)),
                    );
                }
            }
            for &column in plan.columns.iter() {
                let source = image.column(column.index, column.chunk);
                self.restore_column(column, source, &mut managed, &mut copies);
            }
        }
        drop(copies);
        self.restore_lists(outline);
        Ok(())
    }

    fn plan_restore(&self, image: &StoreImage, since: Epoch) -> Plan {
        let unmade = self.chunks.len()..image.headers.len();
        let chunks = image
            .headers
            .differing(self.chunks_reordered(since).map(ChunkId::as_usize).chain(unmade));
        let mut columns = RecycledVec::new();
        for &number in chunks.iter() {
            let Some(archetype) = image.archetype_of(number) else { continue };
            let chunk = ChunkId(number as u32);
            let types = self.archetypes[archetype.as_usize()].types();
            columns.extend(types.map(|index| ColumnToCopy { index, chunk, is_live: false }));
        }
        for ((index, table), pieces) in self.types.indices().zip(&self.tables).zip(&image.columns) {
            let mut planned = chunks.iter().peekable();
            for &number in pieces.differing(table.written(self.lowest_stamp(since))).iter() {
                while planned.next_if(|&&other| other < number).is_some() {}
                let chunk = ChunkId(number as u32);
                if planned.peek() != Some(&&number) && table.view().column(chunk).is_some() {
                    columns.push(ColumnToCopy { index, chunk, is_live: true });
                }
            }
        }
        Plan { chunks, columns }
    }

    /// Releases the chunk's values, and frees it unless its window suits the archetype `next`.
    ///
    /// # Safety
    /// The caller restores the chunk and the lists.
    unsafe fn empty_chunk(&mut self, id: ChunkId, next: Option<ArchetypeId>) {
        if self.chunks.get(id.as_usize()).is_none_or(|chunk| chunk.len() == 0) {
            return;
        }
        // SAFETY: the rows are live, and go out of use.
        unsafe { self.release(self.whole(id), |_, _| true) };
        let is_kept = next.is_some_and(|next| self.can_relabel(id, next));
        let chunk = &mut self.chunks[id.as_usize()];
        let archetype = &self.archetypes[chunk.archetype.as_usize()];
        for member in archetype.members.iter().filter(|member| member.row_size == 0 || !is_kept) {
            self.tables[member.index.as_usize()].detach(id);
        }
        if !is_kept {
            (chunk.len, chunk.order) = (0, self.now);
            self.slabs.return_window(archetype.slab_pool, chunk.window);
            self.free_chunks.insert(id.as_usize());
            self.chunks_in_use -= 1;
        }
    }

    /// # Safety
    /// The chunk is free, or was emptied for this archetype. The caller restores its columns.
    unsafe fn restore_header(&mut self, id: ChunkId, archetype: ArchetypeId, image: &HeaderImage) {
        if self.chunks.get(id.as_usize()).is_none_or(|chunk| chunk.len() == 0) {
            self.free_chunks.remove(id.as_usize());
            self.give_window(id, archetype);
        }
        let (chunk, entities) = (&mut self.chunks[id.as_usize()], image.entities());
        let earlier = chunk.len();
        (chunk.archetype, chunk.len) = (archetype, entities.len() as u32);
        chunk.order = Stamp { change_version: image.order_version, ..self.now };
        // An entity that is in its row already has the right record, which is likely cold.
        for (row, &entity) in entities.iter().enumerate() {
            // SAFETY: the window is the archetype's, the image has no more rows than that holds,
            // and the earlier rows still have their entities.
            unsafe {
                let place = chunk.entities.add(row);
                if row >= earlier || place.read() != entity {
                    place.write(entity);
                    self.entities.restore_living(entity, Location::new(id, row));
                }
            }
        }
    }

    /// # Safety
    /// The image is of this column and fits the chunk's length, `is_live` is true of the rows, and
    /// `managed` begins with its values if it is managed. Its rows are not used until `copies` has
    /// been dropped.
    #[inline]
    unsafe fn restore_column(
        &mut self,
        ColumnToCopy { index, chunk, is_live }: ColumnToCopy,
        image: &ColumnImage,
        managed: &mut impl Iterator<Item = Boxed>,
        copies: &mut Copies,
    ) {
        let (shape, rows) = (self.types[index].shape, self.whole(chunk));
        if shape == Shape::Shared {
            // SAFETY: the bytes are a value of the type.
            let value = unsafe { self.intern_shared_bits(index, image.values.bytes()) };
            self.tables[index.as_usize()].attach_blob(chunk, value.blob);
        } else if self.table(index).column(chunk).is_none() {
            self.tables[index.as_usize()].attach_outside_rows(chunk, &self.types[index]);
        }
        let column = self.column(index, chunk);
        column.set_stamp(Stamp { change_version: image.change_version, ..self.now });
        self.table(index).mask(chunk).inspect(|mask| mask.set(image.mask));
        let address = column.address;
        // SAFETY: the caller's promise. Rows that are not live are written before they are read.
        unsafe {
            match shape {
                Shape::Tag | Shape::Shared => {}
                Shape::Value | Shape::PerChunk => copies.copy(image.values.bytes(), address),
                Shape::Buffer { .. } => {
                    if !is_live {
                        address.write_bytes(0, rows.len * self.types[index].row_size());
                    }
                    let (mut rest, size) = (&*image.elements, self.types[index].value.size());
                    for (row, buffer) in rows.locations().zip(&image.buffers) {
                        let elements;
                        (elements, rest) = rest.split_at(buffer.len as usize * size);
                        self.raw_buffer(index, row).assign_exactly(elements, buffer.heap_capacity);
                    }
                }
                Shape::Managed => {
                    let ops = self.types[index].managed.expect("the type is managed");
                    for (row, value) in (0..rows.len).zip(managed) {
                        let row = self.row(index, Location::new(chunk, row));
                        self.retired_values.extend(is_live.then(|| (ops.take)(row)));
                        (ops.put)(row, value);
                    }
                }
            }
        }
    }

    fn restore_lists(&mut self, outline: &Outline) {
        self.chunk_turnover += 1;
        if !self.order.iter().eq(outline.archetypes.iter().map(|archetype| &archetype.id)) {
            self.forget_order();
            outline.archetypes.iter().for_each(|archetype| self.give_place(archetype.id));
        }
        let mut rest = &*outline.chunks;
        for image in &outline.archetypes {
            let (archetype, chunks);
            (archetype, (chunks, rest)) =
                (&mut self.archetypes[image.id.as_usize()], rest.split_at(image.chunk_count));
            archetype.order_changes = image.order_changes;
            archetype.with_room.clear();
            if archetype.chunks != chunks {
                chunks.clone_into(&mut archetype.chunks);
                archetype.last_turnover = self.chunk_turnover;
                (0..).zip(chunks).for_each(|(place, id)| self.chunks[id.as_usize()].place = place);
                match chunks {
                    [] => self.occupied.remove(image.id),
                    _ => self.occupied.insert(image.id),
                }
            }
        }
        outline.with_room.iter().for_each(|&id| self.mark_has_room(id));
    }
}

impl StoreImage {
    fn header(&self, chunk: ChunkId) -> &HeaderImage {
        self.headers.get(chunk.as_usize()).expect("the image has the chunk")
    }

    #[inline]
    fn column(&self, index: TypeIndex, chunk: ChunkId) -> &ColumnImage {
        let piece = self.columns[index.as_usize()].get(chunk.as_usize());
        piece.and_then(|piece| piece.0.as_deref()).expect("the image has the column")
    }
}

impl ColumnImage {
    /// It always does. But a write that had escaped the dirty epochs must not become an overrun.
    #[inline]
    fn assert_fits(&self, shape: Shape, value_size: usize, rows: usize) {
        let (values, buffers) = match shape {
            Shape::Tag | Shape::Managed => (0, 0),
            Shape::Value => (rows, 0),
            Shape::Shared | Shape::PerChunk => (1, 0),
            Shape::Buffer { .. } => (0, rows),
        };
        assert_eq!((self.values.bytes().len(), self.buffers.len()), (values * value_size, buffers));
    }
}
