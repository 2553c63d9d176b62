//! A world's systems, which are made when they are first needed.
//!
//! The default groups and barriers cost more to make than the rest of a world, and a world that only
//! holds entities, such as one that stages a level, never looks at them.

use std::cell::OnceCell;
use std::ops::{Deref, DerefMut};

use ashlar_jobs::Scheduler;

use super::config::{IntoSystem, WithoutGroup};
use super::default_groups::{
    InitializationSystemGroup, PresentationSystemGroup, SimulationSystemGroup,
};
use super::driver::Driver;
use super::registry::Systems;
use crate::id::WorldId;
use crate::manager::{DefaultVersions, EntityManager};

pub(crate) struct SystemsOnDemand {
    world: WorldId,
    versions: DefaultVersions,
    systems: OnceCell<Systems>,
}

impl SystemsOnDemand {
    pub(super) fn new(manager: &EntityManager) -> Self {
        let (world, versions) = (manager.store.id(), manager.default_versions.clone());
        Self { world, versions, systems: OnceCell::new() }
    }

    pub(super) fn are_made(&self) -> bool {
        self.systems.get().is_some()
    }

    /// The default systems touch no entity as they are created, so any manager will do for that. The
    /// world's own thus stays at its version (VER-1), and need not be at hand.
    #[cold]
    fn make(&self) -> Systems {
        let (mut systems, mut manager) =
            (Systems::new(self.world), EntityManager::new(Scheduler::default()));
        let mut driver = Driver { manager: &mut manager, systems: &mut systems, context: None };
        for group in [
            InitializationSystemGroup.into_config(),
            SimulationSystemGroup.into_config(),
            PresentationSystemGroup.into_config(),
        ] {
            let created = driver.create_from(group, WithoutGroup::NeedsNone);
            created.expect("the default groups do nothing that can fail");
        }
        self.versions
            .get_or_init(|| systems.entries.iter().map(|own| own.last_version.clone()).collect());
        systems
    }
}

impl Deref for SystemsOnDemand {
    type Target = Systems;

    #[inline]
    fn deref(&self) -> &Systems {
        self.systems.get_or_init(|| self.make())
    }
}

impl DerefMut for SystemsOnDemand {
    #[inline]
    fn deref_mut(&mut self) -> &mut Systems {
        self.systems.get_or_init(|| self.make());
        self.systems.get_mut().expect("they were just made")
    }
}
