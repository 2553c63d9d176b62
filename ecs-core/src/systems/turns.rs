//! Telling the queues of events which systems will get a turn to read them.

use super::default_groups::{
    InitializationSystemGroup, PresentationSystemGroup, SimulationSystemGroup,
};
use super::registry::Systems;
use super::world::World;
use crate::error::Result;
use crate::events::Turns;
use crate::manager::EntityManager;
use crate::raw::Version;

impl Turns for Systems {
    fn exists(&self, system: usize) -> bool {
        self.entries.get(system).is_some_and(|entry| entry.exists)
    }

    fn last_version(&self, system: usize) -> u32 {
        self.entries[system].last_version.get().get()
    }

    fn is_scheduled(&self, system: usize) -> bool {
        let entry = &self.entries[system];
        if !entry.exists || !entry.status.enabled || !(entry.status.running || entry.always_runs())
        {
            return false;
        }
        let roots = [
            self.find::<InitializationSystemGroup>(),
            self.find::<SimulationSystemGroup>(),
            self.find::<PresentationSystemGroup>(),
        ];
        let is_its_group = |&group: &usize| self.entries[group].members.has(system);
        roots.contains(&Some(self.handle(system)))
            || (0..self.entries.len()).filter(is_its_group).any(|group| self.is_scheduled(group))
    }
}

impl World {
    /// Drops the items that no reader needs, at the start of a frame (G13).
    #[inline(never)]
    pub(super) fn trim_queues(&mut self) -> Result<()> {
        self.complete_users_of_queues()?;
        let (systems, mut is_starting) = (&self.systems, [false; 2]);
        for (index, entry) in systems.entries.iter().enumerate() {
            let is_starting = &mut is_starting[usize::from(entry.is_local)];
            let has_run = entry.last_version.get() != Version::NEVER;
            *is_starting = *is_starting || (!has_run && systems.is_scheduled(index));
        }
        let EntityManager { channels, store, .. } = &mut self.manager;
        channels.0.iter_mut().for_each(|channel| channel.begin_frame(store, systems, is_starting));
        Ok(())
    }
}
