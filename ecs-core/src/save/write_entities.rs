//! Writing a save, and in it the types, the archetypes and the chunks.

use super::archetype_list::ArchetypeList;
use super::contents::Kind;
use super::write_state::world_record;
use super::{Save, envelope};
use crate::error::{Error, Result};
use crate::manager::Codecs;
use crate::state::State;
use crate::storage::{Archetype, ChunkId, Location, SettledStore, Store};
use crate::systems::World;
use crate::types::{Descriptor, IdMap, TypeIndex};
use crate::value::{Write, write_table};

impl World {
    /// Completes every job, and gives all that a [snapshot](Self::snapshot) has as bytes, but for
    /// which systems there are and how they are grouped. Ids and order are kept exactly (WLD-7).
    ///
    /// # Errors
    /// If a managed value has no [codec](crate::EntityManager::register_codec) or that fails, or a
    /// writer holds a barrier's command buffer.
    pub fn save(&self) -> Result<Save> {
        self.settle()?;
        let store = self.settled_store()?;
        let mut writer = Writer {
            store,
            codecs: &self.codecs,
            archetypes: ArchetypeList::new(*store),
            data: Vec::new(),
        };
        store.archetypes_in_order().for_each(|(id, _)| _ = writer.archetypes.place_of(id));

        let mut entities = Vec::new();
        entities.count(store.records().len());
        store.records().iter().for_each(|record| entities.number(record.version.into()));
        for (_, archetype) in store.archetypes_in_order() {
            archetype
                .chunks
                .iter()
                .try_for_each(|&chunk| writer.chunk(archetype, chunk, &mut entities))?;
        }
        let mut state = Vec::new();
        world_record(self, &mut writer.archetypes)?.to_state().write(&mut state)?;
        // They come first, but only now is it known which archetypes the values name.
        let tables = tables(&store, writer.archetypes.listed());
        Save::from_bytes(envelope::seal(&[&tables, &entities, &state]))
    }
}

struct Writer<'w> {
    store: SettledStore<'w>,
    codecs: &'w Codecs,
    archetypes: ArchetypeList<'w>,
    /// One column's.
    data: Vec<u8>,
}

impl Writer<'_> {
    fn chunk(&mut self, archetype: &Archetype, id: ChunkId, out: &mut Vec<u8>) -> Result<()> {
        let chunk = &self.store.chunks()[id.as_usize()];
        out.count(chunk.len());
        chunk.entities().iter().for_each(|entity| out.number(entity.index.into()));
        if chunk.len() < archetype.capacity {
            out.number(chunk.place_with_room.into());
        }
        out.number(chunk.order.change_version.get().into());
        for index in archetype.types() {
            let table = self.store.table(index);
            let column = table.column(id).expect("a chunk has its archetype's types");
            out.number(column.stamp().change_version.get().into());
            out.extend(
                table.mask(id).into_iter().flat_map(|mask| mask.get().to_bits().to_le_bytes()),
            );
            self.column(index, id, chunk.len())?;
            out.bytes(&self.data);
        }
        Ok(())
    }

    fn column(&mut self, index: TypeIndex, chunk: ChunkId, len: usize) -> Result<()> {
        let Self { store, codecs, archetypes, data } = self;
        let (descriptor, mut cell) = (&store.types[index], Vec::new());
        let rows = (0..len).map(|row| Location::new(chunk, row));
        data.clear();
        match Kind::of(descriptor.shape) {
            Kind::Plain | Kind::Shared | Kind::PerChunk => {
                store.pack_column(index, chunk, data);
                descriptor.packing.map_ids(data, archetypes);
            }
            Kind::Buffer => {
                for row in rows {
                    cell.clear();
                    data.number(store.pack_buffer(index, row, &mut cell).into());
                    descriptor.packing.map_ids(&mut cell, archetypes);
                    data.bytes(&cell);
                }
            }
            Kind::Managed => {
                for row in rows {
                    let mut value = codecs.of(descriptor.key)?.encode(store.managed(index, row))?;
                    value.map_ids(archetypes);
                    cell.clear();
                    value
                        .write(&mut cell)
                        .map_err(|cause| Error::conversion(&descriptor.name, cause.0))?;
                    data.bytes(&cell);
                }
            }
        }
        Ok(())
    }
}

/// The global version, the types in the order that the archetypes name them, and the archetypes.
fn tables(store: &Store, archetypes: &[&Archetype]) -> Vec<u8> {
    let (mut types, mut place_of_type, mut listed) = (Vec::new(), IdMap::default(), Vec::new());
    listed.count(archetypes.len());
    for archetype in archetypes {
        listed.count(archetype.members.len());
        for index in archetype.types() {
            listed.count(*place_of_type.entry(index).or_insert_with(|| {
                types.push(&store.types[index]);
                types.len() - 1
            }));
        }
        listed.push(archetype.place.is_some().into());
        listed.count(archetype.capacity);
        listed.count(archetype.row_bytes());
        listed.number(archetype.order_changes);
        listed.count(archetype.chunks.len());
    }
    let mut out = Vec::new();
    out.number(store.now.change_version.get().into());
    out.count(types.len());
    types.iter().for_each(|descriptor| write_type(descriptor, &mut out));
    out.extend(listed);
    out
}

pub(crate) fn write_type(descriptor: &Descriptor, out: &mut Vec<u8>) {
    out.bytes(descriptor.name.as_bytes());
    out.extend([
        Kind::of(descriptor.shape) as u8,
        descriptor.enableable.into(),
        descriptor.cleanup.into(),
    ]);
    write_table(&descriptor.packing.table, out);
}
