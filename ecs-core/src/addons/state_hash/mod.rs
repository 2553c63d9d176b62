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

use crate::error::Result;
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

impl World {
    /// Completes every job, and hashes the world: ids and free slots; the order of archetypes,
    /// chunks and rows; values of every kind, enable bits and change versions; resources; unread events; the frame
    /// and the time; each system's fields, groups and last update; the contents of containers; and the
    /// commands that wait at barriers. It leaves out what is declared local. Mods are code, and show
    /// in it by what they do.
    ///
    /// # Errors
    /// If a system does not [declare its fields](crate::state_fields), or a managed component is
    /// neither state nor local. If a job has panicked and that has not been reported, which this
    /// does. If a guard or a writer holds one of the world's containers or command buffers.
    pub fn state_hash(&self) -> Result<StateHash> {
        let collector = self.check_state()?;
        let mut hasher = StateHasher::new(&self.store);
        numbering(collector.handles.iter().map(|found| &*found.handle), || {
            hasher.store(self.idle_store()?, &self.codecs)?;
            hasher.number(self.resource_states().count() as u64);
            for (name, resource) in self.resource_states() {
                hasher.text(name);
                resource.hash(&mut hasher);
            }
            self.hash_queues(&mut hasher)?;
            self.systems.hash_state(&mut hasher);
            self.hash_handles_and_commands(&collector, &mut hasher)
        })?;
        Ok(StateHash(hasher.finish()))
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
