//! Writing a save, and in it the types, the archetypes and the chunks.

use std::collections::BTreeMap;

use super::budget::{ARCHETYPE_BYTES, ChunkCosts, padding_for};
use super::{Save, envelope};
use crate::addons::encoding::{Kind, WrittenIds, write_type};
use crate::addons::state_hash::Writer;
use crate::error::{Error, Result};
use crate::map::Map;
use crate::raw::{ChunkId, TypeIndex, TypeKey};
use crate::schema::state::{Codecs, Found, State, metered, numbering};
use crate::schema::value::{Value, Write};
use crate::storage::{Archetype, Store};
use crate::systems::World;

/// By name, the types that a save has named in waiting commands before the world met them. A load
/// registers them, so that a world can always load its own save (F10).
#[derive(Default)]
pub(super) struct UnmetTypes(pub(super) BTreeMap<String, &'static TypeKey>);

impl World {
    /// Completes every job, and gives all that the [state hash](Self::state_hash) covers as bytes.
    /// Ids and order are kept exactly (WLD-7), and this world can load it with the default options.
    ///
    /// # Errors
    /// As for the state hash, or if a local managed component has no `Default` to be loaded as.
    pub fn save(&self) -> Result<Save> {
        let collector = self.check_state()?;
        // A container that has one holder is written there, so that migrations see its contents.
        let needs_number = |found: &&Found| found.is_shared || !found.handle.is_container();
        let handles = Vec::from_iter(collector.handles.iter().filter(needs_number));
        numbering(handles.iter().map(|found| &*found.handle), || self.write_save(&handles))
    }

    fn write_save(&self, handles: &[&Found]) -> Result<Save> {
        let (store, mut writer, mut entities) = (self.idle_store()?, Writer::new(self), Vec::new());
        let (written, in_collections) = metered(u64::MAX - 1, || {
            let in_chunks = write_entities(store, &self.codecs, &mut writer.ids, &mut entities)?;
            writer.world_record(handles).map(|record| (record, in_chunks))
        });
        let (mut record, in_chunks) = written?;
        self.addons.get::<UnmetTypes>().0.extend(writer.unmet_types);
        // They come first, but only now is it known which archetypes the values name.
        let listed = &writer.ids.archetypes;
        let tables = tables(store, listed);

        let memory = in_chunks + in_collections + listed.len() as u64 * ARCHETYPE_BYTES;
        let padding = padding_for(memory, entities.len());
        record.padding = (padding > 0).then(|| Value::Bytes(vec![0; padding]));
        let mut state = Vec::new();
        record.to_state().write(&mut state)?;
        Save::from_bytes(envelope::seal(&[&tables, &entities, &state]))
    }
}

/// Writes the slots and the chunks, and gives what loading those will count against its limit.
fn write_entities<'w>(
    store: &'w Store,
    codecs: &Codecs,
    ids: &mut WrittenIds<'w>,
    out: &mut Vec<u8>,
) -> Result<u64> {
    store.archetypes_in_order().for_each(|(id, _)| _ = ids.place_of(id));
    out.count(store.slot_versions().len());
    store.slot_versions().for_each(|version| out.number(version.into()));
    let mut writer = ChunkWriter { store, codecs, ids, data: Vec::new(), memory: 0 };
    let mut costs = ChunkCosts::default();
    for (_, archetype) in store.archetypes_in_order() {
        for &chunk in &archetype.chunks {
            writer.memory += costs.of_next(store, archetype, store.chunk(chunk).len());
            writer.chunk(archetype, chunk, out)?;
        }
    }
    Ok(writer.memory)
}

struct ChunkWriter<'a, 'w> {
    store: &'w Store,
    codecs: &'a Codecs,
    ids: &'a mut WrittenIds<'w>,
    /// One column's.
    data: Vec<u8>,
    memory: u64,
}

impl ChunkWriter<'_, '_> {
    fn chunk(&mut self, archetype: &Archetype, id: ChunkId, out: &mut Vec<u8>) -> Result<()> {
        let chunk = self.store.chunk(id);
        out.count(chunk.len());
        chunk.entities().iter().for_each(|entity| out.number(entity.index.into()));
        if let Some(position) = self.store.position_with_room(id) {
            out.number(position.into());
        }
        out.number(chunk.order.change_version.get().into());
        for index in archetype.types() {
            let (descriptor, table) = (&self.store.types()[index], self.store.table(index));
            if descriptor.shape.is_outside_chunk() {
                self.memory += descriptor.value.size() as u64;
            }
            if descriptor.key.is_local {
                descriptor.check_blank_value()?;
                continue;
            }
            let column = table.column(id).expect("a chunk has its archetype's types");
            out.number(column.stamp().change_version.get().into());
            table.mask(id).inspect(|mask| out.extend(mask.get().to_bits().to_le_bytes()));
            self.column(index, id)?;
            out.bytes(&self.data);
        }
        Ok(())
    }

    fn column(&mut self, index: TypeIndex, chunk: ChunkId) -> Result<()> {
        let Self { store, codecs, ids, data, memory } = self;
        let (descriptor, mut cell) = (&store.types()[index], Vec::new());
        let rows = store.rows_of(chunk).locations();
        data.clear();
        match Kind::of(descriptor) {
            Kind::Plain | Kind::Shared | Kind::PerChunk => {
                store.pack_column(index, chunk, data);
                descriptor.packing.map_ids(data, *ids);
            }
            Kind::Buffer => {
                for row in rows {
                    cell.clear();
                    let heap_capacity = store.pack_row(index, row, &mut cell).heap_capacity();
                    let room = (cell.len() / descriptor.packing.size).max(heap_capacity as usize);
                    *memory += room as u64 * descriptor.value.size() as u64;
                    data.number(heap_capacity.into());
                    descriptor.packing.map_ids(&mut cell, *ids);
                    data.bytes(&cell);
                }
            }
            kind @ (Kind::Managed | Kind::ManagedShared) => {
                let codec = codecs.of(descriptor.key)?;
                for row in rows.take(if kind == Kind::Managed { usize::MAX } else { 1 }) {
                    let mut value = codec.encode(store.managed(index, row))?;
                    value.map_ids(*ids);
                    cell.clear();
                    let written = value.write(&mut cell);
                    written.map_err(|cause| Error::conversion(&descriptor.name, cause.0))?;
                    data.bytes(&cell);
                }
            }
        }
        Ok(())
    }
}

/// The global version, the types in the order that the archetypes name them, and the archetypes.
fn tables(store: &Store, archetypes: &[&Archetype]) -> Vec<u8> {
    let (mut types, mut place_of_type, mut listed) = (Vec::new(), Map::default(), Vec::new());
    listed.count(archetypes.len());
    for archetype in archetypes {
        listed.count(archetype.types().len());
        for index in archetype.types() {
            listed.count(*place_of_type.entry(index).or_insert_with(|| {
                types.push(&store.types()[index]);
                types.len() - 1
            }));
        }
        listed.push(archetype.position.is_some().into());
        listed.count(archetype.capacity);
        listed.count(archetype.row_bytes(store.types()));
        listed.number(archetype.order_changes);
        listed.count(archetype.chunks.len());
    }
    let mut out = Vec::new();
    out.number(store.now().change_version.get().into());
    out.count(types.len());
    types.iter().for_each(|descriptor| write_type(descriptor, &mut out));
    out.extend(listed);
    out
}
