//! Finding all of a world's state, and hashing it. Snapshots and saves cover the same state.
//!
//! The hash goes by stable names and by fields. No address, padding, `TypeId` or order of first use
//! enters it, so it is the same on every run and at any number of workers.

pub(crate) mod records;
mod store;
mod systems;

mod check;
mod commands;
mod writer;

use std::fmt;

pub(crate) use writer::{Writer, descriptions};

use self::store::StoreDigests;
use crate::error::Result;
use crate::raw::Epoch;
use crate::schema::state::{HandleCollector, State, StateHasher, numbering};
use crate::systems::World;

/// A digest of a world. It prints as 32 hexadecimal digits.
///
/// Equal worlds have equal hashes within one version of Ashlar, on every little-endian target.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StateHash(u128);

impl StateHash {
    /// The digest as a number.
    pub fn to_bits(self) -> u128 {
        self.0
    }
}

impl fmt::Display for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::LowerHex for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.0, f)
    }
}

impl fmt::Debug for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What a world keeps from its last hash, so that the next reads only what has been written since.
#[derive(Default)]
struct KeptDigests {
    /// The first dirty epoch whose writes they may lack.
    since: Epoch,
    /// See [`Codecs::changes`](crate::schema::state::Codecs::changes).
    codec_changes: u64,
    store: StoreDigests,
    /// By slot. `None` for one that can change without being handed out for writing.
    resources: Vec<Option<u128>>,
}

impl World {
    /// Completes every job, and hashes the world: ids and free slots; the order of archetypes,
    /// chunks and rows; values of every kind, enable bits and change versions; resources; unread events; the frame
    /// and the time; each system's fields, groups and last update; the contents of containers; and the
    /// commands that wait at barriers. It leaves out what is declared local. Mods are code, and show
    /// in it by what they do.
    ///
    /// The world keeps a digest of each column and resource, so a later hash reads only those that
    /// have been handed out for writing since.
    ///
    /// # Errors
    /// If a system does not [declare its fields](crate::state_fields), or a managed component is
    /// neither state nor local. If a job has panicked and that has not been reported, which this
    /// does. If a guard or a writer holds one of the world's containers or command buffers.
    pub fn state_hash(&self) -> Result<StateHash> {
        let collector = self.check_state()?;
        let (store, mut hasher) = (self.idle_store()?, StateHasher::new(&self.store));
        // It is taken out, so that an error or a panic leaves no digests that are half renewed.
        let mut kept = std::mem::take(&mut *self.addons.get::<KeptDigests>());
        if kept.codec_changes != self.codecs.changes() {
            kept = KeptDigests { codec_changes: self.codecs.changes(), ..KeptDigests::default() };
        }
        numbering(collector.handles.iter().map(|found| &*found.handle), || {
            kept.store.hash((store, &self.codecs), kept.since, &mut hasher)?;
            self.hash_resources(&mut kept, &mut hasher);
            self.hash_queues(&mut hasher)?;
            self.systems.hash_state(&mut hasher);
            self.hash_handles_and_commands(&collector, &mut hasher)
        })?;
        kept.since = store.begin_dirty_epoch();
        *self.addons.get() = kept;
        Ok(StateHash(hasher.finish()))
    }

    fn hash_resources(&self, kept: &mut KeptDigests, hasher: &mut StateHasher<'_>) {
        let mut own_hasher = StateHasher::new(&self.store);
        kept.resources.resize(self.resources.slots.len(), None);
        hasher.number(self.resource_states().count() as u64);
        for (name, &slot) in &self.resources.by_name {
            let Some(resource) = self.resource_state(slot) else { continue };
            let written = self.store.resource_epoch(self.resources.slots[slot].stand_in);
            let digest =
                kept.resources[slot].filter(|_| written < kept.since).unwrap_or_else(|| {
                    resource.hash(&mut own_hasher);
                    own_hasher.finish()
                });
            kept.resources[slot] = (!resource.may_hold_handles()).then_some(digest);
            hasher.text(name);
            hasher.digest(digest);
        }
    }

    /// Queries and commands are hashed as a save has them.
    fn hash_handles_and_commands(
        &self,
        collector: &HandleCollector,
        hasher: &mut StateHasher,
    ) -> Result<()> {
        let mut writer = Writer::new(self);
        for found in &collector.handles {
            found.handle.hash_contents(hasher);
            let mut referent = writer.query_or_system(found)?;
            // When a filter was set does not affect the future, so it is left out.
            referent.query.iter_mut().for_each(|query| query.has_first_filter = false);
            hasher.mapped_value(referent.to_state());
        }
        for (_, entry, body) in self.systems.stateful() {
            writer.later_requirements(entry).hash_state(hasher);
            hasher.mapped_value(writer.waiting(body)?.to_state());
        }
        writer.ids.archetypes.iter().for_each(|archetype| hasher.number(archetype.name_hash));
        Ok(())
    }
}
