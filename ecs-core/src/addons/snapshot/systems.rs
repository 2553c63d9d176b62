//! Copying the systems' state.

use crate::addons::restore::{ModSwitch, SystemImage, SystemsImage};
use crate::commands::BufferImage;
use crate::error::{Error, Result};
use crate::systems::{Systems, World};

/// The buffers that wait at barriers, each with its barrier's index.
pub(super) fn copy_waiting(systems: &Systems) -> Result<Vec<(usize, BufferImage)>> {
    let buffers = systems.stateful().flat_map(|(index, _, body)| {
        body.waiting_buffers().iter().map(move |buffer| Ok((index, BufferImage::of(buffer)?)))
    });
    buffers.collect()
}

impl SystemsImage {
    /// It leaves out their fields, which a [`FieldsImage`](super::fields::FieldsImage) keeps.
    pub(super) fn of(world @ World { systems, .. }: &World) -> Self {
        let mut images = Vec::new();
        for (index, entry, body) in systems.stateful() {
            images.push((
                index,
                SystemImage {
                    status: entry.status,
                    last_version: entry.last_version.get(),
                    queries: body.jobs.queries.clone(),
                    fields: Vec::new(),
                    members: Some(entry.members.clone()),
                    requirements: entry.requirements.clone(),
                },
            ));
        }
        let &Systems { frame, time, maximum_delta_time, .. } = &**systems;
        let (destroyed, ungrouped) = (systems.destroyed.clone(), systems.ungrouped.clone());
        let mods = ModSwitch::all_of(world);
        Self { frame, time, maximum_delta_time, systems: images, destroyed, ungrouped, mods }
    }

    /// Refuses if the world has other mods, or lacks one of the systems: code cannot be restored.
    pub(super) fn refuse_other_code(&self, world @ World { systems, .. }: &World) -> Result<()> {
        systems.refuse_changed_constants()?;
        let present = ModSwitch::all_of(world);
        let changes = [(&present, &self.mods, "loaded"), (&self.mods, &present, "unloaded")];
        for (some, others, what) in changes {
            let is_odd = |one: &&ModSwitch| others.iter().all(|other| other.name != one.name);
            if let Some(odd) = some.iter().find(is_odd) {
                return Err(Error::ModsDiffer { name: odd.name.clone(), what });
            }
        }
        match self.systems.iter().map(|&(index, _)| &systems.entries[index]).find(|own| !own.exists)
        {
            Some(gone) => Err(Error::SystemGone { system: gone.name.to_string() }),
            None => Ok(()),
        }
    }
}
