//! Who is in each group after a load.
//!
//! The groups that the program sets up are not taken from the save, so that a later version can move
//! a system. Changes that were made while the game ran are state, and are loaded.

use crate::addons::encoding::require;
use crate::addons::restore::SystemsImage;
use crate::addons::save::world_record::SystemRecord;
use crate::error::Result;
use crate::map::Map;
use crate::systems::{Creator, Members, Systems, Timing, reaches};

pub(super) struct Groups<'a> {
    systems: &'a Systems,
    /// For each saved system, the index of the world's.
    indices: &'a [Option<usize>],
    /// By index, the record of each system whose groups the save knows. Format 1 knows none.
    records: Vec<Option<&'a SystemRecord>>,
}

impl<'a> Groups<'a> {
    pub(super) fn new(
        systems: &'a Systems,
        saved: &'a [SystemRecord],
        indices: &'a [Option<usize>],
    ) -> Self {
        let mut records = vec![None; systems.entries.len()];
        for (record, index) in saved.iter().zip(indices).filter(|(own, _)| own.group.is_some()) {
            index.inspect(|&index| records[index] = Some(record));
        }
        Self { systems, indices, records }
    }

    fn uses_saved_groups(&self, system: usize) -> bool {
        let is_in_no_group = || self.systems.groups_of(system).next().is_none();
        self.records[system].is_some_and(|saved| {
            saved.is_regrouped
                || self.systems.entries[system].status.is_regrouped
                || saved.origin != Creator::SetUp && is_in_no_group()
        })
    }

    /// `None` if they stay as they are.
    pub(super) fn members_of(&self, group: usize) -> Result<Option<Members>> {
        let present = &self.systems.entries[group].members;
        let saved = self.records[group].and_then(|record| record.group.as_ref());
        let listed = saved.iter().flat_map(|saved| &saved.members);
        let listed =
            listed.filter_map(|&(rank, timing)| Some(((*self.indices.get(rank)?)?, timing)));

        let sorting = saved.filter(|saved| saved.is_sorting_changed || present.is_sorting_changed);
        // When a member joined decides the order, and that is state unless all joined at the start.
        let is_late = |(system, _)| {
            self.uses_saved_groups(system)
                || self.records[system].is_some_and(|saved| saved.origin != Creator::SetUp)
        };
        if sorting.is_none() && !listed.clone().chain(timings(present)).any(is_late) {
            return Ok(None);
        }

        let mut members = Members::with_sorting(
            sorting.map_or(present.is_sorting_off, |own| own.is_sorting_off),
            sorting.is_some_and(|own| own.is_sorting_changed),
        );
        let present_timings = Map::from_iter(timings(present));
        for (system, saved) in listed {
            let is_valid = saved.interval.is_power_of_two() && saved.offset < saved.interval;
            require(is_valid, "a group lists a member with an invalid interval or offset")?;
            require(!members.has(system), "a group lists a member twice")?;
            let timing = match present_timings.get(&system) {
                _ if self.uses_saved_groups(system) => saved,
                // The offset that a group chose depends on who was there before.
                Some(own) if own.is_spread && saved.is_spread && own.interval == saved.interval => {
                    saved
                }
                Some(&own) => own,
                None => continue,
            };
            members.push(system, self.systems.body(system)?.system.update_order(), timing, false);
        }
        members.keep_from(present, |system| !self.uses_saved_groups(system));
        Ok(Some(members))
    }
}

/// Refuses an image whose groups, together with those that it leaves as they are, form a cycle.
pub(super) fn refuse_cycle(image: &SystemsImage, systems: &Systems) -> Result<()> {
    let members = |group: usize| {
        let loaded = image.get(group).and_then(|image| image.members.as_ref());
        loaded.unwrap_or(&systems.entries[group].members)
    };
    let updates_itself =
        |group| members(group).systems().any(|member| reaches(member, group, members));
    let has_cycle = (0..systems.entries.len()).any(updates_itself);
    Ok(require(!has_cycle, "its groups and the program's together make a group update itself")?)
}

fn timings(members: &Members) -> impl Iterator<Item = (usize, Timing)> {
    members.list().iter().map(|member| (member.system, member.timing))
}
