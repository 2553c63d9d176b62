//! The ids in a save or a delta, which are the same on every run, and the way back to a world's.
//!
//! An archetype goes by its place in a list that is written too. A placeholder goes by the order of
//! its buffer's creations, and outside that buffer all placeholders are alike.

use crate::id::{Entity, EntityArchetype};
use crate::map::Map;
use crate::raw::ArchetypeId;
use crate::remapping::IdMapping;
use crate::storage::{Archetype, Store};

/// Maps a world's ids to those that are written.
pub(crate) struct WrittenIds<'a> {
    store: &'a Store,
    /// In the order in which they were first named.
    pub(crate) archetypes: Vec<&'a Archetype>,
    places: Map<u32, usize>,
    /// For each placeholder of the buffer that is being written, how many were created before it.
    pub(crate) placeholders: Map<Entity, u32>,
}

impl<'a> WrittenIds<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { store, archetypes: Vec::new(), places: Map::default(), placeholders: Map::default() }
    }

    pub(crate) fn place_of(&mut self, id: ArchetypeId) -> usize {
        *self.places.entry(id.0).or_insert_with(|| {
            self.archetypes.push(self.store.archetype(id));
            self.archetypes.len() - 1
        })
    }
}

impl IdMapping for WrittenIds<'_> {
    fn entity(&mut self, entity: Entity) -> Entity {
        match self.placeholders.get(&entity) {
            Some(&earlier) => Entity { index: Entity::INDEX_LIMIT, version: earlier },
            None => entity.or_stray(),
        }
    }

    fn archetype(&mut self, handle: EntityArchetype) -> EntityArchetype {
        let id = self.store.archetype_id(handle);
        id.map(|id| EntityArchetype::listed_at(self.place_of(id))).unwrap_or_default()
    }
}

/// Maps the ids that were written to those of the world that reads them.
#[derive(Default)]
pub(crate) struct LoadedIds {
    /// The world's archetype for each that is listed.
    pub(crate) archetypes: Vec<EntityArchetype>,
    /// Those of the command buffer that is being loaded.
    pub(crate) placeholders: Vec<Entity>,
}

impl IdMapping for LoadedIds {
    fn entity(&mut self, entity: Entity) -> Entity {
        match self.placeholders.get(entity.version as usize) {
            Some(&placeholder) if entity.index == Entity::INDEX_LIMIT => placeholder,
            _ => entity.or_stray(),
        }
    }

    fn archetype(&mut self, listed: EntityArchetype) -> EntityArchetype {
        let archetype = listed.place_in_list().and_then(|place| self.archetypes.get(place));
        archetype.copied().unwrap_or_default()
    }
}
