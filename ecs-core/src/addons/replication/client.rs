//! The side that applies deltas.

use std::cmp::Ordering;

use super::acknowledgement::Acknowledgement;
use super::delta::{Delta, values_of};
use super::events::Inbox;
use super::mirror::Mirror;
use super::types::ReplicatedTypes;
use super::values::{self, bad_delta, map_ids};
use crate::addons::encoding::{LoadedIds, type_named};
#[cfg(feature = "reflect")]
use crate::addons::reflect::{self, ComponentType};
use crate::error::Result;
use crate::id::{Entity, EntityArchetype};
use crate::manager::{EntityManager, Hold};
use crate::raw::{ComponentSet, keys_of};

/// Applies a [server's](crate::ReplicationServer) deltas to a world, and maps the server's ids to
/// that world's own.
///
/// The world may have entities and components of its own, also on replicas. Whatever it does to the
/// replicated ones lasts until the next [`apply`](Self::apply), and it may be restored or loaded at
/// any time.
///
/// Which entities are replicas is part of the world's state. So a new client takes over those of a
/// save, or of an earlier client with the same types once that and its clones are dropped.
#[derive(Clone, Debug)]
pub struct ReplicationClient {
    mirror: Mirror,
    reached: Acknowledgement,
    inbox: Inbox,
}

/// What became of a delta.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeltaOutcome {
    /// The client is now at its tick.
    Applied,
    /// It was ignored, since the client has reached its tick already, or follows a newer server.
    Outdated,
    /// It was ignored, since it builds on a tick that the client has not reached. The server needs
    /// to hear of the client's own.
    Premature,
}

impl ReplicationClient {
    /// `S` has the types that the server was given, in any order. It fails as
    /// [that call](crate::ReplicationServer::new) does.
    pub fn new<S: ComponentSet>(world: &mut EntityManager) -> Result<Self> {
        ReplicatedTypes::new(world, &keys_of::<S>()).map(Self::with)
    }

    /// Like [`new`](Self::new), for types that were described at run time or found by name.
    #[cfg(feature = "reflect")]
    pub fn of_types(world: &mut EntityManager, types: &[&ComponentType]) -> Result<Self> {
        ReplicatedTypes::new(world, &reflect::keys(types)).map(Self::with)
    }

    fn with(types: ReplicatedTypes) -> Self {
        Self {
            mirror: Mirror::new(types),
            reached: Acknowledgement::default(),
            inbox: Inbox::default(),
        }
    }

    /// What the server needs to hear, so that its next delta builds on what the client has.
    pub fn acknowledgement(&self) -> Acknowledgement {
        self.reached
    }

    /// How many of the server's [events](crate::ReplicationServer::with_events) it has missed, by
    /// falling more than 256 ticks behind.
    pub fn lost_events(&self) -> u64 {
        self.inbox.lost
    }

    /// This world's entity for one of the server's, as of the last [`apply`](Self::apply).
    pub fn replica_of(&self, original: Entity) -> Option<Entity> {
        self.mirror.replicas.replica_of(original)
    }

    /// The server's entity for one of this world's, as of the last [`apply`](Self::apply).
    pub fn original_of(&self, replica: Entity) -> Option<Entity> {
        self.mirror.replicas.original_of(replica)
    }

    /// Brings the world to a delta's tick. This is a structural change. References lead to
    /// replicas, and those to entities that are not replicated lead to no living entity.
    ///
    /// Even if the delta is ignored, every replica returns to the newest state that the client has.
    /// One that the world has destroyed comes back with a new id.
    ///
    /// [Observers](EntityManager::on_add) run at the end, when every replica has its values.
    ///
    /// # Errors
    /// If the bytes are not a whole delta for these types, a codec refuses a value, or a value names
    /// an archetype with a type that this world has not met. Nothing has changed then. If the world's
    /// own components make a replica too large for a chunk, the delta is applied in part, and can be
    /// applied again. A forged delta whose links form a cycle is applied without the link that
    /// closes it, and each call gives `Error::RelationCycle` until the server changes that link.
    pub fn apply(&mut self, world: &mut EntityManager, delta: &[u8]) -> Result<DeltaOutcome> {
        world.holding(Hold::Observers, |world| {
            let mut policies_seen = world.store.relations.policies_applied;
            let outcome = world.as_one_change(|world| self.apply_changes(world, delta))?;
            // A link that the world has made itself may have taken a replica along with its target.
            while policies_seen != world.store.relations.policies_applied {
                policies_seen = world.store.relations.policies_applied;
                world.as_one_change(|world| self.mirror.update(world, None))?;
            }
            self.mirror.settle_relations(world).map(|()| outcome)
        })
    }

    fn apply_changes(&mut self, world: &mut EntityManager, delta: &[u8]) -> Result<DeltaOutcome> {
        let types = &self.mirror.types;
        types.check_world(&world.store)?;
        let mut delta = Delta::read(delta, &types.descriptors(&world.store), types.fingerprint)
            .map_err(bad_delta)?;
        let (outcome, reached) = (self.outcome_of(&delta), delta.reached);
        if outcome == DeltaOutcome::Applied {
            self.prepare(world, &mut delta)?;
            let is_same_server = reached.generation == self.reached.generation;
            let ticks = (if is_same_server { self.reached.tick } else { 0 }, reached.tick);
            let check = |events| self.inbox.check(world, events, ticks);
            let arrivals = delta.events.take().map(check).transpose()?;
            if !is_same_server {
                // If the update fails halfway, no delta of the old server may be applied on top of it.
                self.reached =
                    Acknowledgement { generation: reached.generation, tick: 0, digest: 0 };
            }
            self.mirror.update(world, Some(delta))?;
            self.reached = reached;
            if let Some(arrivals) = arrivals {
                self.inbox
                    .deliver(world, arrivals, |original| self.mirror.last_replica_of(original))?;
            }
        } else if self.reached.tick > 0 {
            self.mirror.update(world, None)?;
        }
        Ok(outcome)
    }

    fn outcome_of(&self, delta: &Delta) -> DeltaOutcome {
        let tick = match delta.reached.generation.cmp(&self.reached.generation) {
            Ordering::Less => return DeltaOutcome::Outdated,
            Ordering::Equal => self.reached.tick,
            Ordering::Greater => 0,
        };
        if delta.reached.tick <= tick {
            DeltaOutcome::Outdated
        } else if delta.base > tick {
            DeltaOutcome::Premature
        } else {
            DeltaOutcome::Applied
        }
    }

    /// Gives the delta's values this world's archetypes, and checks each.
    fn prepare(&self, world: &mut EntityManager, delta: &mut Delta) -> Result<()> {
        let archetypes = delta.archetypes.iter().map(|names| archetype_named(world, names));
        let archetypes = archetypes.collect::<Result<_>>()?;
        let mut ids = LoadedIds { archetypes, ..LoadedIds::default() };
        delta.events.iter_mut().for_each(|events| events.map_ids(&mut ids));
        for (place, bytes) in values_of(&mut delta.entities) {
            let index = self.mirror.types.all[place];
            map_ids(&world.store.types()[index], bytes, &mut ids).map_err(bad_delta)?;
            values::check(world, index, bytes)?;
        }
        Ok(())
    }
}

fn archetype_named(world: &mut EntityManager, names: &[String]) -> Result<EntityArchetype> {
    let types = names.iter().map(|name| type_named(&world.store, name));
    let id = world.store.intern_archetype(types.collect::<Result<_>>()?)?;
    Ok(world.store.archetype_handle(id))
}
