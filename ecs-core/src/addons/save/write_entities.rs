//! Writing a save, and in it the types, the archetypes and the chunks.

use std::collections::BTreeMap;

use super::budget::{ARCHETYPE_BYTES, ChunkCosts, padding_for};
use super::contents::TypeEntry;
use super::{Save, envelope};
use crate::addons::encoding::{Kind, WrittenIds, write_type};
use crate::addons::state_hash::Writer;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::map::Map;
use crate::raw::{ChunkId, Descriptor, ErasedSlice, MAX_CAPACITY, TypeIndex, TypeKey};
use crate::schema::state::{Codecs, Found, State, StateHasher, metered, numbering, packing_lists};
use crate::schema::value::{Layout, Reader, Value, Write};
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
        let (store, mut writer) = (self.idle_store()?, Writer::new(self));
        store.archetypes_in_order().for_each(|(id, _)| _ = writer.ids.place_of(id));
        let (mut layouts, placed) = (Map::default(), writer.ids.archetypes.len());
        let first_tables = tables(store, &self.codecs, &writer.ids.archetypes, &mut layouts)?;
        let mut out = envelope::begin(first_tables.len() + likely_len(store));
        let tables_range = out.len()..out.len() + first_tables.len();
        out.extend(first_tables);

        let (written, in_collections) = metered(u64::MAX - 1, || {
            let (codecs, ids) = (&self.codecs, &mut writer.ids);
            let chunks = ChunkWriter { store, codecs, layouts: &layouts, ids, memory: 0 };
            let in_chunks = chunks.write_all(&mut out)?;
            writer.world_record(handles).map(|record| (record, in_chunks))
        });
        let (mut record, in_chunks) = written?;
        self.addons.get::<UnmetTypes>().0.extend(writer.unmet_types);
        let listed = &writer.ids.archetypes;
        if listed.len() > placed {
            // Values have named archetypes that have no place in the order.
            out.splice(tables_range, tables(store, &self.codecs, listed, &mut layouts)?);
        }

        let memory = in_chunks + in_collections + listed.len() as u64 * ARCHETYPE_BYTES;
        let state_start = out.len();
        record.to_state().write(&mut out)?;
        let padding = padding_for(memory, out.len());
        if padding > 0 {
            record.padding = Some(Value::Bytes(vec![0; padding]));
            out.truncate(state_start);
            record.to_state().write(&mut out)?;
        }
        Ok(Save::just_written(envelope::seal(out)))
    }
}

/// About how many bytes the entities and a small state take, so that a save is seldom moved as it grows.
fn likely_len(store: &Store) -> usize {
    let chunks = store.archetypes_in_order().map(|(_, archetype)| {
        let descriptors = archetype.types().map(|index| &store.types()[index]);
        let row: usize = descriptors.map(|own| own.row_size().min(own.packing.size + 32)).sum();
        let rows: usize = archetype.chunks.iter().map(|&id| store.chunk(id).len()).sum();
        rows * (row + 4) + archetype.chunks.len() * 24 * (1 + archetype.types().len())
    });
    chunks.sum::<usize>() + store.slot_versions().len() + (16 << 10)
}

/// For each managed type, the layout of its values if they are plain data.
type Layouts = Map<TypeIndex, Layout>;

struct ChunkWriter<'a, 'w> {
    store: &'w Store,
    codecs: &'a Codecs,
    layouts: &'a Layouts,
    ids: &'a mut WrittenIds<'w>,
    memory: u64,
}

impl ChunkWriter<'_, '_> {
    /// Writes the slots and the chunks, and gives what loading those will count against its limit.
    fn write_all(mut self, out: &mut Vec<u8>) -> Result<u64> {
        let (store, mut costs) = (self.store, ChunkCosts::default());
        write_slots(store, out);
        for (_, archetype) in store.archetypes_in_order() {
            for &chunk in &archetype.chunks {
                self.memory += costs.of_next(store, archetype, store.chunk(chunk).len());
                self.chunk(archetype, chunk, out)?;
            }
        }
        Ok(self.memory)
    }

    fn chunk(&mut self, archetype: &Archetype, id: ChunkId, out: &mut Vec<u8>) -> Result<()> {
        let chunk = self.store.chunk(id);
        write_indices(chunk.entities(), out);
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
            self.column(index, id, out)?;
        }
        Ok(())
    }

    fn column(&mut self, index: TypeIndex, chunk: ChunkId, out: &mut Vec<u8>) -> Result<()> {
        let (store, descriptor) = (self.store, &self.store.types()[index]);
        match Kind::of(descriptor) {
            Kind::Plain | Kind::Shared | Kind::PerChunk => {
                let values = store.column_values(index, chunk);
                self.packed(values, values.iter().len(), descriptor, out);
                Ok(())
            }
            Kind::Buffer => with_length(out, |out| {
                for buffer in store.column_rows(index, chunk) {
                    let room = buffer.len().max(buffer.heap_capacity() as usize);
                    self.memory += room as u64 * descriptor.value.size() as u64;
                    out.number(buffer.heap_capacity().into());
                    self.packed(buffer.values(), buffer.len(), descriptor, out);
                }
                Ok(())
            }),
            kind @ (Kind::Managed | Kind::ManagedShared) => with_length(out, |out| {
                let (codec, layout) = (self.codecs.of(descriptor.key)?, self.layouts.get(&index));
                let count = if kind == Kind::Managed { usize::MAX } else { 1 };
                store.column_rows(index, chunk).take(count).try_for_each(|row| {
                    with_length(out, |out| {
                        let Some(layout) = layout else {
                            let mut value = packing_lists(true, || codec.encode(row.managed()))?;
                            value.map_ids(self.ids);
                            return value
                                .write(out)
                                .map_err(|cause| Error::conversion(&descriptor.name, cause.0));
                        };
                        let start = out.len();
                        StateHasher::gather(out, |bytes| codec.hash(row.managed(), bytes))?;
                        if let Some(mapped) = layout.with_mapped_ids(&out[start..], 1, self.ids) {
                            out[start..].copy_from_slice(&mapped);
                        }
                        Ok(())
                    })
                })
            }),
        }
    }

    /// Writes the length of the packed form of `count` values, and then that.
    #[inline]
    fn packed(
        &mut self,
        values: ErasedSlice,
        count: usize,
        descriptor: &Descriptor,
        out: &mut Vec<u8>,
    ) {
        out.count(count * descriptor.packing.size);
        let start = out.len();
        values.pack(descriptor, out);
        if descriptor.packing.may_have_transient_ids(&out[start..]) {
            descriptor.packing.map_ids(&mut out[start..], self.ids);
        }
    }
}

/// Writes the count of the bytes that `write` appends, and then those.
#[inline]
fn with_length(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    out.push(0);
    let start = out.len();
    write(out)?;
    let len = out.len() - start;
    if len < 0x80 {
        out[start - 1] = len as u8;
    } else {
        let mut count = Vec::new();
        count.count(len);
        out.splice(start - 1..start, count);
    }
    Ok(())
}

fn write_slots(store: &Store, out: &mut Vec<u8>) {
    out.count(store.slot_versions().len());
    // Mostly each version is one byte, and then both loops are vectorised.
    if store.slot_versions().fold(0, |all_bits, version| all_bits | version) < 0x80 {
        out.extend(store.slot_versions().map(|version| version as u8));
    } else {
        store.slot_versions().for_each(|version| out.number(version.into()));
    }
}

fn write_indices(entities: &[Entity], out: &mut Vec<u8>) {
    out.count(entities.len());
    // In an array of its own, the loop is known to overlap nothing, and so is vectorised.
    let mut indices = [[0; 4]; MAX_CAPACITY];
    for (index, entity) in indices.iter_mut().zip(entities) {
        *index = entity.index.to_le_bytes();
    }
    out.extend_from_slice(indices[..entities.len()].as_flattened());
}

/// The global version, the types in the order that the archetypes name them, and the archetypes.
fn tables(
    store: &Store,
    codecs: &Codecs,
    archetypes: &[&Archetype],
    layouts: &mut Layouts,
) -> Result<Vec<u8>> {
    let (mut types, mut place_of_type, mut listed) = (Vec::new(), Map::default(), Vec::new());
    listed.count(archetypes.len());
    for archetype in archetypes {
        listed.count(archetype.types().len());
        for index in archetype.types() {
            listed.count(*place_of_type.entry(index).or_insert_with(|| {
                types.push(index);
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
    for index in types {
        let (descriptor, start) = (&store.types()[index], out.len());
        write_type(descriptor, &mut out);
        if descriptor.key.is_managed {
            // A type that no entity has needs no codec.
            let codec = codecs.of(descriptor.key).ok().filter(|_| !descriptor.key.is_local);
            let layout = codec.and_then(|codec| codec.layout());
            out.push(layout.is_some().into());
            layout.iter().for_each(|layout| layout.write(&mut out));
            layouts.extend(layout.map(|layout| (index, layout)));
        }
        // This refuses a type that is too large or too deep to be read back.
        TypeEntry::parse(&mut Reader::new(&out[start..]), envelope::FORMAT)?;
    }
    out.extend(listed);
    Ok(out)
}
