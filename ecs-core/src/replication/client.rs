//! The side that follows.

use std::collections::BTreeMap;

use super::acknowledgement::Acknowledgement;
use super::delta::{BLOCK_LEN, ComponentDelta, Delta, EntityDelta};
use super::types::{ReplicatedTypes, map_ids};
use crate::error::{Error, Result};
use crate::id::{Entity, EntityArchetype};
use crate::manager::EntityManager;
use crate::save::Kind;
use crate::storage::Unpacked;
use crate::types::{CleanupEntity, ComponentSet, IdMapping, LinkedEntityGroup, Shape, TypeIndex};
use crate::value::{Malformed, Value};

/// Applies a [server's](crate::ReplicationServer) deltas to a world, and maps the server's ids to
/// that world's own.
///
/// The world may have entities and components of its own, also on replicas. What it writes to a
/// replicated component lasts until the server next changes that. To roll the world back, keep a
/// clone of this beside each snapshot.
#[derive(Clone, Debug)]
pub struct ReplicationClient {
    types: ReplicatedTypes,
    reached: Acknowledgement,
    /// By the server's index: the server's entity, and its replica.
    replicas: BTreeMap<u32, (Entity, Entity)>,
    originals: BTreeMap<Entity, Entity>,
    /// The packed buffers that a delta may send only a part of, by replica and type. The world's
    /// own will not do, since it may have written to them.
    long_buffers: BTreeMap<(Entity, usize), Vec<u8>>,
}

/// What became of a delta.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeltaOutcome {
    /// The client is now at its tick.
    Applied,
    /// It was ignored, since the client has reached its tick already.
    Outdated,
    /// It was ignored, since it builds on a tick that the client has not reached. The server needs
    /// to hear of the client's own.
    Premature,
}

struct ClientIds<'a> {
    client: &'a ReplicationClient,
    archetypes: &'a [EntityArchetype],
}

impl IdMapping for ClientIds<'_> {
    fn entity(&mut self, entity: Entity) -> Entity {
        self.client.replica_of(entity).unwrap_or(Entity::NULL)
    }

    fn archetype(&mut self, listed: EntityArchetype) -> EntityArchetype {
        listed
            .place_in_list()
            .and_then(|place| self.archetypes.get(place).copied())
            .unwrap_or_default()
    }
}

fn bad_delta(cause: impl Into<Malformed>) -> Error {
    Error::BadDelta { reason: cause.into().0 }
}

impl ReplicationClient {
    /// `S` has the types that the server was given, in any order. It fails as
    /// [that call](crate::ReplicationServer::new) does.
    pub fn new<S: ComponentSet>(world: &mut EntityManager) -> Result<Self> {
        let (reached, replicas, originals, long_buffers) = Default::default();
        Ok(Self {
            types: ReplicatedTypes::new::<S>(world)?,
            reached,
            replicas,
            originals,
            long_buffers,
        })
    }

    /// What the server needs to hear, so that its next delta builds on what the world has.
    pub fn acknowledgement(&self) -> Acknowledgement {
        self.reached
    }

    /// This world's entity for one of the server's.
    pub fn replica_of(&self, original: Entity) -> Option<Entity> {
        self.replicas
            .get(&original.index)
            .filter(|(own, _)| *own == original)
            .map(|&(_, replica)| replica)
    }

    /// The server's entity for one of this world's.
    pub fn original_of(&self, replica: Entity) -> Option<Entity> {
        self.originals.get(&replica).copied()
    }

    /// Brings the world to a delta's tick. This is a structural change. References lead to
    /// replicas, and those to entities that are not replicated lead to no living entity.
    ///
    /// # Errors
    /// If the bytes are not a whole delta for these types, a codec refuses a value, or a value names
    /// an archetype with a type that this world has not met. Nothing has changed then. If the world's
    /// own components make a replica too large for a chunk, the delta is applied in part, and can be
    /// applied again.
    pub fn apply(&mut self, world: &mut EntityManager, delta: &[u8]) -> Result<DeltaOutcome> {
        self.types.refuse_another(&world.store)?;
        let types = Vec::from_iter(self.types.all.iter().map(|&index| &world.store.types[index]));
        let delta = Delta::read(delta, &types, self.types.fingerprint).map_err(bad_delta)?;
        let tick = if delta.reached.server == self.reached.server { self.reached.tick } else { 0 };
        if delta.reached.tick <= tick {
            return Ok(DeltaOutcome::Outdated);
        }
        if delta.base > tick {
            return Ok(DeltaOutcome::Premature);
        }
        let archetypes = delta.archetypes.iter().map(|names| archetype_named(world, names));
        let archetypes = archetypes.collect::<Result<Vec<_>>>()?;
        self.check_values(world, &delta, &archetypes)?;

        // Every entity first, so that each reference finds its replica.
        self.end_replicas(world, &delta)?;
        delta.entities.iter().try_for_each(|change| self.create_replica(world, change))?;
        for change in delta.entities {
            if let Some(replica) =
                self.replica_of(change.entity).filter(|&replica| is_alive(world, replica))
            {
                self.update_replica(world, replica, change, &archetypes)?;
            }
        }
        self.reached = delta.reached;
        Ok(DeltaOutcome::Applied)
    }

    fn check_values(
        &self,
        world: &EntityManager,
        delta: &Delta,
        archetypes: &[EntityArchetype],
    ) -> Result<()> {
        for (place, component) in delta.entities.iter().flat_map(|change| &change.components) {
            let (descriptor, Some(component)) =
                (&world.store.types[self.types.all[*place]], component)
            else {
                continue;
            };
            if descriptor.shape == Shape::Managed {
                let mut value = Value::read(&component.bytes).map_err(bad_delta)?;
                value.map_ids(&mut ClientIds { client: self, archetypes });
                world.codecs.of(descriptor.key)?.decode(&value)?;
            } else {
                Unpacked::new(descriptor, &component.bytes).map_err(bad_delta)?;
            }
        }
        Ok(())
    }

    fn end_replicas(&mut self, world: &mut EntityManager, delta: &Delta) -> Result<()> {
        let listed =
            |index| delta.entities.binary_search_by_key(&index, |change| change.entity.index);
        let unlisted = self
            .replicas
            .keys()
            .copied()
            .take_while(|_| delta.base == 0)
            .filter(|&index| listed(index).is_err());
        let replaced =
            delta.entities.iter().filter(|change| self.replica_of(change.entity).is_none());
        for index in Vec::from_iter(unlisted.chain(replaced.map(|change| change.entity.index))) {
            let Some(&(_, replica)) = self.replicas.get(&index) else { continue };
            // The server says itself what becomes of a group's members, and it has no residue here.
            for &index in &self.types.all {
                if index == TypeIndex::LINKED_ENTITY_GROUP || world.store.types[index].cleanup {
                    remove(world, replica, index)?;
                }
            }
            // A group of the world's own takes only the world's own entities with it.
            if let Ok(mut group) = world.get_buffer_mut::<LinkedEntityGroup>(replica) {
                group.retain(|member| {
                    member.0 == replica || !self.originals.contains_key(&member.0)
                });
            }
            world.destroy_entity(replica)?;
            self.replicas.remove(&index);
            self.forget(replica);
        }
        Ok(())
    }

    fn forget(&mut self, replica: Entity) {
        self.originals.remove(&replica);
        self.long_buffers
            .extract_if((replica, 0)..=(replica, usize::MAX), |_, _| true)
            .for_each(drop);
    }

    /// One that the world has destroyed itself comes back only when all of it is sent.
    fn create_replica(&mut self, world: &mut EntityManager, change: &EntityDelta) -> Result<()> {
        let earlier = self.replica_of(change.entity);
        if change.entity.version == 0
            || !change.is_whole
            || earlier.is_some_and(|replica| is_alive(world, replica))
        {
            return Ok(());
        }
        let store = world.store_at_sync_point()?;
        let present = change.components.iter().filter(|(_, component)| component.is_some());
        let types = present.map(|&(place, _)| self.types.all[place]);
        let archetype = store.archetype_of(
            types.filter(|&index| store.types[index].shape != Shape::Managed).collect(),
        )?;
        let replica = store.create_one_zeroed(archetype)?;
        earlier.into_iter().for_each(|earlier| self.forget(earlier));
        self.replicas.insert(change.entity.index, (change.entity, replica));
        self.originals.insert(replica, change.entity);
        Ok(())
    }

    fn update_replica(
        &mut self,
        world: &mut EntityManager,
        replica: Entity,
        change: EntityDelta,
        archetypes: &[EntityArchetype],
    ) -> Result<()> {
        // Removals come first, so that the entity is never too large for a chunk in between.
        for (place, &index) in self.types.all.iter().enumerate() {
            let listed = change.components.iter().find(|(own, _)| *own == place);
            if listed.map_or(change.is_whole, |(_, component)| component.is_none()) {
                remove(world, replica, index)?;
                self.long_buffers.remove(&(replica, place));
            }
        }
        for (place, component) in change.components {
            let (index, Some(mut component)) = (self.types.all[place], component) else { continue };
            let ids = &mut ClientIds { client: self, archetypes };
            map_ids(&world.store.types[index], &mut component.bytes, ids).map_err(bad_delta)?;
            if let Some((len, _)) = component.buffer {
                let earlier = self.long_buffers.remove(&(replica, place)).unwrap_or_default();
                component.bytes = component.patched(earlier, world.store.types[index].packing.size);
                self.long_buffers.extend(
                    (len >= BLOCK_LEN).then(|| ((replica, place), component.bytes.clone())),
                );
            }
            put(world, replica, index, &component)?;
        }
        Ok(())
    }
}

fn is_alive(world: &EntityManager, entity: Entity) -> bool {
    world.exists(entity) && !world.has_component::<CleanupEntity>(entity)
}

fn archetype_named(world: &mut EntityManager, names: &[String]) -> Result<EntityArchetype> {
    let find = |name: &String| {
        world.store.types.find_named(name).ok_or_else(|| Error::unknown("component", name))
    };
    let id = world.store.unused_archetype_of(names.iter().map(find).collect::<Result<_>>()?)?;
    Ok(world.store.archetype_handle(id))
}

fn remove(world: &mut EntityManager, entity: Entity, index: TypeIndex) -> Result<()> {
    world.change_structure(|store| store.remove_type(entity, store.types[index].key)).map(drop)
}

fn put(
    world: &mut EntityManager,
    entity: Entity,
    index: TypeIndex,
    component: &ComponentDelta,
) -> Result<()> {
    let descriptor = &world.store.types[index];
    let (key, enableable) = (descriptor.key, descriptor.enableable);
    if Kind::of(descriptor.shape) == Kind::Managed {
        let value =
            world.codecs.of(key)?.decode(&Value::read(&component.bytes).map_err(bad_delta)?)?;
        world.change_structure(|store| store.add_managed(entity, key, value))?;
    } else {
        let value = Unpacked::new(descriptor, &component.bytes).map_err(bad_delta)?;
        world.change_structure(|store| store.put_unpacked(entity, &value))?;
    }
    if enableable {
        world.store_at_sync_point()?.set_enabled_bit(entity, key, component.enabled)?;
    }
    Ok(())
}
