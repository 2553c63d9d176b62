//! Loading a save. All of it is converted and checked first, and only then put in the world.

mod commands;
mod entities;
mod loader;
mod pairing;
mod state;

use super::Save;
use super::options::LoadOptions;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::state::references::loading;
use crate::systems::World;
use crate::value::Mismatch;
use loader::Loader;

impl World {
    /// Completes every job, and replaces the world's entities, resources, clock and systems' state
    /// with the save's.
    ///
    /// A save holds no code. So first create the systems, load the mods, and register the
    /// [components](EntityManager::register_components) and
    /// [resources](EntityManager::register_resource) that the world has not met. No system is called.
    ///
    /// Types go by their stable names, and fields and variants by theirs. A field that the save
    /// lacks is zero or empty, and nothing that it has is dropped unless the options say so. What is
    /// local stays as it is, but for the values of local components, which become zero or `Default`.
    ///
    /// # Errors
    /// If the save has a component, a resource, a mod, a system with state or a field that the world
    /// does not know (WLD-8), or a field whose type has changed. The world is then as it was.
    #[doc(alias = "DeserializeWorld")]
    pub fn load(&mut self, save: &Save) -> Result<()> {
        self.load_with(save, &LoadOptions::new())
    }

    /// Like [`load`](Self::load), with migrations.
    pub fn load_with(&mut self, save: &Save, options: &LoadOptions) -> Result<()> {
        self.settle()?;
        for key in self.saved_types.take().into_values() {
            self.store.types.register(key)?;
        }
        let mut loader = Loader::new(save, options, self)?;
        let places = loader.places_of_systems(&self.systems)?;
        let (loaded, refills) = loading(loader.referents(self, &places)?, || {
            // These two come first, so that a container which they share with others is kept.
            let mut systems = loader.systems(self, &places)?;
            let resources = loader.resources(self)?;
            loader.waiting_commands(self, &places, &mut systems)?;
            Ok((systems, resources, loader.entities(self)?))
        });
        let (mut systems, mut resources, entities) = loaded.map_err(with_remedy)?;
        refills.iter().try_for_each(|refill| refill.kept.prepare_exchange())?;

        entities.restore(self.store_at_sync_point()?)?;
        let EntityManager { store, resources: present, .. } = &mut **self;
        for (slot, value) in present.slots.iter_mut().zip(&mut resources) {
            slot.swap(value, store.dirty_epoch());
        }
        let _abandoned = systems.swap_into(&mut self.systems);
        let failures = refills.iter().filter_map(|refill| refill.apply().err()).collect();
        self.store.drop_retired_values();
        Error::gather(failures)
    }
}

/// Adds to the error about a field that the program lacks what to do about it (F7).
fn with_remedy(error: Error) -> Error {
    match error {
        Error::Conversion { name, cause }
            if cause.downcast_ref().is_some_and(Mismatch::is_unknown_field) =>
        {
            Error::UnknownField { name, cause: cause.to_string() }
        }
        other => other,
    }
}
