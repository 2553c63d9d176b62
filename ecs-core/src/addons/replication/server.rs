//! The authoritative side, which turns changes into deltas.

use std::collections::VecDeque;
use std::fmt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::acknowledgement::Acknowledgement;
use super::delta::{Delta, values_of};
use super::events::Outbox;
use super::generation::ServerNumber;
use super::shadow::Shadow;
use super::types::ReplicatedTypes;
use super::values::{self, map_ids};
use crate::addons::encoding::{Kind, WrittenIds};
#[cfg(feature = "reflect")]
use crate::addons::reflect::{self, ComponentType};
use crate::error::{Error, Result};
use crate::events::Event;
use crate::id::Entity;
use crate::manager::{ChannelKey, EntityManager};
use crate::raw::{ChunkId, ComponentSet, Descriptor, Epoch, Location, TypeKey, keys_of};
use crate::storage::{Archetype, Store};

/// A client that is further behind than so many ticks gets the full state.
const REMEMBERED_TICKS: usize = 1 << 16;

/// Turns what changes in a world into deltas for any number of [clients](crate::ReplicationClient).
///
/// It keeps nothing about a client: the embedder carries each one's last
/// [`Acknowledgement`] back, and asks for the delta since that.
///
/// ```
/// use ashlar_ecs::{Component, ReplicationClient, ReplicationServer, World};
///
/// #[derive(Component, Clone, Copy)]
/// struct Health(u32);
///
/// let (mut world, mut mirror) = (World::new(), World::new());
/// let mut server = ReplicationServer::new::<Health>(&mut world)?;
/// let mut client = ReplicationClient::new::<Health>(&mut mirror)?;
///
/// let knight = world.create_entity(Health(10))?;
/// server.capture(&mut world)?;
/// client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
///
/// let replica = client.replica_of(knight).expect("it has arrived");
/// assert_eq!(mirror.get_component::<Health>(replica)?.0, 10);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
pub struct ReplicationServer {
    types: ReplicatedTypes,
    number: ServerNumber,
    tick: u64,
    /// The shadow's digest at each recent tick, the newest first.
    digests: VecDeque<u64>,
    /// A capture has begun and not finished, so the shadow holds only part of the next tick.
    is_mid_capture: bool,
    /// The first dirty epoch whose writes the shadow may lack.
    since: Epoch,
    shadow: Shadow,
    /// By chunk number, the replicated entities that were last seen there.
    residents: Vec<Vec<Entity>>,
    /// Entities that values may have named before they were replicated, and which clients have
    /// therefore mapped to nothing.
    latecomers: Vec<Entity>,
    outbox: Outbox,
}

impl ReplicationServer {
    /// Marks a type, or a tuple of them, as replicated. An entity is replicated while it has any of
    /// them, and its [`Prefab`](crate::Prefab) and [`Disabled`](crate::Disabled) tags go with it.
    ///
    /// # Errors
    /// If one is a chunk component, or is managed and has no [codec](EntityManager::register_codec).
    pub fn new<S: ComponentSet>(world: &mut EntityManager) -> Result<Self> {
        Self::of_keys(world, &keys_of::<S>())
    }

    /// Like [`new`](Self::new), for types that were [described](crate::reflect::TypeDescription) at
    /// run time or [found by name](ComponentType::resolve).
    #[cfg(feature = "reflect")]
    pub fn of_types(world: &mut EntityManager, types: &[&ComponentType]) -> Result<Self> {
        Self::of_keys(world, &reflect::keys(types))
    }

    fn of_keys(world: &mut EntityManager, keys: &[&TypeKey]) -> Result<Self> {
        let types = ReplicatedTypes::new(world, keys)?;
        world.add_replicated(&types.chosen);
        Ok(Self {
            types,
            number: ServerNumber::next(),
            tick: 0,
            digests: VecDeque::new(),
            is_mid_capture: false,
            since: Epoch::NEVER,
            shadow: Shadow::default(),
            residents: Vec::new(),
            latecomers: Vec::new(),
            outbox: Outbox::default(),
        })
    }

    /// Says how new this server is, in place of the time at which it started. A client follows the
    /// highest generation that it has heard from, so give one to every server or to none.
    ///
    /// Use it where something other than a clock knows the order, such as a count of restarts or a
    /// lease among several machines.
    #[must_use]
    pub fn with_generation(self, generation: u64) -> Self {
        Self { number: ServerNumber::Given(generation), ..self }
    }

    /// Sends the events `E` too. Each client whose world [knows](EntityManager::register_event) the
    /// type gets each of them once, whatever the link loses, repeats or reorders (G13).
    ///
    /// # Errors
    /// If the world is another.
    pub fn with_events<E: Event>(mut self, world: &mut EntityManager) -> Result<Self> {
        self.types.check_world(&world.store)?;
        self.outbox.add(world, &ChannelKey::of_events::<E>()).map(|()| self)
    }

    /// The number of captures so far.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Completes every job, and makes the world's present state the next tick, which it gives. It
    /// looks only at chunks that were written, and a value that is the same again is no change.
    ///
    /// # Errors
    /// If the world is another, a codec fails, or a job has panicked, which this reports. The next
    /// capture then makes up for this one.
    pub fn capture(&mut self, world: &mut EntityManager) -> Result<u64> {
        self.types.check_world(&world.store)?;
        world.complete_all_jobs()?;
        let store = world.idle_store()?;
        self.is_mid_capture = true;
        self.shadow.make_room(store.slot_versions().len());
        self.residents.resize_with(store.chunks().len(), Vec::new);
        let reordered = Vec::from_iter(store.chunks_reordered(self.since));
        reordered.iter().for_each(|&chunk| self.capture_entities(store, chunk));

        for place in 0..self.types.all.len() {
            let mut chunks =
                Vec::from_iter(values::chunks_written(world, self.types.all[place], self.since));
            chunks.extend(&reordered);
            chunks.sort_unstable_by_key(|chunk| chunk.as_usize());
            chunks.dedup();
            chunks.into_iter().try_for_each(|chunk| self.capture_column(world, place, chunk))?;
        }
        self.resend_references_to_latecomers(store);
        self.outbox.capture(world, self.tick + 1)?;
        self.since = world.next_dirty_epoch();
        self.tick += 1;
        self.digests.truncate(REMEMBERED_TICKS - 1);
        self.digests.push_front(self.shadow.digest);
        self.is_mid_capture = false;
        Ok(self.tick)
    }

    /// What has changed between the tick that a client has acknowledged and the last capture. For a
    /// new client, or one that last heard from another server, that is the full state.
    ///
    /// # Errors
    /// If the world is another, or the last capture failed.
    pub fn delta_since(
        &self,
        world: &EntityManager,
        acknowledged: Acknowledgement,
    ) -> Result<Vec<u8>> {
        self.types.check_world(&world.store)?;
        if self.is_mid_capture {
            return Err(Error::UnfinishedCapture);
        }
        let (generation, base) = if self.digest_at(acknowledged.tick) == Some(acknowledged.digest) {
            (acknowledged.generation, acknowledged.tick)
        } else {
            (self.number.against(acknowledged.generation), 0)
        };
        let digest = self.digest_at(self.tick).unwrap_or(0);
        let reached = Acknowledgement { generation, tick: self.tick, digest };
        let types = self.types.descriptors(&world.store);
        let mut entities = self.shadow.changes(base, |place| element_size(types[place]));
        let mut ids = WrittenIds::new(&world.store);
        for (place, bytes) in values_of(&mut entities) {
            map_ids(types[place], bytes, &mut ids).expect("the shadow wrote it");
        }
        let mut events = self.outbox.since(base);
        events.iter_mut().for_each(|events| events.map_ids(&mut ids));
        let names = |archetype: &&Archetype| {
            archetype.types().map(|index| world.store.types()[index].name.clone()).collect()
        };
        let archetypes = ids.archetypes.iter().map(names).collect();
        Ok(Delta { base, reached, archetypes, entities, events }
            .write(&types, self.types.fingerprint))
    }

    /// What a client of this server acknowledges at a tick, if that is recent.
    fn digest_at(&self, tick: u64) -> Option<u32> {
        let age = usize::try_from(self.tick.checked_sub(tick)?).ok()?;
        let parts = [*self.digests.get(age)?, self.types.fingerprint.into()].map(u64::to_le_bytes);
        Some(xxh3_64_with_seed(parts.as_flattened(), self.number.get()) as u32)
    }

    /// Notes who has entered or left replication with this chunk, and what they have lost.
    fn capture_entities(&mut self, store: &Store, chunk: ChunkId) {
        let (types, tick) = (&self.types, self.tick + 1);
        for entity in self.residents[chunk.as_usize()].drain(..) {
            let now_in = store.location_of(entity).map(|location| location.chunk());
            let stays =
                now_in.is_some_and(|chunk| types.replicates(store.archetype_of_chunk(chunk)));
            if !stays && self.shadow.has(entity) {
                self.shadow.replace(Entity { version: 0, ..entity }, tick);
            }
        }
        let is_replicated = types.replicates(store.archetype_of_chunk(chunk));
        for &entity in store.chunk(chunk).entities() {
            let was_known = self.shadow.note(entity);
            if !is_replicated {
                continue;
            }
            self.residents[chunk.as_usize()].push(entity);
            if self.shadow.has(entity) {
                self.shadow.remove_cells(entity, tick, |place| !store.has(chunk, types.all[place]));
            } else {
                self.shadow.replace(entity, tick);
                self.latecomers.extend(was_known.then_some(entity));
            }
        }
    }

    fn capture_column(&mut self, world: &EntityManager, place: usize, id: ChunkId) -> Result<()> {
        let (store, index) = (&world.store, self.types.all[place]);
        let (mut column, mut bytes) = (Vec::new(), Vec::new());
        let (descriptor, table, residents) =
            (&store.types()[index], store.table(index), &self.residents[id.as_usize()]);
        if residents.is_empty() || table.column(id).is_none() {
            return Ok(());
        }
        let (kind, size) = (Kind::of(descriptor), descriptor.packing.size);
        if matches!(kind, Kind::Plain | Kind::Shared) {
            store.pack_column(index, id, &mut column);
        } else if kind == Kind::ManagedShared {
            values::read(world, index, Location::new(id, 0), &mut column)?;
        }
        for (row, &entity) in residents.iter().enumerate() {
            bytes.clear();
            match kind {
                Kind::Plain => bytes.extend_from_slice(&column[row * size..][..size]),
                Kind::Shared | Kind::ManagedShared | Kind::PerChunk => {
                    bytes.extend_from_slice(&column)
                }
                Kind::Buffer | Kind::Managed => {
                    values::read(world, index, Location::new(id, row), &mut bytes)?;
                }
            }
            let enabled = table.mask(id).is_none_or(|mask| mask.bit(row));
            let element_size = element_size(descriptor);
            if self.shadow.set_cell(entity, place, enabled, &bytes, element_size, self.tick + 1) {
                each_reference(descriptor, &mut bytes, |named| _ = self.shadow.note(named));
            }
        }
        Ok(())
    }

    /// This scans every replicated reference. It is rare, since a new entity is never a latecomer.
    fn resend_references_to_latecomers(&mut self, store: &Store) {
        if self.latecomers.is_empty() {
            return;
        }
        self.latecomers.sort_unstable();
        let mut bytes = Vec::new();
        self.shadow.touch_cells(self.tick + 1, |cell| {
            let mut names_one = false;
            cell.bytes[..].clone_into(&mut bytes);
            each_reference(&store.types()[self.types.all[cell.place]], &mut bytes, |named| {
                names_one |= self.latecomers.binary_search(&named).is_ok();
            });
            names_one
        });
        self.latecomers.clear();
    }
}

fn element_size(descriptor: &Descriptor) -> Option<usize> {
    (Kind::of(descriptor) == Kind::Buffer).then_some(descriptor.packing.size)
}

fn each_reference(descriptor: &Descriptor, bytes: &mut Vec<u8>, mut visit: impl FnMut(Entity)) {
    let mut visitor = |entity| {
        visit(entity);
        entity
    };
    map_ids(descriptor, bytes, &mut visitor).expect("the shadow wrote it");
}

impl fmt::Debug for ReplicationServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplicationServer").field("tick", &self.tick).finish_non_exhaustive()
    }
}
