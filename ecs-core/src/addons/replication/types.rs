//! The types that a server and its clients have agreed to replicate.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::values::check_type;
use crate::addons::encoding::write_type;
use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::manager::EntityManager;
use crate::raw::{Descriptor, TypeIndex, TypeKey};
use crate::storage::{Archetype, Store};

#[derive(Clone, Debug)]
pub(super) struct ReplicatedTypes {
    world: WorldId,
    /// By name. A delta names a type by its place here.
    pub(super) all: Vec<TypeIndex>,
    /// Those that make an entity replicated.
    pub(super) chosen: Vec<TypeIndex>,
    /// A hash of their names, kinds and fields.
    pub(super) fingerprint: u32,
    /// A hash of their names alone, so it outlasts a change of their fields.
    pub(super) names_hash: u64,
}

impl ReplicatedTypes {
    pub(super) fn new(world: &mut EntityManager, keys: &[&TypeKey]) -> Result<Self> {
        let mut chosen = world.store.register_all(keys)?;
        let types = world.store.types();
        types.sort(&mut chosen)?;
        chosen.iter().try_for_each(|&index| check_type(world, index))?;
        // Without these a client's queries would match what the server's skip.
        let mut all = [&chosen[..], &[TypeIndex::PREFAB, TypeIndex::DISABLED]].concat();
        all.sort_by_key(|&index| &types[index].name);
        all.dedup();
        let mut described = Vec::new();
        all.iter().for_each(|&index| write_type(&types[index], &mut described));
        let fingerprint = xxh3_64(&described) as u32;
        let names_hash = all
            .iter()
            .fold(0, |hash, &index| xxh3_64_with_seed(types[index].name.as_bytes(), hash));
        Ok(Self { world: world.store.id(), all, chosen: chosen.to_vec(), fingerprint, names_hash })
    }

    pub(super) fn descriptors<'a>(&self, store: &'a Store) -> Vec<&'a Descriptor> {
        self.all.iter().map(|&index| &store.types()[index]).collect()
    }

    pub(super) fn check_world(&self, store: &Store) -> Result<()> {
        if self.world == store.id() {
            Ok(())
        } else {
            Err(Error::WrongWorld { what: "replication server or client" })
        }
    }

    /// A residue counts as destroyed.
    pub(super) fn replicates(&self, archetype: &Archetype) -> bool {
        self.chosen.iter().any(|&index| archetype.has(index))
            && !archetype.has(TypeIndex::CLEANUP_ENTITY)
    }
}
