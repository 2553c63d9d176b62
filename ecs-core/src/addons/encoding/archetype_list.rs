//! Numbers the archetypes that a save or a delta names, in the order it first names them.

use crate::id::{Entity, EntityArchetype};
use crate::map::Map;
use crate::raw::ArchetypeId;
use crate::remapping::IdMapping;
use crate::storage::{Archetype, Store};

/// As a mapping, it also makes all placeholders alike, whose numbers differ from run to run.
pub(crate) struct ArchetypeList<'a> {
    store: &'a Store,
    listed: Vec<&'a Archetype>,
    places: Map<u32, usize>,
}

impl<'a> ArchetypeList<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { store, listed: Vec::new(), places: Map::default() }
    }

    pub(crate) fn listed(&self) -> &[&'a Archetype] {
        &self.listed
    }

    pub(crate) fn place_of(&mut self, id: ArchetypeId) -> usize {
        *self.places.entry(id.0).or_insert_with(|| {
            self.listed.push(self.store.archetype(id));
            self.listed.len() - 1
        })
    }
}

impl IdMapping for ArchetypeList<'_> {
    fn entity(&mut self, entity: Entity) -> Entity {
        entity.or_stray()
    }

    fn archetype(&mut self, handle: EntityArchetype) -> EntityArchetype {
        let id = self.store.archetype_id(handle);
        id.map(|id| EntityArchetype::listed_at(self.place_of(id))).unwrap_or_default()
    }
}
