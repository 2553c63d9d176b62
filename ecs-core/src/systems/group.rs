//! Groups: systems that update other systems, each at its own interval.

use std::any::TypeId;

use super::registry::{Driver, SystemHandle};
use super::state::SystemState;
use super::system::{GroupId, System, SystemResult};
use crate::error::{Error, Result};

/// A system that other systems can be added to. Its update calls
/// [`update_members`](SystemState::update_members), which runs them in the order they were added.
#[doc(alias = "ComponentSystemGroup")]
pub trait SystemGroup: System + Default {}

macro_rules! root_group {
    ($(#[$docs:meta])* $group:ident) => {
        $(#[$docs])*
        #[derive(Debug, Default)]
        #[non_exhaustive]
        pub struct $group;

        impl SystemGroup for $group {}

        impl System for $group {
            fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
                state.update_members();
                Ok(())
            }
        }
    };
}

root_group! {
    /// The first group that a world updates.
    InitializationSystemGroup
}

root_group! {
    /// The second group that a world updates, and the default home of systems.
    SimulationSystemGroup
}

root_group! {
    /// The last group that a world updates.
    PresentationSystemGroup
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) system: usize,
    interval: u32,
    offset: u32,
    is_spread: bool,
}

/// When a system asks to be updated in one group.
pub(super) struct Timing {
    interval: u32,
    offset: Option<u32>,
}

impl Timing {
    pub(super) fn of<G: SystemGroup>(system: &dyn System) -> Result<Self> {
        let group = GroupId(TypeId::of::<G>());
        let (interval, offset) = (system.update_interval(group), system.update_offset(group));
        if !interval.is_power_of_two() {
            return Err(Error::BadInterval { system: system.name(), interval });
        }
        if let Some(offset) = offset.filter(|&offset| offset >= interval) {
            return Err(Error::BadOffset { system: system.name(), offset, interval });
        }
        Ok(Self { interval, offset })
    }
}

impl Driver<'_> {
    /// Adding a member twice does nothing (SYS-5).
    pub(super) fn add_member<G: SystemGroup>(&mut self, system: SystemHandle) -> Result<()> {
        let system = self.systems.index_of(system)?;
        let Timing { interval, offset } = Timing::of::<G>(self.systems.at(system)?)?;
        let group = self.get_or_create::<G>()?;
        let members = &mut self.systems.entries[group.index].members;
        if members.iter().all(|member| member.system != system) {
            let peers =
                members.iter().filter(|member| member.is_spread && member.interval == interval);
            let spread = spread_offset(peers.count(), interval);
            members.push(Member {
                system,
                interval,
                offset: offset.unwrap_or(spread),
                is_spread: offset.is_none(),
            });
        }
        Ok(())
    }

    /// A member that is added meanwhile first runs in the next update (SYS-5).
    pub(super) fn update_members(&mut self, group: usize) {
        for place in 0..self.systems.entries[group].members.len() {
            let member = self.systems.entries[group].members[place];
            // The interval is a power of two, so this is the frame modulo the interval.
            if self.systems.frame & u64::from(member.interval - 1) == u64::from(member.offset)
                && let Err(error) = self.update(member.system)
            {
                self.systems.errors.push(error);
            }
        }
    }
}

/// Each newcomer halves the widest gap: 0, 8, 4, 12, 2 and so on for an interval of 16.
fn spread_offset(earlier_systems: usize, interval: u32) -> u32 {
    (earlier_systems as u32).reverse_bits().unbounded_shr(32 - interval.ilog2())
}
