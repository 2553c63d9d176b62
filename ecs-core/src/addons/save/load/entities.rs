//! From a save's chunks to those of a store.

use std::borrow::Cow;
use std::iter::repeat_with;
use std::ops::Range;

use super::loader::Loader;
use super::store::{ColumnValues, LoadedChunk, LoadedColumn, LoadedStore, PlainValues};
use crate::addons::encoding::{Kind, require};
use crate::addons::save::budget::ChunkCosts;
use crate::addons::save::contents::{Cell, ChunkEntry, TypeEntry};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::{
    Boxed, ChunkId, ChunkMask, Descriptor, ErasedSlice, ErasedVec, SharedValue, TypeIndex, Version,
};
use crate::schema::state::replacing::replacing;
use crate::schema::value::Value;

impl<'a> Loader<'a> {
    pub(super) fn entities(&mut self, world: &EntityManager) -> Result<LoadedStore<'a>> {
        let (contents, store) = (self.contents, &world.store);
        require(contents.change_version != Version::NEVER, "its global version is 0")?;
        let ids = self.ids.archetypes.iter().map(|&handle| store.archetype_id(handle));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        // A residue whose cleanup components are all discarded ceases to exist (CLN-3).
        let is_spent = |chunk: &ChunkEntry| store.archetype(ids[chunk.archetype]).is_spent();
        let mut slots = Cow::from(&contents.slots.versions);
        for &slot in
            contents.chunks.iter().filter(|own| is_spent(own)).flat_map(|own| &own.entities)
        {
            slots.to_mut()[slot as usize] = slots[slot as usize].wrapping_add(1);
        }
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
                let mut columns = Vec::with_capacity(archetype.types().len());
                for index in archetype.types() {
                    columns.push(self.column(
                        world,
                        saved,
                        start..start + entities.len(),
                        index,
                    )?);
                }
                chunks.push(LoadedChunk {
                    archetype: id,
                    entities,
                    order_version: saved.order_version,
                    rank_with_room: saved.place_with_room.unwrap_or(u32::MAX),
                    columns,
                });
            }
        }
        Ok(LoadedStore { change_version: contents.change_version, slots, archetypes, chunks })
    }

    /// The values of the world's type `index`, in those rows of a saved chunk.
    fn column(
        &mut self,
        world: &EntityManager,
        chunk: &ChunkEntry,
        rows: Range<usize>,
        index: TypeIndex,
    ) -> Result<LoadedColumn<'a>> {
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
        let has_lost_bits = column.enabled.len() < chunk.entities.len() && !descriptor.enableable;
        if has_lost_bits && !self.options.has_custom_migration(&saved.name) {
            let cause = "some entities have it disabled, but it is not enableable any more; add a `LoadOptions::migrate` for it to load them enabled";
            return Err(Error::conversion(&saved.name, cause));
        }
        let data = &self.bytes[column.data.clone()];
        let values = if saved.kind == Kind::Plain && self.is_unchanged[place] {
            // Parsing has checked the column's length.
            let packed = &data[rows.start * saved.size..rows.end * saved.size];
            ColumnValues::Plain(self.unchanged(packed, count, descriptor)?)
        } else {
            let cells = &saved.cells(data, chunk.entities.len())?[rows.start..][..count];
            self.values(world, place, cells, &chunk.entities[rows.start..], index)?
        };
        let enabled = ChunkMask(column.enabled.0 >> rows.start);
        Ok(LoadedColumn { change_version: column.change_version, enabled, values })
    }

    /// The cells are of the save's type at `place`.
    fn values(
        &mut self,
        world: &EntityManager,
        place: usize,
        cells: &[Cell<'a>],
        entities: &[u32],
        index: TypeIndex,
    ) -> Result<ColumnValues<'a>> {
        let (saved, descriptor) = (&self.contents.types[place], &world.store.types()[index]);
        let is_unchanged = self.is_unchanged[place];
        Ok(match Kind::of(descriptor) {
            Kind::Shared | Kind::PerChunk if is_unchanged => {
                ColumnValues::Plain(self.unchanged(cells[0].bytes, 1, descriptor)?)
            }
            Kind::Plain | Kind::Shared | Kind::PerChunk => {
                ColumnValues::Plain(self.converted(saved, cells, descriptor)?)
            }
            Kind::Buffer => {
                let (size, mut buffers) =
                    (descriptor.value.size(), Vec::with_capacity(cells.len()));
                let most = (u32::MAX as usize).min(isize::MAX as usize / size - 1);
                for &cell in cells {
                    let len = cell.bytes.len() / saved.size;
                    let room = len.max(cell.heap_capacity as usize);
                    self.budget.spend(room, size as u64)?;
                    require(room <= most, "a buffer is too long")?;
                    let elements = match is_unchanged {
                        true => self.unchanged(cell.bytes, len, descriptor)?,
                        false => self.converted(saved, &[cell], descriptor)?,
                    };
                    buffers.push((elements, cell.heap_capacity));
                }
                ColumnValues::Buffers(buffers)
            }
            Kind::Managed => {
                ColumnValues::Managed(self.managed(world, place, cells, entities, index)?)
            }
            Kind::ManagedShared => {
                ColumnValues::Shared(self.managed_shared(world, saved, cells[0], index)?)
            }
        })
    }

    fn managed(
        &mut self,
        world: &EntityManager,
        place: usize,
        cells: &[Cell],
        entities: &[u32],
        index: TypeIndex,
    ) -> Result<Vec<Boxed>> {
        let (saved, store) = (&self.contents.types[place], world.idle_store()?);
        let (codec, mut values) =
            (world.codecs.of(store.types()[index].key)?, Vec::with_capacity(cells.len()));
        if let Some(layout) = saved.layout.as_ref().filter(|_| self.is_unchanged[place]) {
            let unpack = |cell: &Cell| {
                let mapped = layout.with_mapped_ids(cell.bytes, 1, &mut self.ids);
                codec.unpack(mapped.as_deref().unwrap_or(cell.bytes))
            };
            // It stops at a value that is not valid, and the loop below says what is wrong with that.
            self.budget.meter(|| values.extend(cells.iter().map_while(unpack)))?;
        }
        for (&cell, &slot) in cells.iter().zip(entities).skip(values.len()) {
            let value = self.migrated(&saved.name, saved.value(cell, &self.budget)?)?;
            let version = self.contents.slots.versions[slot as usize];
            let present = || {
                let holder = codec.may_hold_handles().then_some(Entity { index: slot, version })?;
                let row = store.locate(holder).ok()?;
                store.table(index).column(row.chunk())?;
                codec.encode(store.managed(index, row)).ok()
            };
            let load = || self.budget.meter(|| codec.decode(&value));
            values.push(replacing(present, &value, false, load)??);
        }
        Ok(values)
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

    /// `count` packed values of a type that has not changed.
    #[inline]
    fn unchanged(
        &mut self,
        packed: &'a [u8],
        count: usize,
        descriptor: &Descriptor,
    ) -> Result<PlainValues<'a>> {
        let mut mapped = Cow::Borrowed(packed);
        if descriptor.packing.may_have_transient_ids(packed) {
            descriptor.packing.map_ids(mapped.to_mut(), &mut self.ids);
        } else if let Some(values) = ErasedSlice::of_packed(descriptor, packed, count) {
            return Ok(PlainValues::InTheSave(values));
        }
        Ok(PlainValues::Unpacked(ErasedVec::unpack(descriptor, &mapped, count)?))
    }

    /// The cells' values, migrated and fitted to the program's type field by field.
    fn converted(
        &mut self,
        saved: &TypeEntry,
        cells: &[Cell],
        descriptor: &Descriptor,
    ) -> Result<PlainValues<'a>> {
        let mut values = Vec::new();
        for &cell in cells {
            match saved.value(cell, &self.budget)? {
                Value::List(elements) if saved.kind == Kind::Buffer => values.extend(elements),
                value => values.push(value),
            }
        }
        let (count, packed) = (values.len(), self.packed(&saved.name, values, descriptor)?);
        Ok(PlainValues::Unpacked(ErasedVec::unpack(descriptor, &packed, count)?))
    }
}

/// For a type that is local, or was so when it was saved.
fn blank_values(descriptor: &Descriptor, count: usize) -> Result<ColumnValues<'static>> {
    descriptor.check_blank_value()?;
    let zeroed = |count| {
        ErasedVec::unpack(descriptor, &vec![0; count * descriptor.packing.size], count)
            .map(PlainValues::Unpacked)
    };
    Ok(match Kind::of(descriptor) {
        Kind::Plain | Kind::Shared | Kind::PerChunk => ColumnValues::Plain(zeroed(count)?),
        Kind::Buffer => ColumnValues::Buffers(vec![(zeroed(0)?, 0); count]),
        Kind::Managed => {
            ColumnValues::Managed(repeat_with(descriptor.blank_managed()?).take(count).collect())
        }
        Kind::ManagedShared => return Err(descriptor.no_zero_value()),
    })
}
