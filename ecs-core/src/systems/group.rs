//! Groups: systems that update other systems, each at its own interval.

use std::any::TypeId;

use ashlar_jobs::host::RecycledVec;

use super::driver::Driver;
use super::order::{self, Candidate, UpdateOrder};
use super::registry::{SystemHandle, Systems};
use super::system::{GroupId, System};
use crate::error::{Error, Result};
use crate::state::{State, StateHasher};

/// A system that other systems can be added to. Its update calls
/// [`update_members`](crate::SystemState::update_members), which runs them in their
/// [`UpdateOrder`].
///
/// ```
/// use ashlar_ecs::{System, SystemGroup, SystemResult, SystemState, World};
///
/// #[derive(Default)]
/// struct Physics;
///
/// impl SystemGroup for Physics {}
///
/// impl System for Physics {
///     fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
///         state.update_members();
///         Ok(())
///     }
/// }
/// # struct Gravity;
/// # impl System for Gravity { fn on_update(&mut self, _: &mut SystemState) -> SystemResult { Ok(()) } }
///
/// let mut world = World::new();
/// world.add_system(Physics)?;
/// let gravity = world.create_system(Gravity)?;
/// world.add_to_group::<Physics>(gravity)?;
/// assert_eq!(world.members_of::<Physics>()?, [gravity]);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[doc(alias = "ComponentSystemGroup")]
pub trait SystemGroup: System + Default {}

#[derive(Clone, Default)]
pub(super) struct Members {
    /// In update order, and then those that were added since the last sort.
    list: Vec<Member>,
    ever_added: usize,
    needs_sorting: bool,
    pub(super) is_sorting_off: bool,
}

#[derive(Clone)]
struct Member {
    system: usize,
    /// How many were added before it.
    seniority: usize,
    order: UpdateOrder,
    interval: u32,
    offset: u32,
    is_spread: bool,
}

impl Members {
    pub(super) fn systems(&self) -> RecycledVec<usize> {
        self.list.iter().map(|member| member.system).collect()
    }

    /// Adding a member twice does nothing (SYS-5).
    fn add(&mut self, system: usize, order: UpdateOrder, Timing { interval, offset }: Timing) {
        if self.list.iter().any(|member| member.system == system) {
            return;
        }
        let peers =
            self.list.iter().filter(|member| member.is_spread && member.interval == interval);
        let (is_spread, offset) =
            (offset.is_none(), offset.unwrap_or(spread_offset(peers.count(), interval)));
        self.list.push(Member {
            system,
            seniority: self.ever_added,
            order,
            interval,
            offset,
            is_spread,
        });
        self.ever_added += 1;
        self.needs_sorting = true;
    }

    pub(super) fn remove(&mut self, system: usize) {
        self.needs_sorting |=
            self.list.extract_if(.., |member| member.system == system).count() > 0;
    }

    /// Sorting is put off until it is needed, so this goes by the order of adding, which decides it.
    /// `rank` counts the existing systems before one.
    pub(super) fn hash_state(&self, rank: impl Fn(usize) -> usize, hasher: &mut StateHasher<'_>) {
        let mut members = Vec::from_iter(&self.list);
        if !self.is_sorting_off {
            members.sort_by_key(|member| member.seniority);
        }
        members.len().hash_state(hasher);
        for member in members {
            (rank(member.system), [member.interval, member.offset]).hash_state(hasher);
        }
    }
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

impl Systems {
    /// Sorts a group if its membership has changed (SYS-5).
    #[inline]
    pub(super) fn sort_members(&mut self, group: usize) -> Result<()> {
        let members = &self.entries[group].members;
        if members.needs_sorting && !members.is_sorting_off { self.sort(group) } else { Ok(()) }
    }

    #[cold]
    fn sort(&mut self, group: usize) -> Result<()> {
        let members = &self.entries[group].members;
        let mut by_seniority: Vec<_> = members.list.iter().collect();
        by_seniority.sort_by_key(|member| member.seniority);
        let candidates: Vec<_> = (by_seniority.iter())
            .map(|member| (&self.entries[member.system], &member.order))
            .map(|(entry, order)| Candidate { name: &entry.name, type_id: entry.type_id, order })
            .collect();
        let sorted =
            order::sort(&candidates, &mut self.warnings).map_err(|cycle| Error::OrderCycle {
                group: self.entries[group].name.to_string(),
                systems: cycle.into_iter().map(|place| candidates[place].name.to_owned()).collect(),
            })?;
        let list = sorted.into_iter().map(|place| by_seniority[place].clone()).collect();
        let members = &mut self.entries[group].members;
        (members.list, members.needs_sorting) = (list, false);
        Ok(())
    }
}

impl Driver<'_> {
    pub(super) fn add_member<G: SystemGroup>(&mut self, system: SystemHandle) -> Result<()> {
        let index = self.systems.index_of(system)?;
        let system = &*self.systems.body(index)?.system;
        let (timing, order) = (Timing::of::<G>(system)?, system.update_order());
        let group = self.get_or_create::<G>()?;
        self.systems.entries[group.index].members.add(index, order, timing);
        Ok(())
    }

    /// A member that is added meanwhile first runs in the next update (SYS-5).
    pub(super) fn update_members(&mut self, group: usize) {
        if let Err(cycle) = self.systems.sort_members(group) {
            return self.systems.errors.push(cycle);
        }
        let entry = &mut self.systems.entries[group];
        entry.has_updated_members = !entry.members.list.is_empty();
        match self.manager.scheduler().is_recording() {
            false => self.update_due_members::<false>(group),
            true => self.update_due_members::<true>(group),
        }
    }

    #[inline(never)]
    fn update_due_members<const IS_RECORDED: bool>(&mut self, group: usize) {
        for place in 0..self.systems.entries[group].members.list.len() {
            let Member { system, interval, offset, .. } =
                self.systems.entries[group].members.list[place];
            // The interval is a power of two, so this is the frame modulo the interval.
            if self.systems.frame & u64::from(interval - 1) == u64::from(offset) {
                self.update_as(system, IS_RECORDED);
            }
        }
    }
}

/// Each newcomer halves the widest gap: 0, 8, 4, 12, 2 and so on for an interval of 16.
fn spread_offset(earlier_systems: usize, interval: u32) -> u32 {
    (earlier_systems as u32).reverse_bits().unbounded_shr(32 - interval.ilog2())
}
