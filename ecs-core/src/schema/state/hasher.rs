//! Hashes values by their field tables.

use xxhash_rust::xxh3::Xxh3Default;

use crate::id::{Entity, EntityArchetype};
use crate::raw::Packing;
use crate::remapping::IdMapping;
use crate::schema::value::Value;
use crate::storage::Store;

/// Collects a [`StateHash`](crate::StateHash). Feed it through [`State::hash_state`](crate::State::hash_state).
pub struct StateHasher<'a> {
    digest: Xxh3Default,
    ids: StableIds<'a>,
    scratch: Vec<u8>,
}

/// Maps ids to what is the same on every run.
struct StableIds<'a>(&'a Store);

impl IdMapping for StableIds<'_> {
    fn entity(&mut self, entity: Entity) -> Entity {
        entity.or_stray()
    }

    /// The hash of its types' names stands for it.
    fn archetype(&mut self, handle: EntityArchetype) -> EntityArchetype {
        let id = self.0.archetype_id(handle);
        let name_hash = id.map_or(0, |id| self.0.archetypes()[id.as_usize()].name_hash);
        EntityArchetype::from_packed(name_hash.to_le_bytes())
    }
}

impl<'a> StateHasher<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { digest: Xxh3Default::new(), ids: StableIds(store), scratch: Vec::new() }
    }

    pub(crate) fn finish(self) -> u128 {
        self.digest.digest128()
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.digest.update(bytes);
    }

    pub(crate) fn number(&mut self, number: u64) {
        self.digest.update(&number.to_le_bytes());
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.digest.update(text.as_bytes());
    }

    /// Hashes the packed values that `pack` appends, and gives its result and their length in bytes.
    pub(crate) fn packed<R>(
        &mut self,
        packing: &Packing,
        pack: impl FnOnce(&mut Vec<u8>) -> R,
    ) -> (R, usize) {
        self.scratch.clear();
        let outcome = pack(&mut self.scratch);
        packing.unify_nans(&mut self.scratch);
        packing.map_ids(&mut self.scratch, &mut self.ids);
        self.digest.update(&self.scratch);
        (outcome, self.scratch.len())
    }

    pub(super) fn value(&mut self, value: &Value) {
        let mut value = value.clone();
        value.map_ids(&mut self.ids);
        self.mapped_value(value);
    }

    /// For a value whose ids are already the same on every run.
    pub(crate) fn mapped_value(&mut self, mut value: Value) {
        value.unify_nans();
        self.scratch.clear();
        value.write_tagged(&mut self.scratch);
        self.digest.update(&self.scratch);
    }
}
