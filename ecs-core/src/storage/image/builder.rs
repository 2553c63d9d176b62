//! An image from parts that cannot be trusted. Nothing of the store changes until all is checked.

use std::mem::MaybeUninit;

use super::streaming::Copies;
use super::{ArchetypeImage, BufferSize, ColumnImage, Outline, StoreImage};
use crate::error::Result;
use crate::history::Pieces;
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{Boxed, Descriptor, InvalidBytes, Shape, TypeIndex, bytes_of_slice};
use crate::schema::value::Malformed;
use crate::storage::archetype::{ArchetypeId, Member};
use crate::storage::chunk::ChunkId;
use crate::storage::entities::{DeadSlot, SlotCounts};
use crate::storage::epochs::Epoch;
use crate::storage::mask::ChunkMask;
use crate::storage::stamp::Version;
use crate::storage::store::Store;

pub(crate) struct ImageBuilder {
    image: StoreImage,
    change_version: Version,
    /// Each slot's version, and whether it still needs a row.
    slots: Vec<(u32, bool)>,
    archetypes: Vec<(ArchetypeImage, Vec<ChunkId>)>,
    place_of_archetype: Map<u32, usize>,
    with_room: Vec<(u32, ChunkId)>,
    /// They are moved into the store, so they need not be `Clone`.
    managed: Map<(TypeIndex, u32), Vec<Boxed>>,
}

pub(crate) struct NewChunk<'a> {
    pub(crate) archetype: ArchetypeId,
    /// The index of each row's entity.
    pub(crate) entities: &'a [u32],
    pub(crate) order_version: Version,
    /// Chunks with room are filled in the order of this.
    pub(crate) rank_with_room: u32,
}

pub(crate) struct NewColumn {
    pub(crate) change_version: Version,
    pub(crate) enabled: ChunkMask,
    pub(crate) values: ColumnValues,
}

pub(crate) enum ColumnValues {
    /// Each row's, or the chunk's one value.
    Packed(Vec<u8>),
    /// Each row's packed elements, and its capacity outside the chunk or 0.
    Buffers(Vec<(Vec<u8>, u32)>),
    Managed(Vec<Boxed>),
}

impl From<InvalidBytes> for Malformed {
    fn from(_: InvalidBytes) -> Self {
        Self("a value is not valid for its type")
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), Malformed> {
    if holds { Ok(()) } else { Err(Malformed(otherwise)) }
}

impl ImageBuilder {
    /// `slots` has the version of each.
    pub(crate) fn new(
        store: &Store,
        change_version: Version,
        slots: impl Iterator<Item = u32>,
    ) -> Self {
        let (archetypes, place_of_archetype, with_room, managed) = Default::default();
        let slots = slots.map(|version| (version, version % 2 == 1)).collect();
        let image = StoreImage::new(store.id);
        Self { image, change_version, slots, archetypes, place_of_archetype, with_room, managed }
    }

    /// Gives an archetype the next place in the order of iteration, unless it has one.
    pub(crate) fn add_archetype(&mut self, id: ArchetypeId, order_changes: u64) {
        let place = *self.place_of_archetype.entry(id.0).or_insert_with(|| {
            self.archetypes
                .push((ArchetypeImage { id, order_changes: 0, chunk_count: 0 }, Vec::new()));
            self.archetypes.len() - 1
        });
        let (archetype, _) = &mut self.archetypes[place];
        archetype.order_changes = archetype.order_changes.wrapping_add(order_changes);
    }

    /// Appends a chunk to an archetype that was added. `columns` are in the order of its members.
    pub(crate) fn add_chunk(
        mut self,
        store: &Store,
        chunk: NewChunk,
        columns: Vec<NewColumn>,
    ) -> Result<Self, Malformed> {
        assert_eq!(self.image.world, store.id);
        let (archetype, rows) =
            (&store.archetypes[chunk.archetype.as_usize()], chunk.entities.len());
        assert!(
            (1..=archetype.capacity).contains(&rows) && columns.len() == archetype.members.len()
        );
        require(!archetype.is_spent(), "a destroyed entity has no cleanup component")?;
        require(self.image.headers.len() < ChunkId::LIMIT, "it has too many chunks")?;
        let id = ChunkId(self.image.headers.len() as u32);

        let header = self.image.headers.replace(id.as_usize(), 0);
        (header.archetype, header.order_version) = (Some(chunk.archetype), chunk.order_version);
        let mut entities = Vec::with_capacity(rows);
        for &index in chunk.entities {
            let Some((version, needs_row @ true)) = self.slots.get_mut(index as usize) else {
                return Err(Malformed("a row's entity is dead, or has another row"));
            };
            *needs_row = false;
            entities.push(Entity { index, version: *version });
        }
        // SAFETY: the piece and the arena are one image's, and the copies end with the call.
        unsafe {
            self.image.arena.store(
                &mut header.entities,
                bytes_of_slice(&entities),
                &mut Copies::default(),
            )
        };
        self.image.columns.resize_with(store.tables.len(), Pieces::default);
        for (&Member { index, .. }, column) in archetype.members.iter().zip(columns) {
            let image = self.image.columns[index.as_usize()]
                .replace(id.as_usize(), 0)
                .0
                .get_or_insert_default();
            let mut values = Vec::new();
            if let Some(managed) = image.fill(&store.types[index], column, rows, &mut values)? {
                self.managed.insert((index, id.0), managed);
            }
            // SAFETY: as above.
            unsafe { self.image.arena.store(&mut image.values, &values, &mut Copies::default()) };
        }
        self.archetypes[self.place_of_archetype[&chunk.archetype.0]].1.push(id);
        self.with_room.extend((rows < archetype.capacity).then_some((chunk.rank_with_room, id)));
        Ok(self)
    }

    /// Makes the store equal the image. The managed values that it had are retired.
    pub(crate) fn restore(mut self, store: &mut Store) -> Result<(), Malformed> {
        require(self.slots.len() <= Entity::INDEX_LIMIT as usize, "it has too many entities")?;
        require(self.slots.iter().all(|&(_, needs_row)| !needs_row), "a living entity has no row")?;
        require(self.change_version != Version::NEVER, "its global version is 0")?;
        let mut slots = SlotCounts { all: self.slots.len(), alive: 0, retired: 0 };
        for (page, versions) in self.slots.chunks(SlotCounts::IN_A_PAGE).enumerate() {
            let dead = self.image.dead_slots.replace(page, 0);
            for (index, &(version, _)) in ((page * SlotCounts::IN_A_PAGE) as u32..).zip(versions) {
                slots.alive += version as usize % 2;
                slots.retired += usize::from(version == 0);
                dead.extend((version % 2 == 0).then_some(DeadSlot { index, version }));
            }
        }
        self.with_room.sort_by_key(|&(rank, _)| rank);
        let outline = self.image.outline.replace(0, 0);
        let with_room = self.with_room.iter().map(|&(_, id)| id).collect();
        *outline =
            Outline { change_version: self.change_version, slots, with_room, ..Outline::default() };
        for (archetype, chunks) in self.archetypes {
            outline.archetypes.push(ArchetypeImage { chunk_count: chunks.len(), ..archetype });
            outline.chunks.extend(chunks);
        }
        let restored = store.restore_with(&self.image, Epoch::NEVER, |_, index, chunk, values| {
            values.extend(self.managed.remove(&(index, chunk.0)).unwrap_or_default());
            Ok(())
        });
        restored.expect("only supplying values can fail");
        Ok(())
    }
}

impl ColumnImage {
    /// Puts plain values in `values`, and gives back managed ones.
    fn fill(
        &mut self,
        descriptor: &Descriptor,
        column: NewColumn,
        rows: usize,
        values: &mut Vec<MaybeUninit<u8>>,
    ) -> Result<Option<Vec<Boxed>>, Malformed> {
        self.change_version = column.change_version;
        self.mask = ChunkMask(column.enabled.0 & ChunkMask::first(rows).0);
        let packing = &descriptor.packing;
        match (descriptor.shape, column.values) {
            (Shape::Tag | Shape::Value, ColumnValues::Packed(packed)) => {
                packing.unpack(&packed, rows, values)?;
            }
            (Shape::Shared | Shape::PerChunk, ColumnValues::Packed(packed)) => {
                packing.unpack(&packed, 1, values)?;
            }
            (Shape::Buffer { .. }, ColumnValues::Buffers(buffers)) => {
                for (packed, heap_capacity) in buffers {
                    let len = packed.len() / packing.size;
                    let most =
                        (u32::MAX as usize).min(isize::MAX as usize / descriptor.value.size() - 1);
                    require(len.max(heap_capacity as usize) <= most, "a buffer is too long")?;
                    packing.unpack(&packed, len, &mut self.elements)?;
                    self.buffers.push(BufferSize { len: len as u32, heap_capacity });
                }
            }
            (Shape::Managed, ColumnValues::Managed(values)) => return Ok(Some(values)),
            _ => unreachable!("the caller goes by the type's kind"),
        }
        Ok(None)
    }
}
