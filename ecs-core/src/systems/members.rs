//! Who is in a group, and on which frames each member is due.

use super::order::UpdateOrder;
use crate::map::Map;

#[derive(Clone, Default)]
pub(crate) struct Members {
    /// In update order, and then those that were added since the last sort.
    list: Vec<Member>,
    /// The systems of `list`.
    systems: Map<usize, ()>,
    /// How many of `list` there are of each [`Member::spread_class`].
    spread: Map<SpreadClass, u32>,
    ever_added: usize,
    pub(crate) needs_sorting: bool,
    pub(crate) is_sorting_off: bool,
    /// Whether sorting was switched while the game was running, which makes that state.
    pub(crate) is_sorting_changed: bool,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) system: usize,
    /// How many were added before it.
    pub(crate) added_after: usize,
    pub(super) order: UpdateOrder,
    pub(crate) timing: Timing,
    pub(crate) is_local: bool,
}

/// When a group updates one member. The names of the fields are part of the save format.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "state-hash", derive(ashlar_macros::State))]
pub(crate) struct Timing {
    /// A power of two.
    pub(crate) interval: u32,
    pub(crate) offset: u32,
    /// Whether the group chose the offset.
    pub(crate) is_spread: bool,
    /// Whether `add_system` put it here, so that it leaves when it joins another group (F20).
    pub(super) is_default: bool,
}

/// An interval, and whether the members are local.
type SpreadClass = (u32, bool);

impl Member {
    /// Members of one class are spread over the frames together. `None` if it has its own offset,
    /// or runs on every frame.
    fn spread_class(&self) -> Option<SpreadClass> {
        let Timing { interval, is_spread, .. } = self.timing;
        (is_spread && interval > 1).then_some((interval, self.is_local))
    }
}

impl Members {
    #[inline]
    pub(crate) fn list(&self) -> &[Member] {
        &self.list
    }

    /// No members, and these settings.
    pub(crate) fn with_sorting(is_sorting_off: bool, is_sorting_changed: bool) -> Self {
        Self { is_sorting_off, is_sorting_changed, ..Self::default() }
    }

    pub(crate) fn systems(&self) -> impl Iterator<Item = usize> {
        self.list.iter().map(|member| member.system)
    }

    pub(crate) fn in_order_of_adding(&self) -> Vec<&Member> {
        let mut members = Vec::from_iter(&self.list);
        members.sort_by_key(|member| member.added_after);
        members
    }

    /// `sorted` has the same members.
    pub(super) fn set_sorted(&mut self, sorted: Vec<Member>) {
        (self.list, self.needs_sorting) = (sorted, false);
    }

    /// It searches from the end, since most changes are to the newest members.
    fn position(&self, system: usize) -> Option<usize> {
        self.has(system).then(|| self.list.iter().rposition(|member| member.system == system))?
    }

    /// See [`Timing::is_default`].
    pub(super) fn is_default(&self, system: usize) -> bool {
        self.position(system).is_some_and(|position| self.list[position].timing.is_default)
    }

    /// A member that asks for this group by name stays in it when it joins another.
    pub(super) fn join_again(&mut self, system: usize, is_default: bool) {
        if let Some(position) = self.position(system) {
            self.list[position].timing.is_default &= is_default;
        }
    }

    pub(crate) fn has(&self, system: usize) -> bool {
        self.systems.contains_key(&system)
    }

    /// Each new member halves the widest gap: 0, 8, 4, 12, 2 and so on for an interval of 16. Local
    /// members are spread apart from the others, whose offsets must be the same on every peer.
    pub(super) fn spread_offset(&self, interval: u32, is_local: bool) -> u32 {
        let earlier = self.spread.get(&(interval, is_local)).copied().unwrap_or(0);
        earlier.reverse_bits().unbounded_shr(32 - interval.ilog2())
    }

    pub(crate) fn push(
        &mut self,
        system: usize,
        order: UpdateOrder,
        timing: Timing,
        is_local: bool,
    ) {
        self.append(Member { system, added_after: self.ever_added, order, timing, is_local });
        self.ever_added += 1;
    }

    fn append(&mut self, member: Member) {
        self.systems.insert(member.system, ());
        member.spread_class().inspect(|&class| *self.spread.entry(class).or_default() += 1);
        self.list.push(member);
        self.needs_sorting = true;
    }

    /// Adds the members of `present` that `stays` picks, each as near to its position as possible.
    pub(crate) fn keep_from(&mut self, present: &Self, stays: impl Fn(usize) -> bool) {
        for (position, member) in present.list.iter().enumerate() {
            if stays(member.system) && !self.has(member.system) {
                let position = position.min(self.list.len());
                self.append(member.clone());
                self.list[position..].rotate_right(1);
            }
        }
        self.ever_added = self.ever_added.max(present.ever_added);
    }

    /// The order of the others does not depend on them, so it needs no sorting.
    pub(crate) fn remove_local(&mut self) {
        for local in self.list.extract_if(.., |member| member.is_local) {
            self.systems.remove(&local.system);
        }
        self.spread.retain(|&(_, is_local), _| !is_local);
    }

    /// False if it was not a member.
    pub(super) fn remove(&mut self, system: usize) -> bool {
        let Some(position) = self.position(system) else { return false };
        self.systems.remove(&system);
        if let Some(class) = self.list.remove(position).spread_class() {
            self.spread.entry(class).and_modify(|count| *count -= 1);
        }
        self.needs_sorting = true;
        true
    }
}

/// Whether updating `outer` would update `inner`, or they are the same system.
pub(crate) fn reaches<'a>(
    outer: usize,
    inner: usize,
    members_of: impl Fn(usize) -> &'a Members,
) -> bool {
    let (mut groups, mut next) = (vec![outer], 0);
    while let Some(&group) = groups.get(next) {
        for member in members_of(group).systems() {
            if !members_of(member).list.is_empty() && !groups.contains(&member) {
                groups.push(member);
            }
        }
        next += 1;
    }
    outer == inner || groups.iter().any(|&group| members_of(group).has(inner))
}
