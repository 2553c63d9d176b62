//! Who is in a group, and on which frames each member is due.

use ashlar_jobs::host::RecycledVec;
use ashlar_macros::State;

use super::order::UpdateOrder;

#[derive(Clone, Default)]
pub(crate) struct Members {
    /// In update order, and then those that were added since the last sort.
    pub(super) list: Vec<Member>,
    ever_added: usize,
    pub(super) needs_sorting: bool,
    pub(crate) is_sorting_off: bool,
    /// Whether that was switched while the game was running. Then a load sets it too.
    pub(crate) is_sorting_changed: bool,
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) system: usize,
    /// How many were added before it.
    pub(super) seniority: usize,
    pub(super) order: UpdateOrder,
    pub(super) timing: Timing,
    pub(super) is_local: bool,
}

/// When a group updates one member. The names of the fields are part of the save format.
#[derive(State, Clone, Copy)]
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
    pub(super) fn systems(&self) -> RecycledVec<usize> {
        self.list.iter().map(|member| member.system).collect()
    }

    pub(super) fn find(&mut self, system: usize) -> Option<&mut Member> {
        self.list.iter_mut().find(|member| member.system == system)
    }

    pub(crate) fn timings(&self) -> impl Iterator<Item = (usize, Timing)> {
        self.list.iter().map(|member| (member.system, member.timing))
    }

    pub(crate) fn has(&self, system: usize) -> bool {
        self.list.iter().any(|member| member.system == system)
    }

    /// Each newcomer halves the widest gap: 0, 8, 4, 12, 2 and so on for an interval of 16. Local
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
        self.list.push(Member { system, seniority: self.ever_added, order, timing, is_local });
        self.ever_added += 1;
        self.needs_sorting = true;
    }

    /// False if it was no member.
    pub(super) fn remove(&mut self, system: usize) -> bool {
        let was_member = self.list.extract_if(.., |member| member.system == system).count() > 0;
        self.needs_sorting |= was_member;
        was_member
    }

    /// Adds the members of `present` that `stays` picks, as near to their places as may be.
    pub(crate) fn keep_from(&mut self, present: &Self, stays: impl Fn(usize) -> bool) {
        for (place, member) in present.list.iter().enumerate() {
            if stays(member.system) && !self.has(member.system) {
                self.list.insert(place.min(self.list.len()), member.clone());
                self.needs_sorting = true;
            }
        }
        self.ever_added = self.ever_added.max(present.ever_added);
    }

    /// The members that are state, by their [ranks](super::Systems::ranks). Sorting is put off until
    /// it is needed, so this goes by the order of adding, which decides it.
    pub(crate) fn to_records(&self, rank: impl Fn(usize) -> Option<usize>) -> Vec<(usize, Timing)> {
        let mut members = Vec::from_iter(&self.list);
        if !self.is_sorting_off {
            members.sort_by_key(|member| member.seniority);
        }
        members
            .into_iter()
            .filter_map(|member| Some((rank(member.system)?, member.timing)))
            .collect()
    }
}
