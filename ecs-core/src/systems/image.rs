//! A copy of all that the systems carry from one frame to the next.

use super::fields::FieldImage;
use super::group::Members;
use super::registry::{Body, Systems};
use super::time::Time;
use super::world::World;
use crate::commands::BufferImage;
use crate::error::{Error, Result};
use crate::matching::QueryIndex;
use crate::query::EntityQuery;
use crate::storage::Version;

pub(crate) struct SystemsImage {
    pub(crate) frame: u64,
    pub(crate) time: Time,
    pub(crate) maximum_delta_time: f32,
    /// By their places. `None` for one that has been destroyed.
    pub(crate) systems: Vec<Option<SystemImage>>,
}

pub(crate) struct SystemImage {
    pub(crate) enabled: bool,
    pub(crate) running: bool,
    pub(crate) last_version: Version,
    /// Those that it has built or walked (SYS-4).
    pub(crate) queries: Vec<QueryIndex>,
    /// Those that it names as its state, in that order.
    pub(crate) fields: Vec<FieldImage>,
    pub(crate) waiting: Vec<BufferImage>,
    /// `None` leaves it as it is. A save has none, since that is the program's to say.
    pub(crate) setup: Option<Setup>,
}

#[derive(Clone)]
pub(crate) struct Setup {
    members: Members,
    requirements: Vec<Vec<EntityQuery>>,
    requires_matching_queries: bool,
}

impl SystemsImage {
    pub(crate) fn of(systems: &Systems) -> Result<Self> {
        let mut images = Vec::from_iter(systems.entries.iter().map(|_| None));
        for (place, entry, Body { system, jobs }) in systems.existing() {
            let waiting = system.waiting_commands().map_or(&[][..], |waiting| &waiting.buffers);
            images[place] = Some(SystemImage {
                enabled: entry.enabled,
                running: entry.running,
                last_version: entry.last_version.get(),
                queries: jobs.queries.clone(),
                fields: system
                    .state_fields()
                    .iter()
                    .map(|(_, field)| field.as_field().to_image())
                    .collect(),
                waiting: waiting.iter().map(BufferImage::of).collect::<Result<_>>()?,
                setup: Some(Setup {
                    members: entry.members.clone(),
                    requirements: entry.requirements.clone(),
                    requires_matching_queries: entry.requires_matching_queries,
                }),
            });
        }
        let &Systems { frame, time, maximum_delta_time, .. } = systems;
        Ok(Self { frame, time, maximum_delta_time, systems: images })
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let clone = |image: &SystemImage| {
            Ok(SystemImage {
                queries: image.queries.clone(),
                fields: image.fields.clone(),
                waiting: image.waiting.iter().map(BufferImage::try_clone).collect::<Result<_>>()?,
                setup: image.setup.clone(),
                ..*image
            })
        };
        let systems = self.systems.iter().map(|image| image.as_ref().map(clone).transpose());
        Ok(Self { systems: systems.collect::<Result<_>>()?, ..*self })
    }

    /// A system's code and fields cannot be brought back.
    pub(crate) fn refuse_if_one_is_gone(&self, systems: &Systems) -> Result<()> {
        let mut pairs = self.systems.iter().zip(&systems.entries);
        match pairs.find(|(image, entry)| image.is_some() && !entry.exists) {
            Some((_, gone)) => Err(Error::SystemGone { system: gone.name.to_string() }),
            None => Ok(()),
        }
    }

    /// Destroys the systems that the image lacks, newest first, and gives their failures.
    pub(crate) fn destroy_later_systems(&self, world: &mut World) -> Vec<Error> {
        let is_later = |systems: &Systems, place: usize| {
            systems.entries[place].exists && self.systems.get(place).is_none_or(Option::is_none)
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
        let mut abandoned = Vec::new();
        for (image, entry) in self.systems.iter_mut().zip(&mut systems.entries) {
            let (Some(image), Some(Body { system, jobs })) = (image, &mut entry.body) else {
                continue;
            };
            (entry.enabled, entry.running) = (image.enabled, image.running);
            entry.last_version.set(image.last_version);
            jobs.set_queries(&image.queries);
            for ((_, field), copy) in system.state_fields_mut().into_iter().zip(&mut image.fields) {
                field.swap_with(copy);
            }
            if let Some(waiting) = system.waiting_commands_mut() {
                // A late command is refused rather than lost.
                waiting.buffers.iter().for_each(|buffer| buffer.close());
                abandoned.append(&mut waiting.buffers);
            }
            if let Some(setup) = image.setup.take() {
                (entry.members, entry.requirements) = (setup.members, setup.requirements);
                entry.requires_matching_queries = setup.requires_matching_queries;
                entry.review_if_plain();
            }
        }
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
