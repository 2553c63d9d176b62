//! The types that a server and its clients have agreed to replicate.

use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::manager::EntityManager;
use crate::save::{Kind, write_type};
use crate::storage::{Archetype, Store};
use crate::types::{ComponentSet, Descriptor, IdMapping, TypeIndex, keys_of};
use crate::value::{Malformed, Value};

#[derive(Clone, Debug)]
pub(super) struct ReplicatedTypes {
    world: WorldId,
    /// By name. A delta names a type by its place here.
    pub(super) all: Vec<TypeIndex>,
    /// Those that make an entity replicated.
    chosen: Vec<TypeIndex>,
    /// Of their names, kinds and fields.
    pub(super) fingerprint: u32,
}

impl ReplicatedTypes {
    pub(super) fn new<S: ComponentSet>(world: &mut EntityManager) -> Result<Self> {
        let mut chosen = world.store.types.register_all(&keys_of::<S>())?;
        let types = &world.store.types;
        types.sort(&mut chosen)?;
        for &index in &chosen {
            match Kind::of(types[index].shape) {
                _ if index == TypeIndex::CLEANUP_ENTITY => return Err(Error::ResidueTag),
                Kind::PerChunk => {
                    return Err(Error::conversion(&types[index].name, "a client has other chunks"));
                }
                Kind::Managed => drop(world.codecs.of(types[index].key)?),
                _ => {}
            }
        }
        // Without these a client's queries would match what the server's skip.
        let mut all = [&chosen[..], &[TypeIndex::PREFAB, TypeIndex::DISABLED]].concat();
        all.sort_by_key(|&index| &types[index].name);
        all.dedup();
        let mut described = Vec::new();
        all.iter().for_each(|&index| write_type(&types[index], &mut described));
        let fingerprint = xxhash_rust::xxh3::xxh3_64(&described) as u32;
        Ok(Self { world: world.store.id, all, chosen: chosen.to_vec(), fingerprint })
    }

    pub(super) fn refuse_another(&self, store: &Store) -> Result<()> {
        if self.world == store.id { Ok(()) } else { Err(Error::WrongWorld { what: "replication" }) }
    }

    /// A residue counts as destroyed.
    pub(super) fn replicates(&self, archetype: &Archetype) -> bool {
        self.chosen.iter().any(|&index| archetype.has(index))
            && !archetype.has(TypeIndex::CLEANUP_ENTITY)
    }
}

/// Replaces the ids in packed values, or in the bytes of a managed component's [`Value`].
pub(super) fn map_ids(
    descriptor: &Descriptor,
    bytes: &mut Vec<u8>,
    mapping: &mut impl IdMapping,
) -> Result<(), Malformed> {
    if Kind::of(descriptor.shape) != Kind::Managed {
        descriptor.packing.map_ids(bytes, mapping);
        return Ok(());
    }
    let mut value = Value::read(bytes)?;
    value.map_ids(mapping);
    bytes.clear();
    value.write(bytes)
}
