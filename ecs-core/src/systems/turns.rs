//! Telling the queues of events which systems will get a turn to read them.

use ashlar_jobs::host::RecycledVec;

use super::default_groups::{
    InitializationSystemGroup, PresentationSystemGroup, SimulationSystemGroup,
};
use super::registry::Systems;
use super::world::World;
use crate::error::Result;
use crate::events::Turns;
use crate::manager::EntityManager;
use crate::raw::Version;

/// The systems at the start of a frame.
struct Schedule<'w> {
    systems: &'w Systems,
    /// By index.
    is_scheduled: RecycledVec<bool>,
    /// Whether a scheduled system awaits its first update, and whether a local one does.
    is_starting: [bool; 2],
}

impl<'w> Schedule<'w> {
    fn of(systems: &'w Systems) -> Self {
        let is_scheduled = systems.listed().iter().map(|_| false).collect();
        let mut schedule = Self { systems, is_scheduled, is_starting: [false; 2] };
        let roots = [
            systems.find::<InitializationSystemGroup>(),
            systems.find::<SimulationSystemGroup>(),
            systems.find::<PresentationSystemGroup>(),
        ];
        roots.into_iter().flatten().for_each(|root| schedule.visit(root.index));
        schedule
    }

    /// Where a system is in `is_scheduled`. That is its index, unless an earlier one was destroyed.
    fn position(&self, system: usize) -> Option<usize> {
        let listed = self.systems.listed();
        if listed.get(system) == Some(&system) {
            Some(system)
        } else {
            listed.binary_search(&system).ok()
        }
    }

    fn visit(&mut self, system: usize) {
        let entry = &self.systems.entries[system];
        let gets_turns = entry.status.enabled && (entry.status.running || entry.always_runs());
        if gets_turns
            && let Some(position) = self.position(system)
            && !std::mem::replace(&mut self.is_scheduled[position], true)
        {
            self.is_starting[usize::from(entry.is_local)] |=
                entry.last_version.get() == Version::NEVER;
            entry.members.systems().for_each(|member| self.visit(member));
        }
    }
}

impl Turns for Schedule<'_> {
    fn exists(&self, system: usize) -> bool {
        self.systems.exists(system)
    }

    fn last_turn(&self, system: usize) -> u32 {
        self.systems.entries[system].last_version.turn()
    }

    fn is_scheduled(&self, system: usize) -> bool {
        self.position(system).is_some_and(|position| self.is_scheduled[position])
    }
}

impl World {
    /// Drops the items that no reader needs, at the start of a frame (G13).
    #[inline(never)]
    pub(super) fn trim_queues(&mut self) -> Result<()> {
        self.complete_users_of_queues()?;
        let schedule = Schedule::of(&self.systems);
        let EntityManager { channels, store, .. } = &mut self.manager;
        for channel in &mut channels.0 {
            channel.begin_frame(store, &schedule, schedule.is_starting);
        }
        Ok(())
    }
}
