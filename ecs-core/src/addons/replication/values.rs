//! One component as the bytes that are sent: its packed value or elements, or a managed one's
//! [`Value`]. Replication uses codecs only here.

use crate::addons::encoding::usual_memory_limit;
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::{Boxed, ChunkId, Descriptor, Epoch, ErasedVec, Location, Shape, TypeIndex};
use crate::remapping::IdMapping;
use crate::schema::state::{HandleCollector, metered, packing_lists};
use crate::schema::value::{Malformed, Value};
use crate::storage::Change;

pub(super) fn bad_delta(cause: impl Into<Malformed>) -> Error {
    Error::BadDelta { reason: cause.into().0 }
}

/// Refuses a type whose values cannot be sent.
pub(super) fn check_type(world: &EntityManager, index: TypeIndex) -> Result<()> {
    let descriptor = &world.store.types()[index];
    let refuse = |cause: &str| Err(Error::conversion(&descriptor.name, cause));
    match descriptor.shape {
        _ if index == TypeIndex::CLEANUP_ENTITY => Err(Error::ResidueTag),
        _ if descriptor.key.is_local => {
            refuse("it is local, so leave it out of the replicated types")
        }
        Shape::PerChunk => {
            refuse("a chunk component cannot be replicated, since a client has other chunks")
        }
        _ if descriptor.key.is_managed => world.codecs.of(descriptor.key).map(drop),
        _ => Ok(()),
    }
}

/// Appends the bytes of a row that has the type. The world's jobs have been completed.
pub(super) fn read(
    world: &EntityManager,
    index: TypeIndex,
    row: Location,
    bytes: &mut Vec<u8>,
) -> Result<()> {
    let (store, descriptor) = (&world.store, &world.store.types()[index]);
    if !descriptor.key.is_managed {
        store.pack_row(index, row, bytes);
        return Ok(());
    }
    let (codec, value) = (world.codecs.of(descriptor.key)?, store.managed(index, row));
    if codec.may_hold_handles() {
        let mut collector = HandleCollector::default();
        collector.holder(&descriptor.name, |collector| codec.visit_handles(value, collector))?;
        if collector.handles.iter().any(|found| !found.handle.is_container()) {
            let cause = "it holds a query or a system's handle, which a client cannot use";
            return Err(Error::conversion(&descriptor.name, cause));
        }
    }
    packing_lists(true, || codec.encode(value))?
        .write(bytes)
        .map_err(|cause| Error::conversion(&descriptor.name, cause.0))
}

/// Refuses bytes that are not a value of the type.
pub(super) fn check(world: &EntityManager, index: TypeIndex, bytes: &[u8]) -> Result<()> {
    let descriptor = &world.store.types()[index];
    if descriptor.key.is_managed {
        decode(world, descriptor, bytes).map(drop)
    } else {
        ErasedVec::unpack_row(descriptor, bytes).map(drop).map_err(bad_delta)
    }
}

/// Adds the component, or overwrites it.
pub(super) fn write(
    world: &mut EntityManager,
    entity: Entity,
    index: TypeIndex,
    (enabled, bytes): (bool, &[u8]),
) -> Result<()> {
    let descriptor = &world.store.types()[index];
    let (key, enableable) = (descriptor.key, descriptor.enableable);
    if descriptor.key.is_managed {
        let value = decode(world, descriptor, bytes)?;
        world.change_structure(|store| match key.shape {
            Shape::Shared => {
                let change = Change::add_shared(store.managed_shared_value(key, value)?);
                store.change_entity(entity, &change)
            }
            _ => store.add_managed(entity, key, value),
        })?;
    } else {
        let value = ErasedVec::unpack_row(descriptor, bytes).map_err(bad_delta)?;
        world.change_structure(|store| store.put(entity, value.as_slice()))?;
    }
    if enableable {
        world.store_at_sync_point()?.set_enabled_bit(entity, key, enabled)?;
    }
    Ok(())
}

fn decode(world: &EntityManager, descriptor: &Descriptor, bytes: &[u8]) -> Result<Boxed> {
    let (codec, value) = (world.codecs.of(descriptor.key)?, Value::read(bytes).map_err(bad_delta)?);
    // A few bytes of a packed list can stand for much, so it has the limit that a save has.
    metered(usual_memory_limit(bytes.len()), || codec.decode(&value)).0
}

/// Replaces the ids in them.
pub(super) fn map_ids(
    descriptor: &Descriptor,
    bytes: &mut Vec<u8>,
    mapping: &mut impl IdMapping,
) -> Result<(), Malformed> {
    if !descriptor.key.is_managed {
        descriptor.packing.map_ids(bytes, mapping);
        return Ok(());
    }
    let mut value = Value::read(bytes)?;
    value.map_ids(mapping);
    bytes.clear();
    value.write(bytes)
}

/// The chunks in which the type may have been written in `since` or later. A container is written
/// through a shared handle, which stamps no chunk, so for a type that may hold one it gives all chunks (F3).
pub(super) fn chunks_written<'w>(
    world: &'w EntityManager,
    index: TypeIndex,
    since: Epoch,
) -> impl Iterator<Item = ChunkId> + 'w {
    let descriptor = &world.store.types()[index];
    let is_unstamped = descriptor.key.is_managed
        && world.codecs.of(descriptor.key).is_ok_and(|codec| codec.may_hold_handles());
    world.store.chunks_written(index, if is_unstamped { Epoch::NEVER } else { since })
}
