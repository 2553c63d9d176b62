//! Putting resources and the systems' state into a world, as both a restore and a load do.

use super::queues::QueuesReplacement;
use crate::commands::{BufferImage, EntityCommandBuffer};
use crate::error::Error;
use crate::manager::EntityManager;
use crate::matching::QueryIndex;
use crate::raw::Version;
use crate::schema::state::AnyState;
use crate::schema::state::references::Refill;
use crate::systems::{Body, Members, Requirements, Status, Systems, Time, World};

/// All of a world's state but its entities, checked and ready to go in.
pub(crate) struct Replacement {
    pub(crate) systems: SystemsImage,
    /// The buffers that wait at barriers, each with its barrier's index.
    pub(crate) waiting: Vec<(usize, BufferImage)>,
    /// Each with its slot. Local slots are left alone.
    pub(crate) resources: Vec<(usize, Option<Box<dyn AnyState>>)>,
    pub(crate) queues: QueuesReplacement,
    pub(crate) refills: Vec<Refill>,
}

/// All that the systems carry from one frame to the next.
#[derive(Clone)]
pub(crate) struct SystemsImage {
    pub(crate) frame: u64,
    pub(crate) time: Time,
    pub(crate) maximum_delta_time: f32,
    /// Those that exist and are not local, with their indices and in that order.
    pub(crate) systems: Vec<(usize, SystemImage)>,
    pub(crate) destroyed: Vec<(String, String)>,
    pub(crate) ungrouped: Vec<usize>,
    pub(crate) mods: Vec<ModSwitch>,
}

#[derive(Clone)]
pub(crate) struct SystemImage {
    pub(crate) status: Status,
    pub(crate) last_version: Version,
    /// Those that it has built or walked (SYS-4).
    pub(crate) queries: Vec<QueryIndex>,
    /// Those that hold state, in the order of their declaration.
    pub(crate) fields: Vec<Box<dyn AnyState>>,
    /// `None` leaves them as they are.
    pub(crate) members: Option<Members>,
    pub(crate) requirements: Requirements,
}

/// A loaded mod, and whether it is on. That is state (F5).
#[derive(ashlar_macros::State, Clone)]
pub(crate) struct ModSwitch {
    pub(crate) name: String,
    pub(crate) is_on: bool,
}

impl ModSwitch {
    /// The loaded mods, in the order of loading.
    #[cfg(feature = "mods")]
    pub(crate) fn all_of(world: &World) -> Vec<Self> {
        let loaded = world.loaded_mods();
        loaded.map(|info| Self { name: info.name.to_owned(), is_on: info.is_enabled }).collect()
    }

    #[cfg(not(feature = "mods"))]
    pub(crate) fn all_of(_: &World) -> Vec<Self> {
        Vec::new()
    }
}

impl World {
    /// Destroys the systems that `is_surplus` picks by their indices, newest first, and gives their
    /// failures. It is also asked about any system that an `on_destroy` creates.
    pub(crate) fn destroy_surplus_systems(
        &mut self,
        is_surplus: impl Fn(usize) -> bool,
    ) -> Vec<Error> {
        let newest = |systems: &Systems| {
            systems.stateful().map(|(index, ..)| index).rfind(|&index| is_surplus(index))
        };
        let mut failures = Vec::new();
        while let Some(index) = newest(&self.systems) {
            // A group's members may be staying, so they must not be stopped with it.
            self.systems.entries[index].members = Members::default();
            failures.extend(self.driver().destroy(index).err());
        }
        failures
    }
}

impl Replacement {
    /// Swaps it with what the world has, and adds the errors that did not stop that to `failures`.
    /// Drop the result last: it holds the old values, whose destructors may panic.
    pub(crate) fn swap_into(
        mut self,
        world: &mut World,
        failures: &mut Vec<Error>,
    ) -> impl Sized + use<> {
        let EntityManager { store, resources, .. } = &mut **world;
        let mut old_resources = Vec::new();
        for (slot, value) in self.resources.drain(..) {
            let slot = &resources.slots[slot];
            if slot.state.is_some() {
                old_resources
                    .push(store.replace_resource(slot.stand_in, value.map(|new| new as _)));
            }
        }
        let old_queues = self.queues.swap_into(world);
        #[cfg(feature = "mods")]
        world.set_mod_switches(
            self.systems.mods.iter().map(|own| (&*own.name, own.is_on)).collect(),
        );
        let abandoned = self.systems.swap_into(&mut world.systems);
        for (barrier, buffer) in &mut self.waiting {
            let body = world.systems.entries[*barrier].body.as_mut();
            if let Some(waiting) = body.and_then(|body| body.system.waiting_commands_mut()) {
                waiting.buffers.push(buffer.put_back());
            }
        }
        for Refill { kept, contents } in &self.refills {
            // It fails only if another thread has taken the container since it was prepared.
            failures.extend(kept.exchange(&**contents).err());
        }
        (abandoned, old_resources, old_queues, self)
    }
}

impl SystemsImage {
    pub(crate) fn get(&self, index: usize) -> Option<&SystemImage> {
        let position = self.systems.binary_search_by_key(&index, |&(index, _)| index).ok()?;
        Some(&self.systems[position].1)
    }

    /// The image is left with the systems' old values. It gives the buffers that were waiting.
    fn swap_into(&mut self, systems: &mut Systems) -> Vec<EntityCommandBuffer> {
        (systems.frame, systems.time) = (self.frame, self.time);
        systems.maximum_delta_time = self.maximum_delta_time;
        systems.configured = if systems.has_begun() { systems.entries.len() } else { 0 };
        std::mem::swap(&mut systems.destroyed, &mut self.destroyed);
        let mut local = Vec::new();
        for (index, entry, _) in systems.existing().filter(|(_, entry, _)| entry.is_local) {
            // Versions are going back, so it must treat everything as changed.
            entry.last_version.set(Version::NEVER);
            local.push(index);
        }
        let mut abandoned = Vec::new();
        for (index, image) in &mut self.systems {
            let entry = &mut systems.entries[*index];
            let Some(Body { system, jobs }) = &mut entry.body else { continue };
            entry.status = image.status;
            entry.last_version.set(image.last_version);
            jobs.set_queries(&image.queries);
            let fields = system.state_fields_mut().into_iter().filter_map(|own| own.as_state_mut());
            fields.zip(&mut image.fields).for_each(|(field, copy)| field.swap(&mut **copy));
            if let Some(waiting) = system.waiting_commands_mut() {
                // Closed, so that a command which is recorded later is refused rather than lost.
                waiting.buffers.iter().for_each(|buffer| buffer.close());
                abandoned.append(&mut waiting.buffers);
            }
            if let Some(mut members) = image.members.take() {
                members.remove_local();
                members.keep_from(&entry.members, |system| local.binary_search(&system).is_ok());
                entry.members = members;
            }
            std::mem::swap(&mut entry.requirements, &mut image.requirements);
            entry.refresh_fast_path();
        }
        systems.note_replacement();
        self.ungrouped.retain(|&index| {
            !systems.entries[index].is_local && systems.groups_of(index).next().is_none()
        });
        systems.ungrouped.retain(|&index| systems.entries[index].is_local);
        systems.ungrouped.extend(&self.ungrouped);
        abandoned
    }
}
