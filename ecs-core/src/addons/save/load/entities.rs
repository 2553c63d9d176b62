//! From a save's chunks to those of a store.

use std::iter::repeat_with;
use std::ops::Range;

use super::loader::Loader;
use super::store::{ColumnValues, LoadedChunk, LoadedColumn, LoadedStore};
use crate::addons::encoding::{Kind, require};
use crate::addons::save::budget::ChunkCosts;
use crate::addons::save::contents::{Cell, ChunkEntry, TypeEntry};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::{ChunkId, ChunkMask, Descriptor, ErasedVec, SharedValue, TypeIndex, Version};
use crate::schema::state::replacing::replacing;
use crate::schema::value::Value;

impl Loader<'_> {
    pub(super) fn entities(&mut self, world: &EntityManager) -> Result<LoadedStore> {
        let (contents, store) = (self.contents, &world.store);
        require(contents.change_version != Version::NEVER, "its global version is 0")?;
        let ids = self.ids.archetypes.iter().map(|&handle| store.archetype_id(handle));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        // A residue whose cleanup components are all discarded ceases to exist (CLN-3).
        let is_spent = |chunk: &ChunkEntry| store.archetype(ids[chunk.archetype]).is_spent();
        let versions = contents.slots.iter().map(|slot| {
            let has_ended =
                slot.row.is_some_and(|(chunk, _)| is_spent(&contents.chunks[chunk as usize]));
            slot.version.wrapping_add(has_ended.into())
        });
        let placed = contents.archetypes.iter().zip(&ids).filter(|(saved, _)| saved.has_place);
        let archetypes = placed.map(|(saved, &id)| (id, saved.order_changes)).collect();

        let (mut chunks, mut costs) = (Vec::new(), ChunkCosts::default());
        for saved in contents.chunks.iter().filter(|chunk| !is_spent(chunk)) {
            let (id, archetype) = (ids[saved.archetype], store.archetype(ids[saved.archetype]));
            // Fields that were added may have made room for fewer rows.
            for (part, entities) in saved.entities.chunks(archetype.capacity).enumerate() {
                require(chunks.len() < ChunkId::LIMIT, "it has too many chunks")?;
                self.budget.spend(1, costs.of_next(store, archetype, entities.len()))?;
                let start = part * archetype.capacity;
                let column =
                    |index| self.column(world, saved, start..start + entities.len(), index);
                chunks.push(LoadedChunk {
                    archetype: id,
                    entities: entities.into(),
                    order_version: saved.order_version,
                    rank_with_room: saved.place_with_room.unwrap_or(u32::MAX),
                    columns: archetype.types().map(column).collect::<Result<_>>()?,
                });
            }
        }
        let (change_version, slots) = (contents.change_version, versions.collect());
        Ok(LoadedStore { change_version, slots, archetypes, chunks })
    }

    /// The values of the world's type `index`, in those rows of a saved chunk.
    fn column(
        &mut self,
        world: &EntityManager,
        chunk: &ChunkEntry,
        rows: Range<usize>,
        index: TypeIndex,
    ) -> Result<LoadedColumn> {
        let (contents, descriptor) = (self.contents, &world.store.types()[index]);
        let mut columns = contents.archetypes[chunk.archetype].types.iter().zip(&chunk.columns);
        let found = columns.find(|&(&place, _)| self.types[place] == Some(index));
        let (&place, column) = found.expect("the archetype was made of these types");
        let saved = &contents.types[place];
        // A shared or chunk component has one value for all rows.
        let mut count = rows.len();
        if descriptor.shape.is_outside_chunk() {
            self.budget.spend(1, descriptor.value.size() as u64)?;
            count = 1;
        }
        if saved.is_local || descriptor.key.is_local {
            let (enabled, values) =
                (ChunkMask::first(rows.len()), blank_values(descriptor, count)?);
            return Ok(LoadedColumn { change_version: contents.change_version, enabled, values });
        }
        let cells = saved.cells(&self.bytes[column.data.clone()], chunk.entities.len())?;
        let has_lost_bits = column.enabled.len() < cells.len() && !descriptor.enableable;
        if has_lost_bits && !self.options.has_custom_migration(&saved.name) {
            let cause = "some entities have it disabled, but it is not enableable any more; add a `LoadOptions::migrate` for it to load them enabled";
            return Err(Error::conversion(&saved.name, cause));
        }
        let (cells, entities) = (&cells[rows.start..][..count], &chunk.entities[rows.start..]);
        Ok(LoadedColumn {
            change_version: column.change_version,
            enabled: ChunkMask(column.enabled.0 >> rows.start),
            values: self.values(world, saved, cells, entities, index)?,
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
        Ok(match Kind::of(descriptor) {
            Kind::Plain | Kind::Shared | Kind::PerChunk => {
                let packed = self.repacked(saved, cells, descriptor)?;
                ColumnValues::Plain(ErasedVec::unpack(descriptor, &packed, cells.len())?)
            }
            Kind::Buffer => {
                let (size, mut buffers) = (descriptor.value.size(), Vec::new());
                let most = (u32::MAX as usize).min(isize::MAX as usize / size - 1);
                for &cell in cells {
                    let room = (cell.bytes.len() / saved.size).max(cell.heap_capacity as usize);
                    self.budget.spend(room, size as u64)?;
                    require(room <= most, "a buffer is too long")?;
                    let packed = self.repacked(saved, &[cell], descriptor)?;
                    buffers.push((ErasedVec::unpack_row(descriptor, &packed)?, cell.heap_capacity));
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
            Kind::ManagedShared => {
                ColumnValues::Shared(self.managed_shared(world, saved, cells[0], index)?)
            }
        })
    }

    /// Chunks whose values are equal get the same one (SHR-1).
    fn managed_shared(
        &mut self,
        world: &EntityManager,
        saved: &TypeEntry,
        cell: Cell,
        index: TypeIndex,
    ) -> Result<SharedValue> {
        let key = (index, cell.bytes.to_vec());
        if let Some(known) = self.shared_by_bytes.get(&key) {
            return Ok(known.clone());
        }
        let codec = world.codecs.of(world.store.types()[index].key)?;
        let value = self.migrated(&saved.name, saved.value(cell, &self.budget)?)?;
        let new =
            world.store.new_managed_shared(index, self.budget.meter(|| codec.decode(&value))??);
        let kept = world.store.first_equal(new, &mut self.shared);
        Ok(self.shared_by_bytes.entry(key).or_insert(kept).clone())
    }

    /// The cells' values, packed as the program's type.
    fn repacked(
        &mut self,
        saved: &TypeEntry,
        cells: &[Cell],
        descriptor: &Descriptor,
    ) -> Result<Vec<u8>> {
        let is_unchanged = !saved.kind.is_managed() && saved.table == descriptor.packing.table;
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

/// For a type that is local, or was so when it was saved.
fn blank_values(descriptor: &Descriptor, count: usize) -> Result<ColumnValues> {
    descriptor.check_blank_value()?;
    let zeroed =
        |count| ErasedVec::unpack(descriptor, &vec![0; count * descriptor.packing.size], count);
    Ok(match Kind::of(descriptor) {
        Kind::Plain | Kind::Shared | Kind::PerChunk => ColumnValues::Plain(zeroed(count)?),
        Kind::Buffer => ColumnValues::Buffers(vec![(zeroed(0)?, 0); count]),
        Kind::Managed => {
            ColumnValues::Managed(repeat_with(descriptor.blank_managed()?).take(count).collect())
        }
        Kind::ManagedShared => return Err(descriptor.no_zero_value()),
    })
}
