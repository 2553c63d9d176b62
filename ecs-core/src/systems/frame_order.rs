//! Checking a `before` or an `after` that names a system of another group (G10).

use std::any::TypeId;
use std::ops::Range;

use super::default_groups::{
    InitializationSystemGroup, PresentationSystemGroup, SimulationSystemGroup,
};
use super::members::Member;
use super::order::Constraint;
use super::registry::Systems;
use crate::error::{Error, Result};
use crate::map::Map;

/// Each group, with each type that one of its members has.
type MemberTypes = Map<(usize, TypeId), ()>;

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
        let members_of = |group: usize| self.entries[group].members.list();
        let mut types = MemberTypes::default();
        for group in self.groups() {
            let key_of = |member: &Member| (group, self.entries[member.system].type_id);
            types.extend(members_of(group).iter().map(|member| (key_of(member), ())));
        }
        let crosses = |member| self.across_groups(member, &types).next().is_some();
        if self.groups().flat_map(members_of).any(crosses) {
            let (turns, mut by_type) = (self.turns_of_a_frame(), Map::<_, Vec<_>>::default());
            for turn in &turns {
                by_type.entry(self.entries[turn.member.system].type_id).or_default().push(turn);
            }
            turns.iter().try_for_each(|turn| self.check_turn(turn, &by_type, &types))?;
        }
        self.is_order_unchecked = false;
        Ok(())
    }

    /// Those of a member's short forms that name a system with which it shares no group.
    fn across_groups<'a>(
        &'a self,
        member: &'a Member,
        types: &'a MemberTypes,
    ) -> impl Iterator<Item = &'a Constraint> {
        member.order.short_forms().filter(|constraint| {
            self.groups_of(member.system).all(|own| !types.contains_key(&(own, constraint.other)))
        })
    }

    fn check_turn(
        &self,
        own: &Turn,
        turns: &Map<TypeId, Vec<&Turn>>,
        types: &MemberTypes,
    ) -> Result<()> {
        for &Constraint { is_before, other, .. } in self.across_groups(&own.member, types) {
            for &named in turns.get(&other).into_iter().flatten() {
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
            false => members.list().to_vec(),
        };
        for member in list {
            let (start, system) = (turns.len(), member.system);
            turns.push(Turn { group, member, span: start..start });
            self.add_turns(system, turns);
            turns[start].span.end = turns.len();
        }
    }
}
