//! Checking a `before` or an `after` that names a system of another group (G10).

use std::ops::Range;

use super::default_groups::{
    InitializationSystemGroup, PresentationSystemGroup, SimulationSystemGroup,
};
use super::members::Member;
use super::order::Constraint;
use super::registry::Systems;
use crate::error::{Error, Result};

/// One place at which a frame updates a system.
struct Turn {
    group: usize,
    member: Member,
    /// Its own position among the frame's turns, and those of its members.
    span: Range<usize>,
}

impl Systems {
    /// Refuses a short form that no group can follow, unless the order of the groups satisfies it.
    #[cold]
    pub(super) fn check_order_across_groups(&mut self) -> Result<()> {
        let mut members = self.entries.iter().flat_map(|group| &group.members.list);
        if members.any(|member| self.across_groups(member).next().is_some()) {
            let turns = self.turns_of_a_frame();
            turns.iter().try_for_each(|turn| self.check_turn(turn, &turns))?;
        }
        self.is_order_unchecked = false;
        Ok(())
    }

    /// Those of a member's short forms that name a system with which it shares no group.
    fn across_groups<'a>(&'a self, member: &'a Member) -> impl Iterator<Item = &'a Constraint> {
        member.order.short_forms().filter(|constraint| {
            let groups = self.entries.iter().filter(|group| group.members.has(member.system));
            let mut neighbours = groups.flat_map(|group| group.members.systems());
            neighbours.all(|neighbour| self.entries[neighbour].type_id != constraint.other)
        })
    }

    fn check_turn(&self, own: &Turn, turns: &[Turn]) -> Result<()> {
        for &Constraint { is_before, other, .. } in self.across_groups(&own.member) {
            let is_named = |turn: &&Turn| self.entries[turn.member.system].type_id == other;
            for named in turns.iter().filter(is_named) {
                let (earlier, later) = if is_before { (own, named) } else { (named, own) };
                if earlier.span.end > later.span.start {
                    let name = |system: usize| Box::from(&*self.entries[system].name);
                    return Err(Error::OrderAcrossGroups {
                        system: name(own.member.system),
                        side: if is_before { "before" } else { "after" },
                        other: name(named.member.system),
                        other_group: name(named.group),
                    });
                }
            }
        }
        Ok(())
    }

    fn turns_of_a_frame(&self) -> Vec<Turn> {
        let roots = [
            self.find::<InitializationSystemGroup>(),
            self.find::<SimulationSystemGroup>(),
            self.find::<PresentationSystemGroup>(),
        ];
        let mut turns = Vec::new();
        roots.into_iter().flatten().for_each(|root| self.add_turns(root.index, &mut turns));
        turns
    }

    /// It sorts a copy, since the check must change nothing: a peer may lack the system that causes it.
    fn add_turns(&self, group: usize, turns: &mut Vec<Turn>) {
        let members = &self.entries[group].members;
        let list = match members.needs_sorting && !members.is_sorting_off {
            // The group's own update reports a cycle.
            true => self.sorted_members(group, &mut Vec::new()).unwrap_or_default(),
            false => members.list.clone(),
        };
        for member in list {
            let (start, system) = (turns.len(), member.system);
            turns.push(Turn { group, member, span: start..start });
            self.add_turns(system, turns);
            turns[start].span.end = turns.len();
        }
    }
}
