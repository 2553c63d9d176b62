//! Hashing the entities, chunk by chunk.

use crate::error::Result;
use crate::raw::{ChunkId, Location, Shape, TypeIndex};
use crate::schema::state::{Codecs, StateHasher};
use crate::storage::{Archetype, Store};

impl StateHasher<'_> {
    /// Hashes ids, free slots, the order of archetypes, chunks and rows, values, bits and change
    /// versions. Dirty epochs are left out: they follow who looked, not what happened.
    pub(super) fn store(&mut self, store: &Store, codecs: &Codecs) -> Result<()> {
        self.number(store.now().change_version.get().into());
        self.number(store.slot_versions().len() as u64);
        store.slot_versions().for_each(|version| self.bytes(&version.to_le_bytes()));
        self.number(store.archetypes_in_order().len() as u64);
        let mut archetypes = store.archetypes_in_order();
        archetypes.try_for_each(|(_, archetype)| self.archetype(store, codecs, archetype))
    }

    fn archetype(&mut self, store: &Store, codecs: &Codecs, archetype: &Archetype) -> Result<()> {
        self.number(archetype.name_hash);
        self.number(archetype.order_changes);
        self.number(archetype.chunks.len() as u64);
        for &id in &archetype.chunks {
            let chunk = store.chunk(id);
            self.number(chunk.len() as u64);
            if let Some(position) = store.position_with_room(id) {
                // It decides where the next entities go.
                self.number(position.into());
            }
            self.number(chunk.order.change_version.get().into());
            chunk.entities().iter().for_each(|entity| self.number(entity.to_bits()));
            for index in archetype.types().filter(|&index| !store.types()[index].key.is_local) {
                self.column(store, codecs, index, id)?;
            }
        }
        Ok(())
    }

    fn column(
        &mut self,
        store: &Store,
        codecs: &Codecs,
        index: TypeIndex,
        chunk: ChunkId,
    ) -> Result<()> {
        let (descriptor, table) = (&store.types()[index], store.table(index));
        let column = table.column(chunk).expect("a chunk has its archetype's types");
        self.number(column.stamp().change_version.get().into());
        if let Some(mask) = table.mask(chunk) {
            self.bytes(&mask.get().to_bits().to_le_bytes());
        }
        let rows = store.rows_of(chunk).locations();
        match descriptor.shape {
            Shape::Shared if descriptor.key.is_managed => {
                let value = store.managed(index, Location::new(chunk, 0));
                codecs.of(descriptor.key)?.hash(value, self)?;
            }
            Shape::Tag | Shape::Value | Shape::Shared | Shape::PerChunk => {
                self.packed(&descriptor.packing, |packed| store.pack_column(index, chunk, packed));
            }
            Shape::Buffer { .. } => {
                for row in rows {
                    let pack = |packed: &mut _| store.pack_row(index, row, packed).heap_capacity();
                    let (heap_capacity, len) = self.packed(&descriptor.packing, pack);
                    self.number(len as u64);
                    self.number(heap_capacity.into());
                }
            }
            Shape::Managed => {
                let codec = codecs.of(descriptor.key)?;
                for row in rows {
                    codec.hash(store.managed(index, row), self)?;
                }
            }
        }
        Ok(())
    }
}
