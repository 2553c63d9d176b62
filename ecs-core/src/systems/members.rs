//! Who is in a group, and on which frames each member is due.

use super::order::UpdateOrder;

#[derive(Clone, Default)]
pub(crate) struct Members {
    /// In update order, and then those that were added since the last sort.
    pub(crate) list: Vec<Member>,
    pub(crate) ever_added: usize,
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

impl Members {
    pub(crate) fn systems(&self) -> impl Iterator<Item = usize> {
        self.list.iter().map(|member| member.system)
    }

    pub(crate) fn in_order_of_adding(&self) -> Vec<&Member> {
        let mut members: Vec<&Member> = Vec::new();
        for member in &self.list {
            let index = members.partition_point(|other| other.added_after <= member.added_after);
            members.insert(index, member);
        }
        members
    }

    pub(super) fn find(&mut self, system: usize) -> Option<&mut Member> {
        self.list.iter_mut().find(|member| member.system == system)
    }

    pub(crate) fn has(&self, system: usize) -> bool {
        self.systems().any(|member| member == system)
    }

    /// Each new member halves the widest gap: 0, 8, 4, 12, 2 and so on for an interval of 16. Local
    /// members are spread apart from the others, whose offsets must be the same on every peer.
    pub(super) fn spread_offset(&self, interval: u32, is_local: bool) -> u32 {
        let is_peer = |member: &&Member| {
            member.timing.is_spread
                && (member.timing.interval, member.is_local) == (interval, is_local)
        };
        let earlier = self.list.iter().filter(is_peer).count() as u32;
        earlier.reverse_bits().unbounded_shr(32 - interval.ilog2())
    }

    pub(crate) fn push(
        &mut self,
        system: usize,
        order: UpdateOrder,
        timing: Timing,
        is_local: bool,
    ) {
        self.list.push(Member { system, added_after: self.ever_added, order, timing, is_local });
        self.ever_added += 1;
        self.needs_sorting = true;
    }

    /// False if it was not a member.
    pub(super) fn remove(&mut self, system: usize) -> bool {
        let was_member = self.list.extract_if(.., |member| member.system == system).count() > 0;
        self.needs_sorting |= was_member;
        was_member
    }
}

/// Whether updating `outer` would update `inner`, or they are the same system.
pub(crate) fn reaches<'a>(
    outer: usize,
    inner: usize,
    members_of: impl Fn(usize) -> &'a Members,
) -> bool {
    let (mut reached, mut next) = (vec![outer], 0);
    while let Some(&group) = reached.get(next) {
        for member in members_of(group).systems() {
            if !reached.contains(&member) {
                reached.push(member);
            }
        }
        next += 1;
    }
    reached.contains(&inner)
}
