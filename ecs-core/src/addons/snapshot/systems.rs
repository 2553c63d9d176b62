//! Copying the systems' state.

use crate::addons::restore::{ModSwitch, SystemImage, SystemsImage};
use crate::commands::BufferImage;
use crate::error::{Error, Result};
use crate::systems::{Body, Systems, World};

impl SystemsImage {
    pub(super) fn of(world @ World { systems, .. }: &World) -> Result<Self> {
        let mut images = Vec::from_iter(systems.entries.iter().map(|_| None));
        for (index, entry, body @ Body { system, jobs }) in systems.stateful() {
            let waiting = system.waiting_commands().map_or(&[][..], |waiting| &waiting.buffers);
            images[index] = Some(SystemImage {
                status: entry.status,
                last_version: entry.last_version.get(),
                queries: jobs.queries.clone(),
                fields: body.state().map(|(_, field)| field.clone_boxed()).collect(),
                waiting: waiting.iter().map(BufferImage::of).collect::<Result<_>>()?,
                members: Some(entry.members.clone()),
                requirements: entry.requirements.clone(),
            });
        }
        let &Systems { frame, time, maximum_delta_time, .. } = systems;
        let (destroyed, ungrouped) = (systems.destroyed.clone(), systems.ungrouped.clone());
        let mods = ModSwitch::all_of(world);
        Ok(Self { frame, time, maximum_delta_time, systems: images, destroyed, ungrouped, mods })
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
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

    /// Refuses if the world has other mods, or lacks one of the systems: code cannot be restored.
    pub(super) fn refuse_other_code(&self, world @ World { systems, .. }: &World) -> Result<()> {
        systems.refuse_changed_constants()?;
        let present = ModSwitch::all_of(world);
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
}
