//! Groups: systems that update other systems, each at its own interval.

use std::any::TypeId;

use super::driver::Driver;
use super::handle::SystemHandle;
use super::members::{Member, Timing, reaches};
use super::order::{self, Candidate, OrderWarning, UpdateOrder};
use super::registry::{Entry, Systems};
use super::state::SystemState;
use super::system::{GroupId, System, short_type_name};
use super::time::Time;
use crate::error::{Error, Result};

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

impl SystemState<'_> {
    /// See [`World::add_to_group`](crate::World::add_to_group).
    pub fn add_to_group<G: SystemGroup>(&mut self, system: SystemHandle) -> Result<()> {
        self.driver.add_member::<G>(system, false)
    }

    /// For a [`SystemGroup`]: updates the members that are due. Their errors are returned from the
    /// world's update, after the other systems have run.
    pub fn update_members(&mut self) {
        self.driver.update_members(self.index);
    }

    /// Like [`update_members`](Self::update_members), with `time` in place of the world's meanwhile.
    /// Each call is one tick, and the members' intervals count those.
    #[doc(alias("PushTime", "PopTime"))]
    pub fn update_members_at(&mut self, time: Time) {
        let (tick, systems) = (self.entry().status.ticks, &mut *self.driver.systems);
        let outer = (systems.time, systems.tick, systems.tested_bits);
        (systems.time, systems.tick, systems.tested_bits) = (time, Some(tick), 0);
        self.update_members();
        let systems = &mut *self.driver.systems;
        (systems.time, systems.tick, systems.tested_bits) = outer;
        self.entry_mut().status.ticks = tick.wrapping_add(1);
    }
}

/// How a system asks to be updated in one group.
pub(super) struct Request {
    pub(super) interval: u32,
    offset: Option<u32>,
    order: UpdateOrder,
}

impl Request {
    pub(super) fn of<G: SystemGroup>(system: &dyn System) -> Result<Self> {
        let group = GroupId(TypeId::of::<G>());
        let (interval, offset) = (system.update_interval(group), system.update_offset(group));
        if !interval.is_power_of_two() {
            return Err(Error::BadInterval { system: system.name(), interval });
        }
        if let Some(offset) = offset.filter(|&offset| offset >= interval) {
            return Err(Error::BadOffset { system: system.name(), offset, interval });
        }
        let order = system.update_order();
        if order.is_contradictory {
            let problem = "it asks to be both first and last; choose one";
            return Err(bad_member::<G>(&system.name(), problem));
        }
        Ok(Self { interval, offset, order })
    }
}

pub(super) fn bad_member<G>(system: &str, problem: &'static str) -> Error {
    Error::BadMember { system: system.to_owned(), group: short_type_name::<G>(), problem }
}

impl Systems {
    pub(super) fn remove_member(&mut self, group: usize, system: usize) {
        if self.entries[group].members.remove(system) {
            self.note_regrouping(system);
        }
    }

    fn note_regrouping(&mut self, system: usize) {
        self.entries[system].status.is_regrouped |= self.is_updating || system < self.configured;
        self.is_order_unchecked = true;
    }

    /// Sorts a group if its membership has changed (SYS-5).
    #[inline]
    pub(super) fn sort_members(&mut self, group: usize) -> Result<()> {
        let members = &self.entries[group].members;
        if members.needs_sorting && !members.is_sorting_off { self.sort(group) } else { Ok(()) }
    }

    #[cold]
    fn sort(&mut self, group: usize) -> Result<()> {
        let mut warnings = std::mem::take(&mut self.warnings);
        let list = self.sorted_members(group, &mut warnings);
        self.warnings = warnings;
        list.map(|list| self.entries[group].members.set_sorted(list))
    }

    pub(super) fn sorted_members(
        &self,
        group: usize,
        warnings: &mut Vec<OrderWarning>,
    ) -> Result<Vec<Member>> {
        let members = &self.entries[group].members;
        let in_order_of_adding = members.in_order_of_adding();
        let candidates = Vec::from_iter(in_order_of_adding.iter().map(|member| {
            let Entry { ref name, type_id, is_local, .. } = self.entries[member.system];
            Candidate { name, type_id, order: &member.order, is_local }
        }));
        let sorted = order::sort(&candidates, warnings);
        let sorted = sorted.map_err(|cycle| Error::OrderCycle {
            group: self.entries[group].name.to_string(),
            systems: cycle.into_iter().map(|index| candidates[index].name.to_owned()).collect(),
        })?;
        Ok(sorted.into_iter().map(|index| in_order_of_adding[index].clone()).collect())
    }
}

impl Driver<'_> {
    /// `is_default` is for the group that `add_system` chose. Adding a member twice does nothing (SYS-5).
    pub(super) fn add_member<G: SystemGroup>(
        &mut self,
        system: SystemHandle,
        is_default: bool,
    ) -> Result<()> {
        let index = self.systems.index_of(system)?;
        let Request { interval, offset, order } =
            Request::of::<G>(&*self.systems.body(index)?.system)?;
        self.refuse_if_local(index, "regroup")?;
        let group = self.get_or_create::<G>()?.index;
        let Entry { is_local, ref name, .. } = self.systems.entries[index];
        if reaches(index, group, |system| &self.systems.entries[system].members) {
            return Err(bad_member::<G>(name, "a group would then update itself"));
        }
        if self.systems.entries[group].is_local && !is_local {
            return Err(bad_member::<G>(name, "a local group can have only local members"));
        }
        if self.systems.entries[group].members.has(index) {
            self.systems.entries[group].members.join_again(index, is_default);
            return Ok(());
        }
        self.leave_default_group::<G>(index)?;

        self.systems.note_group(group);
        let members = &mut self.systems.entries[group].members;
        let (is_spread, offset) =
            (offset.is_none(), offset.unwrap_or(members.spread_offset(interval, is_local)));
        members.push(index, order, Timing { interval, offset, is_spread, is_default }, is_local);
        self.systems.note_regrouping(index);
        self.systems.ungrouped.retain(|&other| other != index);
        Ok(())
    }

    /// A system that `add_system` placed would otherwise run twice a frame once it joins `G` (F20).
    fn leave_default_group<G>(&mut self, index: usize) -> Result<()> {
        let is_default_home =
            |&group: &usize| self.systems.entries[group].members.is_default(index);
        let Some(home) = self.systems.groups_of(index).find(is_default_home) else { return Ok(()) };
        if self.systems.body(home).is_err() {
            let problem =
                "it cannot leave the simulation group while that updates; move it between frames";
            return Err(bad_member::<G>(&self.systems.entries[index].name, problem));
        }
        self.systems.remove_member(home, index);
        Ok(())
    }

    /// A member that is added during this call first runs in the next one (SYS-5).
    pub(super) fn update_members(&mut self, group: usize) {
        if let Err(cycle) = self.systems.sort_members(group) {
            return self.systems.errors.push(cycle);
        }
        let entry = &mut self.systems.entries[group];
        entry.has_updated_members = !entry.members.list().is_empty();
        match self.manager.scheduler().is_recording() {
            false => self.update_due_members::<false>(group),
            true => self.update_due_members::<true>(group),
        }
    }

    #[inline(never)]
    fn update_due_members<const IS_RECORDED: bool>(&mut self, group: usize) {
        for index in 0..self.systems.entries[group].members.list().len() {
            let Member { system, timing, .. } = self.systems.entries[group].members.list()[index];
            match timing.interval {
                1 => self.update_as(system, IS_RECORDED),
                _ => self.update_if_due(system, timing),
            }
        }
    }

    #[inline(always)]
    fn update_if_due(&mut self, system: usize, Timing { interval, offset, .. }: Timing) {
        // Intervals are powers of two, so only the low bits count.
        let count = self.systems.tick.unwrap_or(self.systems.frame) as u32;
        let outer = self.systems.tested_bits;
        // The bits that enclosing groups have tested are ignored. Otherwise an offset that disagrees
        // with theirs would never be due.
        if (count ^ offset) & (interval - 1) & !outer == 0 {
            self.systems.tested_bits = outer | (interval - 1);
            self.update(system);
            self.systems.tested_bits = outer;
        }
    }
}
