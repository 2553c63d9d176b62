//! Looking into a save without a world.

use super::Save;
use super::budget::Budget;
use super::contents::{ArchetypeEntry, Cell, ChunkEntry};
use crate::addons::encoding::Kind;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::schema::value::{Layout, Value};

/// One of a save's archetypes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedArchetype<'a> {
    /// The stable names of its types, in alphabetical order.
    pub components: Vec<&'a str>,
    /// The most entities in a chunk.
    pub capacity: usize,
    /// The number of entities in each chunk.
    pub chunk_lengths: Vec<usize>,
    /// The memory of its chunks, in the program that saved it.
    pub chunk_bytes: u64,
    /// The memory of those buffers that have outgrown their chunks, without padding.
    pub buffer_bytes: u64,
}

/// What a saved entity has of one type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedComponent<'a> {
    /// The type's stable name.
    pub name: &'a str,
    /// True unless its enable bit is clear.
    pub enabled: bool,
    /// For a buffer, the list of its elements. A local component has no fields. An archetype is
    /// shown as the list of its types' names.
    pub value: Value,
}

impl Save {
    /// The frame that was to be updated next.
    pub fn frame(&self) -> u64 {
        self.contents().state.frame
    }

    /// Its entities, by index.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        (0..self.contents().slots.versions.len() as u32).filter_map(|index| self.entity_at(index))
    }

    /// The living entity that has this index.
    pub fn entity_at(&self, index: u32) -> Option<Entity> {
        self.contents().slots.entity_at(index)
    }

    /// Its archetypes, in the order of iteration.
    pub fn archetypes(&self) -> impl Iterator<Item = SavedArchetype<'_>> {
        self.contents().archetypes.iter().filter(|entry| entry.has_place).map(|entry| {
            let chunks = &self.contents().chunks[entry.chunks.clone()];
            SavedArchetype {
                components: self.type_names(entry),
                capacity: entry.capacity,
                chunk_lengths: chunks.iter().map(|chunk| chunk.entities.len()).collect(),
                chunk_bytes: u64::from(entry.row_bytes) * (entry.capacity * chunks.len()) as u64,
                buffer_bytes: self.buffer_bytes(chunks),
            }
        })
    }

    /// An entity's components, by name.
    ///
    /// # Errors
    /// If the save does not have the entity, or one of its values is not valid.
    pub fn components_of(&self, entity: Entity) -> Result<Vec<SavedComponent<'_>>> {
        let budget = self.budget();
        let mut components = self.components_within(entity, &budget)?;
        for component in &mut components {
            budget.meter(|| component.value.unpack_lists(|_| true))??;
        }
        Ok(components)
    }

    /// The names of its resources, in alphabetical order.
    pub fn resource_names(&self) -> impl Iterator<Item = &str> {
        self.contents().state.resources.iter().map(|(name, _)| name.as_str())
    }

    /// The names of the mods that its world had, in the order of loading.
    pub fn mod_names(&self) -> impl Iterator<Item = &str> {
        self.contents().state.mods.iter().map(|saved| saved.name.as_str())
    }

    pub(super) fn budget(&self) -> Budget {
        Budget::new(self.bytes.len(), None)
    }

    /// Their values may have packed lists.
    pub(super) fn components_within(
        &self,
        entity: Entity,
        budget: &Budget,
    ) -> Result<Vec<SavedComponent<'_>>> {
        let (chunk, row) = self.row_of(entity).ok_or_else(|| Error::not_alive(entity))?;
        let mut components = Vec::new();
        for (entry, column) in self.contents().columns_of(chunk) {
            let cell = entry.cells(&self.bytes[column.data.clone()], chunk.entities.len())?[row];
            let value = self.with_archetype_names(entry.value(cell, budget)?, budget)?;
            let enabled = column.enabled.contains(row);
            components.push(SavedComponent { name: &entry.name, enabled, value });
        }
        components.sort_by_key(|component| component.name);
        Ok(components)
    }

    pub(super) fn row_of(&self, entity: Entity) -> Option<(&ChunkEntry, usize)> {
        self.entity_at(entity.index).filter(|&living| living == entity)?;
        let (chunk, row) = self.contents().locate(entity.index)?;
        Some((&self.contents().chunks[chunk], row))
    }

    pub(super) fn type_names(&self, archetype: &ArchetypeEntry) -> Vec<&str> {
        let mut names = Vec::from_iter(
            archetype.types.iter().map(|&place| &*self.contents().types[place].name),
        );
        names.sort_unstable();
        names
    }

    pub(super) fn names_as_value(
        &self,
        archetype: &ArchetypeEntry,
        budget: &Budget,
    ) -> Result<Value> {
        let names = self.type_names(archetype);
        budget.spend(1, names.iter().map(|name| (size_of::<Value>() + name.len()) as u64).sum())?;
        Ok(Value::List(names.into_iter().map(|name| Value::Text(name.to_owned())).collect()))
    }

    pub(super) fn with_archetype_names(&self, mut value: Value, budget: &Budget) -> Result<Value> {
        budget.meter(|| value.unpack_lists(Layout::has_archetypes))??;
        let mut outcome = Ok(());
        value.each_leaf_mut(&mut |leaf| {
            let (Value::Archetype(saved), Ok(())) = (&*leaf, &outcome) else { return };
            let archetype =
                saved.place_in_list().and_then(|place| self.contents().archetypes.get(place));
            let names =
                archetype.map_or(Ok(Value::Optional(None)), |own| self.names_as_value(own, budget));
            outcome = names.map(|names| *leaf = names);
        });
        outcome.map(|()| value)
    }

    /// For each buffer type of a chunk, the size of an element and the rows.
    pub(super) fn buffers_of<'a>(
        &'a self,
        chunk: &'a ChunkEntry,
    ) -> impl Iterator<Item = (usize, Vec<Cell<'a>>)> {
        let buffers =
            self.contents().columns_of(chunk).filter(|(entry, _)| entry.kind == Kind::Buffer);
        buffers.map(|(entry, column)| {
            let cells = entry.cells(&self.bytes[column.data.clone()], chunk.entities.len());
            (entry.size, cells.expect("parsing has read them"))
        })
    }

    fn buffer_bytes(&self, chunks: &[ChunkEntry]) -> u64 {
        let buffers = chunks.iter().flat_map(|chunk| self.buffers_of(chunk));
        let sizes = buffers.flat_map(|(size, cells)| {
            cells.into_iter().map(move |cell| u64::from(cell.heap_capacity) * size as u64)
        });
        sizes.fold(0, u64::saturating_add)
    }
}
