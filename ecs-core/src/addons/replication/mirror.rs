//! Making a client's world equal to what the client has received.
//!
//! There is one way to do it, whether a delta has come, the world has changed a replica, or the
//! world was restored: find the entities that may differ, and correct each.

use std::collections::BTreeSet;

use super::delta::Delta;
use super::received::Received;
use super::replicas::Replicas;
use super::types::ReplicatedTypes;
use super::values::{self, bad_delta, map_ids};
use crate::error::Result;
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::map::Map;
use crate::raw::{Epoch, ErasedVec, TypeIndex};
use crate::storage::{CleanupEntity, LinkedEntityGroup, Store};

/// It names the server's entities by their indices.
#[derive(Clone, Debug)]
pub(super) struct Mirror {
    pub(super) types: ReplicatedTypes,
    pub(super) replicas: Replicas,
    received: Received,
    /// The first dirty epoch after the world was last made equal, or `NEVER` if that failed.
    since: Epoch,
    /// By chunk number, the entities whose replicas were there at that time.
    residents: Vec<Vec<u32>>,
    /// By their originals, the replicas that have gone since the last delta came.
    departed: Map<Entity, Entity>,
    /// The entities whose lists of sources may be out of order, each with the place of the list's type.
    unordered: BTreeSet<(u32, usize)>,
}

impl Mirror {
    pub(super) fn new(types: ReplicatedTypes) -> Self {
        let (replicas, received) = (Replicas::new(types.names_hash), Received::default());
        let (residents, departed, unordered) = Default::default();
        Self { types, replicas, received, since: Epoch::NEVER, residents, departed, unordered }
    }

    /// An entity's replica, even if the last delta has destroyed it. Null if it had none.
    pub(super) fn last_replica_of(&self, original: Entity) -> Entity {
        let departed = || self.departed.get(&original).copied();
        self.replicas.replica_of(original).or_else(departed).unwrap_or(Entity::NULL)
    }

    /// Takes in a checked delta, if there is one, and corrects the world. After an error or a
    /// panic, the next call finishes the work.
    pub(super) fn update(&mut self, world: &mut EntityManager, delta: Option<Delta>) -> Result<()> {
        world.store_at_sync_point()?;
        let mut since = std::mem::replace(&mut self.since, Epoch::NEVER);
        let (mut changed, mut replaced) = (Vec::new(), Vec::new());
        if let Some(delta) = delta {
            self.departed.clear();
            changed.extend(delta.entities.iter().map(|change| change.entity.index));
            replaced = self.received.merge(delta, &self.types.descriptors(&world.store));
        }

        let was_rewound = self.replicas.follow(world)?;
        let mut touched = self.touched_since(world, since);
        let is_lost =
            |&index: &u32| self.replicas.at(index).is_none_or(|(_, own)| !is_alive(world, own));
        // A replica that is made again has a new id, and any other may refer to it.
        if was_rewound || since == Epoch::NEVER || touched.iter().any(is_lost) {
            since = Epoch::NEVER;
            touched = self.replicas.indices().chain(self.received.0.keys().copied()).collect();
        }
        replaced.extend(&touched);
        sort_and_dedup(&mut replaced);

        // Every entity first, so that each reference finds its replica.
        let mut may_have_lost_others = false;
        for &index in &replaced {
            may_have_lost_others |= self.destroy_if_stale(world, index, &mut touched)?;
        }
        if may_have_lost_others {
            return self.update(world, None);
        }
        replaced.iter().try_for_each(|&index| self.create_if_missing(world, index))?;
        changed.extend(&touched);
        sort_and_dedup(&mut changed);
        sort_and_dedup(&mut touched);
        let (mut touched, mut bytes) = (touched.into_iter().peekable(), Vec::new());
        for index in changed {
            self.correct(world, index, touched.next_if_eq(&index).is_some(), &mut bytes)?;
        }
        self.note_as_equal(world, since);
        Ok(())
    }

    /// For when the relations have followed an update without applying a policy. They have then only
    /// moved rows and edited lists, which the next update need not look at.
    pub(super) fn settle_relations(&mut self, world: &mut EntityManager) -> Result<()> {
        if !world.store.relations.is_empty() && self.since != Epoch::NEVER {
            self.order_sources(world.store_at_sync_point()?)?;
            self.note_as_equal(world, self.since);
        }
        Ok(())
    }

    /// The server's lists of sources give only an order, since the world keeps the lists itself and
    /// may have sources of its own.
    fn order_sources(&mut self, store: &mut Store) -> Result<()> {
        let mut ids = |entity| self.replicas.replica_of(entity).unwrap_or(Entity::NULL);
        for (index, place) in std::mem::take(&mut self.unordered) {
            let found = self.received.0.get(&index).zip(self.replicas.at(index));
            let Some((original, (_, replica))) = found else { continue };
            let Ok(position) = original.find(place) else { continue };
            let type_index = self.types.all[place];
            let descriptor = &store.types()[type_index];
            let mut bytes = original.components[position].bytes.to_vec();
            map_ids(descriptor, &mut bytes, &mut ids).map_err(bad_delta)?;
            let order = ErasedVec::unpack_row(descriptor, &bytes).map_err(bad_delta)?;
            store.reorder_sources(type_index, replica, order.as_slice());
        }
        Ok(())
    }

    /// Those whose replicas the world may have written, moved or destroyed.
    fn touched_since(&self, world: &EntityManager, since: Epoch) -> Vec<u32> {
        let written =
            self.types.all.iter().flat_map(|&index| values::chunks_written(world, index, since));
        let chunks =
            world.store.chunks_reordered(since).chain(written).map(|chunk| chunk.as_usize());
        let residents =
            BTreeSet::from_iter(chunks).into_iter().filter_map(|chunk| self.residents.get(chunk));
        residents.flatten().copied().collect()
    }

    fn note_as_equal(&mut self, world: &mut EntityManager, since: Epoch) {
        let store = &world.store;
        self.residents.resize_with(store.chunks().len(), Vec::new);
        for chunk in store.chunks_reordered(since).map(|chunk| chunk.as_usize()) {
            let entities = store.chunks()[chunk].entities().iter();
            let originals = entities.filter_map(|&entity| self.replicas.original_of(entity));
            self.residents[chunk] = originals.map(|original| original.index).collect();
        }
        self.since = world.next_dirty_epoch();
    }

    /// Destroys a replica whose original is gone, or what is left of one that the world has destroyed.
    /// True if that has destroyed a nested group of the world's own, which may list any entity.
    ///
    /// Its sources join `touched`, so that their links are null before a relation's policy sees them.
    fn destroy_if_stale(
        &mut self,
        world: &mut EntityManager,
        index: u32,
        touched: &mut Vec<u32>,
    ) -> Result<bool> {
        let Some((version, replica)) = self.replicas.at(index) else { return Ok(false) };
        let is_wanted =
            self.received.0.get(&index).is_some_and(|original| original.version == version);
        if is_wanted && is_alive(world, replica) {
            return Ok(false);
        }
        world.store.each_source(replica, |source| {
            touched.extend(self.replicas.original_of(source).map(|original| original.index));
        });
        let mut members = Vec::new();
        if world.exists(replica) {
            // The server says itself what becomes of a group's members, and it has no residue here.
            for &index in &self.types.all {
                if index == TypeIndex::LINKED_ENTITY_GROUP || world.store.types()[index].cleanup {
                    remove(world, replica, index)?;
                }
            }
            // A group of the world's own takes only the world's own entities with it.
            if let Ok(mut group) = world.get_buffer_mut::<LinkedEntityGroup>(replica) {
                group.retain(|own| own.0 == replica || self.replicas.original_of(own.0).is_none());
                members.extend(group.iter().skip(1).map(|member| member.0));
            }
        }
        let is_nested = members.iter().any(|&own| world.has_component::<LinkedEntityGroup>(own));
        if is_alive(world, replica) {
            world.destroy_entity(replica)?;
        }
        self.departed.insert(Entity { index, version }, replica);
        self.replicas.set(world, index, None).map(|()| is_nested)
    }

    fn create_if_missing(&mut self, world: &mut EntityManager, index: u32) -> Result<()> {
        let original = self.received.0.get(&index).filter(|_| self.replicas.at(index).is_none());
        let Some(original) = original else { return Ok(()) };
        let store = world.store_at_sync_point()?;
        let types = original.components.iter().map(|component| self.types.all[component.place]);
        let zeroable = types.filter(|&index| {
            let descriptor = &store.types()[index];
            descriptor.has_zero_value() && !descriptor.key.is_list_of_sources()
        });
        let archetype = store.archetype_of(zeroable.collect())?;
        let replica = store.create_one_of(archetype)?;
        self.replicas.set(world, index, Some((original.version, replica)))
    }

    /// Writes the components that have just arrived. If the replica was touched, it compares the
    /// others first, so that change filters see only what differed. `bytes` is scratch space.
    fn correct(
        &mut self,
        world: &mut EntityManager,
        index: u32,
        is_touched: bool,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        let Some(original) = self.received.0.get_mut(&index) else { return Ok(()) };
        let Some((_, replica)) = self.replicas.at(index) else { return Ok(()) };
        // Removals come first, so that the entity is never too large for a chunk in between.
        let chunk = world.store.locate(replica)?.chunk();
        let is_surplus = |&(place, &index): &(usize, &TypeIndex)| {
            world.store.has(chunk, index)
                && original.find(place).is_err()
                && !world.store.types()[index].key.is_list_of_sources()
        };
        for (_, &index) in Vec::from_iter(self.types.all.iter().enumerate().filter(is_surplus)) {
            remove(world, replica, index)?;
        }

        let mut ids = |entity| self.replicas.replica_of(entity).unwrap_or(Entity::NULL);
        for component in original.components.iter_mut().filter(|own| own.is_new || is_touched) {
            let type_index = self.types.all[component.place];
            let is_new = std::mem::take(&mut component.is_new);
            if world.store.types()[type_index].key.is_list_of_sources() {
                self.unordered.insert((index, component.place));
                continue;
            }
            component.bytes[..].clone_into(bytes);
            map_ids(&world.store.types()[type_index], bytes, &mut ids).map_err(bad_delta)?;
            let value = (component.enabled, &bytes[..]);
            if is_new || !has_value(world, replica, type_index, value)? {
                values::write(world, replica, type_index, value)?;
            }
        }
        Ok(())
    }
}

fn sort_and_dedup(indices: &mut Vec<u32>) {
    indices.sort();
    indices.dedup();
}

fn is_alive(world: &EntityManager, entity: Entity) -> bool {
    world.exists(entity) && !world.has_component::<CleanupEntity>(entity)
}

fn remove(world: &mut EntityManager, entity: Entity, index: TypeIndex) -> Result<()> {
    world.change_structure(|store| store.remove_type(entity, store.types()[index].key)).map(drop)
}

/// Whether the replica has the server's value. One that its codec refuses counts as different.
fn has_value(
    world: &EntityManager,
    entity: Entity,
    index: TypeIndex,
    (enabled, bytes): (bool, &[u8]),
) -> Result<bool> {
    let (store, mut own) = (world.idle_store()?, Vec::new());
    let (row, table) = (store.locate(entity)?, store.table(index));
    Ok(store.has(row.chunk(), index)
        && table.mask(row.chunk()).is_none_or(|mask| mask.bit(row.row()) == enabled)
        && values::read(world, index, row, &mut own).is_ok()
        && own == bytes)
}
