//! A copy of all that the systems carry from one frame to the next.

use std::collections::BTreeSet;

use super::intercept::ModSwitch;
use super::members::Members;
use super::origin::Origin;
use super::registry::{Body, Entry, Systems};
use super::time::Time;
use super::world::World;
use crate::commands::BufferImage;
use crate::error::{Error, Result};
use crate::matching::QueryIndex;
use crate::query::EntityQuery;
use crate::schema::state::AnyState;
use crate::storage::Version;

pub(crate) struct SystemsImage {
    pub(crate) frame: u64,
    pub(crate) time: Time,
    pub(crate) maximum_delta_time: f32,
    /// By their places. `None` for one that is local or has been destroyed.
    pub(crate) systems: Vec<Option<SystemImage>>,
    pub(crate) destroyed: BTreeSet<(String, String)>,
    pub(crate) ungrouped: Vec<usize>,
    pub(crate) mods: Vec<ModSwitch>,
}

pub(crate) struct SystemImage {
    pub(crate) origin: Origin,
    pub(crate) is_regrouped: bool,
    pub(crate) enabled: bool,
    pub(crate) running: bool,
    pub(crate) last_version: Version,
    /// Those that it has built or walked (SYS-4).
    pub(crate) queries: Vec<QueryIndex>,
    pub(crate) ticks: u64,
    /// Those that hold state, in the order of their declaration.
    pub(crate) fields: Vec<Box<dyn AnyState>>,
    pub(crate) waiting: Vec<BufferImage>,
    /// `None` leaves them as they are.
    pub(crate) members: Option<Members>,
    pub(crate) requirements: Requirements,
}

#[derive(Clone)]
pub(crate) struct Requirements {
    pub(crate) lists: Vec<Vec<EntityQuery>>,
    pub(crate) has_matching_queries: bool,
}

impl Requirements {
    pub(crate) fn of(entry: &Entry) -> Self {
        let has_matching_queries = entry.requires_matching_queries;
        Self { lists: entry.requirements.clone(), has_matching_queries }
    }
}

impl SystemsImage {
    pub(crate) fn of(systems: &Systems) -> Result<Self> {
        let mut images = Vec::from_iter(systems.entries.iter().map(|_| None));
        for (place, entry, body @ Body { system, jobs }) in systems.stateful() {
            let waiting = system.waiting_commands().map_or(&[][..], |waiting| &waiting.buffers);
            images[place] = Some(SystemImage {
                origin: entry.origin,
                is_regrouped: entry.is_regrouped,
                enabled: entry.enabled,
                running: entry.running,
                last_version: entry.last_version.get(),
                queries: jobs.queries.clone(),
                ticks: entry.ticks,
                fields: body.state().map(|(_, field)| field.clone_boxed()).collect(),
                waiting: waiting.iter().map(BufferImage::of).collect::<Result<_>>()?,
                members: Some(entry.members.clone()),
                requirements: Requirements::of(entry),
            });
        }
        let &Systems { frame, time, maximum_delta_time, .. } = systems;
        let (destroyed, ungrouped) = (systems.destroyed.clone(), systems.ungrouped.clone());
        let mods = systems.mod_switches();
        Ok(Self { frame, time, maximum_delta_time, systems: images, destroyed, ungrouped, mods })
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let clone = |image: &SystemImage| {
            Ok(SystemImage {
                queries: image.queries.clone(),
                fields: image.fields.iter().map(|field| field.clone_boxed()).collect(),
                members: image.members.clone(),
                waiting: image.waiting.iter().map(BufferImage::try_clone).collect::<Result<_>>()?,
                requirements: image.requirements.clone(),
                ..*image
            })
        };
        let systems = self.systems.iter().map(|image| image.as_ref().map(clone).transpose());
        Ok(Self {
            systems: systems.collect::<Result<_>>()?,
            destroyed: self.destroyed.clone(),
            ungrouped: self.ungrouped.clone(),
            mods: self.mods.clone(),
            ..*self
        })
    }

    /// The code of a system or a mod cannot be brought back.
    pub(crate) fn refuse_other_code(&self, systems: &Systems) -> Result<()> {
        systems.refuse_changed_constants()?;
        let present = systems.mod_switches();
        for (some, others, what) in
            [(&present, &self.mods, "loaded"), (&self.mods, &present, "unloaded")]
        {
            if let Some(odd) =
                some.iter().find(|one| others.iter().all(|other| other.name != one.name))
            {
                return Err(Error::ModsDiffer { name: odd.name.clone(), what });
            }
        }
        let mut pairs = self.systems.iter().zip(&systems.entries);
        match pairs.find(|(image, entry)| image.is_some() && !entry.exists) {
            Some((_, gone)) => Err(Error::SystemGone { system: gone.name.to_string() }),
            None => Ok(()),
        }
    }

    /// Whether a group would update itself, once `systems` have the members that this gives them.
    pub(crate) fn has_cycle(&self, systems: &Systems) -> bool {
        let members = |place: usize| {
            let own = self.systems.get(place).and_then(|image| image.as_ref()?.members.as_ref());
            own.unwrap_or(&systems.entries[place].members).systems()
        };
        // Without a cycle, taking away the systems that update none of the rest leaves nothing.
        let mut is_left = vec![true; systems.entries.len()];
        loop {
            let before = is_left.clone();
            for place in 0..is_left.len() {
                is_left[place] &= members(place).iter().any(|&member| is_left[member]);
            }
            if is_left == before {
                return is_left.contains(&true);
            }
        }
    }

    /// Destroys the systems that the image lacks, newest first, and gives their failures.
    pub(crate) fn destroy_later_systems(&self, world: &mut World) -> Vec<Error> {
        let is_later = |systems: &Systems, place: usize| {
            let entry = &systems.entries[place];
            entry.exists && !entry.is_local && self.systems.get(place).is_none_or(Option::is_none)
        };
        let mut failures = Vec::new();
        while let Some(place) =
            (0..world.systems.entries.len()).rfind(|&place| is_later(&world.systems, place))
        {
            failures.extend(world.driver().destroy_alone(place).err());
        }
        failures
    }

    /// Gives the systems this state. The image is left with what they had, to be dropped last.
    pub(crate) fn swap_into(&mut self, systems: &mut Systems) -> impl Sized + use<> {
        (systems.frame, systems.time) = (self.frame, self.time);
        systems.maximum_delta_time = self.maximum_delta_time;
        systems.settled = if systems.has_begun() { systems.entries.len() } else { 0 };
        std::mem::swap(&mut systems.destroyed, &mut self.destroyed);
        systems
            .extension
            .iter_mut()
            .for_each(|mods| mods.set_switches(&self.mods, &mut systems.entries));
        let mut local = Vec::new();
        for (place, entry, _) in systems.existing().filter(|(_, entry, _)| entry.is_local) {
            // Versions go back, so those that it has seen say nothing now.
            entry.last_version.set(Version::NEVER);
            local.push(place);
        }
        let mut abandoned = Vec::new();
        for (image, entry) in self.systems.iter_mut().zip(&mut systems.entries) {
            let (Some(image), Some(Body { system, jobs })) = (image, &mut entry.body) else {
                continue;
            };
            (entry.origin, entry.enabled, entry.running) =
                (image.origin, image.enabled, image.running);
            entry.last_version.set(image.last_version);
            jobs.set_queries(&image.queries);
            (entry.ticks, entry.is_regrouped) = (image.ticks, image.is_regrouped);
            let fields = system.state_fields_mut().into_iter().filter_map(|own| own.as_state_mut());
            fields.zip(&mut image.fields).for_each(|(field, copy)| field.swap(&mut **copy));
            if let Some(waiting) = system.waiting_commands_mut() {
                // A late command is refused rather than lost.
                waiting.buffers.iter().for_each(|buffer| buffer.close());
                abandoned.append(&mut waiting.buffers);
            }
            if let Some(mut members) = image.members.take() {
                members.list.retain(|member| !member.is_local);
                members.keep_from(&entry.members, |system| local.contains(&system));
                entry.members = members;
            }
            std::mem::swap(&mut entry.requirements, &mut image.requirements.lists);
            entry.requires_matching_queries = image.requirements.has_matching_queries;
            entry.review_if_plain();
        }
        let Systems { ungrouped, entries, .. } = systems;
        ungrouped.retain(|&place| entries[place].is_local);
        ungrouped.extend(self.ungrouped.iter().filter(|&&place| {
            !entries[place].is_local && entries.iter().all(|group| !group.members.has(place))
        }));
        for (image, entry) in self.systems.iter_mut().zip(&mut systems.entries) {
            if let (Some(image), Some(body)) = (image, &mut entry.body)
                && let Some(waiting) = body.system.waiting_commands_mut()
            {
                waiting.buffers.extend(image.waiting.iter_mut().map(BufferImage::put_back));
            }
        }
        abandoned
    }
}
