//! From a save's chunks to those of a store.

use std::iter::repeat_with;
use std::ops::Range;

use super::loader::Loader;
use super::store::{ColumnValues, LoadedChunk, LoadedColumn, LoadedStore};
use crate::addons::encoding::Kind;
use crate::addons::save::budget::ChunkCosts;
use crate::addons::save::contents::{Cell, ChunkEntry, ColumnEntry, TypeEntry};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::{ArchetypeId, ChunkMask, Descriptor, TypeIndex};
use crate::schema::state::replacing::replacing;
use crate::schema::value::Value;

impl Loader<'_> {
    pub(super) fn entities(&mut self, world: &EntityManager) -> Result<LoadedStore> {
        let (contents, store) = (self.contents, &world.store);
        let ids = self.ids.archetypes.iter().map(|&handle| store.archetype_id(handle));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        // A residue whose cleanup components are all discarded ceases to exist (CLN-3).
        let is_spent = |chunk: &ChunkEntry| store.archetype(ids[chunk.archetype]).is_spent();
        let versions = contents.slots.iter().map(|slot| {
            let has_ended =
                slot.row.is_some_and(|(chunk, _)| is_spent(&contents.chunks[chunk as usize]));
            slot.version.wrapping_add(has_ended.into())
        });
        let mut loaded = LoadedStore::new(contents.change_version, versions.collect());
        for (saved, &id) in
            contents.archetypes.iter().zip(&ids).filter(|(saved, _)| saved.has_place)
        {
            loaded.add_archetype(id, saved.order_changes);
        }
        let mut costs = ChunkCosts::default();
        for saved in contents.chunks.iter().filter(|chunk| !is_spent(chunk)) {
            let archetype = store.archetype(ids[saved.archetype]);
            // Fields that were added may have made room for fewer rows.
            for (part, entities) in saved.entities.chunks(archetype.capacity).enumerate() {
                self.budget.spend(1, costs.of_next(store, archetype, entities.len()))?;
                let start = part * archetype.capacity;
                let columns = self.columns(
                    world,
                    ids[saved.archetype],
                    saved,
                    start..start + entities.len(),
                )?;
                loaded.add_chunk(LoadedChunk {
                    archetype: ids[saved.archetype],
                    entities: entities.into(),
                    order_version: saved.order_version,
                    rank_with_room: saved.place_with_room.unwrap_or(u32::MAX),
                    columns,
                })?;
            }
        }
        Ok(loaded)
    }

    /// Those rows of the chunk, in the order of the archetype's types.
    fn columns(
        &mut self,
        world: &EntityManager,
        archetype: ArchetypeId,
        chunk: &ChunkEntry,
        rows: Range<usize>,
    ) -> Result<Vec<LoadedColumn>> {
        let (contents, mut columns) = (self.contents, Vec::new());
        let saved_types = &contents.archetypes[chunk.archetype].types;
        for index in world.store.archetype(archetype).types() {
            let place = saved_types.iter().position(|&place| self.types[place] == Some(index));
            let place = place.expect("the archetype was made of these types");
            let (saved, ColumnEntry { change_version, enabled, data }) =
                (&contents.types[saved_types[place]], &chunk.columns[place]);
            let descriptor = &world.store.types()[index];
            if saved.is_local || descriptor.key.is_local {
                columns.push(LoadedColumn {
                    change_version: contents.change_version,
                    enabled: ChunkMask::first(rows.len()),
                    values: self.blank_values(descriptor, rows.len())?,
                });
                continue;
            }
            let cells = saved.cells(&self.bytes[data.clone()], chunk.entities.len())?;
            let has_lost_bits = enabled.len() < cells.len() && !descriptor.enableable;
            if has_lost_bits && !self.options.has_custom_migration(&saved.name) {
                let cause = "some entities have it disabled, but it is not enableable any more; add a `LoadOptions::migrate` for it to load them enabled";
                return Err(Error::conversion(&saved.name, cause));
            }
            columns.push(LoadedColumn {
                change_version: *change_version,
                enabled: ChunkMask(enabled.0 >> rows.start),
                values: self.values(
                    world,
                    saved,
                    &cells[rows.clone()],
                    &chunk.entities[rows.clone()],
                    index,
                )?,
            });
        }
        Ok(columns)
    }

    /// For a type that is local, or was so when it was saved.
    fn blank_values(&self, descriptor: &Descriptor, rows: usize) -> Result<ColumnValues> {
        Ok(match Kind::of(descriptor.shape) {
            Kind::Plain => {
                ColumnValues::plain(descriptor, &vec![0; rows * descriptor.packing.size], rows)?
            }
            Kind::Shared | Kind::PerChunk => {
                self.budget.spend(1, descriptor.value.size() as u64)?;
                ColumnValues::plain(descriptor, &vec![0; descriptor.packing.size], rows)?
            }
            Kind::Buffer => {
                ColumnValues::Buffers(vec![ColumnValues::buffer(descriptor, &[], 0)?; rows])
            }
            Kind::Managed => {
                ColumnValues::Managed(repeat_with(descriptor.blank_managed()?).take(rows).collect())
            }
        })
    }

    fn values(
        &mut self,
        world: &EntityManager,
        saved: &TypeEntry,
        cells: &[Cell],
        entities: &[u32],
        index: TypeIndex,
    ) -> Result<ColumnValues> {
        let descriptor = &world.store.types()[index];
        Ok(match Kind::of(descriptor.shape) {
            Kind::Plain => ColumnValues::plain(
                descriptor,
                &self.repacked(saved, cells, descriptor)?,
                cells.len(),
            )?,
            Kind::Shared | Kind::PerChunk => {
                self.budget.spend(1, descriptor.value.size() as u64)?;
                ColumnValues::plain(
                    descriptor,
                    &self.repacked(saved, &cells[..1], descriptor)?,
                    cells.len(),
                )?
            }
            Kind::Buffer => {
                let mut buffers = Vec::new();
                for &cell in cells {
                    let room = (cell.bytes.len() / saved.size).max(cell.heap_capacity as usize);
                    self.budget.spend(room, descriptor.value.size() as u64)?;
                    let packed = self.repacked(saved, &[cell], descriptor)?;
                    buffers.push(ColumnValues::buffer(descriptor, &packed, cell.heap_capacity)?);
                }
                ColumnValues::Buffers(buffers)
            }
            Kind::Managed => {
                let (codec, mut values) = (world.codecs.of(descriptor.key)?, Vec::new());
                let (store, may_hold_handles) = (world.idle_store()?, codec.may_hold_handles());
                for (&cell, &slot) in cells.iter().zip(entities) {
                    let value = self.migrated(&saved.name, saved.value(cell, &self.budget)?)?;
                    let version = self.contents.slots[slot as usize].version;
                    let present = || {
                        let holder = may_hold_handles.then_some(Entity { index: slot, version })?;
                        let row = store.locate(holder).ok()?;
                        store.table(index).column(row.chunk())?;
                        codec.encode(store.managed(index, row)).ok()
                    };
                    let load = || self.budget.meter(|| codec.decode(&value));
                    values.push(replacing(present, &value, false, load)??);
                }
                ColumnValues::Managed(values)
            }
        })
    }

    /// The cells' values, packed as the program's type.
    fn repacked(
        &mut self,
        saved: &TypeEntry,
        cells: &[Cell],
        descriptor: &Descriptor,
    ) -> Result<Vec<u8>> {
        let is_unchanged = saved.kind != Kind::Managed && saved.table == descriptor.packing.table;
        if is_unchanged && !self.options.has_migration(&saved.name) {
            let mut packed = Vec::with_capacity(cells.len() * saved.size);
            cells.iter().for_each(|cell| packed.extend_from_slice(cell.bytes));
            descriptor.packing.map_ids(&mut packed, &mut self.ids);
            return Ok(packed);
        }
        let mut values = Vec::new();
        for &cell in cells {
            match saved.value(cell, &self.budget)? {
                Value::List(elements) if saved.kind == Kind::Buffer => values.extend(elements),
                value => values.push(value),
            }
        }
        self.packed(&saved.name, values, descriptor)
    }
}
